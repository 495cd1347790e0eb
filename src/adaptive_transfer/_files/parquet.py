"""A Parquet file, or a folder of them."""

import base64
from pathlib import Path

from .._strings import fold
from .arrow_schema import ticks_per_second
from .database import Database, exact_path, literal
from .names import find_column, name_columns
from .parts import find_parts
from .table_file import TableFile


class Parquet(TableFile):
    def __init__(self, title: str, path: Path, db: Database) -> None:
        super().__init__(title, db)
        parts = find_parts(path)
        scan = f"""read_parquet([{", ".join(map(exact_path, parts))}],
            hive_partitioning = false, union_by_name = true)"""
        described = db.run(f"DESCRIBE FROM {scan}").fetchall()
        header = self._header(next(iter(parts)))
        header += [name for name, *_ in described[len(header) :]]
        aliases = ", ".join(f"c{i}" for i in range(len(header)))
        durations = [self._durations(file) for file in parts]
        columns = {}  # the SQL for each, and its type
        for i, (name, sql_type, *_) in enumerate(described):
            if any(fold(name) in found for found in durations):
                ticks = [found.get(fold(name), 1) for found in durations]
                columns[f"c{i} / {ticks}[file_index::INT + 1]"] = "DOUBLE"
            elif sql_type == "INTERVAL":
                columns[f"epoch(c{i})"] = "DOUBLE"
            else:
                columns[f"c{i}"] = sql_type
        cells = list(columns)
        self.types = list(columns.values())
        for name in next(iter(parts.values())):
            if not find_column(name, header):
                values = ", ".join(literal(values[name]) for values in parts.values())
                cells.append(f"nullif([{values}][file_index::INT + 1], '')")
                header.append(name)
                self.types.append("VARCHAR")
        self.names = name_columns(header, title)
        selected = ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))
        self._scan = f"(SELECT {selected} FROM {scan} parts({aliases}))"
        self.sample = self._read_sample()

    def _header(self, file: Path) -> list[str]:
        """DuckDB would rename repeated names, so take them from the schema's tree."""
        schema = f"SELECT name, num_children FROM parquet_schema({exact_path(file)})"
        header = []
        n_nested = 0
        for name, n_children in self.db.run(schema).fetchall()[1:]:
            if n_nested:
                n_nested -= 1
            else:
                header.append("" if name.startswith("__index_level_") else name)
            n_nested += n_children or 0
        return header

    def _durations(self, file: Path) -> dict[str, int]:
        stored = self.db.run(
            f"SELECT value FROM parquet_kv_metadata({exact_path(file)}) "
            "WHERE key = 'ARROW:schema'"
        ).fetchall()
        ticks = ticks_per_second(base64.b64decode(stored[0][0])) if stored else {}
        return {fold(name): count for name, count in ticks.items()}
