"""A kernel regression: what the columns do together, in a metric that suits the labels.

It is centred on the means of clusters, so it keeps no row.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from .._data.summaries import cluster_means
from .._learners.glm import combine, fit_glm
from .._learners.kernel import RESOLUTION, snap, squared_distances, whitening
from .folds import Folds
from .regressions import Regressions


class _Setting(NamedTuple):
    length: float  # as a share of the rows' spread
    variance: float
    n_landmarks: int


# From smooth to intricate. Each step costs more, and is taken only if it helps.
_LADDER = (_Setting(1.6, 4, 100), _Setting(1.0, 15, 300), _Setting(0.65, 50, 1200))
_ROWS_EACH = 7  # to a landmark, at least
_MOST_ROWS = 15_000
_IDLE_SHARE = 1e-3  # of the best column's relevance, below which a column adds only noise
_STRETCH_POWER = 0.3  # Relevance is noisy, so distances follow it only in part.


@dataclass(frozen=True)
class LocalRegression:
    """A weighted sum of Gaussian bumps."""

    stretch: np.ndarray  # of each design column; 0 leaves it out
    resolution: float
    landmarks: np.ndarray
    coefficients: np.ndarray

    def place(self, design: np.ndarray) -> np.ndarray:
        return snap((design * self.stretch)[:, self.stretch > 0], self.resolution)

    def closeness(self, points: np.ndarray) -> np.ndarray:
        squares = squared_distances(points, self.landmarks)
        return np.exp(np.negative(squares, out=squares), out=squares)

    def scores(self, design: np.ndarray) -> np.ndarray:
        return combine(self.closeness(self.place(design)), self.coefficients)


def fit_local(
    design: np.ndarray, relevance: np.ndarray, regressions: list[Regressions], folds: Folds
) -> list[LocalRegression]:
    """For each fold, what its additive regression misses. None if the rows are too few."""
    sample = folds.sample
    if not design.size or len(np.unique(sample.groups[:_MOST_ROWS])) < 2 * _ROWS_EACH:
        return []
    stretch = np.where(relevance > _IDLE_SHARE * relevance.max(), relevance**_STRETCH_POWER, 0)
    stretch /= np.sqrt(design.var(axis=0) @ stretch**2) or 1
    fitted = [rows[rows < _MOST_ROWS] for rows in folds.fitted]
    offsets = [
        fit.scores(design[rows])[1] for fit, rows in zip(regressions, fitted, strict=True)
    ]

    @cache
    def basis(setting: _Setting) -> tuple[LocalRegression, np.ndarray, np.ndarray]:
        bare = LocalRegression(stretch / setting.length, RESOLUTION, np.zeros(0), np.zeros(0))
        points = bare.place(design[:_MOST_ROWS])
        count = min(setting.n_landmarks, len(points) // _ROWS_EACH)
        centres = cluster_means(points, sample.groups[:_MOST_ROWS], count)
        bare = replace(bare, landmarks=snap(centres, RESOLUTION))
        root = whitening(bare.closeness(bare.landmarks.astype(float))) * setting.variance**0.5
        return bare, root, bare.closeness(points) @ root.astype(np.float32)

    def fit(setting: _Setting, fold: int) -> LocalRegression:
        (bare, root, features), rows = basis(setting), fitted[fold]
        found = fit_glm(sample.outcome, features[rows], sample.y[rows], offset=offsets[fold])
        return replace(bare, coefficients=(root @ found).astype(np.float32))

    def score(fit: LocalRegression, rows: np.ndarray) -> np.ndarray:
        return regressions[0].scores(design[rows])[1] + fit.scores(design[rows])

    return folds.tune(_LADDER, 0, fit, score)
