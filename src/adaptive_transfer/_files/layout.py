"""Finding the separator and the header from the first rows of a file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

Row = tuple[int, list[str]]  # the number of a row's last line, and its cells

N_FIRST_ROWS = 100

_LEAST_REGULAR = 0.8  # Below this, what looks like a table under a title is punctuation.
_NUMERAL = re.compile(r"\s*[-+]?[\d.,]*\d\s*")


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not empty."""
    return (row for row in rows if any(map(str.strip, row[1])))


def split(lines: Iterable[str], **dialect: Any) -> Iterator[Row]:
    reader = csv.reader(lines, **dialect)
    return ((reader.line_num, cells) for cells in reader)


def first_rows(rows: Iterable[Row]) -> list[Row]:
    return list(islice(filled(rows), N_FIRST_ROWS))


def find_dialect(lines: list[str]) -> dict[str, Any]:
    """The options of `csv.reader` under which most rows are as wide as the header."""

    def merit(dialect: dict[str, Any]) -> tuple[float, int, bool]:
        rows = first_rows(split(lines, **dialect))
        start = find_header(rows) if rows else 0
        widths = [len(cells) for _, cells in rows[start:]]
        is_comma = dialect["delimiter"] == ","
        if not widths or widths[0] == 1:
            return 0, 0, is_comma
        n_regular = widths.count(widths[0])
        if start and n_regular < _LEAST_REGULAR * len(widths):
            return 0, 0, is_comma
        # A tie goes against the comma, which is the likeliest to be part of a cell.
        return n_regular / len(rows), -start, not is_comma

    text = "".join(lines)
    dialects = [
        {"delimiter": mark, "skipinitialspace": bool(re.search(f'[{mark}] "[^"]', text))}
        for mark in "\t;|,"
    ]
    return max(dialects, key=merit)


def find_header(rows: list[Row]) -> int:
    """Which row is the header: titles and notes above it fill fewer cells."""
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    most = max(_n_names(cells) for _, cells in rows if len(cells) == usual)
    start = next(i for i, row in enumerate(rows) if 2 * _n_names(row[1]) > most)
    # In a narrow table notes are wide enough to pass, but an empty row ends them.
    for i in range(start, len(rows) - 1):
        if _n_names(rows[i][1]) >= most:
            break
        if rows[i + 1][0] > rows[i][0] + 1 and not any(_numerals(rows[i + 1][1])):
            return i + 1
    # Sooner than name columns after data, accept a header that lacks names.
    return start - 1 if start and _heads(rows[start - 1], rows[start:]) else start


def _heads(above: Row, rows: list[Row]) -> bool:
    """Whether a row with few names is the header of `rows`, rather than their title."""
    line, names = above
    first, *body = (cells for _, cells in rows)
    if any(_numerals(names)):
        return False
    if all(_numerals(first)) or (any(_numerals(first)) and _n_names(names) > 1):
        return True
    if len(names) != len(first) or any(any(_numerals(cells)) for cells in body):
        return False
    # All is text. But names do not recur in their columns, and titles keep to the left.
    recurs = any(
        name.strip() and name == cell
        for cells in body
        if cells != first
        for name, cell in zip(first, cells, strict=False)
    )
    return recurs or (bool(names[-1].strip()) and rows[0][0] == line + 1)


def has_row_names(rows: list[Row]) -> bool:
    """Whether rows start with a number that has no header cell, as R writes them."""
    header, *body = (cells for _, cells in rows)
    firsts = {row[0] for row in body if len(row) == len(header) + 1}
    numbered = len(firsts) == len(body) and all(map(str.isdigit, firsts))
    return numbered and any(row[-1] for row in body)


def _n_names(cells: list[str]) -> int:
    named = [bool(cell.strip()) for cell in cells]
    return len(cells) if all(named[1:]) else sum(named)  # An index needs no name.


def _numerals(cells: list[str]) -> list[bool]:
    return [bool(_NUMERAL.fullmatch(cell)) for cell in cells]
