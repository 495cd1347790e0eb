"""From a path to the source that reads it."""

import atexit
import re
import shutil
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from .compression import open_bytes
from .database import Database
from .delimited import Delimited
from .json_records import JsonRecords
from .parquet import Parquet
from .paths import STANDARD_STREAM, format_of, format_suffix, split_sheet
from .table_file import TableFile

# A pipe has no suffix, and a file may have the wrong one.
_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json": rb'\s*(\[\s*)?\{\s*"',
}


def title_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def open_table(path: Path, db: Database, encoding: str) -> TableFile:
    title = title_of(path)
    path, sheet = split_sheet(path)
    if path.is_dir() and path != STANDARD_STREAM:
        return Parquet(title, path, db)
    if format_of(path) == "unsupported":
        raise ValueError(
            f"{title}: {format_suffix(path)} files are not supported. Use CSV, TSV or JSON "
            "lines (plain or .gz), Parquet or Excel."
        )
    file = _as_regular_file(path)
    signature = _signature(file, title)
    match signature if format_of(path) in ("csv", "tsv") else format_of(path):
        case "parquet":
            return Parquet(title, file, db)
        case "json" | "json lines":
            return JsonRecords(title, file, db)
        case "workbook":
            from .workbook import Workbook  # Other formats need not wait for its imports.

            return Workbook(title, file, db, sheet)
    return Delimited(title, file, db, encoding)


def _signature(file: Path, title: str) -> str | None:
    with open_bytes(file, title) as data:
        start = data.read(64)
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def _as_regular_file(path: Path) -> Path:
    if path == STANDARD_STREAM:
        return _copy_of_pipe(sys.stdin.buffer, 0)
    return path if path.is_file() else _copy_of_pipe(path, path.stat().st_ino)


@cache
def _copy_of_pipe(pipe: Path | IO[Any], inode: int) -> Path:
    """A pipe can be read once, but a command may go over it often. The copy goes at exit.

    The `inode` tells apart pipes that have had the same name.
    """
    folder = TemporaryDirectory(prefix="atl-")
    atexit.register(folder.cleanup)
    opened = pipe.open("rb") if isinstance(pipe, Path) else nullcontext(pipe)
    with opened as data, Path(folder.name, "input").open("wb") as copy:
        shutil.copyfileobj(data, copy)
    return Path(folder.name, "input")
