"""Prediction intervals for a number, from the model's errors on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from .._data.scaling import Scaler
from .._inference.glm import combine, fit_glm
from .._inference.sampling import effective_size
from .._outcomes import N_FOLDS, Predictions, Sample, of_sizes

_MOST_QUANTILES = 201
_CLIP = 3.0  # standard deviations
# Prior deviations of the log of an error's size: overall, with the prediction, and of all
# the columns together.
_LEVEL = 3.0
_WITH_PREDICTION = 0.4
_WITH_COLUMNS = 0.3
# The size of a normal error varies by about its mean over the root of this.
_SIZE_PRECISION = 1.5
_LARGEST_SIZE = 10  # times the mean size
_LEAST_SIZE = 0.05  # of the mean size: no row's error is taken to be surely smaller


@dataclass(frozen=True)
class Spread:
    """The usual size of a row's error, and the quantiles of errors in units of that size."""

    scaler: Scaler  # of the prediction's score, and then the codes
    coefficients: np.ndarray
    least_size: float
    levels: np.ndarray  # as normal quantiles
    quantiles: np.ndarray
    lowest: float  # 0 if no label was negative
    seen: tuple[float, float] = (-np.inf, np.inf)  # the range of labels and predictions

    @classmethod
    def fit(
        cls, held_out: Predictions, codes: np.ndarray, categorical: np.ndarray, seed: int
    ) -> "Spread":
        """The sizes are cross-fitted in turn."""
        means, sample, _ = held_out
        outcome = sample.outcome
        rows = sample.rows
        observed = held_out.observed[rows, 0]
        errors = observed - held_out.expected[rows, 0]
        columns = np.hstack([outcome.link(means), codes])[rows]
        sample = sample.take(rows)
        scaler = Scaler.learn(columns, np.r_[False, categorical], _CLIP, sample.people)
        features = _features(scaler, columns)
        typical = float(sample.average(np.abs(errors))) or 1e-12 * outcome.unit
        sizes = of_sizes(typical, least=_LEAST_SIZE * typical, most=_LARGEST_SIZE * typical)
        n_columns = features.shape[1] - 3
        scales = np.repeat(
            [_LEVEL, _WITH_PREDICTION, _WITH_COLUMNS / np.sqrt(n_columns or 1)],
            [1, 2, n_columns],
        )

        def fit(rest: Sample) -> np.ndarray:
            counts = rest.counts * _SIZE_PRECISION / sizes.precision
            found = scales[:, None] * fit_glm(sizes, features * scales, np.abs(errors), counts)
            found[0] += np.log(typical)
            return found

        both = np.r_[observed, held_out.expected[rows, 0]]
        lowest = 0.0 if observed.min() >= 0 else -np.inf
        spread = cls(
            scaler=scaler,
            coefficients=fit(sample),
            least_size=_LEAST_SIZE * typical,
            levels=np.zeros(0),
            quantiles=np.zeros(0),
            lowest=lowest,
            seen=(float(both.min()), float(both.max())),
        )
        scaled = errors / spread._sizes(features)
        for fold in sample.folds(N_FOLDS, seed):
            without = replace(spread, coefficients=fit(sample.without(fold)))
            scaled[fold] = errors[fold] / without._sizes(features[fold])
        levels, quantiles = _conformal_quantiles(scaled, sample.weights)
        return replace(spread, levels=levels, quantiles=quantiles)

    def sizes(self, scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return self._sizes(_features(self.scaler, np.hstack([scores, codes])))

    def interval(self, values: np.ndarray, sizes: np.ndarray, level: float) -> np.ndarray:
        """(n_rows, 2). Past the errors seen, the ends move out as a normal's would."""
        wanted = ndtri([(1 - level) / 2, (1 + level) / 2])
        reach = wanted.clip(self.levels[0], self.levels[-1])
        slope = np.ptp(self.quantiles) / (np.ptp(self.levels) or 1)
        low, high = np.interp(reach, self.levels, self.quantiles) + slope * (wanted - reach)
        # No label has shown how the model errs out there.
        beyond = np.abs(values - values.clip(*self.seen))[:, None]
        widths = np.maximum(sizes[:, None] * np.array([-low, high]), beyond)
        ends = values[:, None] + widths * np.array([-1, 1])
        return np.maximum(ends, np.minimum(values, self.lowest)[:, None])

    def _sizes(self, features: np.ndarray) -> np.ndarray:
        return np.maximum(np.exp(combine(features, self.coefficients)[:, 0]), self.least_size)


def _features(scaler: Scaler, columns: np.ndarray) -> np.ndarray:
    design = scaler.transform(columns)
    return np.column_stack([np.ones(len(design)), np.hypot(1, design[:, 0]), design])


def _conformal_quantiles(
    values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A new value is as likely to fall in any of the n + 1 gaps between n values."""
    order = np.argsort(values)
    size = effective_size(weights)
    middles = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    kept = np.unique(np.linspace(0, len(values) - 1, _MOST_QUANTILES).round().astype(np.int64))
    return ndtri((middles[kept] * size + 0.5) / (size + 1)), values[order][kept]
