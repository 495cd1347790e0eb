"""Label means over a row's nearest neighbours."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

if TYPE_CHECKING:
    from .._kernels.index import NeighborIndex


@dataclass(frozen=True)
class Neighbors:
    """Label means over several numbers of neighbours, in a weighted metric."""

    index: "NeighborIndex"
    y: np.ndarray
    stretch: np.ndarray  # of each design column; 0 leaves it out
    counts: np.ndarray

    def scores(self, design: np.ndarray) -> list[np.ndarray]:
        queries = (design * self.stretch)[:, self.stretch > 0]
        labels = self.y[self.index.nearest(queries, self.counts[-1])]
        ones = np.column_stack([labels[:, :count].sum(axis=1) for count in self.counts])
        rate = (np.count_nonzero(self.y) + 0.5) / (len(self.y) + 1)
        return list(logit((ones + rate) / (self.counts + 1)).T[..., None])
