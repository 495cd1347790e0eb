"""What fitting may ask of an outcome.

A model gives each row a *score* for each of the outcome's *heads*, and the link turns scores
into *means*, such as probabilities. Scores and means have the shape (..., n_rows, n_heads),
also where there is only one head. Labels `y` have an entry for each row, in any form.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

LARGEST_SCORE = 9.0  # As a logit, one in 8,000: no sample of ours can tell more.
LEAST_LIKELIHOOD = 1e-3  # Caps a row's log loss, so that no single row decides a comparison.
GRID = np.linspace(-LARGEST_SCORE, LARGEST_SCORE, 73)


class Curves(NamedTuple):
    """Transfer functions: from a source's score to the target's mean, tabulated on GRID."""

    values: np.ndarray  # (n_functions, len(GRID))
    trust: np.ndarray  # in the score: above 0 if rising, 0 if flat and below 0 if falling
    log_prior: np.ndarray


@dataclass(frozen=True)
class Fittable(ABC):
    """The defaults suit a likelihood with its canonical link."""

    largest_score: float = field(default=LARGEST_SCORE, kw_only=True)

    precision: ClassVar[float] = 1.0  # what one row counts for against a prior

    @property
    def n_heads(self) -> int:
        return 1

    @abstractmethod
    def response(self, y: np.ndarray) -> np.ndarray:
        """What the means estimate: (n_rows, n_heads)."""

    @abstractmethod
    def mean(self, scores: np.ndarray) -> np.ndarray:
        """The inverse of `link`."""

    @abstractmethod
    def link(self, means: np.ndarray) -> np.ndarray:
        """The scores that give these means."""

    @abstractmethod
    def confine(self, means: np.ndarray) -> np.ndarray:
        """Means that are safe to publish and to take the link of."""

    def bound(self, scores: np.ndarray) -> np.ndarray:
        """Scores in their standard form, and no more extreme than a sample can show."""
        return scores.clip(-self.largest_score, self.largest_score)

    @abstractmethod
    def cumulant(self, scores: np.ndarray) -> np.ndarray:
        """The log of the likelihood's normaliser, for each row."""

    @abstractmethod
    def curvature(self, means: np.ndarray) -> np.ndarray:
        """The second derivative of `cumulant`, as one number for each row."""

    def misfit(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each row's negative log likelihood, up to a constant. Fits minimise this."""
        return self.cumulant(scores) - np.einsum("ij,ij->i", scores, self.response(y))

    def gradient(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Of `misfit`: (n_rows, n_heads)."""
        return self.mean(scores) - self.response(y)

    def hessian(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Of `misfit`, as one number for each row."""
        return self.curvature(self.mean(scores))

    @abstractmethod
    def losses(self, means: np.ndarray, y: np.ndarray) -> np.ndarray:
        """What models are compared by, for each row: (..., n_rows)."""

    def dispersion(self, mean_loss: float) -> float:
        """What to divide losses by to have them in nats, given a good model's mean loss."""
        return 1.0

    @abstractmethod
    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The scores of a model that reads no column: (n_heads,)."""

    @abstractmethod
    def information(self, y: np.ndarray, counts: np.ndarray) -> float:
        """How many rows of two even classes would say as much as these do."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """Whole numbers that folds should each hold an even share of."""

    @property
    @abstractmethod
    def booster_objective(self) -> dict[str, Any]:
        """LightGBM's settings for this likelihood."""

    @abstractmethod
    def booster_labels(self, y: np.ndarray) -> np.ndarray:
        """One number for each row."""

    @abstractmethod
    def transfer_functions(
        self, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> list[Curves]:
        """The ways in which the means may follow a source's scores, with their prior."""

    def transfer(
        self,
        curve: Callable[[np.ndarray], np.ndarray],
        scores: np.ndarray,
        baseline: np.ndarray,
    ) -> np.ndarray:
        """The means that a transfer function gives."""
        return curve(scores)


def interpolate(grid: np.ndarray, curves: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Curves that are tabulated on an even grid, at each score: (*scores.shape, n_curves)."""
    table = np.ascontiguousarray(curves.T)
    position = (scores.clip(grid[0], grid[-1]) - grid[0]) / (grid[1] - grid[0])
    below = np.minimum(position.astype(np.int64), len(grid) - 2)
    fraction = (position - below).astype(table.dtype)[..., None]
    values = np.diff(table, axis=0).take(below, axis=0)
    values *= fraction
    values += table.take(below, axis=0)
    return values


def heavy_tailed(z: np.ndarray) -> np.ndarray:
    """The log density of Student's t with four degrees of freedom, up to a constant."""
    return -2.5 * np.log1p(z * z / 4)
