"""The built-in scorer: several learners, blended on the scale of the scores."""

from dataclasses import dataclass

import numpy as np

from .._data.encoder import Rows
from .._data.scaling import Scaler
from .._learners.boosting import Booster
from .._threads import map_chunks
from .neighbors import Neighbors
from .regressions import Regressions


@dataclass(frozen=True)
class Learners:
    """The fitted parts of a blend."""

    scaler: Scaler
    boosters: tuple[Booster, ...]  # whose mean is one learner
    regressions: Regressions
    neighbors: Neighbors | None
    largest_score: float

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """(n_rows, n_learners, n_heads)"""
        design = self.scaler.transform(codes)
        boosted = np.mean([booster.scores(codes) for booster in self.boosters], axis=0)
        parts = [boosted[:, None], self.regressions.scores(design)]
        if self.neighbors:
            parts.append(self.neighbors.scores(design))
        return np.hstack(parts).clip(-self.largest_score, self.largest_score)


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
            each, largest = self.learners.scores(rows.codes[chunk]), self.learners.largest_score
            sums = sum(
                weight * each[:, learner].T for learner, weight in enumerate(self.weights)
            )
            pairs = zip(np.asarray(sums), self.calibration, strict=True)
            bent = np.column_stack([np.interp(s, self.knots, curve) for s, curve in pairs])
            blended = bent.clip(-largest, largest)[:, None]
            return np.hstack([blended, each - blended])

        return np.vstack(map_chunks(score, len(rows.codes), n_jobs))
