"""The regions in which a labeller fails, as rules in the user's columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from .._data.partition import Cell, Condition, contains, halves, surest_split
from .._inference.sampling import Sampling
from .fitted import Fitted

_FALSE_ALARMS = 0.05  # the most that an audit may risk naming a region which is not there
_MOST_REGIONS = 3
_MOST_CONDITIONS = 2
_SPLITS_PER_COLUMN = 24
_FEWEST_INSIDE = 5
_MOST_TESTED = 3  # of a column's splits, that look best to a rough test


class _Checked(NamedTuple):
    """Some of the sample's rows."""

    codes: np.ndarray
    is_wrong: np.ndarray
    sampling: Sampling

    def take(self, rows: np.ndarray) -> "_Checked":
        return _Checked(self.codes[rows], self.is_wrong[rows], self.sampling.take(rows))

    @property
    def error(self) -> float:
        return float(self.sampling.average(self.is_wrong))

    @property
    def design_effect(self) -> float:
        return self.sampling.design_effect(self.is_wrong[:, None])


def find_failures(
    fitted: Fitted, errors: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[Cell, np.ndarray]]:
    """Cells, with those of `rows` in each, where the sample's errors are high beyond chance.

    The test allows for every rule and every labeller that was tried.
    """
    codes = fitted.columns.values
    sampled = rows[fitted.census.weights[rows] > 0]
    if len(sampled) < 2 * _FEWEST_INSIDE:
        return
    is_wrong = 1.0 * fitted.data.auditor.is_wrong(errors[sampled])
    everyone = _Checked(codes[sampled], is_wrong, fitted.census.take(sampled))
    unnamed = everyone
    for _ in range(_MOST_REGIONS):
        cell: Cell = ()
        inside = unnamed
        for _ in range(_MOST_CONDITIONS):
            if (side := _worst_side(inside, fitted)) is None:
                break
            cell = halves(cell, side)[1]
            inside = inside.take(side.holds(inside.codes))
        if not cell:
            return
        unnamed = unnamed.take(~contains(cell, unnamed.codes))
        # Next to worse regions, all the rest may stand out without being worse than usual.
        if everyone.take(contains(cell, everyone.codes)).error > everyone.error:
            yield cell, rows[contains(cell, codes[rows])]


def _worst_side(checked: _Checked, fitted: Fitted) -> Condition | None:
    """The condition under which errors are most surely commoner, if that is significant."""
    features = fitted.columns.features
    by = fitted.data.by
    if not np.ptp(checked.is_wrong):
        return None

    def test(splits: list[Condition], passes: np.ndarray) -> tuple[list[Condition], np.ndarray]:
        passes = np.vstack([passes, ~passes])
        log_p = np.zeros(len(passes))
        for place in np.argsort(-_contrasts(checked, passes), kind="stable")[:_MOST_TESTED]:
            log_p[place] = _fisher(checked, passes[place])
        # The column that the user asked about gets half of the allowance.
        is_by = features[splits[0].column].name == by
        allowance = (1 + is_by * len(features)) / 2 if by else 1
        return [*splits, *(split.opposite() for split in splits)], log_p - np.log(allowance)

    log_p, side = surest_split(checked.codes, features, _SPLITS_PER_COLUMN, test)
    return side if log_p < np.log(_FALSE_ALARMS / len(fitted.data.labellers)) else None


def _contrasts(checked: _Checked, passes: np.ndarray) -> np.ndarray:
    """For each side, how far its errors exceed the mean, in proportion to their noise."""
    weights = checked.sampling.weights / checked.sampling.weights.sum()
    sizes = passes.sum(axis=1)
    share = (passes @ weights).clip(1e-9, 1 - 1e-9)
    excess = passes @ (weights * (checked.is_wrong - checked.error))
    is_large = (sizes >= _FEWEST_INSIDE) & (len(weights) - sizes >= _FEWEST_INSIDE)
    return np.where(is_large, excess / np.sqrt(share * (1 - share)), -np.inf)


def _fisher(checked: _Checked, inside: np.ndarray) -> float:
    """The log p-value of his one-sided test, on the rows that each side is worth."""
    if min(inside.sum(), (~inside).sum()) < _FEWEST_INSIDE:
        return 0.0
    sides = (checked.take(inside), checked.take(~inside))
    # Errors that are all alike on one side show no grouping there, but the whole may.
    ours, theirs = (
        side.sampling.size / max(side.design_effect, checked.design_effect) for side in sides
    )
    hits = ours * sides[0].error
    others = theirs * sides[1].error
    moved = np.arange(min(ours - hits, others) + 1e-6)
    terms = _log_choose(ours, hits + moved) + _log_choose(theirs, others - moved)
    return float(logsumexp(terms) - _log_choose(ours + theirs, hits + others))


def _log_choose(n: float, k: np.ndarray | float) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
