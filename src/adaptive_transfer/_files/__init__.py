"""Text, JSON, Parquet and Excel files to columns of NumPy arrays, and back."""

from .names import find_column
from .parts import find_parts, read_partition
from .paths import STANDARD_STREAM, files_behind
from .reading import read_header, read_tables, stream_table
from .writing import write_table

__all__ = [
    "STANDARD_STREAM",
    "files_behind",
    "find_column",
    "find_parts",
    "read_header",
    "read_partition",
    "read_tables",
    "stream_table",
    "write_table",
]
