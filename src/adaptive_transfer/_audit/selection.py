"""Finding what the checked rows were chosen by, when nobody gave their weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from .._data.cells import Cell, Condition, halves, propose_splits
from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.sample import Sample
from .._data.table import Table
from .._outcomes import BERNOULLI

# The chance of a needless split, before and after the sample is known not to be random.
_FIRST_LEVEL = 0.01
_LATER_LEVEL = 0.05
# A stratum with no checked row turns estimates into bounds, so it needs more evidence.
_EMPTY_CAUTION = 0.002
_SPLITS_PER_COLUMN = 49
_MOST_STRATA = 60


class Stratum(NamedTuple):
    """Rows that all had about the same chance of being checked."""

    conditions: list[dict[str, Any]]
    rows: np.ndarray


@dataclass(frozen=True)
class Codes:
    """Plain columns, ready to be split."""

    features: tuple[Feature, ...]
    values: np.ndarray

    @classmethod
    def of(cls, table: Table) -> "Codes":
        everyone = Sample.simple(BERNOULLI, np.zeros(table.n_rows))
        encoder = Encoder.learn(table, everyone, {}, role="table")
        return cls(encoder.features, encoder.encode(table, "table").codes)

    def splits(
        self, rows: np.ndarray, most: int
    ) -> Iterator[tuple[list[Condition], np.ndarray]]:
        """For each column that varies among `rows`: its splits, and which rows pass each."""
        for column, feature in enumerate(self.features):
            found, passes = propose_splits(self.values[rows, column, None], (feature,), most)
            if found:
                yield [replace(split, column=column) for split in found], passes

    def describe(self, cell: Cell) -> list[dict[str, Any]]:
        return [condition.describe(self.features) for condition in cell]


def find_strata(columns: Table, checked: np.ndarray, groups: np.ndarray) -> list[Stratum]:
    """Split the table for as long as the share of checked rows differs beyond chance.

    This reads which rows have a true label, and never what it is.
    """
    codes = Codes.of(columns)
    strata: list[Stratum] = []
    waiting: list[tuple[Cell, np.ndarray]] = [((), np.arange(columns.n_rows))]
    while waiting:
        cell, rows = waiting.pop(0)
        p_value, split = _best_split(codes, rows, checked[rows], groups[rows])
        has_room = len(strata) + len(waiting) + 1 < _MOST_STRATA
        if split and has_room and p_value < (_LATER_LEVEL if cell else _FIRST_LEVEL):
            passes = split.holds(codes.values[rows])
            waiting += zip(halves(cell, split), (rows[~passes], rows[passes]), strict=True)
        else:
            strata.append(Stratum(codes.describe(cell), rows))
    return strata


def uneven_column(
    codes: Codes, strata: list[Stratum], checked: np.ndarray, groups: np.ndarray
) -> str | None:
    """Another column that tells checked rows from the rest, within some stratum."""
    for _, rows in strata:
        p_value, split = _best_split(codes, rows, checked[rows], groups[rows])
        if split and p_value * len(strata) < _FIRST_LEVEL:
            return codes.features[split.column].name
    return None


def _best_split(
    codes: Codes, rows: np.ndarray, checked: np.ndarray, groups: np.ndarray
) -> tuple[float, Condition | None]:
    """The split that best parts checked rows from the rest, with Bonferroni's p-value."""
    best: tuple[float, float, Condition | None] = (1.0, 0.0, None)
    if checked.all() or not checked.any():
        return best[0], None
    _, members = np.unique(groups[checked], return_inverse=True)
    for splits, passes in codes.splits(rows, _SPLITS_PER_COLUMN):
        sizes = passes.sum(axis=1)
        drawn = passes[:, checked]
        hits = drawn.sum(axis=1)
        deviance = _deviance(hits, sizes, len(members), len(rows))
        deviance /= [_design_effect(d, members) for d in drawn - sizes[:, None] / len(rows)]
        p_values = chdtrc(1, deviance) * len(splits) * len(codes.features)
        p_values /= np.where(hits % len(members) == 0, _EMPTY_CAUTION, 1)
        # Overwhelming evidence underflows to 0, and then the deviance must rank it.
        place = np.lexsort((-deviance, p_values))[0]
        if (p_values[place], -deviance[place]) < best[:2]:
            best = (p_values[place], -deviance[place], splits[place])
    return best[0], best[2]


def _deviance(hits: np.ndarray, sizes: np.ndarray, n_checked: int, n_rows: int) -> np.ndarray:
    """The likelihood-ratio statistic of each split's two-by-two table."""

    def fit(count: Any, total: Any) -> Any:
        return xlogy(count, count) + xlogy(total - count, total - count) - xlogy(total, total)

    apart = fit(hits, sizes) + fit(n_checked - hits, n_rows - sizes)
    return np.maximum(2 * (apart - fit(n_checked, n_rows)), 0)


def _design_effect(deviations: np.ndarray, groups: np.ndarray) -> float:
    """Where whole groups are drawn, a sample is lopsided more often by chance."""
    together = np.square(np.bincount(groups, deviations)).sum()
    return max(together / (deviations @ deviations or 1), 1.0)
