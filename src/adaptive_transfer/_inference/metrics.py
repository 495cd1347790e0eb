"""Measures of how well predictions follow labels, beyond plain means."""

import numpy as np
from scipy.special import expit, logit

from .glm import Likelihood, fit_glm
from .intervals import Interval, around, linearize, margin, proportion, unknown
from .sampling import Sampling
from .summaries import are_enough

_FLAT_PRIOR = 100.0  # a standard deviation so wide that a ridge fit is a plain one
_PERFECT = 1e-9  # from an area of 0 or 1


def auc(scores: np.ndarray, hits: np.ndarray, sample: Sampling, widening: float) -> Interval:
    """The area under the ROC curve, with DeLong's variance on the logit scale."""
    _, ranks = np.unique(scores, return_inverse=True)
    ones = sample.weights * hits
    zeros = sample.weights * ~hits
    rarer = sample.without(hits == (hits.mean() >= 0.5))
    if not (ones.any() and zeros.any() and are_enough(rarer.people[rarer.rows], 2)):
        return unknown()
    ones = ones / ones.sum()
    zeros = zeros / zeros.sum()

    def below(shares: np.ndarray) -> np.ndarray:
        at = np.bincount(ranks, shares)
        return (np.cumsum(at) - at / 2)[ranks]

    area = float(np.clip(ones @ below(zeros), 0, 1))
    if not _PERFECT < area < 1 - _PERFECT:
        # With no pair out of order there is no variance; the rarer class bounds it.
        return proportion(np.full(len(ranks), round(area)), rarer, widening)
    influence = ones * (below(zeros) - area) + zeros * (1 - below(ones) - area)
    telling = None if are_enough(rarer.people[rarer.rows]) else rarer
    half = widening * margin(influence, sample, telling) / (area * (1 - area))
    return around(logit(area), half, expit)


def r_squared(
    guesses: np.ndarray, y: np.ndarray, sample: Sampling, widening: float
) -> Interval:
    """From an interval for the log of the share of variance that is left."""
    left, on_left = linearize(np.square(guesses - y), sample)
    whole, on_whole = linearize(np.square(y - sample.average(y)), sample)
    if not (left and np.ptp(y)):
        return unknown()
    half = widening * margin(on_left / left - on_whole / whole, sample)
    return around(-np.log(left / whole), half, lambda value: -np.expm1(-value))


def linear_slope(x: np.ndarray, y: np.ndarray, sample: Sampling, widening: float) -> Interval:
    """With a sandwich variance."""
    x = x - sample.average(x)
    y = y - sample.average(y)
    leverage = sample.weights * x / (sample.weights @ np.square(x))
    slope = leverage @ y
    return around(slope, widening * margin(leverage * (y - slope * x), sample))


def score_slope(
    scores: np.ndarray, outcome: Likelihood, y: np.ndarray, sample: Sampling, widening: float
) -> Interval:
    """The slope of a regression on the scores of one head, with a sandwich variance."""
    line = np.column_stack([np.ones(len(y)), scores])
    found = _FLAT_PRIOR * fit_glm(outcome, _FLAT_PRIOR * line, y, sample.counts)
    fitted = line @ found
    weights = sample.counts * outcome.hessian(fitted, y)
    information = (line.T * weights) @ line + np.eye(2) / _FLAT_PRIOR**2
    leverage = line @ np.linalg.inv(information)[1]
    influence = sample.counts * outcome.gradient(fitted, y)[:, 0] * leverage
    return around(found[1, 0], widening * margin(influence, sample))
