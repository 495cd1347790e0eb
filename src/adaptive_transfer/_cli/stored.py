"""A saved model, as the commands use it."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._comparison.comparison import Watch
from .._data.table import Table
from .._files import find_column, read_header, stream_table
from .._model_file import read_model
from .._people.belonging import compared_columns
from .._threads import serial_blas
from .terminal import progress, say


class StoredModel:
    """A model and its assessment, and which of two classes is positive."""

    def __init__(self, options: Namespace) -> None:
        contents = read_model(options.model)
        if contents.assessment is None:
            raise ValueError(f"{options.model} holds a model that is only for use from Python.")
        self.options = options
        self.warnings: list[str] = []  # of the rows that were last predicted
        self.model = contents.model
        self.roles = contents.roles
        sample = contents.assessment.sample
        positive = sample.outcome.usual_positive(sample.y, sample.weights)
        threshold = getattr(options, "threshold", None)
        if threshold and positive is None:
            raise ValueError("--threshold is only for a model of two classes.")
        positive = positive if contents.positive is None else contents.positive
        self.assessment = contents.assessment.facing(positive, threshold)
        self.outcome = self.assessment.outcome

    @property
    def kinds(self) -> dict[str, str]:
        """As which a file's columns are read."""
        cheap = [feature.name for feature in self.model.features if feature.is_cheap_label]
        return {**self.model.columns, **dict.fromkeys(cheap, "label")}

    def kinds_with_ids(self, path: Path) -> dict[str, str]:
        """With the ids that a file has."""
        header = read_header(path, self.options.encoding)
        ids = [
            name for name in compared_columns(self.model, header) if find_column(name, header)
        ]
        return dict.fromkeys(ids, "category") | self.kinds

    def stream(
        self, path: Path, keep: Sequence[str] = (), with_ids: bool = False
    ) -> Iterator[tuple[Table, np.ndarray, dict[str, Any]]]:
        """Batches of a file's features, the model's means for them, and the kept columns."""
        watch = Watch(self.model, self.options.jobs)
        n_rows = 0
        kinds = self.kinds_with_ids(path) if with_ids else self.kinds
        batches = stream_table(path, kinds, keep=keep, encoding=self.options.encoding)
        with progress("Predicting") as bar, serial_blas():
            for features, kept in batches:
                table = Table(features, len(next(iter((features | kept).values()))))
                watch.add(table)
                n_rows += table.n_rows
                bar.set_postfix_str(f"{n_rows:,} rows")
                yield table, self.model.means(table, self.options.jobs), kept
        self.warnings = watch.warnings()
        for message in self.warnings:
            say(f"warning: {message}")
