"""Text files with a separator between cells."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import duckdb

from . import layout
from .compression import compression_of, open_bytes
from .database import Database
from .grid import LONGEST_ROW, Grid
from .layout import Row

_CSV_ERRORS = (duckdb.InvalidInputException, duckdb.NotImplementedException)
_BLOCK = 1 << 20  # bytes
_SPLIT_DIGITS = re.compile(rb"_(?<!\D_)(?!\D)")  # as in 1_0, even at the edge of a block


class Delimited(Grid):
    def __init__(self, title: str, file: Path, db: Database, encoding: str) -> None:
        self.title = title
        self._file = file
        self._encoding = encoding
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        lines = list(islice(self._lines(), 5 * layout.N_FIRST_ROWS))
        try:
            self._dialect = layout.find_dialect(lines)
        except csv.Error as error:
            raise ValueError(f"{title} is not a table: {error}.") from None
        self.separator = self._dialect["delimiter"]
        super().__init__(title, db, layout.first_rows(layout.split(lines, **self._dialect)))
        # DuckDB parses only plain UTF-8, miscounts skipped lines that hold quotes, has its
        # own view of blank lines in a lone column, and loses its place in long cells.
        self._in_place = (
            codecs.lookup(encoding).name == "utf-8"
            and not self._dialect["skipinitialspace"]
            and '"' not in "".join(lines[: self._header_line - 1])
            and lines[self._header_line - 1].count('"') % 2 == 0
            and len(self.names) > 1
            and not any("\n" in cell for row in self.sample for cell in row)
        )
        self._may_parse = file.stat().st_size > _BLOCK and compression_of(file) != "gzip"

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
        if self._in_place:
            options = f"delim = '{self.separator}', skip = {self._header_line}"
            self._scan = self._scan_of(self._file, options)
        try:
            super().load(table, values, columns)
        except _CSV_ERRORS:
            if self._numbers or not self._in_place:
                raise
            # Copying mends mixed line ends and rows of spaces, or names the bad line.
            self._in_place = False
            self._scan = ""
            super().load(table, values, columns)

    def load_parsed(
        self, table: str, values: list[str], columns: list[str], numbers: Collection[int]
    ) -> bool:
        if not (numbers and self._in_place and self._may_parse) or self._has_split_digits():
            return False
        self._numbers = numbers
        try:
            self.load(table, values, columns)
        except (duckdb.ConversionException, *_CSV_ERRORS):
            self._may_parse = False
        self._numbers = ()
        return self._may_parse

    def _has_split_digits(self) -> bool:
        with self._file.open("rb") as data:
            blocks = iter(lambda: data.read(_BLOCK), b"")
            return any(b"_" in block and _SPLIT_DIGITS.search(block) for block in blocks)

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
