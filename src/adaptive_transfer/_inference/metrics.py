"""How good some predictions are. An outcome names the metrics that suit it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._data.sample import Sample
from .._learners.glm import fit_glm
from .._outcomes import Binary, Number
from .._outcomes.base import LEAST_LIKELIHOOD
from .intervals import (
    Interval,
    around,
    linearize,
    margin,
    mean,
    positive_mean,
    proportion,
    unknown,
)

SLIGHT_LOSS = 0.02  # Losses that differ by less than this share are as good as the same.
THRESHOLD_METRICS = ("error", "precision", "recall")  # the only ones that a threshold moves

_FITTING_LUCK = 2.0  # in nats: the usual cost of a few fitted parameters
_FLAT_PRIOR = 100.0  # a standard deviation so wide that a ridge fit is a plain one


class Predictions(NamedTuple):
    """Means for labelled rows. With two classes, the second is the positive one."""

    means: np.ndarray
    sample: Sample
    threshold: float = 0.5
    widening: float = 1.0  # of every interval

    @property
    def flagged(self) -> np.ndarray:
        return self.means[:, 0] >= self.threshold

    @property
    def losses(self) -> np.ndarray:
        return self.sample.outcome.losses(self.means, self.sample.y)

    @property
    def guesses(self) -> np.ndarray:
        """What is predicted for each row, in the terms of `y`."""
        outcome = self.sample.outcome
        if isinstance(outcome, Number):
            return outcome.decode(self.means)
        return self.flagged if isinstance(outcome, Binary) else self.means.argmax(axis=1)

    @property
    def dispersion(self) -> float:
        """What to divide losses by to have them in nats."""
        loss = float(np.average(self.losses, weights=self.sample.weights))
        return self.sample.outcome.dispersion(loss)

    def take(self, rows: np.ndarray) -> "Predictions":
        return self._replace(means=self.means[rows], sample=self.sample.take(rows))

    def oriented(self, positive: int) -> "Predictions":
        """Of two classes, with class number `positive` second."""
        if positive:
            return self
        outcome = replace(self.sample.outcome, classes=self.sample.outcome.classes[::-1])
        sample = replace(self.sample, outcome=outcome, y=1 - self.sample.y)
        return self._replace(means=1 - self.means, sample=sample)


def measure(p: Predictions, names: tuple[str, ...] = ()) -> dict[str, Interval]:
    """The named metrics, or all those of the outcome."""
    return {name: _METRICS[name](p) for name in names or p.sample.outcome.metrics}


def loss_saved(p: Predictions, rival: np.ndarray) -> Interval:
    """The mean loss of the `rival` means, minus that of `p`, in nats."""
    other = p._replace(means=rival)
    estimate, influence = linearize((other.losses - p.losses) / other.dispersion, p.sample)
    # Two fits to the same rows also differ by luck in fitting, which rows do not show.
    luck = 0.0 if np.array_equal(p.means, rival) else _FITTING_LUCK / p.sample.size
    return around(estimate, float(np.hypot(p.widening * margin(influence, p.sample), luck)))


def auc(p: Predictions) -> Interval:
    """The area under the ROC curve, with DeLong's variance on the logit scale."""
    sample = p.sample
    _, ranks = np.unique(p.means[:, 0], return_inverse=True)
    ones = sample.weights * sample.y
    zeros = sample.weights * (1 - sample.y)
    if not (ones.any() and zeros.any()):
        return unknown()
    ones = ones / ones.sum()
    zeros = zeros / zeros.sum()

    def below(shares: np.ndarray) -> np.ndarray:
        at = np.bincount(ranks, shares)
        return (np.cumsum(at) - at / 2)[ranks]

    area = float(np.clip(ones @ below(zeros), 0, 1))
    if not 1e-9 < area < 1 - 1e-9:
        # With no pair out of order there is no variance; the rarer class bounds it.
        rarer = sample.without(sample.y == (sample.y.mean() >= 0.5))
        return proportion(np.full(len(ranks), round(area)), rarer, p.widening)
    influence = ones * (below(zeros) - area) + zeros * (1 - below(ones) - area)
    half = p.widening * margin(influence, sample) / (area * (1 - area))
    return around(logit(area), half, expit)


def _error(p: Predictions) -> Interval:
    return proportion(p.guesses != p.sample.y, p.sample, p.widening)


def _balanced_error(p: Predictions) -> Interval:
    """The error if every class that has rows were equally common."""
    sample = p.sample
    classes = p.sample.y.astype(np.int64)
    weights = sample.weights / np.bincount(classes, sample.weights)[classes]
    return _error(p._replace(sample=replace(sample, weights=weights)))


def _log_loss(p: Predictions) -> Interval:
    return positive_mean(p.losses, p.sample, p.widening)


def _brier(p: Predictions) -> Interval:
    misses = p.means - p.sample.outcome.response(p.sample.y)
    return positive_mean(np.square(misses).sum(axis=1), p.sample, p.widening)


def _precision(p: Predictions) -> Interval:
    return proportion(p.sample.y, p.sample.without(~p.flagged), p.widening)


def _recall(p: Predictions) -> Interval:
    return proportion(p.flagged, p.sample.without(p.sample.y == 0), p.widening)


def _rmse(p: Predictions) -> Interval:
    squared = positive_mean(np.square(p.guesses - p.sample.y), p.sample, p.widening)
    return {end: float(np.sqrt(value)) for end, value in squared.items()}


def _mae(p: Predictions) -> Interval:
    return positive_mean(np.abs(p.guesses - p.sample.y), p.sample, p.widening)


def _bias(p: Predictions) -> Interval:
    return mean(p.guesses - p.sample.y, p.sample, p.widening)


def _r2(p: Predictions) -> Interval:
    """From an interval for the log of the share of variance that is left."""
    sample = p.sample
    y = p.sample.y
    left, on_left = linearize(np.square(p.guesses - y), sample)
    whole, on_whole = linearize(np.square(y - linearize(y, sample)[0]), sample)
    if not (left and np.ptp(y)):
        return unknown()
    half = p.widening * margin(on_left / left - on_whole / whole, sample)
    return around(-np.log(left / whole), half, lambda value: -np.expm1(-value))


def _calibration_slope(p: Predictions) -> Interval:
    return (_linear_slope if isinstance(p.sample.outcome, Number) else _logistic_slope)(p)


def _linear_slope(p: Predictions) -> Interval:
    """The slope of the observed values on the predicted ones, with a sandwich variance."""
    sample = p.sample
    if p.means.std() < 1e-6:
        return unknown()
    x, y = (values - linearize(values, sample)[0] for values in (p.guesses, sample.y))
    leverage = sample.weights * x / (sample.weights @ np.square(x))
    slope = leverage @ y
    return around(slope, p.widening * margin(leverage * (y - slope * x), sample))


def _logistic_slope(p: Predictions) -> Interval:
    """The slope of a logistic regression on the logit, with a sandwich variance."""
    sample = p.sample
    y = p.sample.y
    logits = logit(p.means[:, 0].clip(LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD))
    if not np.ptp(y) or logits[y == 1].min() >= logits[y == 0].max() or logits.std() < 1e-6:
        return unknown()  # The slope is infinite or undefined.
    line = np.column_stack([np.ones(len(y)), logits])
    found = _FLAT_PRIOR * fit_glm(sample.outcome, _FLAT_PRIOR * line, y, sample.counts)
    fitted = sample.outcome.mean(line @ found)
    weights = sample.counts * sample.outcome.curvature(fitted)
    information = (line.T * weights) @ line + np.eye(2) / _FLAT_PRIOR**2
    influence = sample.counts * (y - fitted[:, 0]) * (line @ np.linalg.inv(information)[1])
    return around(found[1, 0], p.widening * margin(influence, sample))


_METRICS: dict[str, Callable[[Predictions], Interval]] = {
    "error": _error,
    "balanced_error": _balanced_error,
    "rmse": _rmse,
    "mae": _mae,
    "r2": _r2,
    "bias": _bias,
    "log_loss": _log_loss,
    "auc": auc,
    "brier": _brier,
    "precision": _precision,
    "recall": _recall,
    "calibration_slope": _calibration_slope,
}
