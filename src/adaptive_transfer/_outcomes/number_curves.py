"""The transfer functions to a number: lines through the score, and some gentle bends."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from .likelihood import GRID, Curves, Fittable, heavy_tailed

# The lines' heights at the mean score, and their slopes, are in
# steps of the residual deviation around the best line, and of the labels' own around flat.
_STEPS = np.array([-1.5, -1, -0.7, -0.45, -0.25, -0.1, 0, 0.1, 0.25, 0.45, 0.7, 1, 1.5])
_CORRELATIONS = np.linspace(-1.2, 1.2, 17)
_BENDS = np.array([-0.6, -0.3, 0.3, 0.6])
_NEAR, _BENT, _FAR, _FLAT = np.log([0.55, 0.2, 0.17, 0.08])
_USUAL_STEP = 0.4
_TRIED_SLOPES = np.linspace(-1, 1, 81)


class _Line(NamedTuple):
    """The best line through the standardised score."""

    slope: float
    noise: float  # the deviation of the labels about it, as scores,
    deviation: float  # and about a flat one


def number_curves(
    outcome: Fittable, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
) -> list[Curves]:
    centre = np.average(scores, weights=counts)
    spread = np.sqrt(np.average((scores - centre) ** 2, weights=counts)) or 1.0
    (level,) = outcome.baseline(y, counts)
    z = (scores - centre) / spread
    best, noise, deviation = _best_line(outcome, z, y, counts)
    usual = log_softmax(heavy_tailed(_STEPS / _USUAL_STEP))

    def lines(slopes: np.ndarray, unit: float, log_prior: Any, bend: float = 0) -> Curves:
        def shape(at: np.ndarray) -> np.ndarray:
            return slopes[:, None] * at + bend * noise * np.hypot(1, at)

        # Each keeps the overall mean, until a step of `unit` moves it.
        typical = outcome.link(np.average(outcome.mean(shape(z)), axis=1, weights=counts))
        heights = level - typical[:, None] + unit * _STEPS
        tabulated = heights[..., None] + shape((GRID - centre) / spread)[:, None]
        values = outcome.confine(outcome.mean(tabulated)).reshape(-1, len(GRID))
        trust = np.repeat(slopes / spread, len(_STEPS))
        return Curves(values, trust, (log_prior[:, None] + usual).ravel())

    near = best + noise * _STEPS / 2
    far = deviation * _CORRELATIONS[_CORRELATIONS != 0]
    middle = slice(3, -3)
    bent = _BENT - np.log(len(_BENDS)) + log_softmax(usual[middle])
    return [
        lines(near, noise, _NEAR + usual),
        *(lines(near[middle], noise, bent, bend) for bend in _BENDS),
        lines(far, deviation, np.full(len(far), _FAR - np.log(len(far)))),
        lines(np.zeros(1), deviation, np.array([_FLAT])),
    ]


def _best_line(outcome: Fittable, z: np.ndarray, y: np.ndarray, counts: np.ndarray) -> _Line:
    (level,) = outcome.baseline(y, counts)
    flat = outcome.losses(outcome.mean(np.full((len(y), 1), level)), y)
    deviation = np.sqrt(outcome.dispersion(np.average(flat, weights=counts)))
    tilts = deviation * _TRIED_SLOPES[:, None] * z
    shifts = level - outcome.link(np.average(outcome.mean(tilts), axis=1, weights=counts))
    means = outcome.mean(tilts + shifts[:, None])
    losses = np.average(outcome.losses(means[..., None], y), axis=1, weights=counts)
    noise = np.sqrt(outcome.dispersion(losses.min()))
    return _Line(deviation * _TRIED_SLOPES[losses.argmin()], noise, deviation)
