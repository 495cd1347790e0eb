"""The source's linear and additive regressions."""

from dataclasses import dataclass

import numpy as np

from .._data.sample import Sample
from .._data.summaries import smooth_quantiles
from .._learners.glm import combine, fit_glm

_PENALTIES = (4.0, 40.0, 400.0, 4000.0)
_RAMPS_PER_COLUMN = 7
_MOST_CURVED_COLUMNS = 16
_MOST_ADDITIVE_ROWS = 15_000
_AMPLE_ROWS = 50  # for each column: with so many, the penalty hardly matters
_INTERCEPT_SCALE = 50.0  # Leaves the intercept all but unpenalised.


@dataclass(frozen=True)
class Ramps:
    """A piecewise linear basis that is flat beyond the data, so it cannot run away."""

    columns: np.ndarray
    starts: np.ndarray
    widths: np.ndarray

    @classmethod
    def learn(cls, numbers: np.ndarray, importance: np.ndarray) -> "Ramps":
        columns, starts, widths = [], [], []
        levels = np.linspace(0.02, 0.98, _RAMPS_PER_COLUMN + 1)
        for column in np.argsort(-importance, kind="stable")[:_MOST_CURVED_COLUMNS]:
            knots = np.unique(smooth_quantiles(numbers[:, column], levels).round(6))
            columns += [column] * (len(knots) - 1)
            starts += list(knots[:-1])
            widths += list(np.diff(knots))
        return cls(np.array(columns, np.int64), np.array(starts), np.array(widths))

    def expand(self, design: np.ndarray) -> np.ndarray:
        """An intercept, the design and the ramps."""
        # In one array and in place, since this is the largest of a small fit.
        features = np.ones((len(design), 1 + design.shape[1] + len(self.columns)))
        _, plain, ramps = np.hsplit(features, [1, 1 + design.shape[1]])
        plain[:] = design
        for ramp, column in zip(ramps.T, self.columns, strict=True):
            ramp[:] = design[:, column]
        ramps -= self.starts
        ramps /= self.widths
        ramps.clip(0, 1, out=ramps)
        return features


_STRAIGHT = Ramps(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


def _regress(ramps: Ramps, design: np.ndarray, sample: Sample, penalty: float) -> np.ndarray:
    features = ramps.expand(design)
    scales = np.r_[_INTERCEPT_SCALE, np.ones(features.shape[1] - 1)] / np.sqrt(penalty)
    features *= scales
    found = scales[:, None] * fit_glm(
        sample.outcome, features, sample.y, offset=sample.baseline
    )
    found[0] += sample.baseline
    return found


@dataclass(frozen=True)
class Regressions:
    """A linear and an additive regression."""

    ramps: Ramps
    linear: np.ndarray
    additive: np.ndarray

    @classmethod
    def fit(
        cls, ramps: Ramps, design: np.ndarray, sample: Sample, penalty: float
    ) -> "Regressions":
        """The rows must be in random order: the additive regression takes the first."""
        few = np.arange(min(len(design), _MOST_ADDITIVE_ROWS))
        linear = _regress(_STRAIGHT, design, sample, penalty)
        return cls(ramps, linear, _regress(ramps, design[few], sample.take(few), penalty))

    @classmethod
    def average(cls, fits: list["Regressions"]) -> "Regressions":
        linear = np.mean([fit.linear for fit in fits], axis=0)
        return cls(fits[0].ramps, linear, np.mean([fit.additive for fit in fits], axis=0))

    def scores(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = self.ramps.expand(design)
        linear = combine(features[:, : len(self.linear)], self.linear)
        return linear, combine(features, self.additive)


def choose_penalty(
    design: np.ndarray, sample: Sample, held_design: np.ndarray, held_y: np.ndarray
) -> float:
    """The ridge penalty. Only a table that is wide for its length needs a search."""
    if len(design) > _AMPLE_ROWS * design.shape[1]:
        return _PENALTIES[0]
    held, outcome = _STRAIGHT.expand(held_design), sample.outcome

    def loss(penalty: float) -> float:
        scores = held @ _regress(_STRAIGHT, design, sample, penalty)
        return float(outcome.losses(outcome.mean(scores), held_y).sum())

    return min(_PENALTIES, key=loss)
