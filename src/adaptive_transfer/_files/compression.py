"""Files that are compressed with gzip, known by their content since a pipe has no suffix."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def compression_of(file: Path) -> str:
    """As DuckDB's readers name it."""
    with file.open("rb") as data:
        return "gzip" if data.read(2) == b"\x1f\x8b" else "uncompressed"


@contextmanager
def open_bytes(file: Path, title: str) -> Iterator[Any]:
    try:
        with gzip.open(file) if compression_of(file) == "gzip" else file.open("rb") as data:
            yield data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{title} is damaged: {error}.") from None
