"""A kernel regression: what the columns do together, in a metric that suits the labels.

It is centred on the means of clusters, so it keeps no row.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._data.sample import Sample
from .._data.summaries import cluster
from .._learners.glm import combine, fit_glm
from .._learners.kernel import RESOLUTION, snap, squared_distances, whitening

_MOST_LANDMARKS = 500
_ROWS_EACH = 8
_LENGTH = 1.0
_VARIANCE = 10.0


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


class LocalFitter:
    """Rows in the basis, ready to fit on any fold."""

    def __init__(self, design: np.ndarray, groups: np.ndarray, stretch: np.ndarray) -> None:
        spread = np.sqrt((design.var(axis=0) * stretch**2).sum()) or 1
        bare = LocalRegression(stretch / spread / _LENGTH, RESOLUTION, np.zeros(0), np.zeros(0))
        points = bare.place(design)
        sets = cluster(points, groups, min(_MOST_LANDMARKS, len(points) // _ROWS_EACH))
        centres = np.array([points[rows].mean(axis=0) for rows in sets]).reshape(
            len(sets), points.shape[1]
        )
        self._bare = bare = replace(bare, landmarks=snap(centres, RESOLUTION))
        self._root = whitening(bare.closeness(bare.landmarks.astype(float))) * np.sqrt(
            _VARIANCE
        )
        self._features = bare.closeness(points) @ self._root.astype(np.float32)

    def fit(self, rows: np.ndarray, sample: Sample, offset: np.ndarray) -> LocalRegression:
        found = fit_glm(sample.outcome, self._features[rows], sample.y, offset=offset)
        return replace(self._bare, coefficients=(self._root @ found).astype(np.float32))
