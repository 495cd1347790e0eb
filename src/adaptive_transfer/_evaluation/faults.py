"""Three faults that labels show on their own, whatever a report expected."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._inference.bins import midranks
from .._inference.intervals import NORMAL_QUANTILE, Interval, mean, scaled
from .._outcomes import Predictions, figure
from .holding import contrast_level

_FAINT = 0.16  # of the ranking that is attainable: for two classes, an AUC of 0.58
_OFF = 1.25  # the ratio of the observed level to the predicted, or the other way round
_FAR_OFF = 2.0
_FEWEST_UNUSUAL = 10  # labels, such as events or claims
_OFF_LEVEL = 0.02  # the chance of a false alarm, for a model that is only just within


class Check(NamedTuple):
    """Labels may show a fault, or show that it is absent, or neither."""

    is_shown: bool
    is_absent: bool
    is_apparent: bool  # in the estimate, however unsure
    message: str


def find_faults(p: Predictions, noise: np.ndarray) -> dict[str, Check]:
    """`noise` is the least deviation of each level's labels about their predictions."""
    excess, errors = _excess(p, noise)
    is_off = bool(np.any(np.abs(excess) > -ndtri(_OFF_LEVEL / 2 / len(excess)) * errors))
    return {
        "no ranking": _ranking(p),
        "loses to a constant": _constant(p, is_off),
        "off in level": _level(p, excess, errors),
    }


def skill(p: Predictions) -> Interval | None:
    """The labels' covariance with the predictions' ranks, over that with their own (Gini's).

    For two classes it is twice the AUC, less 1. None if the labels are all alike.
    """
    sample = p.sample

    def centred_ranks(values: np.ndarray) -> np.ndarray:
        ranks = np.column_stack([midranks(column, sample.weights) for column in values.T])
        return ranks - sample.average(ranks)

    labels = (p.observed - sample.average(p.observed)) / p.outcome.unit
    attainable = float(sample.average((centred_ranks(p.observed) * labels).sum(axis=1)))
    if attainable < 1e-12:
        return None
    terms = (centred_ranks(p.expected) * labels).sum(axis=1)
    return scaled(mean(terms, sample, p.widening), 1 / attainable)


def _ranking(p: Predictions) -> Check:
    found = skill(p)
    if found is None or not p.outcome.is_varied(p.sample.y, p.sample.people, _FEWEST_UNUSUAL):
        return Check(is_shown=False, is_absent=False, is_apparent=False, message="")
    return Check(
        is_shown=found["low"] <= 0 and found["high"] < _FAINT,
        is_absent=found["low"] > 0,
        is_apparent=found["estimate"] < _FAINT,
        message="Its predictions rank the rows no better than chance does.",
    )


def _constant(p: Predictions, is_off: bool) -> Check:
    """Unless the level `is_off`, a constant may win only by following the sample's luck."""
    outcome = p.outcome
    level = outcome.unclipped().response(p.sample.y)
    constant = np.tile(outcome.unclipped().confine(p.sample.average(level)), (len(level), 1))
    flat = np.tile(p.sample.average(p.means), (len(level), 1))
    saved = p.loss_saved(constant)
    metric = outcome.metrics[outcome.loss_metrics[0]]
    ours, theirs = (
        figure(metric.measure(q), metric.style)[0] for q in (p, p._replace(means=constant))
    )
    return Check(
        is_shown=saved["high"] < 0 and (is_off or p.loss_saved(flat)["high"] < 0),
        is_absent=saved["estimate"] > 0,
        is_apparent=saved["estimate"] <= 0,
        message=f"The {metric.name} is {ours}, where a constant has {theirs}.",
    )


def _excess(p: Predictions, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each observed level over the predicted one, with its standard error.

    A sample that has missed a heavy tail is low, and looks sure of itself.
    """
    sample = p.sample
    predicted = sample.average(p.expected)
    observed = sample.average(p.observed)
    residuals = (p.observed - p.expected).T
    errors = np.array([_error(mean(each, sample, p.widening)) for each in residuals])
    is_low = observed < predicted
    return observed - predicted, np.maximum(errors, is_low * noise / np.sqrt(sample.size))


def _level(p: Predictions, excess: np.ndarray, errors: np.ndarray) -> Check:
    outcome = p.outcome
    sample = p.sample
    predicted = sample.average(p.expected)
    # A quarter of a mean near 0 is nothing, if values lie on both sides of it.
    spreads = np.array([sample.deviation(each) * (each.min() < 0) for each in p.observed.T])
    sizes = np.maximum(np.abs(predicted), spreads)

    def past(ratio: float) -> np.ndarray:
        return np.maximum(excess - (ratio - 1) * sizes, -excess - (1 - 1 / ratio) * sizes)

    z = past(_OFF) / (errors + 1e-12 * outcome.unit)
    is_within = (past(_OFF) < 0) | (np.abs(excess) < NORMAL_QUANTILE * errors)
    # Of several classes, a rare one may stay in doubt.
    is_known = (past(_FAR_OFF) < -NORMAL_QUANTILE * errors) | (len(z) > 2) * (
        predicted < predicted.max()
    )

    return Check(
        is_shown=bool(z.max() > -ndtri(_OFF_LEVEL / len(outcome.shown))),
        is_absent=bool(np.all(is_within & is_known)),
        is_apparent=bool(z.max() > 0),
        message=f"It is off by a quarter or more. {contrast_level(p, int(z.argmax()))}",
    )


def _error(interval: Interval) -> float:
    return float((interval["high"] - interval["estimate"]) / NORMAL_QUANTILE)
