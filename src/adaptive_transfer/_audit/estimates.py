"""The mean of a quantity over some of the table's rows, with a 95% interval.

This is the difference estimator of survey sampling: known values, plus predictions for the
other rows, plus the predictions' weighted mean error on the sample. A poor model widens
the interval, and does not bias it.
"""

from typing import NamedTuple

import numpy as np

from .._inference.intervals import Interval, unknown
from .design import Design
from .totals import Errors, count_interval, sum_interval


class Span(NamedTuple):
    """What the numbers that nobody checked may be like."""

    lowest: float
    highest: float
    slip: float = 0.0  # the size of a rare error that the sample may have missed


def estimate_mean(
    values: np.ndarray,
    predicted: np.ndarray | None,
    design: Design,
    rows: np.ndarray,
    span: Span | None = None,
) -> Interval:
    """The mean of `values`, which are read only in the sample, over `rows`.

    Without a `span`, values are 0 or 1 and `predicted` holds probabilities. Rows that the
    sample cannot speak for may lie anywhere in the span: then there are only bounds.
    """
    if not len(rows):
        return unknown()
    places = design.places[rows]
    drawn = design.weights[rows] > 0
    reached = rows[np.isin(places, places[drawn])]  # A stratum speaks only for itself.
    sampled = rows[drawn]
    if len(reached) > len(sampled) and len(np.unique(design.groups[sampled])) > 1:
        totals = _totals(values, predicted, design, reached, span)
    else:
        totals = np.full(3, values[sampled].sum())
        reached = sampled
    n_blind = len(rows) - len(reached)
    lowest, highest = span[:2] if span else (0, 1)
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
    span: Span | None,
) -> np.ndarray:
    """The low end, the estimate and the high end of the sum over `rows`."""
    inside = design.weights[rows] > 0
    sampled = rows[inside]
    n_open = len(rows) - inside.sum()
    observed = values[sampled]
    expansions = design.weights[sampled]
    for place, size in zip(*np.unique(design.places[rows], return_counts=True), strict=True):
        here = design.places[sampled] == place
        expansions[here] = _expansions(expansions[here], size)
    plain = np.average(observed, weights=expansions)
    guesses = np.full(len(rows), plain) if predicted is None else predicted[rows]
    misses = observed - guesses[inside]
    bias = np.average(misses, weights=expansions - 1)
    total = observed.sum() + guesses[~inside].sum() + n_open * bias
    _, groups = np.unique(design.groups[sampled], return_inverse=True)
    errors = Errors(misses - bias, expansions, groups)
    if span:
        return sum_interval(total, errors, span.slip)
    possible = observed.sum(), observed.sum() + n_open
    return count_interval(np.clip(total, *possible), possible, guesses, inside, errors)


def _expansions(weights: np.ndarray, n_rows: int) -> np.ndarray:
    """The weights, scaled to stand for `n_rows` rows, with none for less than itself."""
    ordered = np.sort(weights)
    scales = (n_rows - np.arange(len(weights))) / np.cumsum(ordered[::-1])[::-1]
    return np.maximum(weights * scales.min(), 1)
