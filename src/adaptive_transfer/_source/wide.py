"""The source's regression on many numbers: text, vectors, and categories of many levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.scaling import MOST_INDICATORS, Scaler
from .._data.wide import side_by_side
from .._inference.glm import combine, fit_scaled
from .._outcomes import Sample
from .folds import Folds

_VARIANCES = (0.1, 0.4, 1.5, 6.0, 25.0, 100.0, 400.0)  # of one wide column's effect
_FIRST_TRIED = 2
_PRIOR_ROWS = 10  # with no residual, which draw a rare column's mean towards 0
_SAMPLED_ROWS = 200_000
_DESIGN_DEVIATION = 0.5
_INTERCEPT_DEVIATION = 5.0


@dataclass(frozen=True)
class WideRegression:
    """Two linear models of the design, the wide columns and an indicator for every level."""

    n_levels: np.ndarray  # of each column that gets indicators; 0 for the others
    ridge: np.ndarray
    marginal: np.ndarray

    def scores(self, design: np.ndarray, rows: Rows) -> list[np.ndarray]:
        plain, wide = _expand(design, rows, self.n_levels)
        both = np.hstack([self.ridge, self.marginal]).astype(float)
        return np.hsplit(
            combine(plain, both[: plain.shape[1]]) + combine(wide, both[plain.shape[1] :]), 2
        )


def _expand(design: np.ndarray, rows: Rows, n_levels: np.ndarray) -> tuple[np.ndarray, Any]:
    """An intercept with the design, and the wide columns."""
    indicators = [_indicators(rows.codes[:, c], n_levels[c]) for c in np.flatnonzero(n_levels)]
    return np.column_stack([np.ones(len(design)), design]), side_by_side(
        [*indicators, *rows.blocks]
    )


def fit_wide(
    encoder: Encoder, rows: Rows, scaler: Scaler, folds: Folds, seed: int
) -> list[WideRegression]:
    """For each fold, or for none if the design already holds every column in full."""
    n_levels = np.array([len(feature.levels) for feature in encoder.features], np.int64)
    n_levels[n_levels <= MOST_INDICATORS] = 0
    if not (encoder.wide or n_levels.any()):
        return []
    kept, folds = folds.thinned(_SAMPLED_ROWS, seed)
    rows = rows.take(kept)
    sample = folds.sample
    features = side_by_side(_expand(scaler.transform(rows.codes), rows, n_levels))
    widths = [1, len(scaler.origins), features.shape[1] - 1 - len(scaler.origins)]

    def fit(variance: float, fold: int) -> np.ndarray:
        deviations = np.repeat([_INTERCEPT_DEVIATION, _DESIGN_DEVIATION, variance**0.5], widths)
        fitted = folds.fitted[fold]
        labels = sample.y[fitted], sample.weights[fitted]
        return fit_scaled(
            sample.outcome, features[fitted], deviations, *labels, sample.baseline
        )

    def complete(ridge: np.ndarray, rows: np.ndarray) -> WideRegression:
        marginal = _marginal(features[rows], ridge, sum(widths[:2]), sample.take(rows))
        return WideRegression(n_levels, ridge.astype(np.float32), marginal.astype(np.float32))

    found = folds.tune(_VARIANCES, _FIRST_TRIED, fit, lambda fit, held: features[held] @ fit)
    return list(map(complete, found, folds.fitted))


def _marginal(features: Any, ridge: np.ndarray, n_plain: int, sample: Sample) -> np.ndarray:
    """The ridge fit, with each wide coefficient replaced by its column's mean residual.

    Like naive Bayes, this ignores how columns overlap, and so learns more from few rows.
    """
    outcome = sample.outcome
    wide = features[:, n_plain:]
    theirs = wide @ ridge[n_plain:]
    plain = features[:, :n_plain] @ ridge[:n_plain] + sample.average(theirs)
    residuals = -outcome.gradient(plain, sample.y)
    residuals = sample.weights[:, None] * (residuals - sample.average(residuals))
    padding = _PRIOR_ROWS * abs(wide).sum() / max((wide != 0).sum(), 1)
    sizes = abs(wide).T @ sample.weights
    effects = wide.T @ residuals / (sizes + padding + 1e-12)[:, None]
    ours = wide @ effects
    scale = theirs.std(axis=0).mean() / (ours.std(axis=0).mean() or 1)
    marginal = np.vstack([ridge[:n_plain], scale * effects])
    marginal[0] += sample.average(theirs - scale * ours)
    return marginal


def _indicators(codes: np.ndarray, n_levels: int) -> Any:
    from scipy.sparse import csr_array

    rows = np.flatnonzero(codes < n_levels)
    places = rows, codes[rows].astype(np.int64)
    return csr_array((np.ones(len(rows)), places), shape=(len(codes), n_levels))
