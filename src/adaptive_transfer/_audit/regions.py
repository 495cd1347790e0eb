"""The regions in which a labeller fails, as rules in the user's columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import gammaln, logsumexp

from .._data.cells import Cell, Condition, contains, halves
from .._data.sample import Sample
from .._outcomes import BERNOULLI
from .fitted import Fitted
from .selection import Codes

_FALSE_ALARMS = 0.05  # the most that an audit may risk naming a region which is not there
_MOST_REGIONS = 3
_MOST_CONDITIONS = 2
_SPLITS_PER_COLUMN = 24
_FEWEST_INSIDE = 5
_LARGE_ERROR = 0.7  # the quantile from which a number counts as wrong
_MOST_TESTED = 3  # of a column's splits, that look best to a rough test


def find_failures(
    fitted: Fitted, losses: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[Cell, np.ndarray]]:
    """Cells, with those of `rows` in each, where the sample's losses are high beyond chance.

    The test allows for every rule and every labeller that was tried.
    """
    design = fitted.design
    codes = fitted.codes
    by = fitted.data.by
    level = _FALSE_ALARMS / len(fitted.data.verdicts)
    sampled = rows[design.weights[rows] > 0]
    if len(sampled) < 2 * _FEWEST_INSIDE:
        return
    tolerance = np.quantile(losses[sampled], _LARGE_ERROR) if fitted.is_number else 0
    wrong = losses[sampled] > tolerance
    sample = Sample(BERNOULLI, wrong * 1.0, design.weights[sampled], design.groups[sampled])
    unnamed = np.ones(len(sampled), bool)
    usual = np.average(wrong, weights=sample.weights)
    for _ in range(_MOST_REGIONS):
        cell: Cell = ()
        inside = unnamed
        for _ in range(_MOST_CONDITIONS):
            split = _worst_side(sample.take(inside), sampled[inside], codes, by, level)
            if split is None:
                break
            cell = halves(cell, split)[1]
            inside = inside & split.holds(codes.values[sampled])
        if not cell:
            return
        unnamed = unnamed & ~inside
        # Next to worse regions, all the rest may stand out without being worse than usual.
        within = contains(cell, codes.values[sampled])
        if np.average(wrong[within], weights=sample.weights[within]) > usual:
            yield cell, rows[contains(cell, codes.values[rows])]


def _worst_side(
    sample: Sample, rows: np.ndarray, codes: Codes, by: str | None, level: float
) -> Condition | None:
    """The condition under which errors are most surely commoner, if that is significant."""
    best = None
    n_columns = len(codes.features)
    for splits, passes in codes.splits(rows, _SPLITS_PER_COLUMN) if np.ptp(sample.y) else ():
        sides = [*splits, *(split.opposite() for split in splits)]
        passes = np.vstack([passes, ~passes])
        # The column that the user asked about gets half of the allowance.
        is_by = codes.features[splits[0].column].name == by
        share = (1 / n_columns + is_by) / 2 if by else 1 / n_columns
        for place in np.argsort(-_contrasts(sample, passes), kind="stable")[:_MOST_TESTED]:
            if (p_value := _test(sample, passes[place]) * len(sides) / share) < level:
                best = sides[place]
                level = p_value
    return best


def _contrasts(sample: Sample, passes: np.ndarray) -> np.ndarray:
    """For each side, how far its errors exceed the mean, in proportion to their noise."""
    weights = sample.weights / sample.weights.sum()
    sizes = passes.sum(axis=1)
    share = (passes @ weights).clip(1e-9, 1 - 1e-9)
    excess = passes @ (weights * (sample.y - weights @ sample.y))
    is_large = (sizes >= _FEWEST_INSIDE) & (len(weights) - sizes >= _FEWEST_INSIDE)
    return np.where(is_large, excess / np.sqrt(share * (1 - share)), -np.inf)


def _test(sample: Sample, inside: np.ndarray) -> float:
    """Fisher's one-sided test, on as many independent rows as each side is worth."""
    if min(inside.sum(), (~inside).sum()) < _FEWEST_INSIDE:
        return 1.0
    sides = sample.take(inside), sample.take(~inside)
    # Errors that are all alike on one side show no grouping there, but the whole may.
    grouping = sample.size / replace(sample, groups=np.arange(len(inside))).size
    ours, theirs = (
        min(side.size, grouping * replace(side, groups=np.arange(len(side.y))).size)
        for side in sides
    )
    hits, others = (
        size * np.average(side.y, weights=side.weights)
        for size, side in zip((ours, theirs), sides, strict=True)
    )
    moved = np.arange(min(ours - hits, others) + 1e-6)
    terms = _log_choose(ours, hits + moved) + _log_choose(theirs, others - moved)
    return float(np.exp(logsumexp(terms) - _log_choose(ours + theirs, hits + others)))


def _log_choose(n: float, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
