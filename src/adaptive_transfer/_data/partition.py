"""Cells of a decision tree partition, and the splits from which trees are grown."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._inference.summaries import are_enough
from .features import Feature

_FULL_WIDTH = 40  # columns. A wider table gets fewer splits in each.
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


class Splits(NamedTuple):
    """The splits on offer."""

    conditions: list[Condition]
    passes: np.ndarray  # (n_splits, n_rows)
    log_prior: np.ndarray

    @classmethod
    def propose(
        cls,
        codes: np.ndarray,
        features: tuple[Feature, ...],
        most_per_column: int,
        relevance: np.ndarray | None = None,
        people: np.ndarray | None = None,
    ) -> "Splits":
        """A column's prior is its relevance, shared evenly among its splits.

        Given each row's person, no split sets too few of them apart.
        """
        affordable = _FULL_WIDTH * most_per_column // max(len(features), 1)
        per_column = int(np.clip(affordable, 1, most_per_column))
        conditions, passes = propose_splits(codes, features, per_column)
        if people is not None:
            is_safe = [
                are_enough(people[side]) and are_enough(people[~side]) for side in passes
            ]
            conditions = list(compress(conditions, is_safe))
            passes = passes[is_safe]
        columns = np.array([condition.column for condition in conditions], np.int64)
        prior = (1 if relevance is None else relevance[columns]) / np.bincount(columns)[columns]
        return cls(conditions, passes, np.log(prior / (prior.sum() or 1)))


def propose_splits(
    codes: np.ndarray, features: tuple[Feature, ...], most_per_column: int
) -> tuple[list[Condition], np.ndarray]:
    """The splits of every column, and which rows pass each."""
    splits = [
        split
        for column, feature in enumerate(features)
        for split in _column_splits(codes[:, column], column, feature, most_per_column)
    ]
    return splits, _passes(splits, codes)


def surest_split(
    codes: np.ndarray,
    features: tuple[Feature, ...],
    most_per_column: int,
    test: Callable[[list[Condition], np.ndarray], tuple[list[Condition], np.ndarray]],
) -> tuple[float, Condition | None]:
    """The condition with the least log p-value, after Bonferroni's correction.

    `test` gets one column's splits and which rows pass each, so that memory stays small. It
    gives the conditions that it tried, and their log p-values.
    """
    least = 0.0
    best = None
    for column, feature in enumerate(features):
        if splits := _column_splits(codes[:, column], column, feature, most_per_column):
            tried, log_p = test(splits, _passes(splits, codes))
            log_p = log_p + np.log(len(tried) * len(features))
            if log_p.min() < least:
                least = float(log_p.min())
                best = tried[log_p.argmin()]
    return least, best


def _passes(splits: list[Condition], codes: np.ndarray) -> np.ndarray:
    return np.array([split.holds(codes) for split in splits], bool).reshape(
        len(splits), len(codes)
    )


def _column_splits(
    values: np.ndarray, column: int, feature: Feature, most: int
) -> list[Condition]:
    """At quantiles, common levels and gaps. With few enough values, between every two."""
    present = np.sort(values[~np.isnan(values)])
    has_gaps = 0 < len(present) < len(values)
    splits = [Condition(column, ">=", np.inf, with_gaps=True)] if has_gaps else []
    distinct, starts, counts = np.unique(present, return_index=True, return_counts=True)
    if len(distinct) < 2:
        return splits
    if feature.kind == "category":
        named = np.flatnonzero(distinct < len(feature.levels))
        common = named[np.argsort(-counts[named], kind="stable")]
        levels = distinct[common[: 1 if len(distinct) == 2 else most]].tolist()
        return splits + [Condition(column, "==", level, with_gaps=False) for level in levels]
    cuts = np.arange(1, len(distinct))
    if len(cuts) > most:
        wanted = np.arange(1, most + 1) / (most + 1)
        cuts = np.searchsorted(starts, wanted * len(present))
        cuts = np.unique(cuts.clip(1, len(distinct) - 1))
    median = present[len(present) // 2]
    for below, above in zip(distinct[cuts - 1], distinct[cuts], strict=True):
        value = _roundest(float(below), float(above))
        splits.append(Condition(column, ">=", value, with_gaps=bool(median >= value)))
    return splits


def _roundest(below: float, above: float) -> float:
    """A number in (below, above] that is near the middle and short to write."""
    digits = -math.floor(math.log10(above - below))
    for attempt in (round((below + above) / 2, digits), round(above, digits)):
        if below < attempt <= above:
            return attempt
    return above
