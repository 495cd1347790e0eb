"""Whole tables for fitting, and a stream of batches for prediction."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from .._strings import fold
from .cells import MACROS
from .database import database
from .names import require
from .sheet import Sheet
from .sources import Source, open_source

Table = dict[str, np.ndarray]


def read_tables(
    paths: Sequence[str | os.PathLike[str]],
    *,
    encoding: str = "utf-8",
    categorical: Sequence[str] = (),
    text: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> list[Table]:
    """Read the files of one fit, so that a column has one name and type in all.

    `categorical` columns are categories whatever they hold. `text` columns are only
    trimmed, with None for a blank cell. `ignore` columns are left out.
    """
    files = list(dict.fromkeys(map(Path, paths)))
    where = " or ".join(map(str, files))
    with database(f"Cannot read {where}") as db:
        db.run(MACROS)
        sources = [open_source(path, db, encoding) for path in files]
        names = [name for source in sources for name in source.names]
        require([*categorical, *text, *ignore], names, where)
        spelling = {fold(name): name for name in reversed(names)}
        kinds = {fold(name): "category" for name in categorical}
        kinds |= {fold(name): "text" for name in text}
        ignored = set(map(fold, ignore))

        sheets: dict[Sheet, dict[str, int]] = {}
        for source in sources:
            wanted = {k: i for k, i in _positions(source).items() if k not in ignored}
            sheets[Sheet(source, {i: kinds.get(k) for k, i in wanted.items()})] = wanted
        for key in spelling.keys() - kinds.keys() - ignored:
            found = {s.suggested_kind(at[key]) for s, at in sheets.items() if key in at}
            # A separator at the end of each row makes a column of nothing.
            if found != {None} or not key.startswith("unnamed: "):
                kinds[key] = _common_kind(found)

        tables = {}
        for sheet, wanted in sheets.items():
            columns = _gather(sheet, {i: kinds[k] for k, i in wanted.items() if k in kinds})
            tables[sheet.source.path] = {
                spelling[key]: columns[i] for key, i in wanted.items() if i in columns
            }
    return [dict(tables[Path(path)]) for path in paths]


def stream_table(
    path: str | os.PathLike[str],
    kinds: Mapping[str, str],
    *,
    keep: Sequence[str] = (),
    encoding: str = "utf-8",
) -> Iterator[tuple[Table, Table]]:
    """Yield one or more batches of (features, kept columns), under the names given.

    `kinds` says whether each feature is a "number", a "date" or a "category". The whole
    file is checked before the first batch. Kept Parquet integers and booleans come as
    masked arrays if they have gaps.
    """
    with database(f"Cannot read {path}") as db:
        db.run(MACROS)
        source = open_source(Path(path), db, encoding)
        db.limit_memory(len(source.names))
        require([*kinds, *keep], source.names, str(path))
        positions = _positions(source)
        at = {name: positions[fold(name)] for name in [*kinds, *keep]}
        wanted = {at[name]: kind for name, kind in kinds.items()}
        sheet = Sheet(source, wanted, sorted({at[name] for name in keep}))
        advice = "Correct it, or fit again with this column in --categorical."
        for features, kept in sheet.batches(wanted, advice):
            yield (
                {name: features[at[name]] for name in kinds},
                {name: kept[at[name]] for name in keep},
            )


def read_header(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The names of a file's columns."""
    with database(f"Cannot read {path}") as db:
        return open_source(Path(path), db, encoding).names


def _positions(source: Source) -> dict[str, int]:
    return {fold(name): position for position, name in enumerate(source.names)}


def _common_kind(suggested: set[str | None]) -> str:
    """Numbers in one file make words in another an error, rather than categories."""
    if "code" in suggested:
        return "category"
    return next((k for k in ("date", "number", "category") if k in suggested), "number")


def _gather(sheet: Sheet, kinds: dict[int, str]) -> dict[int, np.ndarray]:
    columns: dict[int, np.ndarray] = {}
    start = 0
    advice = "Correct it, or name the column in --categorical or --ignore."
    for batch, _ in sheet.batches(kinds, advice):
        columns = columns or {i: np.empty(sheet.n_rows, batch[i].dtype) for i in batch}
        for i, values in batch.items():
            columns[i][start : start + len(values)] = values
        start += max(map(len, batch.values()), default=0)
    return columns
