"""The transfer functions between two classes.

They are a finite family. So a cell's evidence is a sum that needs no
optimiser, and shapes that no single link covers can stand side by side:

- *straight in the logit*: a shift and a slope, as under label or population shift;
- *straight in the probability*: as under screening or flipped labels;
- *flat*, where the source is useless, and *falling*, where it is reversed.
"""

import numpy as np
from scipy.special import expit, log_softmax

from .likelihood import GRID, Curves, heavy_tailed, interpolate

# The prior probability of each kind of function.
_FREE, _UNCHANGED, _NOISY, _FLAT, _REVERSED = np.log([0.43, 0.15, 0.3, 0.06, 0.06])
_SURE = 0.002  # No function goes nearer than this to 0 or 1.

_HEIGHTS = np.linspace(-4.5, 4.5, 25)  # logits at the mean score, around the base rate
_LOG_SLOPES = np.linspace(-1.5, 1.5, 9)
_LOGISTIC_VARIANCE = 3  # about pi^2 / 3
# Prior standard deviations. An unchanged source is rarely off by more than these.
_FREE_LOG_SLOPE = 0.5
_UNCHANGED_LOG_SLOPE = 0.25
_UNCHANGED_SHIFT = 0.5

_FLOORS = np.r_[-0.35, -0.25, -0.12, 0, 0.025, 0.05:0.65:0.075]  # the source probability at 0,
_CEILINGS = np.r_[0.05, 0.1, 0.175:1:0.075, 1, 1.12, 1.25, 1.35]  # and at 1
_LEAST_RISE = 0.04  # from floor to ceiling
_USUAL_FLOOR = 0.25
_USUAL_SHORTFALL = 0.5  # Sources miss more cases than they invent.
_LEAST_VARIANCE = 0.01  # Keeps plausible a function under which one class is rare.
_SOFTNESS = 0.03  # of the corners
_SATURATED = 4.5  # the logit from which a source is as good as certain,
_SATURATION_SLOPE = 1.5  # how fast the target follows,
_SATURATION_PULL = 0.85  # and how far


def binary_curves(scores: np.ndarray, counts: np.ndarray, log_odds: float) -> list[Curves]:
    """For these scores of a source, in a target with these overall `log_odds`."""
    centre = np.average(scores, weights=counts)
    variance = np.average((scores - centre) ** 2, weights=counts)
    rising, falling = _straight_in_logit(centre, variance, log_odds)
    # A case is of the rarer class, so the order of the classes' names changes nothing.
    if (log_odds or centre) > 0:
        noisy = _mirrored(_straight_in_probability(-centre))
    else:
        noisy = _straight_in_probability(centre)
    return [rising, noisy, _flat(log_odds), falling]


def _straight_in_logit(centre: float, variance: float, log_odds: float) -> list[Curves]:
    """Rising and falling, for scores with this centre and variance."""
    height, log_slope = (axis.ravel() for axis in np.meshgrid(_HEIGHTS, _LOG_SLOPES))
    slope = np.exp(log_slope)
    # A steeper function must sit further from even odds to give the same base rate.
    spread = np.sqrt(1 + slope**2 * variance / _LOGISTIC_VARIANCE)
    level = height + log_odds * spread
    free = log_softmax(heavy_tailed(height / spread) - (log_slope / _FREE_LOG_SLOPE) ** 2 / 2)
    unchanged = log_softmax(
        heavy_tailed((level - slope * centre) / _UNCHANGED_SHIFT)
        - (log_slope / _UNCHANGED_LOG_SLOPE) ** 2 / 2
    )
    tilt = slope[:, None] * (GRID - centre)
    rising = np.logaddexp(_FREE + free, _UNCHANGED + unchanged)
    return [
        _curves(expit(level[:, None] + tilt), 1, rising),
        _curves(expit(level[:, None] - tilt), -1, _REVERSED + free),
    ]


def _straight_in_probability(centre: float) -> Curves:
    floor, ceiling = (axis.ravel() for axis in np.meshgrid(_FLOORS, _CEILINGS))
    rises = ceiling > floor + _LEAST_RISE
    floor = floor[rises]
    ceiling = ceiling[rises]
    line = (expit(GRID) - floor[:, None]) / (ceiling - floor)[:, None] / _SOFTNESS
    values = _SOFTNESS * (np.logaddexp(0, line) - np.logaddexp(0, line - 1 / _SOFTNESS))
    # A source probability of 0 or 1 hides how far the line would have gone on.
    top, bottom = (expit(_SATURATION_SLOPE * (end * GRID - _SATURATED)) for end in (1, -1))
    values += _SATURATION_PULL * ((1 - values) * top - values * bottom)
    typical = interpolate(GRID, values, np.array(centre)).clip(0, 1)
    plausible = np.log(typical * (1 - typical) + _LEAST_VARIANCE)
    plausible -= np.abs(floor) / _USUAL_FLOOR + np.abs(1 - ceiling) / _USUAL_SHORTFALL
    return _curves(values, 1, _NOISY + log_softmax(plausible))


def _mirrored(curves: Curves) -> Curves:
    """The same functions, with the two classes swapped."""
    return curves._replace(values=1 - curves.values[:, ::-1])


def _flat(log_odds: float) -> Curves:
    values = expit(_HEIGHTS + log_odds)[:, None] * np.ones(len(GRID))
    return _curves(values, 0, _FLAT + log_softmax(heavy_tailed(_HEIGHTS)))


def _curves(values: np.ndarray, direction: float, log_prior: np.ndarray) -> Curves:
    return Curves(values.clip(_SURE, 1 - _SURE), np.full(len(values), direction), log_prior)
