"""The fast way to values: columns whose first cells are plain are cast as they load.

A cast only ever saves time. If one cell does not fit, its column is loaded again as text.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .._notation.cells import GAPS, NUMPY_NUMBER, read_cell
from .database import literal

IS_GAP = f"""CREATE MACRO is_gap(cell) AS
    cell IS NULL OR list_contains([{", ".join(map(literal, GAPS))}], lower(trim(cell)))"""

_NUMERIC = r"U?(TINY|SMALL|BIG)INT|U?INTEGER|FLOAT|DOUBLE"
_DECIMAL = r"FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)"
_NAIVE_TIME = r"DATE|TIMESTAMP\w*"
_ZONED_TIME = "TIMESTAMP WITH TIME ZONE"
_IN_UTC = "make_timestamp(epoch_us({}))"

_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"[ T]\d\d:\d\d:\d\d(\.\d{1,6})?"
_PLAIN = re.compile(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?")
_N_CELLS_READ = 20
_MANY_VALUES = 50  # among the first rows: labels that differ so much are no class codes
_WITH_COMMAS = (
    r"regexp_replace(regexp_replace({}, '\s*([\[\],])\s*', '\1', 'g'), '\s+', ',', 'g')"
)
_AS_DOUBLE = "try_cast({} AS DOUBLE)"
_HAS_UNDERSCORE = "contains({}, '_')"  # DuckDB reads 1_0 as 10.


class Cast(NamedTuple):
    """SQL in which {} stands for a cell."""

    kind: str
    shape: str
    value: str  # null for a cell that does not fit
    doubt: str = "false"  # true for a cell that fits only in DuckDB's view

    @property
    def is_plain(self) -> bool:
        """Whether DuckDB's own parser does the same, in a file with no such cell as 1_0."""
        return (self.value, self.doubt) == (_AS_DOUBLE, _HAS_UNDERSCORE)


def choose_cast(
    sql_type: str, sample: Sequence[str], kind: str | None, has_points: bool
) -> Cast | None:
    """The cast that a column's type or first cells suggest, if it suits `kind`."""
    if kind == "label":
        are_amounts = len(set(sample)) > _MANY_VALUES or sql_type not in ("VARCHAR", "BOOLEAN")
        cast = choose_cast(sql_type, sample, None, has_points) if are_amounts else None
        return cast if cast and cast.kind == "number" else None
    if kind in ("category", "text"):
        return None
    cast = (
        _cast_text(sample, kind, has_points) if sql_type == "VARCHAR" else _cast_type(sql_type)
    )
    return cast if cast and kind in (None, cast.kind) else None


def text_sql(cell: str, sql_type: str) -> str:
    """A value spelled as a CSV file would have it."""
    if re.fullmatch(_DECIMAL, sql_type):
        short = rf"regexp_replace({cell}::VARCHAR, '\.0+$|(\.\d*[1-9])0+$', '\1')"
        cell = f"if(isnan({cell}), NULL, {short})"
    elif sql_type == "TIME WITH TIME ZONE":  # Many Parquet writers mark every time as UTC.
        cell = f"{cell}::TIME"
    elif (cast := _cast_type(sql_type)) and cast.kind == "date":
        cell = f"replace({cast.value.replace('{}', cell)}::VARCHAR, ' 00:00:00', '')"
    return f"coalesce({cell}::VARCHAR, '')"


def unchanged_sql(cell: str, sql_type: str) -> str:
    """A value as itself if NumPy has its type, and otherwise as text."""
    if sql_type == _ZONED_TIME:
        return f"{_IN_UTC.format(cell)}::VARCHAR || '+00'"
    is_native = re.fullmatch(f"{_NUMERIC}|BOOLEAN|{_NAIVE_TIME}", sql_type)
    return cell if is_native else f"{cell}::VARCHAR"


def _cast_type(sql_type: str) -> Cast | None:
    if re.fullmatch(f"{_NUMERIC}|{_DECIMAL}|BOOLEAN", sql_type):
        return Cast("number", "whole", "{}::DOUBLE")
    if re.fullmatch(rf"({_NUMERIC}|{_DECIMAL})\[\d*\]", sql_type):
        return Cast("vector", "vector", "{}::DOUBLE[]")
    if sql_type == _ZONED_TIME:
        return Cast("date", "date", _IN_UTC)
    return (
        Cast("date", "date", "{}::TIMESTAMP") if re.fullmatch(_NAIVE_TIME, sql_type) else None
    )


def _cast_text(sample: Sequence[str], kind: str | None, has_points: bool) -> Cast | None:
    cells = [text for cell in sample if (text := cell.strip()).lower() not in GAPS]
    cells = cells[:_N_CELLS_READ]
    shapes = {read_cell(cell).shape for cell in cells}
    if kind == "vector" or shapes == {"vector"}:
        has_commas = all("," in cell for cell in cells)
        listed = "{}" if has_commas else _WITH_COMMAS
        if any("np." in cell for cell in cells):
            listed = rf"regexp_replace({listed}, '{NUMPY_NUMBER}', '\1', 'g')"

        doubt = "regexp_matches({}, '[_\"'']')"
        return Cast("vector", "vector", f"try({listed}::DOUBLE[])", doubt)
    if kind != "date" and all(map(_PLAIN.fullmatch, cells)):
        return _cast_number(shapes, kind, has_points)
    if all(re.fullmatch(_ISO_DAY, cell) for cell in cells):  # No pattern: they are slow.
        doubt = "strlen({}) <> 10 OR strpos({}, '-') <> 5"
        return Cast("date", "date", "try_cast({} AS DATE)::TIMESTAMP", doubt)
    for pattern, value in (
        (f"{_ISO_DAY}({_ISO_TIME}Z?)?", "try_cast({} AS TIMESTAMP)"),
        (rf"{_ISO_DAY}{_ISO_TIME}[-+]\d\d:\d\d", _IN_UTC.format("try_cast({} AS TIMESTAMPTZ)")),
    ):
        if all(re.fullmatch(pattern, cell) for cell in cells):
            return Cast("date", "date", value, f"NOT regexp_full_match({{}}, '{pattern}')")
    return None


def _cast_number(shapes: set[str], kind: str | None, has_points: bool) -> Cast:
    value = _AS_DOUBLE
    doubt = _HAS_UNDERSCORE
    if "comma" in shapes:
        value = value.format("replace({}, ',', '.')")
        return Cast("number", "comma", value, doubt + " OR contains({}, '.')")
    if "point" in shapes or ("1.234" in shapes and has_points):
        return Cast("number", "point", value, doubt)
    if not has_points:
        doubt += " OR contains({}, '.')"
    if kind is None:  # A leading zero may make it a column of codes.
        doubt += r" OR regexp_matches({}, '^\s*0\d')"
    return Cast("number", "whole", value, doubt)
