"""A number: the Gaussian likelihood, or for skewed amounts and counts the Poisson one.

Either is a quasi-likelihood that estimates the mean. Its dispersion comes from the
residuals wherever losses must be in nats. Under the Poisson's log link, effects multiply
and large values count as less precise.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, xlogy

from .base import GRID, Curves, Outcome, heavy_tailed

_LEAST_SKEW = 1.0  # from which values that are never negative get the log link
_LEAST_VARIATION = 0.25  # of the mean. With less, the two links hardly differ.
_WILD = 6  # times as far from the median as the 95th percentile: fits see no more than that
_LEAST_MEAN = 1e-3  # under the log link, as a share of the overall mean
_N_STRATA = 10
_LEAST_NOISE = 1e-4  # as a share of the variance; it keeps an exact fit's evidence finite

# Transfer functions are lines. Their heights at the mean score, and their slopes, are in
# steps of the residual deviation around the best line, and of the labels' own around flat.
_STEPS = np.array([-1.5, -1, -0.7, -0.45, -0.25, -0.1, 0, 0.1, 0.25, 0.45, 0.7, 1, 1.5])
_CORRELATIONS = np.linspace(-1.2, 1.2, 17)
_BENDS = np.array([-0.6, -0.3, 0.3, 0.6])
_NEAR, _BENT, _FAR, _FLAT = np.log([0.55, 0.2, 0.17, 0.08])
_USUAL_STEP = 0.4


@dataclass(frozen=True)
class Number(Outcome):
    """`y` is in the user's units. The response is standardised, with wild values pulled in."""

    centre: float  # 0 under the log link
    scale: float
    low: float
    high: float
    log_link: bool

    metrics = ("rmse", "mae", "r2", "bias", "calibration_slope")
    # The curvature of a Bernoulli row at even odds. So a prior means the same ratio of
    # signal to noise for either outcome, whatever the noise is.
    precision = 0.25

    @classmethod
    def learn(cls, y: np.ndarray) -> "Number":
        low, middle, high = np.quantile(y, [0.05, 0.5, 0.95])
        # Where most values are one, such as zero, the others must set the scale.
        others = np.abs(y - middle)[y != middle]
        least = np.quantile(others, 0.8) if len(others) else max(abs(middle), 1.0)
        low, high = (
            middle + _WILD * side * max(side * (end - middle), least)
            for side, end in ((-1, low), (1, high))
        )
        tame = y.clip(low, high)
        spread = tame.std() or least
        if (
            y.min() >= 0
            and spread > _LEAST_VARIATION * tame.mean()
            and np.mean(((tame - tame.mean()) / spread) ** 3) > _LEAST_SKEW
        ):
            return cls(
                np.zeros(0), 0.0, float(tame.mean()), _LEAST_MEAN * tame.mean(), high, True
            )
        return cls(np.zeros(0), float(tame.mean()), float(spread), low, high, False)

    @property
    def booster_objective(self) -> dict[str, Any]:
        if self.log_link:
            return {"objective": "poisson", "poisson_max_delta_step": 0.1}
        return {"objective": "regression"}

    def booster_labels(self, y: np.ndarray) -> np.ndarray:
        return self.response(y)[:, 0]

    def encode(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(float)

    def decode(self, means: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * means[:, 0]

    def response(self, y: np.ndarray) -> np.ndarray:
        return (np.clip(y, self.low, self.high)[:, None] - self.centre) / self.scale

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(scores, 2 * self.largest_score)) if self.log_link else scores

    def link(self, means: np.ndarray) -> np.ndarray:
        return np.log(means) if self.log_link else means

    def cumulant(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores[:, 0].clip(max=100)) if self.log_link else scores[:, 0] ** 2 / 2

    def curvature(self, means: np.ndarray) -> np.ndarray:
        return means[:, 0] if self.log_link else np.ones(len(means))

    def losses(self, means: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Half the deviance."""
        fitted = self.confine(means)[..., 0]
        observed = self.response(y)[:, 0].astype(means.dtype)
        if self.log_link:
            return np.maximum(xlogy(observed, observed / fitted) - observed + fitted, 0)
        return (observed - fitted) ** 2 / 2

    def misfit(self, scores: np.ndarray, response: np.ndarray) -> np.ndarray:
        return super().misfit(scores, response) - super().misfit(self.link(response), response)

    def dispersion(self, mean_loss: float) -> float:
        return max(2 * mean_loss, _LEAST_NOISE)

    def information(self, y: np.ndarray, counts: np.ndarray) -> float:
        return float(counts.sum())

    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if not counts.any():
            return np.zeros(1)
        return self.link(np.average(self.response(y), axis=0, weights=counts))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(y), y) * _N_STRATA // len(y)

    def confine(self, means: np.ndarray) -> np.ndarray:
        return means.clip(*self.response(np.array([self.low, self.high])).ravel().tolist())

    def transfer_functions(
        self, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> list[Curves]:
        """Lines through the score, in units of its deviation, and some gentle bends."""
        centre = np.average(scores[:, 0], weights=counts)
        spread = np.sqrt(np.average((scores[:, 0] - centre) ** 2, weights=counts)) or 1.0
        (level,) = self.baseline(y, counts)
        z = (scores[:, 0] - centre) / spread
        best, noise, deviation = self._best_line(z, y, counts)

        def lines(slopes: np.ndarray, unit: float, log_prior: Any, bend: float = 0) -> Curves:
            def shape(at: np.ndarray) -> np.ndarray:
                return slopes[:, None] * at + bend * noise * np.hypot(1, at)

            # Each keeps the overall mean, until a step of `unit` moves it.
            typical = self.link(np.average(self.mean(shape(z)), axis=1, weights=counts))
            heights = level - typical[:, None] + unit * _STEPS
            tabulated = heights[..., None] + shape((GRID - centre) / spread)[:, None]
            values = self.confine(self.mean(tabulated)).reshape(-1, len(GRID))
            trust = np.repeat(slopes / spread, len(_STEPS))
            return Curves(values, trust, (log_prior[:, None] + usual).ravel())

        usual = log_softmax(heavy_tailed(_STEPS / _USUAL_STEP))
        far = _CORRELATIONS != 0
        near = best + noise * _STEPS / 2
        middle = slice(3, -3)
        bent = _BENT - np.log(len(_BENDS)) + log_softmax(usual[middle])
        return [
            lines(near, noise, _NEAR + usual),
            *(lines(near[middle], noise, bent, bend) for bend in _BENDS),
            lines(
                deviation * _CORRELATIONS[far],
                deviation,
                np.full(far.sum(), _FAR - np.log(far.sum())),
            ),
            lines(np.zeros(1), deviation, np.array([_FLAT])),
        ]

    def _best_line(
        self, z: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> tuple[float, float, float]:
        """Its slope, and the deviation of the labels about it and in all, as scores."""
        (level,) = self.baseline(y, counts)
        slopes = np.linspace(-1, 1, 81)
        flat = np.average(
            self.losses(self.mean(np.full((len(y), 1), level)), y), weights=counts
        )
        deviation = np.sqrt(self.dispersion(flat))
        means = self.mean(deviation * slopes[:, None] * z)
        shift = level - self.link(np.average(means, axis=1, weights=counts))
        means = self.mean(deviation * slopes[:, None] * z + shift[:, None])
        losses = np.average(self.losses(means[..., None], y), axis=1, weights=counts)
        return (
            deviation * slopes[losses.argmin()],
            np.sqrt(self.dispersion(losses.min())),
            deviation,
        )
