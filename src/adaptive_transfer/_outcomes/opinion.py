"""What a source or some labellers say of each row, in the target's terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Opinion(NamedTuple):
    """Names and units say how to begin. The true labels teach the rest."""

    scores: np.ndarray  # (n_rows, n_labellers, n_heads); a source is one labeller
    predictors: np.ndarray  # (n_rows, any), whose effects have a standard normal prior
    deviations: np.ndarray  # (n_rows, any): how far single learners are from their blend

    @classmethod
    def of(cls, scores: np.ndarray, predictors: np.ndarray | None = None) -> "Opinion":
        """Of one labeller."""
        nothing = np.zeros((len(scores), 0))
        return cls(scores[:, None], nothing if predictors is None else predictors, nothing)

    @classmethod
    def together(cls, opinions: Sequence["Opinion"]) -> "Opinion":
        return cls(*(np.concatenate(parts, axis=1) for parts in zip(*opinions, strict=True)))

    @property
    def stated(self) -> np.ndarray:
        """Labellers err alike, so several are worth less than their sum."""
        return self.scores.sum(axis=1) / np.sqrt(self.scores.shape[1])

    def take(self, rows: np.ndarray | slice) -> "Opinion":
        return Opinion(*(array[rows] for array in self))
