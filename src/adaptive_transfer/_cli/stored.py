"""A saved model, as the commands use it."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._data.table import Table
from .._files import stream_table
from .._model_file import read_model
from .classes import default_positive
from .terminal import progress


class StoredModel:
    """A model and its assessment, and which of its classes is positive."""

    def __init__(self, options: Namespace) -> None:
        contents = read_model(options.model)
        if contents.assessment is None:
            raise ValueError(f"{options.model} holds a model that is only for use from Python.")
        self.options, self.model, self.assessment = options, contents.model, contents.assessment
        self.classes, y = self.model.outcome.classes, self.assessment.sample.y
        usual = default_positive(self.classes.tolist(), [len(y) - y.sum(), y.sum()])
        self.positive = usual if contents.positive is None else contents.positive

    def stream(self, keep: Sequence[str] = ()) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
        """Batches of the file's probabilities of the positive class, and its kept columns."""
        kinds = self.model.columns
        options, n_rows = self.options, 0
        with progress("Predicting") as bar:
            for features, kept in stream_table(
                options.file, kinds, keep=keep, encoding=options.encoding
            ):
                second = self.model.means(
                    Table(features, len(next(iter(features.values())))), options.jobs
                )[:, 0]
                n_rows += len(second)
                bar.set_postfix_str(f"{n_rows:,} rows")
                yield second if self.positive else 1 - second, kept
