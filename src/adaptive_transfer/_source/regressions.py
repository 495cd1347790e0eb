"""The source's linear and additive regressions."""

from dataclasses import dataclass

import numpy as np

from .._inference.glm import combine, fit_scaled
from .._inference.summaries import smooth_quantiles
from .._threads import map_threads
from .folds import Folds

_PENALTIES = (1.0, 4.0, 15.0, 60.0, 250.0, 1000.0, 4000.0)
_USUAL_PENALTY = 1  # as a place among them
_AMPLE_ROWS = 500  # for each column: with so many, the penalty hardly matters
_RAMPS_PER_COLUMN = 7
_MOST_CURVED_COLUMNS = 16
_MOST_ADDITIVE_ROWS = 15_000
_INTERCEPT_DEVIATION = 10.0  # Leaves the intercept all but unpenalised.


@dataclass(frozen=True)
class Ramps:
    """A piecewise linear basis that is flat beyond the data, so it cannot run away."""

    columns: np.ndarray
    starts: np.ndarray
    widths: np.ndarray

    @classmethod
    def learn(cls, numbers: np.ndarray, people: np.ndarray, importance: np.ndarray) -> "Ramps":
        columns = []
        starts = []
        widths = []
        levels = np.linspace(0.02, 0.98, _RAMPS_PER_COLUMN + 1)
        for column in np.argsort(-importance, kind="stable")[:_MOST_CURVED_COLUMNS]:
            knots = np.unique(smooth_quantiles(numbers[:, column], levels, people).round(6))
            columns += [column] * (len(knots) - 1)
            starts += list(knots[:-1])
            widths += list(np.diff(knots))
        return cls(np.array(columns, np.int64), np.array(starts), np.array(widths))

    def values(self, design: np.ndarray) -> np.ndarray:
        ramps = design.take(self.columns, axis=1)
        ramps -= self.starts
        ramps /= self.widths
        return ramps.clip(0, 1, out=ramps)

    def expand(self, design: np.ndarray) -> np.ndarray:
        """An intercept, the design and the ramps."""
        return np.column_stack([np.ones(len(design)), design, self.values(design)])


@dataclass(frozen=True)
class Regressions:
    """A linear and an additive regression."""

    ramps: Ramps
    linear: np.ndarray
    additive: np.ndarray

    def scores(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        straight, curved = np.split(self.additive, [len(self.linear)])
        both = np.hstack([self.linear, straight])
        linear, additive = np.hsplit(both[0] + combine(design, both[1:]), 2)
        return linear, additive + combine(self.ramps.values(design), curved)


def fit_regressions(
    design: np.ndarray, importance: np.ndarray, folds: Folds
) -> list[Regressions]:
    """For each fold. The linear regression chooses the ridge penalty for both."""
    sample = folds.sample
    some = slice(_MOST_ADDITIVE_ROWS)
    ramps = Ramps.learn(design[some], sample.people[some], importance)
    straight = Ramps(ramps.columns[:0], ramps.starts[:0], ramps.widths[:0])

    def regress(basis: Ramps, rows: np.ndarray, penalty: float) -> np.ndarray:
        features = basis.expand(design[rows])
        scales = np.r_[_INTERCEPT_DEVIATION, np.full(features.shape[1] - 1, penalty**-0.5)]
        labels = sample.y[rows], sample.weights[rows]
        return fit_scaled(sample.outcome, features, scales, *labels, sample.baseline)

    ample = sample.information > _AMPLE_ROWS * design.shape[1]
    linear = folds.tune(
        _PENALTIES[_USUAL_PENALTY:][:1] if ample else _PENALTIES,
        0 if ample else _USUAL_PENALTY,
        lambda penalty, fold: (regress(straight, folds.fitted[fold], penalty), penalty),
        lambda fit, rows: straight.expand(design[rows]) @ fit[0],
    )

    def complete(fold: int) -> Regressions:
        coefficients, penalty = linear[fold]
        return Regressions(
            ramps,
            coefficients,
            regress(ramps, folds.fitted[fold][:_MOST_ADDITIVE_ROWS], penalty),
        )

    return map_threads(complete, range(len(linear)), folds.n_jobs)
