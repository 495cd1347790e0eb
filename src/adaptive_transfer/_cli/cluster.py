"""A source that is a folder of Parquet files, read by Dask workers."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pyarrow.parquet as pq

from .._data.ids import is_person_name
from .._data.own_columns import DRAWN_WEIGHT
from .._data.table import gaps, is_missing
from .._files import find_column, find_parts, read_partition
from .._strings import as_text
from .terminal import say


class ParquetFolder:
    """The files, and the distinct values of their label as text."""

    def __init__(self, folder: Path, label: str, weight: str | None = None) -> None:
        parts = find_parts(folder)
        files = [file.resolve() for file in parts]
        keys = {name: read_partition(parts, name) for name in next(iter(parts.values()))}
        partitions = [{name: keys[name][[i]] for name in keys} for i in range(len(files))]
        empty = _as_frame(pq.read_schema(files[0]).empty_table(), partitions[0])
        # File by file, because Dask would take a path for a pattern.
        self.frame = dd.from_map(_read, files, partitions, meta=empty)
        self.folder = folder
        self.label = find_column(label, self.frame.columns)
        if self.label is None:
            raise ValueError(f"{folder} has no column {label!r}.")
        counts = self.frame[self.label].value_counts(dropna=False).compute()
        self.values = counts.index[counts > 0]
        self.counts = counts[counts > 0].to_numpy()
        self.weight = find_column(weight or DRAWN_WEIGHT, self.frame.columns)
        self.labels = np.array(
            [None if is_missing(v) else as_text(v) for v in self.values], object
        )

    def arguments(
        self, settled: np.ndarray, features: list[str], roles: list[str], options: Namespace
    ) -> dict[str, Any]:
        """The source's arguments of `fit`, given what each of `labels` stands for."""
        blank = gaps(settled)
        if blank.any():
            say(f"Left out {self.counts[blank].sum():,} unlabelled rows of {self.folder}.")
        meaning = dict(zip(self.values[~blank], settled[~blank], strict=True))
        frame = self.frame[self.frame[self.label].isin(list(meaning))]
        # A person's id is never a feature, and says whose a row is.
        dropped = [*roles, *(name for name in options.ignore if not is_person_name(name))]
        names = {
            n: find_column(n, features) or n
            for n in frame.columns
            if not find_column(n, dropped)
        }
        arguments = {
            "X_source": frame[list(names)].rename(columns=names),
            "y_source": frame[self.label].map(meaning, meta=(self.label, object)),
        }
        if options.group and (group := find_column(options.group, frame.columns)):
            arguments["groups_source"] = frame[group]
        if self.weight:
            say(f"The source {self.folder} is weighted by {self.weight!r}.")
            arguments["sample_weight_source"] = frame[self.weight]
        return arguments


def _read(path: Path, partition: dict[str, np.ndarray]) -> Any:
    return _as_frame(pq.ParquetFile(path).read(), partition)


def _as_frame(table: Any, partition: dict[str, np.ndarray]) -> Any:
    """A part's rows, with the columns that only the names of its folders hold."""
    frame = table.to_pandas().reset_index(drop=True)
    for name, value in partition.items():
        if not find_column(name, frame.columns):
            frame[name] = value.repeat(len(frame))
    return frame
