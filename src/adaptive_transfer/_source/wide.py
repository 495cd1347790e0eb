"""The source's regression on many numbers: text, vectors, and categories of many levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.encoder import Rows
from .._data.sample import Sample
from .._data.wide import side_by_side
from .._learners.glm import combine, fit_glm

_VARIANCES = (0.1, 0.4, 1.5, 6.0, 25.0, 100.0, 400.0)  # of one wide column's effect
_FIRST_TRIED = 2
_DESIGN_DEVIATION, _INTERCEPT_DEVIATION = 0.5, 5.0


@dataclass(frozen=True)
class WideRegression:
    """A linear model of the design, the wide columns and an indicator for every level."""

    n_levels: np.ndarray  # of each column that gets indicators; 0 for the others
    coefficients: np.ndarray

    def scores(self, design: np.ndarray, rows: Rows) -> np.ndarray:
        return combine(expand(design, rows, self.n_levels), self.coefficients)


def expand(design: np.ndarray, rows: Rows, n_levels: np.ndarray) -> Any:
    indicators = [_indicators(rows.codes[:, c], n_levels[c]) for c in np.flatnonzero(n_levels)]
    return side_by_side([np.ones((len(design), 1)), design, *indicators, *rows.blocks])


def fit_wide(
    features: Any, n_design: int, sample: Sample, folds: list[tuple[np.ndarray, np.ndarray]]
) -> list[np.ndarray]:
    """Coefficients for each fold. The first one's held-out rows choose the prior."""
    outcome, n_wide = sample.outcome, features.shape[1] - 1 - n_design

    def fit(rows: np.ndarray, variance: float) -> np.ndarray:
        deviations = (_INTERCEPT_DEVIATION, _DESIGN_DEVIATION, np.sqrt(variance))
        scales = np.repeat(deviations, [1, n_design, n_wide])
        scaled = features[rows] * scales
        scaled = scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()
        found = scales[:, None] * fit_glm(
            outcome, scaled, sample.y[rows], offset=sample.baseline
        )
        found[0] += sample.baseline
        return found

    (fitted, held), tried = folds[0], {}

    def loss(place: int) -> float:
        if place not in tried:
            found = fit(fitted, _VARIANCES[place])
            tried[place] = (
                outcome.losses(outcome.mean(features[held] @ found), sample.y[held]).sum(),
                found,
            )
        return float(tried[place][0])

    best = _FIRST_TRIED
    for step in (1, -1):  # The loss has one minimum, so a walk finds it.
        while 0 <= best + step < len(_VARIANCES) and loss(best + step) < loss(best):
            best += step
    return [tried[best][1], *(fit(rows, _VARIANCES[best]) for rows, _ in folds[1:])]


def _indicators(codes: np.ndarray, n_levels: int) -> Any:
    from scipy.sparse import csr_array

    rows = np.flatnonzero(codes < n_levels)
    places = rows, codes[rows].astype(np.int64)
    return csr_array((np.ones(len(rows)), places), shape=(len(codes), n_levels))
