"""How rows were sampled: the one notion of weights, and the one of folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

N_FOLDS = 5


@dataclass(frozen=True)
class Sample:
    """Labelled rows. A weight of 0 holds a row out, so a fold is also a sample."""

    y: np.ndarray  # 0.0 or 1.0
    weights: np.ndarray  # sampling weights, on any scale
    groups: np.ndarray  # 0, 1, ...: rows of one group are not independent

    @classmethod
    def simple(cls, y: np.ndarray) -> "Sample":
        return cls(y, np.ones(len(y)), np.arange(len(y)))

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are not held out."""
        return np.flatnonzero(self.weights)

    @cached_property
    def size(self) -> float:
        """How many independent, equally weighted rows these are worth.

        This is Kish's effective size, reduced where labels agree within groups.
        """
        if not len(self.rows):
            return 0.0
        residuals = self.weights * (self.y - np.average(self.y, weights=self.weights))
        alone = np.square(residuals).sum()
        together = np.square(np.bincount(self.groups, residuals)).sum()
        clustering = together / alone if together > alone else 1.0
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum() / clustering)

    @cached_property
    def counts(self) -> np.ndarray:
        """The weights, scaled to sum to `size`, as a likelihood needs them."""
        return self.weights * (self.size / (self.weights.sum() or 1))

    @property
    def log_odds(self) -> float:
        """Of the second class, under Jeffreys' prior."""
        return float(logit(((self.counts * self.y).sum() + 0.5) / (self.size + 1)))

    def without(self, rows: np.ndarray) -> "Sample":
        weights = self.weights.copy()
        weights[rows] = 0
        return Sample(self.y, weights, self.groups)

    def folds(self, n_folds: int, seed: int) -> list[np.ndarray]:
        """Split the rows, keeping groups whole and classes even. One group gives none."""
        groups, y = self.groups[self.rows], self.y[self.rows]
        sizes = np.bincount(groups)
        present = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        if len(present) < 2:
            return []
        mostly_ones = 2 * np.bincount(groups, y)[present] >= sizes[present]
        dealt = np.zeros(len(sizes), np.int64)
        dealt[np.r_[present[mostly_ones], present[~mostly_ones]]] = np.arange(len(present))
        fold_of_row = dealt[groups] % n_folds
        return [self.rows[fold_of_row == f] for f in range(min(n_folds, len(present)))]


def log_losses(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's log loss, capped so that no single row decides a comparison."""
    return -np.log(np.where(y == 1, probabilities, 1 - probabilities).clip(1e-3, 1))


def weighted_bins(
    probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray, n_bins: int
) -> np.ndarray:
    """Mean probability, label rate and row count in bins of about equal size."""
    edges = np.quantile(probabilities, np.arange(1, n_bins) / n_bins)
    _, bins = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)
    means = [
        np.bincount(bins, weights * v) / np.bincount(bins, weights) for v in (probabilities, y)
    ]
    return np.array([*means, np.bincount(bins)])
