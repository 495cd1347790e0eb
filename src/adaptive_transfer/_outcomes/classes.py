"""Three or more classes: the multinomial likelihood, with log probabilities as scores.

A transfer function says how far to believe the source, by one rule for every class. It
reads how many times likelier than usual the source finds a class, and raises that lift to
a power after taking off or adding a floor of noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from .._inference.intervals import Interval
from .._strings import listed
from .base import Outcome
from .binary import Binary
from .categorical import BRIER, ERROR, LOG_LOSS, Categorical
from .likelihood import GRID, LEAST_LIKELIHOOD, Curves, heavy_tailed
from .sample import Metric, Predictions, Sample
from .scales import Numbers, Scale, unplaced_scale
from .wording import percent

_POWERS = np.exp(np.linspace(-1.5, 1.25, 12))
_USUAL_LOG_POWER = 0.35
_NOISE = np.array([0, 0.03, 0.1, 0.3, 1])  # added to the lift
_NOISE_PRIOR = np.log([0.5, 0.2, 0.15, 0.1, 0.05])
_RISING, _FLAT, _REVERSED = np.log([0.9, 0.08, 0.02])
_REVERSED_POWERS = np.array([-0.25, -0.5, -1])
_LEAST_LIFT = 1e-4


def _balanced_error(p: Predictions) -> Interval:
    """The error if every class that has rows were equally common."""
    sample = p.sample
    classes = sample.y.astype(np.int64)
    weights = sample.weights / np.bincount(classes, sample.weights)[classes]
    return ERROR.measure(p._replace(sample=replace(sample, weights=weights)))


_METRICS = {
    "error": ERROR,
    "log_loss": LOG_LOSS,
    "brier": BRIER,
    "balanced_error": Metric("balanced error", _balanced_error, percent),
}


@dataclass(frozen=True)
class Classes(Categorical):
    """A head for each class."""

    metrics = _METRICS
    loss_metrics = ("log_loss",)
    subgroup_metrics = ("error",)

    @property
    def n_heads(self) -> int:
        return len(self.classes)

    @property
    def booster_objective(self) -> dict[str, Any]:
        return {"objective": "multiclass", "num_class": self.n_heads}

    def decode(self, means: np.ndarray) -> np.ndarray:
        return means

    def response(self, y: np.ndarray) -> np.ndarray:
        return self.observed(y)

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return _normalize(np.exp(scores - scores.max(axis=-1, keepdims=True)))

    def link(self, means: np.ndarray) -> np.ndarray:
        return np.log(means)

    def cumulant(self, scores: np.ndarray) -> np.ndarray:
        peaks = scores.max(axis=-1)
        return peaks + np.log(np.exp(scores - peaks[..., None]).sum(axis=-1))

    def curvature(self, means: np.ndarray) -> np.ndarray:
        """The mean over the directions in which scores can differ."""
        return (means * (1 - means)).sum(axis=1) / (self.n_heads - 1)

    def losses(self, means: np.ndarray, y: np.ndarray) -> np.ndarray:
        chances = means[..., np.arange(len(y)), y.astype(np.int64)]
        return -np.log(chances.clip(LEAST_LIKELIHOOD, 1))

    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Under Jeffreys' prior."""
        return np.log(_normalize(np.bincount(y.astype(np.int64), counts, self.n_heads) + 0.5))

    def information(self, y: np.ndarray, counts: np.ndarray) -> float:
        shares = np.exp(self.baseline(y, counts))
        return float(counts.sum() * min(2 * (1 - shares @ shares), 1))

    def bound(self, scores: np.ndarray) -> np.ndarray:
        return super().bound(scores - self.cumulant(scores)[..., None])

    def confine(self, means: np.ndarray) -> np.ndarray:
        return _normalize(super().confine(means))

    def transfer(
        self,
        curve: Callable[[np.ndarray], np.ndarray],
        scores: np.ndarray,
        baseline: np.ndarray,
    ) -> np.ndarray:
        return _normalize(curve(self.bound(scores) - baseline) * np.exp(baseline))

    def transfer_functions(
        self, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> list[Curves]:
        baseline = self.baseline(y, counts)
        lifts = self.bound(scores) - baseline

        def curves(powers: np.ndarray, noise: np.ndarray, log_prior: np.ndarray) -> Curves:
            # Scaled alike, so that each has its posterior's share in an average.
            typical = [np.mean(np.exp(power * lifts) @ np.exp(baseline)) for power in powers]
            values = np.exp(powers[:, None] * GRID) / np.array(typical)[:, None] + _LEAST_LIFT
            noisy = (values[:, None] + noise[:, None]) / (1 + noise[:, None])
            trust = powers[:, None] / (1 + noise)
            return Curves(noisy.reshape(-1, len(GRID)), trust.ravel(), log_prior.ravel())

        usual = log_softmax(heavy_tailed(np.log(_POWERS) / _USUAL_LOG_POWER))
        clean = _NOISE[:1]
        even = np.full(len(_REVERSED_POWERS), -np.log(len(_REVERSED_POWERS)))
        return [
            curves(_POWERS, _NOISE, _RISING + usual[:, None] + _NOISE_PRIOR),
            curves(np.zeros(1), clean, np.array([_FLAT])),
            curves(_REVERSED_POWERS, clean, _REVERSED + even),
        ]

    def decide(self, means: np.ndarray) -> np.ndarray:
        return means.argmax(axis=1)

    def output(self, means: np.ndarray) -> dict[str, np.ndarray]:
        pairs = zip(self.levels, means.T, strict=True)
        chances = {f"probability_{label}": column for label, column in pairs}
        return {"prediction": self.classes[self.decide(means)], **chances}

    def scale(self, numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int) -> Scale:
        return unplaced_scale(numbers, self.n_heads)

    def class_scores(self, logs: np.ndarray) -> np.ndarray:
        return logs

    @property
    def sentence(self) -> str:
        return f"The label has {self.n_heads} classes: {listed(self.levels, 12)}."

    def calibration_pairs(self, p: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """How often the likeliest class is right."""
        return p.means.max(axis=1), self.decide(p.means) == p.sample.y

    def diagnose(self, p: Predictions) -> dict[str, Any]:
        return {"confusion": self.confusion(p, self.shown)}


def of_classes(classes: np.ndarray) -> Outcome:
    return Binary(classes) if len(classes) == 2 else Classes(classes)


def _normalize(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)
