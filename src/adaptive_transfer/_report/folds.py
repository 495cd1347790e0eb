"""Which rows are held out together: at random, or always later than those that are fitted."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._data.sample import N_FOLDS, Sample
from .assessment import can_measure

# The shares of the rows at which later periods start. Half must be there to learn from.
_PERIODS = np.array([1 / 2, 2 / 3, 5 / 6])


class Fold(NamedTuple):
    """Some rows, and the sample that may be fitted to predict them."""

    rows: np.ndarray
    rest: Sample


def random_folds(sample: Sample, seed: int) -> list[Fold]:
    """Those of the fit itself."""
    return [Fold(rows, sample.without(rows)) for rows in sample.folds(N_FOLDS, seed)]


def forward_folds(sample: Sample, time: np.ndarray) -> list[Fold]:
    """Each late period, after the earlier rows of other groups. Equal times stay together."""
    times = np.sort(time[sample.rows])
    starts = times[(_PERIODS * len(times)).astype(np.int64)]
    # If one moment holds most of the rows, the later ones start after it.
    after_first = times[min(np.searchsorted(times, times[0], "right"), len(times) - 1)]
    starts = np.unique(np.maximum(starts, after_first))
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        rows = np.flatnonzero((time >= start) & (time < end) & (sample.weights > 0))
        rest = sample.without((time >= start) | np.isin(sample.groups, sample.groups[rows]))
        if can_measure(rest):
            folds.append(Fold(rows, rest))
    return folds if folds and can_measure(sample.take(rows_of(folds))) else []


def rows_of(folds: Sequence[Fold]) -> np.ndarray:
    return np.sort(np.concatenate([fold.rows for fold in folds]))


def cross_fit(folds: Sequence[Fold], fit: Callable[[Fold], np.ndarray]) -> np.ndarray:
    """Collect the means that `fit` predicts for the rows of each fold."""
    sample = folds[0].rest
    held_out = np.full((len(sample.y), sample.outcome.n_heads), np.nan)
    for fold in folds:
        held_out[fold.rows] = fit(fold)
    return held_out
