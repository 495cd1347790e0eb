"""The built-in scorer: several learners, blended on the scale of the scores."""

from dataclasses import dataclass

import numpy as np

from .._data.encoder import Rows
from .._data.scaling import Scaler
from .._learners.trees import Booster
from .._outcomes import Outcome
from .._threads import map_chunks
from .neighbors import Neighbors
from .regressions import Regressions
from .wide import WideRegression


@dataclass(frozen=True)
class Learners:
    """The fitted parts of a blend."""

    outcome: Outcome
    scaler: Scaler
    boosters: tuple[Booster, ...]  # whose mean is one learner
    regressions: Regressions
    neighbors: Neighbors | None = None
    wide: WideRegression | None = None

    def scores(self, rows: Rows) -> np.ndarray:
        """(n_rows, n_learners, n_heads)"""
        design = self.scaler.transform(rows.codes)
        columns = []
        if self.boosters:
            columns.append(np.mean([b.scores(rows.codes) for b in self.boosters], axis=0))
        columns += self.regressions.scores(design)
        if self.wide:
            columns += self.wide.scores(design, rows)
        if self.neighbors:
            columns += self.neighbors.scores(design, self.outcome)
        return self.outcome.bound(np.stack(columns, axis=1))


@dataclass(frozen=True)
class Blend:
    """A weighted sum of the learners' scores, calibrated."""

    learners: Learners
    weights: np.ndarray
    knots: np.ndarray  # weighted sums, and
    calibration: np.ndarray  # (n_heads, n_knots): the score at each, with lines between
    importance: np.ndarray

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        def score(chunk: slice) -> np.ndarray:
            each = self.learners.scores(rows.take(chunk))
            sums = (each * self.weights[:, None]).sum(axis=1)
            pairs = zip(sums.T, self.calibration, strict=True)
            bent = np.column_stack([np.interp(s, self.knots, curve) for s, curve in pairs])
            blended = self.learners.outcome.bound(bent)[:, None]
            return np.hstack([blended, each - blended])

        return np.vstack(map_chunks(score, len(rows.codes), n_jobs))
