"""The mean of a quantity over some of a table's rows, with a 95% interval.

This is the difference estimator of survey sampling: known values, plus predictions for the
other rows, plus the predictions' weighted mean error on the sample. A poor model widens
the interval, and does not bias it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .intervals import Interval, unknown
from .sampling import Sampling
from .totals import Errors, count_interval, sum_interval

FEWEST_LABELS = 10  # With fewer, the errors' spread is itself little more than a guess.

_SHARES = np.linspace(0, 1, 10_001)


class Span(NamedTuple):
    """What the amounts that nobody checked may be like."""

    lowest: float
    highest: float
    slip: float = 0.0  # the size of a rare error that the sample may have missed


class Quantity(NamedTuple):
    """Something that each row has. Without a `span` it is 0 or 1."""

    values: np.ndarray  # read only in the sample
    predicted: np.ndarray | None = None
    span: Span | None = None


@dataclass(frozen=True, kw_only=True)
class Census(Sampling):
    """Every row of a table. A sampled one has 1 / its chance as its weight, and others 0."""

    places: np.ndarray  # the number of each row's stratum

    def take(self, rows: np.ndarray) -> "Census":
        return replace(super().take(rows), places=self.places[rows])

    def count_sampled(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(self.weights[rows]))

    def has_too_few(self, rows: np.ndarray) -> bool:
        return self.count_sampled(rows) < min(FEWEST_LABELS, len(rows))

    def mean(self, quantity: Quantity, rows: np.ndarray) -> Interval:
        """Over `rows`. If the sample cannot speak for some of them, there are only bounds."""
        # A rate has an interval from any sample, but an amount's spread is then unknown.
        if not len(rows) or (quantity.span and self.has_too_few(rows)):
            return unknown()
        places = self.places[rows]
        drawn = self.weights[rows] > 0
        reached = rows[np.isin(places, places[drawn])]  # A stratum speaks only for itself.
        sampled = rows[drawn]
        if len(reached) > len(sampled) and len(np.unique(self.groups[sampled])) > 1:
            totals = self._totals(quantity, reached)
        else:
            totals = np.full(3, quantity.values[sampled].sum())
            reached = sampled
        n_blind = len(rows) - len(reached)
        lowest, highest, _ = quantity.span or Span(0, 1)
        low, estimate, high = (totals + n_blind * np.array([lowest, 0, highest])) / len(rows)
        return {
            "estimate": None if n_blind else float(estimate),
            "low": float(low),
            "high": float(high),
        }

    def _totals(self, quantity: Quantity, rows: np.ndarray) -> np.ndarray:
        """The low end, the estimate and the high end of the sum over `rows`."""
        values, predicted, span = quantity
        inside = self.weights[rows] > 0
        sampled = rows[inside]
        n_open = len(rows) - inside.sum()
        observed = values[sampled]
        expansions = self.weights[sampled]
        for place, size in zip(*np.unique(self.places[rows], return_counts=True), strict=True):
            here = self.places[sampled] == place
            expansions[here] = _expansions(expansions[here], size)
        plain = np.average(observed, weights=expansions)
        guesses = np.full(len(rows), plain) if predicted is None else predicted[rows]
        misses = observed - guesses[inside]
        bias = np.average(misses, weights=expansions - 1)
        total = observed.sum() + guesses[~inside].sum() + n_open * bias
        _, groups = np.unique(self.groups[sampled], return_inverse=True)
        errors = Errors(misses - bias, expansions, groups)
        if span:
            return sum_interval(total, errors, span.slip)
        possible = (observed.sum(), observed.sum() + n_open)
        return count_interval(np.clip(total, *possible), possible, guesses, inside, errors)


def share_of(part: Interval, rest: Interval) -> Interval:
    """part / (part + rest), from two independent intervals, by recovering their variances.

    The rows of a true class are unknown, but those with each answer are known. Going through
    them keeps the interval open where rows with one answer were seldom checked.
    """
    if not part["high"] + rest["high"]:
        return unknown()

    def lowest(ours: Interval, theirs: Interval) -> float:
        a = ours["low"] if ours["estimate"] is None else ours["estimate"]
        b = theirs["high"] if theirs["estimate"] is None else theirs["estimate"]
        slack = np.hypot((1 - _SHARES) * (a - ours["low"]), _SHARES * (theirs["high"] - b))
        return float(_SHARES[np.argmax((1 - _SHARES) * a - _SHARES * b <= slack)])

    ends = {"low": lowest(part, rest), "high": 1 - lowest(rest, part)}
    if None in (part["estimate"], rest["estimate"]) or not part["estimate"] + rest["estimate"]:
        return {"estimate": None, **ends}
    share = part["estimate"] / (part["estimate"] + rest["estimate"])
    return {"estimate": share, "low": min(ends["low"], share), "high": max(ends["high"], share)}


def _expansions(weights: np.ndarray, n_rows: int) -> np.ndarray:
    """The weights, scaled to stand for `n_rows` rows, with none for less than itself."""
    ordered = np.sort(weights)
    scales = (n_rows - np.arange(len(weights))) / np.cumsum(ordered[::-1])[::-1]
    return np.maximum(weights * scales.min(), 1)
