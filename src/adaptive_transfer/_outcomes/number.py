"""A number: the Gaussian likelihood, or for skewed amounts and counts the Poisson one.

Either is a quasi-likelihood that estimates the mean. Its dispersion comes from the
residuals wherever losses must be in nats. Under the Poisson's log link, effects multiply
and large values count as less precise.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from .._inference.bins import midranks
from .._inference.intervals import NORMAL_QUANTILE, Interval, mean, positive_mean, unknown
from .._inference.metrics import linear_slope, r_squared
from .._inference.sampling import Sampling, effective_size
from .auditing import Auditor, NumberAuditor
from .base import Outcome
from .likelihood import Curves
from .number_curves import number_curves
from .sample import Metric, Predictions, Sample
from .scales import LOGITS, Numbers, Scale, amount_scale, has_same_units
from .tails import are_alike, find_limits
from .wording import Words, amount, decimals

_LEAST_SKEW = 1.0  # from which values that are never negative get the log link
_LEAST_VARIATION = 0.25  # of the mean. With less, the two links hardly differ.
_LEAST_MEAN = 1e-3  # under the log link, as a share of the overall mean
_MUCH_WIDER = 3  # times our range, from which a source shows a group that the labels missed
_LARGEST_EXPONENT = 100
_N_STRATA = 10
_LEAST_NOISE = 1e-4  # as a share of the variance; it keeps an exact fit's evidence finite
_CONSTANT = 1e-6  # a standard deviation of means
_SLIGHT_DEVIATIONS = 0.4


def _errors(p: Predictions) -> np.ndarray:
    return (p.expected - p.observed)[:, 0]


def _rmse(p: Predictions) -> Interval:
    squared = positive_mean(np.square(_errors(p) / p.outcome.unit), p.sample, p.widening)
    return {end: float(p.outcome.unit * np.sqrt(value)) for end, value in squared.items()}


def _mae(p: Predictions) -> Interval:
    return positive_mean(np.abs(_errors(p)), p.sample, p.widening)


def _r2(p: Predictions) -> Interval:
    return r_squared(*p.outcome.calibration_pairs(p), p.sample, p.widening)


def _bias(p: Predictions) -> Interval:
    return mean(_errors(p), p.sample, p.widening)


def _calibration_slope(p: Predictions) -> Interval:
    if p.means.std() < _CONSTANT:
        return unknown()
    return linear_slope(*p.outcome.calibration_pairs(p), p.sample, p.widening)


_METRICS = {
    "rmse": Metric("RMSE", _rmse, amount),
    "mae": Metric("MAE", _mae, amount),
    "r2": Metric("R squared", _r2, decimals(3)),
    "bias": Metric("bias", _bias, amount),
    "calibration_slope": Metric(
        "calibration slope", _calibration_slope, decimals(2), needs_order=True
    ),
}


@dataclass(frozen=True, kw_only=True)
class Number(Outcome):
    """`y` is in the user's units. The response is standardised, with wild values pulled in."""

    classes: np.ndarray = field(default_factory=lambda: np.zeros(0))
    centre: float  # 0 under the log link
    size: float
    low: float
    high: float
    log_link: bool
    least_noise: float = _LEAST_NOISE
    tame: tuple[float, float] = (-np.inf, np.inf)  # what labels past the limits are taken for

    metrics = _METRICS
    loss_metrics = ("rmse",)
    subgroup_metrics = ("rmse",)

    limits = (-np.inf, np.inf)
    has_spread = True
    label_kind = "number"
    estimator_type = "regressor"
    # The curvature of a Bernoulli row at even odds. So a prior means the same ratio of
    # signal to noise for either outcome, whatever the noise is.
    precision = 0.25

    @classmethod
    def suiting(cls, numbers: Numbers) -> "Number":
        """With the link and the range that some labels call for."""
        values, sampling = numbers
        low, high = find_limits(numbers)
        within = values[(values >= low) & (values <= high)]
        tamed = Numbers(values.clip(within.min(), within.max()), sampling)
        centre = tamed.mean
        spread = tamed.deviation if np.ptp(within) else max(abs(centre), 1.0)
        # Outwards to whole steps, since each may be one person's value.
        steps = (np.array([low, within.min(), within.max(), high]) - centre) / spread
        low, least, most, high = (
            centre + spread * np.sign(steps) * np.ceil(np.abs(steps))
        ).tolist()
        skew = sampling.average(((tamed.values - centre) / spread) ** 3)
        if within.min() >= 0 and spread > _LEAST_VARIATION * centre and skew > _LEAST_SKEW:
            return replace(of_sizes(centre, _LEAST_MEAN * centre, high), tame=(0.0, most))
        low = max(low, 0) if within.min() >= 0 else low
        return Number(
            centre=centre, size=spread, low=low, high=high, log_link=False, tame=(least, most)
        )

    def values(self, y: np.ndarray) -> np.ndarray:
        """The one place that looks inside the labels."""
        return y

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Values in the user's units, as means."""
        return (np.clip(values, self.low, self.high)[:, None] - self.centre) / self.size

    def response(self, y: np.ndarray) -> np.ndarray:
        values = self.values(y)
        return self.standardise(np.where(self.are_wild(y), values.clip(*self.tame), values))

    def unclipped(self) -> Self:
        return replace(self, low=self.low if self.log_link else -np.inf, high=np.inf)

    def are_wild(self, y: np.ndarray) -> np.ndarray:
        values = self.values(y)
        return (values > self.high) | (values < self.low * (not self.log_link))

    def suited_to(self, sample: Sample) -> Outcome:
        return replace(self, **vars(self.suiting(Numbers(self.values(sample.y), sample))))

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(scores, 2 * self.largest_score)) if self.log_link else scores

    def link(self, means: np.ndarray) -> np.ndarray:
        return np.log(means) if self.log_link else means

    def confine(self, means: np.ndarray) -> np.ndarray:
        return means.clip(*self.standardise(np.array([self.low, self.high])).ravel().tolist())

    def cumulant(self, scores: np.ndarray) -> np.ndarray:
        if self.log_link:
            return np.exp(scores[:, 0].clip(max=_LARGEST_EXPONENT))
        return scores[:, 0] ** 2 / 2

    def curvature(self, means: np.ndarray) -> np.ndarray:
        return means[:, 0] if self.log_link else np.ones(len(means))

    def misfit(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return super().misfit(scores, y) - super().misfit(self.link(self.response(y)), y)

    def losses(self, means: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Half the deviance."""
        fitted = self.confine(means)[..., 0]
        observed = self.response(y)[:, 0].astype(means.dtype)
        if self.log_link:
            return np.maximum(xlogy(observed, observed / fitted) - observed + fitted, 0)
        return (observed - fitted) ** 2 / 2

    def dispersion(self, mean_loss: float) -> float:
        return max(2 * mean_loss, self.least_noise)

    def baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if not counts.any():
            return np.zeros(1)
        return self.link(np.average(self.response(y), axis=0, weights=counts))

    def information(self, y: np.ndarray, counts: np.ndarray) -> float:
        return float(counts.sum()) if np.ptp(self.values(y)[counts > 0]) else 1.0

    def strata(self, y: np.ndarray) -> np.ndarray:
        values = self.values(y)
        return np.searchsorted(np.sort(values), values) * _N_STRATA // len(y)

    @property
    def booster_objective(self) -> dict[str, Any]:
        if self.log_link:
            return {"objective": "poisson", "poisson_max_delta_step": 0.1}
        return {"objective": "regression"}

    def booster_labels(self, y: np.ndarray) -> np.ndarray:
        return self.response(y)[:, 0]

    def transfer_functions(
        self, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
    ) -> list[Curves]:
        return number_curves(self, scores[:, 0], y, counts)

    def encode(self, labels: np.ndarray, role: str = "y") -> np.ndarray:
        return labels.astype(float)

    def decode(self, means: np.ndarray) -> np.ndarray:
        return self.centre + self.size * means[:, 0]

    def scores_of(self, predictions: np.ndarray) -> np.ndarray:
        return self.bound(self.link(self.standardise(np.ravel(predictions))))

    def estimator_labels(self, y: np.ndarray) -> np.ndarray:
        return self.values(y)

    def output(self, means: np.ndarray) -> dict[str, np.ndarray]:
        return {"prediction": self.decode(means)}

    def is_copy(self, values: np.ndarray, y: np.ndarray) -> bool:
        return np.array_equal(values, self.values(y))

    def is_varied(self, y: np.ndarray, people: np.ndarray, n_each: int) -> bool:
        values = self.values(y)
        return len(np.unique(people[values != np.median(values)])) >= n_each

    def ranked_response(self, y: np.ndarray) -> np.ndarray:
        return midranks(self.values(y))[:, None]

    def lean(self, numbers: Numbers, sample: Sample, named: int | None) -> float:
        return np.inf if has_same_units(numbers, sample) else 0.0

    def scale(self, numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int) -> Scale:
        own = self.suiting(numbers)
        knots = np.unique(own.decode(own.confine(own.mean(LOGITS[:, None]))))
        own_scores = own.link(own.response(knots))[:, 0]
        return amount_scale(np.array([knots, own_scores]), numbers, paired, sample, sign)

    def guesses(self, scores: np.ndarray, numbers: np.ndarray, is_stated: bool) -> np.ndarray:
        return numbers

    def pool(self, scores: np.ndarray) -> np.ndarray:
        return scores.mean(axis=1)

    def consensus(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_speaking = np.count_nonzero(scores, axis=1)
        rows = np.flatnonzero(n_speaking)
        return rows, self.decode(self.mean(scores.sum(axis=1)[rows] / n_speaking[rows]))

    @property
    def words(self) -> Words:
        return Words(
            kind="number",
            loss="Poisson deviance" if self.log_link else "squared error",
            constant="Mean value",
            mean="value",
            observed="mean value",
            predicted="prediction",
            calibration_axes=("Predicted value", "Mean observed value"),
            level_style=amount,
            mean_style=amount,
        )

    @property
    def sentence(self) -> str:
        return "The label is a number."

    @property
    def levels(self) -> list[Any]:
        return [None]

    def observed(self, y: np.ndarray) -> np.ndarray:
        return self.values(y)[:, None]

    @property
    def unit(self) -> float:
        return self.size

    def estimate(self, observed: np.ndarray, sample: Sampling, widening: float) -> Interval:
        return mean(observed, sample, widening)

    def allow_for_tail(
        self, found: np.ndarray, part: Sampling, whole: Predictions
    ) -> np.ndarray:
        """One that has missed the large amounts is low, and looks sure of itself."""
        if not self.log_link:
            return found
        ((expected, observed, low, high),) = found
        errors = self.response(whole.sample.y) - whole.means
        squares = whole.sample.average(np.square(np.hstack([errors, whole.means])))
        relative_error = np.sqrt(squares[0] / squares[1] / effective_size(part.weights))
        high = max(high, observed + NORMAL_QUANTILE * relative_error * max(expected, observed))
        return np.array([[expected, observed, max(low, min(observed, 0)), high]])

    def misses(self, p: Predictions) -> np.ndarray:
        return np.square(_errors(p) / self.unit)

    def is_slight(self, ends: np.ndarray, sample: Sample) -> np.ndarray:
        return np.ptp(ends, axis=0) < _SLIGHT_DEVIATIONS * sample.deviation(
            sample.response[:, 0]
        )

    def describe_curve(self, curve: np.ndarray, reads: str) -> dict[str, Any]:
        """The straight line that is nearest to it."""
        x, y = curve - curve.mean(axis=1, keepdims=True)
        if reads != "value" or not x.any():
            return {}
        slope = float(x @ y / (x @ x))
        intercept = float(curve[1].mean() - slope * curve[0].mean())
        return {"rescaling": {"slope": slope, "intercept": intercept}}

    def auditor(self, observed: np.ndarray, guesses: Mapping[str, np.ndarray]) -> Auditor:
        return NumberAuditor(observed, guesses)


def of_numbers(numbers: Numbers, lent: Iterable[tuple[Outcome, Numbers]] = ()) -> Number:
    """The outcome of some labels, with room for all that a source in the same units may say.

    `lent` holds each source's outcome, and some values that it gives.
    """
    ours = Number.suiting(numbers)
    for theirs, given in lent:
        if not (isinstance(theirs, Number) and are_alike(numbers, given, theirs.size)):
            continue
        scaled = ours
        if not np.ptp(numbers.values):  # They cannot show how much labels vary.
            scaled = replace(theirs, least_noise=1.0)
        elif theirs.high - theirs.low > _MUCH_WIDER * (ours.high - ours.low):
            scaled = theirs
        scaled = replace(scaled, tame=ours.tame)
        if not scaled.log_link:
            ours = replace(
                scaled, low=min(ours.low, theirs.low), high=max(ours.high, theirs.high)
            )
        elif numbers.values.min() >= 0:
            ours = replace(scaled, high=max(ours.high, theirs.high))
    return ours


def of_sizes(typical: float, least: float, most: float) -> Number:
    """Positive amounts whose effects multiply."""
    return Number(centre=0.0, size=typical, low=least, high=most, log_link=True)
