"""A table that is stored as a folder of Parquet files, as Spark and Dask write it."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from .._notation.cells import as_category, read_cell
from .paths import format_of

Parts = dict[Path, dict[str, str]]  # each file, and the values that its folders give it


def find_parts(path: Path) -> Parts:
    """The files in order. A folder such as `ward=north` gives its files a column."""
    if not path.is_dir():
        return {path: {}}
    parts: Parts = {}
    for file in sorted(path.rglob("*"), key=_in_counting_order):
        *folders, _ = steps = file.relative_to(path).parts
        is_bookkeeping = any(step[0] in "._" and "=" not in step for step in steps)
        if format_of(file) == "parquet" and file.is_file() and not is_bookkeeping:
            pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
            parts[file] = {
                unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                for name, value in pairs
            }
    if not parts:
        raise ValueError(f"{path} is a folder that holds no .parquet file.")
    names = dict.fromkeys((name for values in parts.values() for name in values), "")
    return {file: names | values for file, values in parts.items()}


def read_partition(parts: Parts, name: str) -> np.ndarray:
    """Each part's value in a column that folders name: numbers, dates or else categories."""
    cells = [values[name] for values in parts.values()]
    readings = list(map(read_cell, cells))
    shapes = {reading.shape for reading in readings} - {"missing"}
    if shapes == {"date"} or shapes <= {"whole", "boolean", "point", "1.234"}:
        dtype = "datetime64[us]" if "date" in shapes else "float64"
        return np.array([reading.usual for reading in readings], dtype)
    return np.array(list(map(as_category, cells)), object)


def _in_counting_order(file: Path) -> list[str | int]:
    """So that part.2 comes before part.10."""
    pieces = re.split(r"(\d+)", str(file))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]
