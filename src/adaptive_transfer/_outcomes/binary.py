"""Two classes: the Bernoulli likelihood, with the logit of the second class as the score."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from .._inference.intervals import Interval, proportion_among, unknown
from .._inference.metrics import auc, score_slope
from .._inference.summaries import FEWEST_ROWS
from .._inference.thresholds import decision_curve, threshold_table
from .._strings import YES, as_text, fold
from .binary_curves import binary_curves
from .categorical import BRIER, ERROR, LOG_LOSS, Categorical
from .likelihood import LEAST_LIKELIHOOD, Curves
from .sample import Metric, Predictions, Sample
from .scales import Numbers, Scale, chance_lean, chance_scale
from .wording import Words, decimals, percent

_SLIGHT_LOG_ODDS = np.log(2.25)  # as from a probability of 0.4 to one of 0.6
_RARE = 0.1
_FOR_RARE_CLASSES = ("auc", "calibration_slope", "log_loss", "brier")
_CONSTANT = 1e-6  # a standard deviation of logits


def _sides(p: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Each row's chance of the positive class, and whether it has that class."""
    chances, observed = p.outcome.calibration_pairs(p)
    return chances, observed == 1


def _auc(p: Predictions) -> Interval:
    return auc(*_sides(p), p.sample, p.widening)


def _precision(p: Predictions) -> Interval:
    chances, hits = _sides(p)
    flagged = chances >= p.outcome.decision["threshold"]
    return proportion_among(hits, flagged, p.sample, p.widening)


def _recall(p: Predictions) -> Interval:
    chances, hits = _sides(p)
    flagged = chances >= p.outcome.decision["threshold"]
    return proportion_among(flagged, hits, p.sample, p.widening)


def _calibration_slope(p: Predictions) -> Interval:
    y = p.sample.y
    logits = logit(p.means[:, 0].clip(LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD))
    is_separated = not np.ptp(y) or logits[y == 1].min() >= logits[y == 0].max()
    if is_separated or logits.std() < _CONSTANT:
        return unknown()  # The slope is infinite or undefined.
    return score_slope(logits, p.outcome, y, p.sample, p.widening)


_METRICS = {
    "error": ERROR._replace(needs_threshold=True),
    "log_loss": LOG_LOSS,
    "auc": Metric("AUC", _auc, decimals(3), needs_order=True, needs_scale=False),
    "brier": BRIER,
    "precision": Metric("precision", _precision, percent, needs_threshold=True),
    "recall": Metric("recall", _recall, percent, needs_threshold=True),
    "calibration_slope": Metric(
        "calibration slope",
        _calibration_slope,
        decimals(2),
        needs_order=True,
        needs_chances=True,
    ),
}


@dataclass(frozen=True)
class Binary(Categorical):
    """Which class is positive matters only to figures. A fit treats both alike."""

    positive: int = 1
    threshold: float = 0.5

    metrics = _METRICS
    loss_metrics = ("log_loss", "auc")
    subgroup_metrics = ("error", "auc")
    reads_as_stated = True

    def response(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def link(self, means: np.ndarray) -> np.ndarray:
        return logit(means)

    def cumulant(self, scores: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, scores[:, 0])

    def curvature(self, means: np.ndarray) -> np.ndarray:
        return means[:, 0] * (1 - means[:, 0])

    def losses(self, means: np.ndarray, y: np.ndarray) -> np.ndarray:
        p = means[..., 0]
        return -np.log(np.where(y == 1, p, 1 - p).clip(LEAST_LIKELIHOOD, 1))

    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Under Jeffreys' prior."""
        return logit([((counts * y).sum() + 0.5) / (counts.sum() + 1)])

    def information(self, y: np.ndarray, counts: np.ndarray) -> float:
        means = self.mean(self.baseline(y, counts)[None])
        return float(4 * counts.sum() * self.curvature(means)[0])

    @property
    def booster_objective(self) -> dict[str, Any]:
        return {"objective": "binary"}

    def transfer_functions(
        self, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> list[Curves]:
        (log_odds,) = self.baseline(y, counts)
        return binary_curves(scores[:, 0], counts, log_odds)

    def decode(self, means: np.ndarray) -> np.ndarray:
        return np.hstack([1 - means, means])

    def decide(self, means: np.ndarray) -> np.ndarray:
        flagged = self.decode(means)[:, self.positive] >= self.threshold
        return np.where(flagged, self.positive, 1 - self.positive)

    def output(self, means: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "prediction": self.classes[self.decide(means)],
            "probability": self.decode(means)[:, self.positive],
        }

    def lean(self, numbers: Numbers, sample: Sample, named: int | None) -> float:
        return chance_lean(numbers, sample, named, self._affirmative())

    def scale(self, numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int) -> Scale:
        return chance_scale(numbers, paired, sample, sign)

    def class_scores(self, logs: np.ndarray) -> np.ndarray:
        return np.diff(logs)

    def consensus(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals = scores.sum(axis=1, keepdims=True)
        if min((totals > 0).sum(), (totals < 0).sum()) < FEWEST_ROWS:
            # They speak for one class, so silence or a low score must mean the other.
            totals = totals - totals.mean()
        return super().consensus(totals)

    @property
    def words(self) -> Words:
        axes = ("Predicted probability", "Observed rate")
        return super().words._replace(kind="two classes", calibration_axes=axes)

    @property
    def sentence(self) -> str:
        positive = self.levels[self.positive]
        return f"The label has two classes. The positive class is {positive!r}."

    @property
    def shown(self) -> list[int]:
        return [self.positive]

    def leading_metrics(self, sample: Sample) -> list[str]:
        """To call every row negative errs little if a class is rare."""
        is_rare = len(sample.rows) and abs(sample.average(sample.y) - 0.5) > 0.5 - _RARE
        return list(dict.fromkeys([*_FOR_RARE_CLASSES * bool(is_rare), *self.metrics]))

    def diagnose(self, p: Predictions) -> dict[str, Any]:
        chances, hits = _sides(p)
        return {
            "thresholds": threshold_table(chances, hits, p.sample, self.threshold, p.widening),
            "decision_curve": decision_curve(chances, hits, p.sample),
            "confusion": self.confusion(p, [1 - self.positive, self.positive]),
        }

    def is_slight(self, ends: np.ndarray, sample: Sample) -> np.ndarray:
        return np.ptp(logit(ends), axis=0) < _SLIGHT_LOG_ODDS

    def turn_curve(self, curve: np.ndarray, reads: str) -> tuple[np.ndarray, bool]:
        if self.positive:
            return curve, False
        turned = curve.copy()
        turned[1] = 1 - curve[1]
        if reads == "value":  # The source's own number cannot be turned round with the class.
            return turned, True
        turned[0] = (reads == "probability") - curve[0]
        return turned[:, ::-1], False

    def describe_curve(self, curve: np.ndarray, reads: str) -> dict[str, Any]:
        """What the source says where the target reaches the threshold."""
        source, target = curve
        steps = np.flatnonzero(np.diff(target >= self.threshold))
        if not len(steps):
            return {}
        pair = steps[len(steps) // 2] + np.arange(2)
        pair = pair[np.argsort(target[pair])]
        return {"threshold": float(np.interp(self.threshold, target[pair], source[pair]))}

    def facing(self, positive: int | None, threshold: float | None) -> Self:
        return replace(
            self,
            positive=self.positive if positive is None else positive,
            threshold=threshold or self.threshold,
        )

    @property
    def decision(self) -> dict[str, Any]:
        return {"positive_class": self.levels[self.positive], "threshold": self.threshold}

    def count_positive(self, y: np.ndarray) -> int | None:
        return int((y == self.positive).sum())

    def usual_positive(self, y: np.ndarray, weights: np.ndarray) -> int | None:
        """That which is 1, true or yes, or else the rarer."""
        affirmative = self._affirmative()
        return int(2 * weights @ y <= weights.sum()) if affirmative is None else affirmative

    def _affirmative(self) -> int | None:
        names = [fold(as_text(label)) for label in self.levels]
        return next((number for number, name in enumerate(names) if name in YES), None)
