"""95% intervals for a total over a finite table, from the errors of a sample's predictions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri, stdtrit

from .sampling import effective_size

_UPPER = 0.975
_SURE = 1e-6  # No probability goes nearer than this to 0 or 1.
_BIN_EDGES = np.linspace(-5, 5, 11)  # of logits
# Lagrange multipliers of the constraint on a count. A class that no row has moves from 1 on.
_TILTS = np.sinh(np.linspace(-9, 9, 721))
_LEAST_FREEDOM = 4  # A variance that rests on one or two errors is doubled, and no more.
_DOUBTED = 3  # errors, added to those seen and those expected before a variance is lowered
# Errors that are mostly 0 have this skewness for each deviation from median to mean.
_SKEW_PER_GAP = 13


class Errors(NamedTuple):
    """Of the sampled rows, centred."""

    values: np.ndarray
    expansions: np.ndarray  # how many rows each stands for, itself included
    groups: np.ndarray  # 0, 1, ...

    @property
    def factors(self) -> np.ndarray:
        """What a squared error adds to the variance. A row sure to be drawn adds nothing."""
        return self.expansions * (self.expansions - 1)

    @property
    def one_error(self) -> float:
        """The variance that one more error of size 1 would add."""
        return float(np.average(self.factors, weights=self.factors))

    @property
    def influence(self) -> np.ndarray:
        return np.sqrt(self.factors) * self.values

    def freedom(self, groups: np.ndarray) -> float:
        return max(effective_size(np.bincount(groups, np.sqrt(self.factors))) - 1, 1)

    def variances(self) -> tuple[float, float]:
        """Of the total, were the rows independent and as they are grouped."""
        alone, together = (
            np.square(np.bincount(groups, self.influence)).sum()
            * (1 + 1 / self.freedom(groups))
            for groups in (np.arange(len(self.groups)), self.groups)
        )
        return alone, together


def sum_interval(total: float, errors: Errors, slip: float) -> np.ndarray:
    """Student's interval, made longer on the side of the errors' long tail.

    A sample that missed that tail has both too low a mean and too small a variance. So on
    that side the variance is let grow with the total, at the rate that the skew implies.
    One more error, of the size `slip`, is allowed for.
    """
    freedom = errors.freedom(errors.groups)
    influence = errors.influence
    quantile = stdtrit(freedom, _UPPER)
    half = quantile * np.sqrt(max(errors.variances()) + errors.one_error * slip**2)
    if not influence.any():
        return total + np.array([-half, 0, half])
    # One wild error gives a large third moment, but has already widened the interval.
    standard = influence / np.sqrt(np.mean(influence**2))
    moment = np.mean(standard**3)
    gap = np.sign(moment) * (standard.mean() - np.median(standard))
    skew = np.clip(_SKEW_PER_GAP * gap, 0, abs(moment))
    shift = half * quantile * skew / np.sqrt(freedom + 1) / 2
    longer = shift + np.hypot(shift, half)
    return total + np.array([-longer, 0, half] if moment < 0 else [-half, 0, longer])


def count_interval(
    total: float,
    possible: tuple[float, float],
    guesses: np.ndarray,
    inside: np.ndarray,
    errors: Errors,
) -> np.ndarray:
    """The counts that a score test keeps, given each row's probability in `guesses`.

    Wilson's interval asks what the variance would be at each rate. This does the same with a
    probability for each row, so it stays open where the sample, which is the rows `inside`,
    shows few errors or none.
    """
    from scipy.optimize import brentq  # Prediction need not wait for it.

    variance = _variance_by_count(total, guesses, inside, errors)
    half_error = np.sqrt(errors.one_error) / 2
    is_grouped = errors.groups.max() + 1 < len(errors.groups)
    quantile = stdtrit(errors.freedom(errors.groups), _UPPER) if is_grouped else ndtri(_UPPER)

    def excess(count: float) -> float:
        # Wilson's is too short towards a count near 0, by up to half an error.
        continuity = half_error * max(1 - variance(count) / variance(total), 0)
        return abs(count - total) - quantile * np.sqrt(variance(count)) - continuity

    low, high = (end if excess(end) <= 0 else brentq(excess, total, end) for end in possible)
    return np.array([np.floor(low), total, np.ceil(high)])  # A count is a whole number.


def _variance_by_count(
    total: float, guesses: np.ndarray, inside: np.ndarray, errors: Errors
) -> Callable[[float], float]:
    """The model's variance at each true count, corrected by the errors that were seen."""
    guesses = guesses.clip(_SURE, 1 - _SURE)
    _, bins = np.unique(np.searchsorted(_BIN_EDGES, logit(guesses)), return_inverse=True)
    sizes = np.bincount(bins)
    expansions = errors.expansions
    drawn, squares = (np.bincount(bins[inside], expansions**k, len(sizes)) for k in (1, 2))
    # Rows of a kind that the sample lacks were probably the least likely to be drawn.
    others = np.where(drawn > 0, squares / np.maximum(drawn, 1), expansions.max()) - 1
    tilted = _tilt(np.bincount(bins, guesses) / sizes, _TILTS[:, None] * others / others.max())
    counts = tilted @ sizes
    noise = tilted * (1 - tilted)
    modelled = noise @ (sizes * others)

    at_total = np.array([np.interp(total, counts, column) for column in noise.T])
    alone, together = errors.variances()
    one_error = errors.one_error
    expected = errors.factors @ at_total[bins[inside]]
    padding = one_error * (_DOUBTED if alone < expected else 1)
    ratio = (alone + padding) / (expected + padding)
    surplus = _SURE
    if ratio > 1:  # What the model did not foresee is known only as well as a few errors tell.
        freedom = max(effective_size(errors.influence**2), _LEAST_FREEDOM)
        doubt = (stdtrit(freedom, _UPPER) / ndtri(_UPPER)) ** 2
        surplus += doubt * (ratio - 1) * np.interp(total, counts, modelled)
    group_size = np.square(np.bincount(errors.groups)).sum() / len(errors.groups)
    one_group = one_error * group_size
    design_effect = max((together + one_group * group_size) / (alone + one_group), 1)
    variances = design_effect * (min(ratio, 1) * modelled + surplus)
    return lambda count: float(np.interp(count, counts, variances))


def _tilt(p: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """The likeliest probabilities q, given their sum: they solve q - p = tilt q (1 - q)."""
    return 2 * p / (1 - tilt + np.sqrt((1 - tilt) ** 2 + 4 * tilt * p))
