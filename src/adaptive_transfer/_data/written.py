"""Columns of text that spell numbers, dates or vectors. They read as they would in a file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from .._inference.summaries import FEWEST_ROWS
from .._notation.cells import read_cell, vector_in
from .._notation.shapes import SHAPES_OF
from .._notation.survey import Refusal, Survey
from .table import Kind, Table, kind_of, spelled

_MOST_CELLS_READ = 200  # to tell what a column holds
_MOST_DIGITS = 15  # A float would round a longer id.
_CUT_SHORT = re.compile(r"\[[-+\d.e\s,]+\s\.\.\.[-+\d.e\s,]+\]")


def parse(table: Table, name: str, kind: str, role: str) -> np.ndarray:
    """A column of text as numbers, dates or vectors. A cell that does not fit is an error."""
    try:
        return table.once((name, kind), lambda: _parse(table, name, kind))
    except Refusal as refusal:
        problem = "" if f"is not a {kind}." in str(refusal) else f" {refusal}"
        raise ValueError(
            f"Column {name!r} of {role} should hold {kind}s, but holds "
            f"{refusal.cell!r:.60}.{problem}"
        ) from None


def settle_kinds(tables: Sequence[Table], skipped: Collection[str]) -> list[Table]:
    """The tables, with each column read in one way in all that can be."""
    changes: list[dict[str, np.ndarray]] = [{} for _ in tables]
    for name in [name for name in tables[0].columns if name not in skipped]:
        kinds = [kind_of(t.columns[name]) if name in t.columns else None for t in tables]
        if "category" not in kinds:
            continue
        pairs = list(zip(tables, kinds, strict=True))
        if any(name in table.categorical for table in tables):
            found = [
                spelled(table.columns[name]) if kind == "number" else None
                for table, kind in pairs
            ]
        else:
            found = _parsed(name, pairs)
        for change, values in zip(changes, found, strict=False):
            change |= {} if values is None else {name: values}
    return [
        replace(table, columns=table.columns | change) if change else table
        for table, change in zip(tables, changes, strict=True)
    ]


def obstacle(table: Table, name: str) -> str | None:
    """What keeps a column that is mostly numbers or dates from being read as those."""
    kind = _survey(table.factors(name)[0][:_MOST_CELLS_READ]).suggested_kind()
    try:
        if kind in SHAPES_OF:
            _parse(table, name, kind)
    except Refusal as refusal:
        return str(refusal).strip()
    return None


def has_rare_values(table: Table, name: str) -> bool:
    """Whether most rows have a value that too few others share for it to be a level."""
    numbers = table.factors(name)[1]
    counts = np.bincount(numbers[numbers >= 0])
    return bool(2 * counts[counts >= FEWEST_ROWS].sum() <= counts.sum())


def _parsed(name: str, pairs: list[tuple[Table, Kind | None]]) -> list[np.ndarray | None]:
    """Nothing, unless every cell fits. The roles of columns are found from what is left."""
    largest = max((t for t, kind in pairs if kind == "category"), key=lambda t: t.n_rows)
    cells = largest.factors(name)[0][:_MOST_CELLS_READ]
    if _CUT_SHORT.fullmatch(cells[0]):
        raise ValueError(
            f"Column {name!r} holds vectors that NumPy cut short as it wrote them, such as "
            f"{cells[0]!r:.60}. Save them as lists, or in a Parquet file."
        )
    survey = _survey(cells)
    kind = survey.suggested_kind()
    if kind not in SHAPES_OF:
        return []
    is_bare = kind == "number" and not any(survey.units)
    if is_bare and all(other != "number" for _, other in pairs):
        # Digits that were given as text, and recur, are codes.
        is_long = any(cell.isdecimal() and len(cell) > _MOST_DIGITS for cell in cells)
        if is_long or not has_rare_values(largest, name):
            return []
    try:
        return [_parse(t, name, kind) if own == "category" else None for t, own in pairs]
    except Refusal:
        return []


def _parse(table: Table, name: str, kind: str) -> np.ndarray:
    cells, numbers = table.factors(name)
    survey = _survey(cells)
    survey.check(kind, "")
    if kind == "vector":
        return _vectors(cells)[numbers]
    is_other = survey.has_other_notation(kind, [survey], ",")
    values = [cell.other if is_other else cell.usual for cell in map(read_cell, cells)]
    return np.array([*values, None], "datetime64[us]" if kind == "date" else float)[numbers]


def _vectors(cells: list[str]) -> np.ndarray:
    """With a last row for a gap."""
    lists = [vector_in(cell) if read_cell(cell).shape == "vector" else [] for cell in cells]
    vectors = np.full((len(cells) + 1, max(map(len, lists)) or 1), np.nan)
    for cell, values, row in zip(cells, lists, vectors, strict=False):
        if values and len(values) != len(row):
            raise Refusal(cell, "is shorter than other lists.")
        row[: len(values)] = values
    return vectors


def _survey(cells: list[str]) -> Survey:
    survey = Survey()
    survey.add(cells, [1] * len(cells), has_points=True)
    return survey
