"""The mean of a quantity over some of the table's rows, with a 95% interval.

This is the difference estimator of survey sampling: known values, plus predictions for the
other rows, plus the predictions' weighted mean error on the sample. A poor model widens
the interval, and does not bias it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit, ndtri, stdtrit

from .._data.sample import effective_size
from .._inference.intervals import Interval, unknown
from .design import Design

_UPPER_QUANTILE = 0.975
_SURE = 1e-6  # No probability goes nearer than this to 0 or 1.
_BIN_EDGES = np.linspace(-5, 5, 11)  # of logits
# Lagrange multipliers of the constraint on a rate. A class that no row has moves from 1 on.
_TILTS = np.sinh(np.linspace(-9, 9, 721))


class _Sampled(NamedTuple):
    """The sample within some rows."""

    rows: np.ndarray
    expansions: np.ndarray  # how many rows each stands for, itself included
    groups: np.ndarray

    @property
    def factors(self) -> np.ndarray:
        """What a squared error adds to a total's variance. A row sure to be drawn adds none."""
        return self.expansions * (self.expansions - 1)

    @property
    def freedom(self) -> float:
        return max(effective_size(np.bincount(self.groups, np.sqrt(self.factors))) - 1, 1)

    @property
    def is_grouped(self) -> bool:
        return self.groups.max() + 1 < len(self.groups)

    def spread(self, errors: np.ndarray) -> tuple[float, float]:
        """The variance of a total, were the rows independent and as they are grouped."""
        influence, n_rows = (
            np.sqrt(self.factors) * errors,
            max(effective_size(self.factors**0.5), 2),
        )
        together = np.square(np.bincount(self.groups, influence)).sum()
        return influence @ influence * n_rows / (n_rows - 1), together * (1 + 1 / self.freedom)


def estimate_mean(
    values: np.ndarray,
    predicted: np.ndarray | None,
    design: Design,
    rows: np.ndarray,
    span: tuple[float, float] | None = None,
) -> Interval:
    """The mean of `values`, which are read only in the sample, over `rows`.

    Without a `span`, values are 0 or 1 and `predicted` holds probabilities. Rows that the
    sample cannot speak for may lie anywhere in the span: then there are only bounds.
    """
    if not len(rows):
        return unknown()
    reached = rows[design.reached[rows]]
    sampled = reached[design.weights[reached] > 0]
    known, n_open = values[sampled].sum(), len(reached) - len(sampled)
    if n_open and len(np.unique(design.groups[sampled])) > 1:
        totals, n_blind = (
            _totals(values, predicted, design, reached, span),
            len(rows) - len(reached),
        )
    else:
        totals, n_blind = np.full(3, known), len(rows) - len(sampled)
    lowest, highest = span or (0, 1)
    low, estimate, high = (totals + n_blind * np.array([lowest, 0, highest])) / len(rows)
    return {
        "estimate": None if n_blind else float(estimate),
        "low": float(low),
        "high": float(high),
    }


def _totals(
    values: np.ndarray,
    predicted: np.ndarray | None,
    design: Design,
    rows: np.ndarray,
    span: tuple[float, float] | None,
) -> np.ndarray:
    """The low end, the estimate and the high end of the sum over `rows`."""
    inside = design.weights[rows] > 0
    sampled, n_open = rows[inside], len(rows) - inside.sum()
    expansions = _expansions(design.weights[sampled], len(rows))
    sample = _Sampled(
        sampled, expansions, np.unique(design.groups[sampled], return_inverse=True)[1]
    )
    observed = values[sampled]
    plain = np.average(observed, weights=expansions)
    guesses = np.full(len(rows), plain) if predicted is None else predicted[rows]
    errors = observed - guesses[inside]
    bias = np.average(errors, weights=expansions - 1)
    total = observed.sum() + guesses[~inside].sum() + n_open * bias
    if span:
        return total + _margins(errors - bias, sample)
    ends = observed.sum(), observed.sum() + n_open
    total = np.clip(total, *ends)
    variance = _variance_of_count(total, guesses, inside, errors - bias, sample)
    quantile = (
        stdtrit(sample.freedom, _UPPER_QUANTILE)
        if sample.is_grouped
        else ndtri(_UPPER_QUANTILE)
    )

    def excess(count: float) -> float:
        return abs(count - total) - quantile * np.sqrt(variance(count))

    low, high = (end if excess(end) <= 0 else brentq(excess, total, end) for end in ends)
    return np.array([np.floor(low), total, np.ceil(high)])  # A count is a whole number.


def _expansions(weights: np.ndarray, n_rows: int) -> np.ndarray:
    """The weights, scaled to stand for `n_rows` rows, with none for less than itself."""
    ordered = np.sort(weights)
    scales = (n_rows - np.arange(len(weights))) / np.cumsum(ordered[::-1])[::-1]
    return np.maximum(weights * scales.min(), 1)


def _margins(errors: np.ndarray, sample: _Sampled) -> np.ndarray:
    """Student's, but longer on the side of the errors' long tail.

    A sample that missed that tail has both too low a mean and too small a variance.
    """
    variance, quantile = max(sample.spread(errors)), stdtrit(sample.freedom, _UPPER_QUANTILE)
    influence = np.sqrt(sample.factors) * errors
    # A score interval, under which the variance moves with the mean at the rate of the skew.
    shift = quantile**2 / 2 * (influence**3).sum() / (influence @ influence or 1)
    half = quantile * np.sqrt(variance)
    longer = abs(shift) + np.hypot(shift, half)
    return np.array([-longer, 0, half] if shift < 0 else [-half, 0, longer])


def _variance_of_count(
    total: float, guesses: np.ndarray, inside: np.ndarray, errors: np.ndarray, sample: _Sampled
) -> Callable[[float], float]:
    """The estimate's variance, as a function of the true count.

    Wilson's interval asks what the variance would be at each rate. This does the same with
    a probability for each row, so it stays open where the sample shows few errors or none.
    """
    guesses = guesses.clip(_SURE, 1 - _SURE)
    _, bins = np.unique(np.searchsorted(_BIN_EDGES, logit(guesses)), return_inverse=True)
    sizes, expansions = np.bincount(bins), sample.expansions
    drawn, squares = (np.bincount(bins[inside], expansions**k, len(sizes)) for k in (1, 2))
    # Rows of a kind that the sample lacks were probably the least likely to be drawn.
    typical = np.where(drawn > 0, squares / np.maximum(drawn, 1), expansions.max())
    leverage = (typical - 1) / (typical - 1).max()
    tilted = _tilt(np.bincount(bins, guesses) / sizes, _TILTS[:, None] * leverage)
    counts, noise = tilted @ sizes, tilted * (1 - tilted)
    modelled = noise @ (sizes * (typical - 1))

    # The sample's errors correct the model's. One more error keeps a clean sample in doubt.
    at_total = [np.interp(total, counts, column) for column in noise.T]
    expected = sample.factors @ np.take(at_total, bins[inside])
    (alone, together), one = (
        sample.spread(errors),
        np.average(sample.factors, weights=sample.factors),
    )
    ratio = (alone + one) / (expected + one)
    surplus = max(ratio - 1, 0) * np.interp(total, counts, modelled)
    group_size = np.square(np.bincount(sample.groups)).sum() / len(errors)
    design_effect = max((together + one * group_size**2) / (alone + one * group_size), 1)
    return lambda count: (
        design_effect
        * (min(ratio, 1) * np.interp(count, counts, modelled) + surplus + _SURE**2)
    )


def _tilt(p: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """The likeliest probabilities q under a constraint on their sum: q - p = tilt q (1 - q)."""
    return 2 * p / (1 - tilt + np.sqrt((1 - tilt) ** 2 + 4 * tilt * p))
