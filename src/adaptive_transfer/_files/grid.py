"""Rows of text under a header, as delimited files and workbooks have them."""

import csv
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from . import layout
from .compression import compression_of
from .database import Database, exact_path, literal
from .footer import SUMMARY, footer_problem
from .layout import Row
from .names import name_columns
from .table_file import TableFile

LONGEST_ROW = 2_000_000

_DATA, _EMPTY, _SUMMARY, _LONE_CELL = range(4)  # what a row may be
_MOST_FOOTER_ROWS = 20
_BLANK = r"'[\s\pZ]*'"


class Grid(TableFile):
    """DuckDB reads the rows as they lie, or else a tidy copy of them."""

    def __init__(self, title: str, db: Database, rows: list[Row]) -> None:
        super().__init__(title, db)
        if not rows:
            raise ValueError(f"{title} is empty.")
        rows = rows[layout.find_header(rows) :]
        self._header_line, header = rows[0]
        if self.separator != "," and layout.has_row_names(rows):
            header = ["", *header]
        self.names = name_columns(header, title)
        self.types = ["VARCHAR"] * len(header)
        self.sample = [cells for _, cells in rows[1:] if len(cells) == len(header)]
        used = (i for i in range(len(header)) if any(row[i] for row in self.sample))
        self._first_column = next(used, 0)
        self._scan = ""
        self._numbers: Collection[int] = ()  # the columns that the scan parses

    def rows(self) -> Iterable[Row]:
        """Every row below the header. A blank line has no cells."""
        raise NotImplementedError

    def load(self, table: str, values: list[str], columns: list[str]) -> None:
        self._scan = self._scan or self._tidy_copy()
        super().load(table, values, [*columns, f"{self._role()}::TINYINT AS role"])
        [(last, n_odd)] = self.db.run(
            f"SELECT max(rowid) FILTER (role = {_DATA}), "
            f"count(*) FILTER (role <> {_DATA}) FROM {table}"
        ).fetchall()
        if n_odd and last is not None:
            self._check_footer(table, last)
            [(self.n_skipped,)] = self.db.run(
                f"SELECT count(*) FROM {table} WHERE role = {_EMPTY} AND rowid < {last}"
            ).fetchall()
        if n_odd:
            self.db.run(f"DELETE FROM {table} WHERE role = {_EMPTY}")

    def _role(self) -> str:
        """The SQL for what a row may be. Most are known at once to be data."""
        if self._first_column in self._numbers:
            return str(_DATA)
        first = f"c{self._first_column}"
        others = [f"c{i}" for i in range(len(self.names)) if i != self._first_column]
        role = f"CASE WHEN {first} >= 'A' "
        role += f"AND regexp_full_match({first}, {literal(SUMMARY)}) THEN {_SUMMARY} "
        # No row is empty if it has a parsed number, or if its one cell is a missing value.
        if others and not self._numbers:
            role += f"""WHEN {first} = '' AND regexp_full_match({others[0]}, {literal(SUMMARY)})
                THEN {_SUMMARY} """
            role += f"""WHEN {others[-1]} >= '!' AND {others[-1]} < '~' THEN {_DATA}
                WHEN regexp_full_match(concat({", ".join(others)}), {_BLANK})
                THEN if(regexp_full_match({first}, {_BLANK}), {_EMPTY}, {_LONE_CELL}) """
        return f"{role} ELSE {_DATA} END"

    def _check_footer(self, table: str, last_data: int) -> None:
        """Refuse a summary or a note after the last data, unless data look the same."""
        suspects = self.db.run(
            f"""SELECT rowid FROM {table} WHERE rowid > {last_data} AND role IN (
                SELECT role FROM {table} WHERE role <> {_EMPTY} GROUP BY role
                HAVING count(*) <= {_MOST_FOOTER_ROWS}
                    AND (role = {_LONE_CELL} OR min(rowid) > {last_data})
            ) ORDER BY rowid"""
        ).fetchall()
        if not suspects:
            return
        above = [row[self._first_column] for row in self.sample[: last_data + 1]]
        start = suspects[0][0]
        follows_gap = False
        for index, (line, cells) in enumerate(
            islice(self._records(), start - 1, None), start - 1
        ):
            if not any(map(str.strip, cells)):
                follows_gap = True
            elif (index,) in suspects and (
                problem := footer_problem(cells[self._first_column :], above, follows_gap)
            ):
                raise ValueError(f"{self.title}, row {line}: {problem}, not data. Remove it.")

    def _row_number(self, index: int) -> int:
        return next(islice(self._records(), index, None))[0]

    def _records(self) -> Iterator[Row]:
        """The rows that are loaded. In a lone column, blank lines between values are too."""
        blank_lines: list[Row] = []
        for line, cells in self.rows():
            if len(cells) == len(self.names) or any(map(str.strip, cells)):
                yield from blank_lines
                blank_lines.clear()
                yield line, cells
            elif len(self.names) == 1:
                blank_lines.append((line, [""]))

    def _scan_of(self, file: Path, options: str) -> str:
        columns = ", ".join(
            f"c{i}: '{'DOUBLE' if i in self._numbers else 'VARCHAR'}'"
            for i in range(len(self.names))
        )
        # If empty cells were null, DuckDB would let a row end in one too many.
        return f"""read_csv({exact_path(file)}, columns = {{{columns}}}, {options},
            quote = '"', escape = '"', header = false, nullstr = '\x01null\x01',
            auto_detect = false, hive_partitioning = false,
            compression = '{compression_of(file)}',
            max_line_size = {LONGEST_ROW}, buffer_size = {4 * LONGEST_ROW})"""

    def _tidy_copy(self) -> str:
        copy = self.db.folder / f"{id(self)}.csv"
        with copy.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, cells in self._records():
                if len(cells) != len(self.names):
                    raise ValueError(
                        f"{self.title}, line {line}: expected {len(self.names)} cells, "
                        f"as in the header, but found {len(cells)}."
                    )
                writer.writerow(cells)
        # Untold, DuckDB takes the first line break for the line end, even inside a cell.
        # Its threads, too, can lose their place among cells of many lines.
        return self._scan_of(copy, r"delim = ',', new_line = '\n', parallel = false")
