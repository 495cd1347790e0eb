"""How rows were sampled: the one notion of weights, and the one of groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """A weight of 0 holds a row out, so a fold has a sampling too."""

    weights: np.ndarray  # on any scale
    groups: np.ndarray  # 0, 1, ...: rows of one group are not independent
    within_sites: np.ndarray | None = None  # each row's person, if the groups are sites

    @staticmethod
    def uniform(n_rows: int) -> "Sampling":
        return Sampling(weights=np.ones(n_rows), groups=np.arange(n_rows))

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are not held out."""
        return np.flatnonzero(self.weights)

    @cached_property
    def size(self) -> float:
        """How many independent, equally weighted rows these are worth."""
        return effective_size(self.weights) if len(self.rows) else 0.0

    @cached_property
    def counts(self) -> np.ndarray:
        """The weights, scaled to sum to `size`, as a likelihood needs them."""
        return self.weights * (self.size / (self.weights.sum() or 1))

    @property
    def people(self) -> np.ndarray:
        """Who each row is of."""
        return self.groups if self.within_sites is None else self.within_sites

    def design_effect(self, values: np.ndarray) -> float:
        """How far people with several rows raise the variance of the means of some columns."""
        alone = 0.0
        together = 0.0
        for column in values.T:
            residuals = self.weights * (column - self.average(column))
            alone += np.square(residuals).sum()
            together += np.square(np.bincount(self.people, residuals)).sum()
        return together / alone if together > alone else 1.0

    def average(self, values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=self.weights)

    def deviation(self, values: np.ndarray) -> float:
        return float(np.sqrt(self.average(np.square(values - self.average(values)))))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            weights=self.weights[rows],
            groups=self.groups[rows],
            within_sites=None if self.within_sites is None else self.within_sites[rows],
        )

    def renumbered(self) -> Self:
        """With no unused numbers among the groups, which would slow every sum over them."""
        return replace(self, groups=np.unique(self.groups, return_inverse=True)[1])

    def with_weights(self, weights: np.ndarray) -> Self:
        return replace(self, weights=weights)

    def draw(self, count: int) -> np.ndarray:
        """Rows that stand for the population with equal weights, by systematic sampling."""
        totals = np.cumsum(self.weights)
        return np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])

    def apart_from(self, rows: np.ndarray) -> Self:
        """Without some rows, and without the rows that their people have at other sites."""
        return self.without(np.isin(self.people, self.people[rows]))

    def without(self, rows: np.ndarray) -> Self:
        weights = self.weights.copy()
        weights[rows] = 0
        return self.with_weights(weights)


def effective_size(weights: np.ndarray) -> float:
    """Kish's: how many equal weights would give a mean of the same variance."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def weighted_quantiles(values: np.ndarray, levels: Any, weights: np.ndarray) -> np.ndarray:
    """With equal weights, NumPy's usual ones."""
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(middles[0] + np.multiply(levels, np.ptp(middles)), middles, values[order])


def components(pairs: np.ndarray, n_rows: int) -> np.ndarray:
    """Numbers, in order of first appearance, for the sets that some (2, any) pairs join."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components  # Prediction need not wait for it.

    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def pairs_of(keys: np.ndarray) -> np.ndarray:
    """Enough pairs to join the rows that share a key. A negative key joins none."""
    rows = np.flatnonzero(keys >= 0)
    rows = rows[np.argsort(keys[rows])]
    is_same = keys[rows[1:]] == keys[rows[:-1]]
    return np.array([rows[1:][is_same], rows[:-1][is_same]])


def merged(*keys: np.ndarray) -> np.ndarray:
    """Numbers for the sets of rows that share any of these keys."""
    return components(np.hstack([pairs_of(each) for each in keys]), len(keys[0]))
