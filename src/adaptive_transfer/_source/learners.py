"""The source's learners other than boosting. Each gives columns of logits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from .._kernels.index import NeighborIndex
from .._learners.logistic import combine, fit_logistic
from .._sampling import log_losses

NEIGHBOR_COUNTS = np.array([2, 8, 32, 128])

_PENALTIES = (4.0, 40.0, 400.0, 4000.0)
_RAMPS_PER_COLUMN = 7
_MOST_CURVED_COLUMNS = 16
_MOST_ADDITIVE_ROWS = 15_000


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
            knots = np.unique(np.quantile(numbers[:, column], levels).round(6))
            columns += [column] * (len(knots) - 1)
            starts += list(knots[:-1])
            widths += list(np.diff(knots))
        return cls(np.array(columns, np.int64), np.array(starts), np.array(widths))

    def expand(self, design: np.ndarray) -> np.ndarray:
        """An intercept, the design and the ramps."""
        # In one array and in place, since this is the largest of a small fit.
        features = np.full((len(design), 1 + design.shape[1] + len(self.columns)), 50.0)
        _, plain, ramps = np.hsplit(features, [1, 1 + design.shape[1]])
        plain[:] = design
        for ramp, column in zip(ramps.T, self.columns, strict=True):
            ramp[:] = design[:, column]
        ramps -= self.starts
        ramps /= self.widths
        ramps.clip(0, 1, out=ramps)
        return features


_STRAIGHT = Ramps(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


def _regress(ramps: Ramps, design: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    features = ramps.expand(design)
    features /= np.sqrt(penalty)
    return fit_logistic(features, y) / np.sqrt(penalty)


@dataclass(frozen=True)
class Regressions:
    """A linear and an additive logistic regression."""

    ramps: Ramps
    linear: np.ndarray
    additive: np.ndarray

    @classmethod
    def fit(
        cls, ramps: Ramps, design: np.ndarray, y: np.ndarray, penalty: float
    ) -> "Regressions":
        """The rows must be in random order: the additive regression takes the first."""
        few = slice(_MOST_ADDITIVE_ROWS)
        linear = _regress(_STRAIGHT, design, y, penalty)
        return cls(ramps, linear, _regress(ramps, design[few], y[few], penalty))

    @classmethod
    def average(cls, fits: list["Regressions"]) -> "Regressions":
        linear = np.mean([fit.linear for fit in fits], axis=0)
        return cls(fits[0].ramps, linear, np.mean([fit.additive for fit in fits], axis=0))

    def logits(self, design: np.ndarray) -> np.ndarray:
        features = self.ramps.expand(design)
        linear = combine(features[:, : len(self.linear)], self.linear)
        return np.column_stack([linear, combine(features, self.additive)])


def choose_penalty(
    design: np.ndarray, y: np.ndarray, held_design: np.ndarray, held_y: np.ndarray
) -> float:
    """The ridge penalty. Only a table that is wide for its length needs a search."""
    if len(y) > 50 * design.shape[1]:
        return _PENALTIES[0]
    held = _STRAIGHT.expand(held_design)

    def loss(penalty: float) -> float:
        logits = held @ _regress(_STRAIGHT, design, y, penalty)
        return float(log_losses(expit(logits), held_y).sum())

    return min(_PENALTIES, key=loss)


@dataclass(frozen=True)
class Neighbors:
    """Label means over several numbers of neighbours, in a weighted metric."""

    index: NeighborIndex
    y: np.ndarray
    stretch: np.ndarray  # of each design column; 0 leaves it out

    @classmethod
    def fit(cls, design: np.ndarray, y: np.ndarray, stretch: np.ndarray) -> "Neighbors":
        points = (design * stretch)[:, stretch > 0]
        return cls(NeighborIndex(points), y.astype(np.uint8), stretch)

    def logits(self, design: np.ndarray) -> np.ndarray:
        counts = np.minimum(NEIGHBOR_COUNTS, len(self.y))
        queries = (design * self.stretch)[:, self.stretch > 0]
        labels = self.y[self.index.nearest(queries, counts[-1])]
        ones = np.column_stack([labels[:, :count].sum(axis=1) for count in counts])
        rate = (np.count_nonzero(self.y) + 0.5) / (len(self.y) + 1)
        return logit((ones + rate) / (counts + 1))
