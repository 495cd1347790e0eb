"""Finding what the checked rows were chosen by, when nobody gave their weights."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr, xlogy

from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.partition import Cell, Condition, halves, surest_split
from .._data.table import Table
from .._inference.sampling import Sampling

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
class Columns:
    """Plain columns, ready to be split."""

    features: tuple[Feature, ...]
    values: np.ndarray

    @classmethod
    def of(cls, table: Table) -> "Columns":

        encoder = Encoder.learn(table, Sampling.uniform(table.n_rows), {}, role="table")
        return cls(encoder.features, encoder.encode(table, "table").codes)

    def describe(self, cell: Cell) -> list[dict[str, Any]]:
        return [condition.describe(self.features) for condition in cell]


def find_strata(columns: Table, checked: np.ndarray, groups: np.ndarray) -> list[Stratum]:
    """Split the table for as long as the share of checked rows differs beyond chance.

    This reads which rows have a true label, and never what it is.
    """
    codes = Columns.of(columns)
    strata: list[Stratum] = []
    waiting: list[tuple[Cell, np.ndarray]] = [((), np.arange(columns.n_rows))]
    while waiting:
        cell, rows = waiting.pop(0)
        log_p, split = _most_uneven(codes, rows, checked[rows], groups[rows])
        has_room = len(strata) + len(waiting) + 1 < _MOST_STRATA
        if split and has_room and log_p < np.log(_LATER_LEVEL if cell else _FIRST_LEVEL):
            passes = split.holds(codes.values[rows])
            waiting += zip(halves(cell, split), (rows[~passes], rows[passes]), strict=True)
        else:
            strata.append(Stratum(codes.describe(cell), rows))
    return strata


def uneven_column(
    codes: Columns, strata: list[Stratum], checked: np.ndarray, groups: np.ndarray
) -> str | None:
    """Another column that tells checked rows from the rest, within some stratum."""
    for _, rows in strata:
        log_p, split = _most_uneven(codes, rows, checked[rows], groups[rows])
        if split and log_p < np.log(_FIRST_LEVEL / len(strata)):
            return codes.features[split.column].name
    return None


def _most_uneven(
    codes: Columns, rows: np.ndarray, checked: np.ndarray, groups: np.ndarray
) -> tuple[float, Condition | None]:
    """The split that best parts checked rows from the rest, with its log p-value."""
    if checked.all() or not checked.any():
        return 0.0, None
    _, members = np.unique(groups[checked], return_inverse=True)

    def test(splits: list[Condition], passes: np.ndarray) -> tuple[list[Condition], np.ndarray]:
        sizes = passes.sum(axis=1)
        drawn = passes[:, checked]
        hits = drawn.sum(axis=1)
        deviance = _deviance(hits, sizes, len(members), len(rows))
        deviance /= [_design_effect(d, members) for d in drawn - sizes[:, None] / len(rows)]
        caution = np.where(hits % len(members) == 0, _EMPTY_CAUTION, 1)
        return splits, np.log(2 / caution) + log_ndtr(-np.sqrt(deviance))

    return surest_split(codes.values[rows], codes.features, _SPLITS_PER_COLUMN, test)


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
