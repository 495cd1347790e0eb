"""How rows were sampled: the one notion of weights, and the one of groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

MOST_ROWS_EACH = 50  # for one person; a larger group is a site

_FEWEST_PEOPLE = 10


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """A weight of 0 holds a row out, so a fold has a sampling too."""

    weights: np.ndarray  # on any scale
    groups: np.ndarray  # 0, 1, ...: rows of one group are not independent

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

    @cached_property
    def people(self) -> np.ndarray:
        """The groups, or else single rows where groups are too large or few to be people."""
        sizes = np.bincount(self.groups)
        are_many = np.count_nonzero(sizes) >= _FEWEST_PEOPLE
        is_person = (sizes[self.groups] <= MOST_ROWS_EACH) & are_many
        return np.where(is_person, self.groups, len(sizes) + np.arange(self.n_rows))

    def design_effect(self, values: np.ndarray) -> float:
        """How far groups raise the variance of the means of some columns."""
        alone = 0.0
        together = 0.0
        for column in values.T:
            residuals = self.weights * (column - self.average(column))
            alone += np.square(residuals).sum()
            together += np.square(np.bincount(self.groups, residuals)).sum()
        return together / alone if together > alone else 1.0

    def average(self, values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=self.weights)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, weights=self.weights[rows], groups=self.groups[rows])

    def without(self, rows: np.ndarray) -> Self:
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)


def effective_size(weights: np.ndarray) -> float:
    """Kish's: how many equal weights would give a mean of the same variance."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
