"""Label means over a row's nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from .._kernels.index import NeighborIndex

NEIGHBOR_COUNTS = np.array([2, 8, 32, 128])


@dataclass(frozen=True)
class Neighbors:
    """Label means over several numbers of neighbours, in a weighted metric."""

    index: NeighborIndex
    y: np.ndarray
    stretch: np.ndarray  # of each design column; 0 leaves it out
    counts: np.ndarray

    @classmethod
    def fit(cls, design: np.ndarray, y: np.ndarray, stretch: np.ndarray) -> "Neighbors":
        points = (design * stretch)[:, stretch > 0]
        counts = np.minimum(NEIGHBOR_COUNTS, len(y))
        return cls(NeighborIndex(points), y.astype(np.uint8), stretch, counts)

    def scores(self, design: np.ndarray) -> np.ndarray:
        queries = (design * self.stretch)[:, self.stretch > 0]
        labels = self.y[self.index.nearest(queries, self.counts[-1])]
        ones = np.column_stack([labels[:, :count].sum(axis=1) for count in self.counts])
        rate = (np.count_nonzero(self.y) + 0.5) / (len(self.y) + 1)
        return logit((ones + rate) / (self.counts + 1))[..., None]
