"""How good some predictions are. An outcome names the metrics that suit it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._data.sample import Sample
from .._learners.glm import fit_glm
from .._outcomes.base import LEAST_LIKELIHOOD
from .intervals import Interval, around, linearize, margin, positive_mean, proportion, unknown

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


def measure(predictions: Predictions) -> dict[str, Interval]:
    """Every metric of the outcome."""
    return {name: _METRICS[name](predictions) for name in predictions.sample.outcome.metrics}


def loss_saved(p: Predictions, rival: np.ndarray) -> Interval:
    """The mean loss of the `rival` means, minus that of `p`."""
    estimate, influence = linearize(p._replace(means=rival).losses - p.losses, p.sample)
    # Two fits to the same rows also differ by luck in fitting, which rows do not show.
    luck = 0.0 if np.array_equal(p.means, rival) else _FITTING_LUCK / p.sample.size
    return around(estimate, float(np.hypot(p.widening * margin(influence, p.sample), luck)))


def auc(p: Predictions) -> Interval:
    """The area under the ROC curve, with DeLong's variance on the logit scale."""
    sample, (_, ranks) = p.sample, np.unique(p.means[:, 0], return_inverse=True)
    ones, zeros = sample.weights * sample.y, sample.weights * (1 - sample.y)
    ones, zeros = ones / ones.sum(), zeros / zeros.sum()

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
    return proportion(p.flagged != p.sample.y, p.sample, p.widening)


def _log_loss(p: Predictions) -> Interval:
    return positive_mean(p.losses, p.sample, p.widening)


def _brier(p: Predictions) -> Interval:
    misses = p.means - p.sample.outcome.response(p.sample.y)
    return positive_mean(np.square(misses).sum(axis=1), p.sample, p.widening)


def _precision(p: Predictions) -> Interval:
    return proportion(p.sample.y, p.sample.without(~p.flagged), p.widening)


def _recall(p: Predictions) -> Interval:
    return proportion(p.flagged, p.sample.without(p.sample.y == 0), p.widening)


def _calibration_slope(p: Predictions) -> Interval:
    """The slope of a logistic regression on the logit, with a sandwich variance."""
    sample, y = p.sample, p.sample.y
    logits = logit(p.means[:, 0].clip(LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD))
    if logits[y == 1].min() >= logits[y == 0].max() or logits.std() < 1e-6:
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
    "log_loss": _log_loss,
    "auc": auc,
    "brier": _brier,
    "precision": _precision,
    "recall": _recall,
    "calibration_slope": _calibration_slope,
}
