"""Three or more classes: the multinomial likelihood, with log probabilities as scores.

A transfer function says how far to believe the source, by one rule for every class. It
reads how many times likelier than usual the source finds a class, and raises that lift to
a power after taking off or adding a floor of noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from .base import GRID, LEAST_LIKELIHOOD, Curves, Outcome, heavy_tailed
from .binary import Binary

_POWERS = np.exp(np.linspace(-1.5, 1.25, 12))
_USUAL_LOG_POWER = 0.35
_NOISE = np.array([0, 0.03, 0.1, 0.3, 1])  # added to the lift
_NOISE_PRIOR = np.log([0.5, 0.2, 0.15, 0.1, 0.05])
_RISING, _FLAT, _REVERSED = np.log([0.9, 0.08, 0.02])
_REVERSED_POWERS = np.array([-0.25, -0.5, -1])
_LEAST_LIFT = 1e-4


@dataclass(frozen=True)
class Classes(Outcome):
    """`y` is the number of a row's class."""

    metrics = ("error", "log_loss", "brier", "balanced_error")

    @property
    def n_heads(self) -> int:
        return len(self.classes)

    @property
    def booster_objective(self) -> dict[str, Any]:
        return {"objective": "multiclass", "num_class": self.n_heads}

    def encode(self, labels: np.ndarray) -> np.ndarray:
        numbers = {label: float(number) for number, label in enumerate(self.classes.tolist())}
        return np.array([numbers[label] for label in labels.tolist()])

    def decode(self, means: np.ndarray) -> np.ndarray:
        return means

    def response(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.n_heads)[y.astype(np.int64)]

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
        return -np.log(
            means[..., np.arange(len(y)), y.astype(np.int64)].clip(LEAST_LIKELIHOOD, 1)
        )

    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Under Jeffreys' prior."""
        return np.log(_normalize(np.bincount(y.astype(np.int64), counts, self.n_heads) + 0.5))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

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


def of_classes(classes: np.ndarray) -> Outcome:
    return Binary(classes) if len(classes) == 2 else Classes(classes)


def _normalize(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)
