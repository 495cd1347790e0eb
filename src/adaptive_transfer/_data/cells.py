"""Cells of a decision tree partition, and the splits from which trees are grown."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .features import Feature

_OPPOSITE = {">=": "<", "<": ">=", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Condition:
    """A test of one column of codes. `>= inf` holds only for the gaps sent with it."""

    column: int
    operator: str
    value: float
    with_gaps: bool  # whether a missing value passes

    def holds(self, codes: np.ndarray) -> np.ndarray:
        values = codes[:, self.column]
        ordered = self.operator in (">=", "<")
        passes = values >= self.value if ordered else values == self.value  # A gap fails.
        is_negated = self.operator in ("<", "!=")
        if self.with_gaps != is_negated:
            passes |= np.isnan(values)
        return ~passes if is_negated else passes

    def opposite(self) -> "Condition":
        operator = _OPPOSITE[self.operator]
        return Condition(self.column, operator, self.value, not self.with_gaps)

    def describe(self, features: tuple[Feature, ...]) -> dict[str, Any]:
        """The condition in the user's names and units."""
        feature = features[self.column]
        if math.isinf(self.value):
            operator = "is missing" if self.with_gaps else "is not missing"
            return {"feature": feature.name, "operator": operator, "value": None}
        value = feature.decode(self.value)
        plain = {"feature": feature.name, "operator": self.operator, "value": value}
        return plain | ({"or_missing": True} if self.with_gaps and feature.has_gaps else {})


Cell = tuple[Condition, ...]


def contains(cell: Cell, codes: np.ndarray) -> np.ndarray:
    """Which rows meet all of a cell's conditions."""
    return contains_each((cell,), codes)[0]


def contains_each(cells: tuple[Cell, ...], codes: np.ndarray) -> np.ndarray:
    """Which rows are in each cell: (n_cells, n_rows)."""
    holds = cache(lambda condition: condition.holds(codes))
    inside = np.ones((len(cells), len(codes)), bool)
    for rows, cell in zip(inside, cells, strict=True):
        for condition in cell:
            rows &= holds(condition)
    return inside


def locate(cells: tuple[Cell, ...], codes: np.ndarray) -> np.ndarray:
    """The number of each row's cell in a partition."""
    places = np.zeros(len(codes), np.int64)
    for place, inside in enumerate(contains_each(cells[1:], codes), start=1):
        places += place * inside
    return places


def halves(cell: Cell, split: Condition) -> tuple[Cell, Cell]:
    """The two cells into which `split` cuts a cell, without conditions made idle."""

    def narrow(new: Condition) -> Cell:
        def implied(old: Condition) -> bool:
            alike = (old.column, old.operator) == (new.column, new.operator)
            tighter = {">=": new.value >= old.value, "<": new.value <= old.value}
            return alike and tighter.get(new.operator, False) and old.with_gaps >= new.with_gaps

        return (*(old for old in cell if not implied(old)), new)

    return narrow(split.opposite()), narrow(split)


def propose_splits(
    codes: np.ndarray, features: tuple[Feature, ...], most_per_column: int
) -> tuple[list[Condition], np.ndarray]:
    """Splits at quantiles, common levels and gaps, and which rows pass each.

    A column with few enough values gets every split that these rows can tell apart.
    """
    splits = []
    for column, values in enumerate(codes.T):
        present = np.sort(values[~np.isnan(values)])
        if 0 < len(present) < len(values):
            splits.append(Condition(column, ">=", np.inf, True))
        distinct, starts, counts = np.unique(present, return_index=True, return_counts=True)
        if len(distinct) < 2:
            continue
        if features[column].kind == "category":
            named = np.flatnonzero(distinct < len(features[column].levels))
            common = named[np.argsort(-counts[named], kind="stable")]
            common = common[: 1 if len(distinct) == 2 else most_per_column]
            splits += [Condition(column, "==", float(v), False) for v in distinct[common]]
            continue
        cuts = np.arange(1, len(distinct))
        if len(cuts) > most_per_column:
            wanted = np.arange(1, most_per_column + 1) / (most_per_column + 1)
            cuts = np.searchsorted(starts, wanted * len(present))
            cuts = np.unique(cuts.clip(1, len(distinct) - 1))
        median = present[len(present) // 2]
        for below, above in zip(distinct[cuts - 1], distinct[cuts], strict=True):
            value = _roundest(float(below), float(above))
            splits.append(Condition(column, ">=", value, bool(median >= value)))
    passes = np.array([split.holds(codes) for split in splits], bool)
    return splits, passes.reshape(len(splits), len(codes))


def _roundest(below: float, above: float) -> float:
    """A number in (below, above] that is near the middle and short to write."""
    digits = -math.floor(math.log10(above - below))
    for attempt in (round((below + above) / 2, digits), round(above, digits)):
        if below < attempt <= above:
            return attempt
    return above
