"""Lepski's rule as a fitted classifier."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._kernels.index import NeighborIndex
from .._kernels.state import Residuals


@dataclass(frozen=True)
class LepskiRule:
    """Labelled rows, each with the residual y - h from `to_residuals`."""

    index: NeighborIndex
    residuals: np.ndarray
    sigma: float

    def __post_init__(self) -> None:
        if self.residuals.shape != self.index.X.shape[:1]:
            raise ValueError("There must be one residual for each row.")

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.index, self.residuals, self.sigma)

    @cached_property
    def _laid_out(self) -> Residuals:
        return self.index.lay_out(self.residuals)

    def prepare(self) -> None:
        """Build the search structure now, rather than at the first query."""
        _ = self._laid_out

    def stop(self, queries: np.ndarray, n_jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the neighbour count k and the sum S_k."""
        return self.index.lepski(queries, self._laid_out, self.sigma, n_jobs)

    def says_one(self, queries: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """The rule's prediction for each query."""
        return self.index.says_one(queries, self._laid_out, self.sigma, n_jobs)

    def probability(self, queries: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """1/2 + S_k / (k + 2): with thresholds of 1/2, Laplace's rule of succession."""
        counts, sums = self.stop(queries, n_jobs)
        edge = 1 / (counts + 2)
        estimate = np.clip(0.5 + sums * edge, edge, 1 - edge)
        # The rule predicts 1 at S_k = 0, so the probability must lean that way.
        return np.where(
            sums >= 0, np.maximum(estimate, 0.5 + 1e-12), np.minimum(estimate, 0.5 - 1e-12)
        )
