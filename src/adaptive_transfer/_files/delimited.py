"""Text files with a separator between cells."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import duckdb

from . import layout
from .compression import open_bytes
from .database import Database
from .grid import LONGEST_ROW, Grid
from .layout import Row


class Delimited(Grid):
    def __init__(self, title: str, file: Path, db: Database, encoding: str) -> None:
        self.title, self._file, self._encoding = title, file, encoding
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        lines = list(islice(self._lines(), 5 * layout.N_FIRST_ROWS))
        try:
            self._dialect = layout.find_dialect(lines)
        except csv.Error as error:
            raise ValueError(f"{title} is not a table: {error}.") from None
        self.separator = self._dialect["delimiter"]
        super().__init__(title, db, layout.first_rows(layout.split(lines, **self._dialect)))
        # DuckDB parses only plain UTF-8, miscounts skipped lines that hold quotes, and has
        # its own view of blank lines in a lone column.
        self._in_place = (
            codecs.lookup(encoding).name == "utf-8"
            and not self._dialect["skipinitialspace"]
            and '"' not in "".join(lines[: self._header_line - 1])
            and lines[self._header_line - 1].count('"') % 2 == 0
            and len(self.names) > 1
        )
        if self._in_place:
            options = f"delim = '{self.separator}', skip = {self._header_line}"
            self._scan = self._scan_of(file, options)

    def rows(self) -> Iterator[Row]:
        line = self._header_line
        lines = chain([""] * line, islice(self._lines(), line, None))
        rows = islice(layout.split(lines, strict=True, **self._dialect), line, None)
        try:
            for line, cells in rows:
                yield line, cells
        except csv.Error as error:
            raise ValueError(
                f"{self.title}, line {line + 1}: a quote is misplaced or never closed "
                f"({error})."
            ) from None

    def load(self, table: str, values: list[str], columns: list[str]) -> None:
        try:
            super().load(table, values, columns)
        except (duckdb.InvalidInputException, duckdb.NotImplementedException):
            if not self._in_place:
                raise
            # Copying mends mixed line ends and rows of spaces, or names the bad line.
            self._in_place, self._scan = False, ""
            super().load(table, values, columns)

    def _lines(self) -> Iterator[str]:
        try:
            with open_bytes(self._file, self.title) as data:
                file = io.TextIOWrapper(data, self._encoding, newline="")
                yield file.readline().removeprefix("\ufeff")
                yield from file
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"{self.title} cannot be read as {self._encoding} text. Name its "
                "encoding with --encoding, such as cp1252 or utf-16."
            ) from error
