"""What a path stands for: a format, a sheet of a workbook, or standard input."""

import re
from pathlib import Path

STANDARD_STREAM = Path("-")

_SUFFIXES = {
    "parquet": ".parquet .pq .parq",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "json": ".json",
    "json lines": ".jsonl .ndjson",
    "tsv": ".tsv .tab",
    "unsupported": ".7z .bz2 .lz4 .rar .tar .tgz .xz .zip .zst .arrow .avro .feather .ipc .orc "
    ".dta .por .rda .rdata .rds .sas7bdat .sav .xpt .h5 .hdf5 .mat .npy .npz .pickle .pkl "
    ".accdb .db .dbf .duckdb .mdb .sqlite .sqlite3 .doc .docx .htm .html .numbers .pdf .xml",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def format_of(path: Path) -> str:
    """The format that a suffix names, looking past any `.gz`."""
    return _FORMATS.get(format_suffix(path), "csv")


def format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """`book.xlsx#Sheet` as a file and a sheet, unless a file has that very name."""
    for mark in re.finditer("#", path.name):
        book = path.parent / path.name[: mark.start()]
        if format_of(book) == "workbook" and not path.exists():
            return book, path.name[mark.end() :]
    return path, None


def files_behind(path: Path) -> list[Path]:
    """The files that are read for an input."""
    if path == STANDARD_STREAM:
        return [file for file in [Path("/dev/stdin")] if file.is_file()]
    return list(path.rglob("*")) if path.is_dir() else [split_sheet(path)[0]]
