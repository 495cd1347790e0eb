"""JSON with an object for each row: one to a line, or all in one array."""

from pathlib import Path

from .compression import compression_of
from .database import Database, exact_path, literal
from .names import name_columns
from .table_file import TableFile


class JsonRecords(TableFile):
    def __init__(self, title: str, file: Path, db: Database) -> None:
        super().__init__(title, db)
        arguments = f"{exact_path(file)}, format = 'auto', hive_partitioning = false"
        arguments += f", compression = '{compression_of(file)}'"
        # DuckDB's own guess would read dates by its rules, and look only at the first rows.
        keys = db.run(
            f"""SELECT key, list(DISTINCT type) FILTER (type <> 'NULL') FROM (
                SELECT ordinality, json_keys(json) AS keys, unnest(keys) AS key,
                    generate_subscripts(keys, 1) AS position,
                    unnest(json_type(json, '$.*')) AS type
                FROM read_json_objects({arguments}) WITH ORDINALITY)
            GROUP BY key ORDER BY min((ordinality, position))"""
        ).fetchall()
        if not keys or all(types == ["OBJECT"] for _, types in keys):
            raise ValueError(f"{title} holds no rows. JSON needs one object for each row.")
        if any(not key for key, _ in keys):
            raise ValueError(f'{title} has an empty key, "". Give that column a name.')
        self.names = name_columns([key for key, _ in keys], title)
        self.types = [_sql_type(set(types or ())) for _, types in keys]
        columns = ", ".join(
            f"{literal(key)}: '{sql_type}'"
            for (key, _), sql_type in zip(keys, self.types, strict=True)
        )
        aliases = ", ".join(f"c{i}" for i in range(len(keys)))
        self._scan = f"read_json({arguments}, columns = {{{columns}}}) records({aliases})"
        self.sample = self._read_sample()


def _sql_type(json_types: set[str]) -> str:
    if json_types in ({"BOOLEAN"}, {"UBIGINT"}):
        return json_types.pop()
    if json_types and json_types <= {"BIGINT", "UBIGINT", "DOUBLE"}:
        return "DOUBLE" if "DOUBLE" in json_types else "BIGINT"
    return "VARCHAR"
