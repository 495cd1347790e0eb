"""A private DuckDB database that spills to a temporary folder and leaves nothing."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

_THREADS = min(os.cpu_count() or 1, 8)

# These gain nothing here, and their time grows with the square of a table's width.
_SLOW_OPTIMIZERS = "common_subexpressions,common_aggregate,expression_rewriter"
_WRITE_FAILED = re.compile(r'Could not write file .*?": ([\w ]+)')


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path

    def run(self, sql: str) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql)

    def limit_memory(self, n_columns: int) -> None:
        """Allow each thread its read buffers, and open blocks for every column."""
        self.run(f"SET memory_limit = '{_THREADS * (128 + n_columns)}MB'")


@contextmanager
def database(failure: str) -> Iterator[Database]:
    """Open a database whose errors leave as one line that starts with `failure`."""
    with TemporaryDirectory(prefix="atl-") as folder:
        config: dict = {
            "threads": _THREADS,
            "temp_directory": str(Path(folder, "spill")),
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                connection.execute(f"SET disabled_optimizers = '{_SLOW_OPTIMIZERS}'")
                yield Database(connection, Path(folder))
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0].split("Error: ", 1)[-1]
            if full := _WRITE_FAILED.search(reason):
                reason = f"{full[1]} in the temporary folder {Path(folder).parent}."
            is_io = full or isinstance(error, duckdb.OperationalError)
            raise (OSError if is_io else ValueError)(f"{failure}: {reason}") from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def exact_path(path: Path) -> str:
    """A path in SQL, where it would otherwise be taken for a pattern or an address."""
    return literal(glob.escape(str(path.absolute())))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
