"""Batches of columns to a file or to standard output: all of them, or nothing."""

import math
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .._atomic import replacing
from .._notation.formulas import defused, defused_in_sql
from .database import Database, database, identifier, literal
from .paths import STANDARD_STREAM, format_of, format_suffix

_OPTIONS = {
    "csv": "FORMAT csv, HEADER",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    "json": "FORMAT json, ARRAY true",
    "json lines": "FORMAT json",
    "parquet": "FORMAT parquet, ROW_GROUP_SIZE 16384",  # A group is held in memory.
}


def write_table(batches: Iterable[Mapping[str, np.ndarray]], path: Path | None) -> None:
    """Write the format that the suffix names, or CSV to stdout without a path.

    A 2-D array is a column of lists. In CSV and TSV, text that a spreadsheet would run gets
    a leading apostrophe.
    """
    path = None if path == STANDARD_STREAM else path
    form = format_of(path) if path else "csv"
    if path and form not in _OPTIONS:
        raise ValueError(
            f"Cannot write {path}: {format_suffix(path)} files are not written. "
            "Use .csv, .tsv, .jsonl, .json or .parquet."
        )
    options = _OPTIONS[form]
    if path and path.suffix.lower() == ".gz":
        options += ", COMPRESSION gzip"
    with database(f"Cannot write {path or 'the output'}") as db, _opened(path) as destination:
        columns = _spool(db, batches, form)
        # DuckDB's threads outlive an interrupt, so they write only in its own folder.
        finished = db.folder / "output"
        db.run(f"COPY (SELECT {columns} FROM spool) TO {literal(finished)} ({options})")
        with finished.open("rb") as output:
            shutil.copyfileobj(output, destination)


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO]:
    if path:
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
    else:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def _spool(db: Database, batches: Iterable[Mapping[str, np.ndarray]], form: str) -> str:
    """Gather the batches in the table `spool`, and give the SQL for its columns."""
    for_spreadsheets = form in ("csv", "tsv")
    names: list[str] = []
    for batch in batches:
        action = "INSERT INTO spool" if names else "CREATE TABLE spool AS"
        if not names:
            names = list(batch)
            db.limit_memory(sum(math.prod(values.shape[1:]) for values in batch.values()))
        arrays: dict[str, np.ndarray] = {}
        columns = []
        for i, name in enumerate(names):
            scanned, column = _scannable(batch[name], f"c{i}")
            if for_spreadsheets and batch[name].dtype.kind in "OU":
                column = defused_in_sql(column)
            if form.startswith("json") and batch[name].dtype.kind == "f":
                column = _as_json(column, is_list=batch[name].ndim > 1)
            arrays |= scanned
            columns.append(f"{column} AS c{i}")
        db.connection.register("batch", arrays)
        db.run(f"{action} SELECT {', '.join(columns)} FROM batch")
    if not names:
        raise ValueError("There are no columns to write.")
    titles = map(defused, names) if for_spreadsheets else names
    return ", ".join(f"spool.c{i} AS {identifier(title)}" for i, title in enumerate(titles))


def _as_json(column: str, is_list: bool) -> str:
    """JSON has no number for infinity, so that is written as text."""
    if is_list:
        return f"list_transform({column}, lambda x: {_as_json('x', is_list=False)})"
    return f"if(isfinite({column}), to_json({column}), to_json({column}::VARCHAR))"


def _scannable(values: np.ndarray, name: str) -> tuple[dict[str, np.ndarray], str]:
    """Flat arrays that DuckDB can scan, and the SQL that makes the column of them."""
    if values.ndim == 2:
        arrays = {f"{name}_{j}": np.ascontiguousarray(v) for j, v in enumerate(values.T)}
        gaps = np.isnan(values).all(axis=1)
        column = f"[{', '.join(arrays)}]"
    else:
        gaps = getattr(values, "mask", False) | np.zeros(len(values), bool)
        values = np.ascontiguousarray(values)
        column = f"batch.{name}"
        if values.dtype.kind in "OU":
            values = values.astype(object)
            column = f"{column}::VARCHAR"
            gaps |= np.equal(values, np.array(None))
            values[gaps] = ""
        elif values.dtype == "datetime64[D]":
            values = values.astype("datetime64[us]")
            column = f"{column}::DATE"
        arrays = {name: values}
    if not gaps.any():
        return arrays, column
    return arrays | {f"{name}_gap": gaps}, f"if({name}_gap, NULL, {column})"
