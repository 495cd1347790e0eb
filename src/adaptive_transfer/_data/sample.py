"""How rows were sampled: the one notion of weights, and the one of folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._outcomes import Outcome

N_FOLDS = 5
MOST_ROWS_EACH = 50  # for one person; a larger group is a site

_FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Sample:
    """Labelled rows. A weight of 0 holds a row out, so a fold is also a sample."""

    outcome: Outcome
    y: np.ndarray
    weights: np.ndarray  # sampling weights, on any scale
    groups: np.ndarray  # 0, 1, ...: rows of one group are not independent

    @classmethod
    def simple(cls, outcome: Outcome, y: np.ndarray) -> "Sample":
        return cls(outcome, y, np.ones(len(y)), np.arange(len(y)))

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
        alone = together = 0.0
        for values in self.outcome.response(self.y).T:
            residuals = self.weights * (values - np.average(values, weights=self.weights))
            alone += np.square(residuals).sum()
            together += np.square(np.bincount(self.groups, residuals)).sum()
        return effective_size(self.weights) / (together / alone if together > alone else 1)

    @cached_property
    def counts(self) -> np.ndarray:
        """The weights, scaled to sum to `size`, as a likelihood needs them."""
        return self.weights * (self.size / (self.weights.sum() or 1))

    @cached_property
    def baseline(self) -> np.ndarray:
        """The scores of a model that reads no column."""
        return self.outcome.baseline(self.y, self.counts)

    @cached_property
    def information(self) -> float:
        """The size, reduced where a class is rare."""
        return self.outcome.information(self.y, self.counts)

    @cached_property
    def people(self) -> np.ndarray:
        """The groups, or else single rows where groups are too large or few to be people."""
        sizes = np.bincount(self.groups)
        is_person = (sizes[self.groups] <= MOST_ROWS_EACH) & (
            np.count_nonzero(sizes) >= _FEWEST_PEOPLE
        )
        return np.where(is_person, self.groups, len(sizes) + np.arange(len(self.y)))

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.outcome, self.y[rows], self.weights[rows], self.groups[rows])

    def without(self, rows: np.ndarray) -> "Sample":
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)

    def folds(self, n_folds: int, seed: int) -> list[np.ndarray]:
        """Split the rows, keeping groups whole and labels even. One group gives none."""
        groups = self.groups[self.rows]
        sizes = np.bincount(groups)
        present = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        if len(present) < 2:
            return []
        totals = np.bincount(groups, self.outcome.strata(self.y[self.rows]))
        strata = np.floor(totals[present] / sizes[present] + 0.5)
        places = np.zeros(len(sizes), np.int64)
        places[present[np.argsort(-strata, kind="stable")]] = np.arange(len(present))
        fold_of_row = places[groups] % n_folds
        return [self.rows[fold_of_row == f] for f in range(min(n_folds, len(present)))]


def effective_size(weights: np.ndarray) -> float:
    """Kish's: how many equal weights would give a mean of the same variance."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
