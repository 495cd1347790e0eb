"""The plane near which an encoder's vectors lie. Another's stand off it."""

from dataclasses import dataclass

import numpy as np

from .._inference.summaries import cluster_means

_MOST_CLUSTERS = 32
_LEAST_VARIANCE = 1e-4  # of a dimension, as a share of the mean one's


@dataclass(frozen=True)
class Plane:
    """Through the means of some clusters, so that it holds no row."""

    origin: np.ndarray
    axes: np.ndarray  # (any, n_dimensions), orthonormal
    spreads: np.ndarray  # of each dimension, off the plane

    @classmethod
    def learn(cls, vectors: np.ndarray, people: np.ndarray) -> "Plane":
        means = cluster_means(vectors, people, _MOST_CLUSTERS)
        origin = means.mean(axis=0)
        axes = np.linalg.svd(means - origin, full_matrices=False)[2]
        n_axes = min(len(means) - 1, vectors.shape[1] // 2)
        plane = cls(origin, axes[:n_axes].astype(np.float32), np.ones(len(origin)))
        variances = np.square(plane._offsets(vectors)).mean(axis=0)
        variances += _LEAST_VARIANCE * variances.mean() + 1e-12
        return cls(origin, plane.axes, np.sqrt(variances))

    def distances(self, vectors: np.ndarray) -> np.ndarray:
        """About 1 for vectors like those that it was learnt from."""
        return np.sqrt(np.square(self._offsets(vectors) / self.spreads).mean(axis=1))

    def _offsets(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.origin
        return centred - centred @ self.axes.T @ self.axes
