"""A source model. It stands alone: it has its own encoder, and has seen no target row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.table import Table
from .._outcomes import Outcome


class Scores(NamedTuple):
    """What one or more sources say of some rows."""

    main: np.ndarray  # (n_rows, n_sources, n_heads)
    deviations: np.ndarray  # (n_rows, any): how far single learners are from their blend

    @classmethod
    def join(cls, parts: Sequence["Scores"], n_rows: int, n_heads: int) -> "Scores":
        none = cls(np.zeros((n_rows, 0, n_heads)), np.zeros((n_rows, 0)))
        return cls(*(np.hstack(arrays) for arrays in zip(none, *parts, strict=True)))

    def take(self, rows: np.ndarray | slice) -> "Scores":
        return Scores(*(array[rows] for array in self))


class Scorer(Protocol):
    """A fitted learner of the source's labels."""

    @property
    def importance(self) -> np.ndarray | None:
        """Each feature's share of the signal, if known. All are 0 if there is no signal."""

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        """The score, and then each learner's deviation: (n_rows, 1 + any, n_heads)."""


@dataclass(frozen=True)
class Source:
    """One source's scorers. Each has gone without a different part of its audited rows."""

    name: str
    outcome: Outcome
    encoder: Encoder
    scorers: tuple[Scorer, ...]

    @property
    def importance(self) -> dict[str, float]:
        known = [s.importance for s in self.scorers if s.importance is not None]
        shares = np.mean(known, axis=0) if known else ()
        return dict(zip((f.name for f in self.encoder.features), shares, strict=False))

    @property
    def is_informative(self) -> bool:
        """False if its own labels could not be predicted from the features."""
        return any(s.importance is None or s.importance.any() for s in self.scorers)

    def scores(
        self, table: Table, n_jobs: int | None, parts: np.ndarray | None = None
    ) -> Scores:
        """The scorers' mean or, for a row in one of the `parts`, the scorer blind to it."""
        rows = self.encoder.encode(table)
        each = [scorer.scores(rows, n_jobs) for scorer in self.scorers]
        width = min(scores.shape[1] for scores in each)
        stacked = np.array([scores[:, :width] for scores in each])
        scores = stacked.mean(axis=0)
        if parts is not None:
            linked = np.flatnonzero(parts >= 0)
            scores[linked] = stacked[parts[linked], linked]
        return Scores(scores[:, :1], scores[:, 1:, 0])
