"""A file of any format, as a SQL relation whose columns are c0, c1 and so on."""

import re
from collections.abc import Collection, Sequence

from .database import Database
from .layout import N_FIRST_ROWS

_SHORT_CELL = 24  # characters


class TableFile:
    """What the reader needs to know of a file, whatever its format."""

    names: list[str]
    types: list[str]  # as DuckDB names them
    sample: Sequence[Sequence[str]]  # the first rows of the columns of text and of lists
    separator = ","  # which hints at the decimal mark
    n_skipped = 0  # empty rows between the rows of data
    _scan: str

    def __init__(self, title: str, db: Database) -> None:
        self.title = title
        self.db = db

    def load(self, table: str, values: list[str], columns: list[str]) -> None:
        """Make a table with a row for each data row. Its `columns` may use `values`."""
        self.db.run(
            f"CREATE OR REPLACE TABLE {table} AS SELECT {', '.join(columns) or 'NULL'} "
            f"FROM (SELECT *, {', '.join(values)} FROM {self._scan})"
        )

    def load_parsed(
        self, table: str, values: list[str], columns: list[str], numbers: Collection[int]
    ) -> bool:
        """Try a quicker `load`, in which some columns of text arrive as numbers with no gap."""
        return False

    def row_size(self) -> int:
        """Roughly how many short cells would take the room of one row."""
        n_characters = sum(len(cell) for row in self.sample for cell in row)
        return len(self.names) + n_characters // (_SHORT_CELL * len(self.sample) + 1)

    def place(self, index: int, column: int) -> str:
        """Where the user will find a cell of the loaded table."""
        return f"{self.title}, row {self._row_number(index)}, column {self.names[column]!r}"

    def _row_number(self, index: int) -> int:
        return index + 1

    def _read_sample(self) -> list[tuple[str, ...]]:
        cells = ", ".join(
            f"coalesce(c{i}::VARCHAR, '')" if re.fullmatch(r"VARCHAR|.*\]", sql_type) else "''"
            for i, sql_type in enumerate(self.types)
        )
        return self.db.run(f"SELECT {cells} FROM {self._scan} LIMIT {N_FIRST_ROWS}").fetchall()
