"""Whole tables for fitting, and a stream of batches for prediction."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from .._strings import fold
from .casts import IS_GAP
from .database import database
from .names import require
from .opening import open_table, title_of
from .sheet import Sheet
from .table_file import TableFile

NamedColumns = dict[str, np.ndarray]

_LONG_CELL = 64  # characters


def read_tables(
    paths: Sequence[str | os.PathLike[str]],
    *,
    encoding: str = "utf-8",
    categorical: Sequence[str] = (),
    text: Sequence[str] = (),
    labels: Sequence[str] = (),
    spare: Sequence[str] = (),
) -> list[NamedColumns]:
    """Read the files of one fit, so that a column has one name and type in all.

    `categorical` columns are categories whatever they hold. `text` columns are only
    trimmed, with None for a blank cell. `labels` are text too, with None for a marker such as
    NA, unless they are clearly amounts. `spare` columns are categories if their first cells are
    short, and else left out. A column of lists of numbers comes as a 2-D array, with a row of
    NaN for a gap.
    """
    files = list(dict.fromkeys(map(Path, paths)))
    where = " or ".join(map(title_of, files))
    with database(f"Cannot read {where}") as db:
        db.run(IS_GAP)
        opened = [open_table(path, db, encoding) for path in files]
        names = [name for file in opened for name in file.names]
        require([*categorical, *text, *labels, *spare], names, where)
        spelling = {fold(name): name for name in reversed(names)}
        kinds = {fold(name): "category" for name in categorical}
        kinds |= {fold(name): "label" for name in labels}
        kinds |= {fold(name): "text" for name in text}
        ignored = {fold(name) for name in spare if any(_is_long(file, name) for file in opened)}
        kinds = dict.fromkeys(map(fold, spare), "category") | kinds

        sheets: dict[Sheet, dict[str, int]] = {}
        for file in opened:
            wanted = {k: i for k, i in _positions(file).items() if k not in ignored}
            sheets[Sheet(file, {i: kinds.get(k) for k, i in wanted.items()})] = wanted
        for key in spelling.keys() - kinds.keys() - ignored:
            surveys = [s.surveys[at[key]] for s, at in sheets.items() if key in at]
            found = {survey.suggested_kind() for survey in surveys}
            # A separator at the end of each row makes a column of nothing.
            if found != {None} or not key.startswith("unnamed: "):
                kinds[key] = _common_kind(found)
            units = sorted({unit for survey in surveys for unit in survey.units if unit})
            if (
                kinds.get(key) == "number"
                and all(len(s.units) < 2 for s in surveys)
                and units[1:]
            ):
                raise ValueError(
                    f"Column {spelling[key]!r} is in {units[0]} in one file and in "
                    f"{units[1]} in another. Give it one unit, or name it in --ignore."
                )

        tables = {}
        for path, (sheet, wanted) in zip(files, sheets.items(), strict=True):
            columns = _gather(sheet, {i: kinds[k] for k, i in wanted.items() if k in kinds})
            tables[path] = {
                spelling[key]: columns[i] for key, i in wanted.items() if i in columns
            }
    _share_widths(list(tables.values()))
    return [dict(tables[Path(path)]) for path in paths]


def stream_table(
    path: str | os.PathLike[str],
    kinds: Mapping[str, str],
    *,
    keep: Sequence[str] = (),
    encoding: str = "utf-8",
) -> Iterator[tuple[NamedColumns, NamedColumns]]:
    """Yield one or more batches of (features, kept columns), under the names given.

    `kinds` says whether each feature is a "number", "date", "category", "text", "label" or
    "vector". A vector is a 2-D array, one wide if it is all gaps. The whole file is checked
    before the first batch. Kept integers and booleans come as masked arrays if they have gaps.
    """
    with database(f"Cannot read {title_of(Path(path))}") as db:
        db.run(IS_GAP)
        file = open_table(Path(path), db, encoding)
        db.limit_memory(file.row_size())
        require([*kinds, *keep], file.names, file.title)
        positions = _positions(file)
        at = {name: positions[fold(name)] for name in [*kinds, *keep]}
        wanted = {at[name]: kind for name, kind in kinds.items()}
        sheet = Sheet(file, wanted, sorted({at[name] for name in keep}))
        if file.n_skipped and kinds and not keep:
            warnings.warn(
                f"Rows of {file.title} that are wholly empty were skipped "
                f"({file.n_skipped:,}), so the rows below them move up.",
                stacklevel=2,
            )
        advice = "Correct it, or fit again with this column in --categorical."
        for features, kept in sheet.batches(wanted, advice):
            yield (
                {name: features[at[name]] for name in kinds},
                {name: kept[at[name]] for name in keep},
            )


def read_header(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The names of a file's columns."""
    with database(f"Cannot read {title_of(Path(path))}") as db:
        return open_table(Path(path), db, encoding).names


def _positions(file: TableFile) -> dict[str, int]:
    return {fold(name): position for position, name in enumerate(file.names)}


def _is_long(file: TableFile, name: str) -> bool:
    position = _positions(file).get(fold(name))
    return position is not None and any(len(row[position]) > _LONG_CELL for row in file.sample)


def _common_kind(suggested: set[str | None]) -> str:
    """Numbers in one file make words in another an error, rather than categories."""
    if "verbatim" in suggested:
        return "category"
    ranked = ("vector", "date", "number", "category")
    return next((k for k in ranked if k in suggested), "number")


def _share_widths(tables: list[NamedColumns]) -> None:
    """Give each column of vectors one width, even in a file where it is all gaps."""
    for name in {name for table in tables for name in table if table[name].ndim == 2}:
        holders = [table for table in tables if name in table]
        filled = [table[name] for table in holders if not np.isnan(table[name]).all()]
        width, *others = sorted({values.shape[1] for values in filled}) or [1]
        if others:
            raise ValueError(
                f"Column {name!r} has lists of {width} numbers in one file and of "
                f"{others[0]} in another."
            )
        for table in holders:
            if table[name].shape[1] != width:
                table[name] = np.full((len(table[name]), width), np.nan)


def _gather(sheet: Sheet, kinds: dict[int, str]) -> dict[int, np.ndarray]:
    columns: dict[int, np.ndarray] = {}
    start = 0
    advice = "Correct it, or name the column in --categorical or --ignore."
    for batch, _ in sheet.batches(kinds, advice):
        columns = columns or {
            i: np.empty((sheet.n_rows, *v.shape[1:]), v.dtype) for i, v in batch.items()
        }
        for i, values in batch.items():
            columns[i][start : start + len(values)] = values
        start += max(map(len, batch.values()), default=0)
    return columns
