"""The transfer map: the fewest cells that the data support, for a person to read."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._data.cells import Cell, contains, halves
from .._data.features import Feature
from .._data.sample import Sample
from .._data.summaries import FEWEST_ROWS, smooth_quantiles
from .._inference.bins import blur, weighted_bins
from .._outcomes import Number, Outcome
from .._outcomes.base import GRID, interpolate
from .._target.posterior import Splits, TreeLikelihood, normalize
from .assessment import MapCell, Relation

if TYPE_CHECKING:  # Only the paper's estimator should wait for numba.
    from .._paper.thresholds import ThresholdTree

STRONG_EVIDENCE = np.log(10)  # a Bayes factor

_SPLIT_EVIDENCE = np.log(100)
_SPLITS_PER_COLUMN = 49
_TESTED_PER_COLUMN = 5
_MOST_DEPTH = 3
_MOST_POINTS = 8
_ROWS_PER_POINT = 15
_CURVE_POINTS = 41
# A source is useless if the target changes by less than this over its usual range: on the
# odds scale, from 0.4 to 0.6; and for a number, in standard deviations.
_USELESS_LOG_ODDS = np.log(2.25)
_USELESS_DEVIATIONS = 0.4
_SURE = 0.8


class Reading(NamedTuple):
    """One source's scores of the target's rows, and the same in the user's units."""

    name: str
    scores: np.ndarray
    shown: np.ndarray  # rising with the scores
    unit: Any  # as in `MapCell.reads`


def propose(codes: np.ndarray, features: tuple[Feature, ...]) -> Splits:
    return Splits.propose(codes, features, np.ones(len(features)), _SPLITS_PER_COLUMN)


def relevance_splits(codes: np.ndarray, features: tuple[Feature, ...]) -> np.ndarray:
    """Which rows pass each of a few splits. Every further one would cost the test power."""
    return Splits.propose(codes, features, np.ones(len(features)), _TESTED_PER_COLUMN).passes


def grow_map(
    splits: Splits,
    groups: np.ndarray,
    bayes_factors: Callable[[np.ndarray], np.ndarray],
    describe: Callable[[Cell, np.ndarray], MapCell],
) -> tuple[MapCell, ...]:
    """Split a cell only where the evidence for some split is strong.

    Both functions get the rows inside a cell. The first gives each split's log Bayes factor.
    """

    def grow(cell: Cell, inside: np.ndarray, depth: int) -> list[MapCell]:
        n_passing = splits.passes[:, inside].sum(axis=1)
        divides = np.minimum(n_passing, inside.sum() - n_passing) >= FEWEST_ROWS
        if depth < _MOST_DEPTH and divides.any():
            odds = (bayes_factors(inside) + splits.log_prior)[divides]
            best = np.flatnonzero(divides)[odds.argmax()]
            sides = [inside & (splits.passes[best] == side) for side in (0, 1)]
            fewest = min(len(np.unique(groups[side])) for side in sides)
            if normalize(odds)[0] > _SPLIT_EVIDENCE and fewest >= FEWEST_ROWS:
                parts = zip(halves(cell, splits.conditions[best]), sides, strict=True)
                leaves = [leaf for half, side in parts for leaf in grow(half, side, depth + 1)]
                # Cells that all ignore the source describe the target, not the transfer.
                if any(leaf.relation in ("follows", "reversed") for leaf in leaves):
                    return leaves
        return [describe(cell, inside)]

    return tuple(grow((), np.ones(len(groups), bool), 0))


def map_from_evidence(
    codes: np.ndarray,
    readings: Sequence[Reading],
    sample: Sample,
    features: tuple[Feature, ...],
) -> tuple[MapCell, ...]:
    """For an outcome with one head. Each cell reads the source that suits it best."""
    scores = np.stack([reading.scores for reading in readings], axis=1)[..., None]
    likelihood = TreeLikelihood(scores, sample, propose(codes, features))
    family = likelihood.family
    outcome = sample.outcome

    def bayes_factors(inside: np.ndarray) -> np.ndarray:
        here = likelihood.in_cell(inside, family.log_prior)
        return here.side_evidence.sum(axis=0) - here.evidence

    def describe(cell: Cell, inside: np.ndarray) -> MapCell:
        joint = likelihood.terms[inside].sum(axis=0) + family.log_prior
        column = int(np.bincount(family.reads, normalize(joint)[1]).argmax())
        reading = readings[column]
        its = family.reads == column
        rows = sample.rows[inside]
        curves = family.curves[its]
        posterior = normalize(joint[its])[1]
        ends = interpolate(GRID, curves, np.quantile(reading.scores[rows], [0.05, 0.95]))
        slight = posterior @ _is_slight(ends, outcome, sample)
        relation = _relation(
            joint[its], family.log_prior[its], np.sign(family.trust[its]), slight
        )
        return MapCell(
            tuple(condition.describe(features) for condition in cell),
            len(rows),
            reading.name,
            relation,
            _curve(posterior @ curves, reading, rows, outcome),
            _bin(reading.shown[rows], sample.take(rows)),
            reading.unit,
        )

    return grow_map(likelihood.splits, sample.groups[sample.rows], bayes_factors, describe)


def map_from_thresholds(
    tree: "ThresholdTree",
    codes: np.ndarray,
    score: np.ndarray,
    sample: Sample,
    features: tuple[Feature, ...],
) -> tuple[MapCell, ...]:
    """The paper's tree, which reads a source probability p as 1/2 + p - threshold."""
    cells = []
    for cell, threshold in zip(tree.cells, tree.thresholds, strict=True):
        rows = np.flatnonzero(contains(cell, codes))
        source = np.union1d(np.linspace(0, 1, 21), [threshold])
        curve = np.array([source, (0.5 + source - threshold).clip(0, 1)])
        conditions = tuple(condition.describe(features) for condition in cell)
        points = _bin(expit(score[rows]), sample.take(rows))
        cells.append(MapCell(conditions, len(rows), "source", "follows", curve, points))
    return tuple(cells)


def blank_map(n_rows: int, relation: Relation = "unclear") -> tuple[MapCell, ...]:
    """One cell, about which nothing is claimed."""
    return (MapCell((), n_rows, None, relation, np.zeros((2, 0)), np.zeros((3, 0))),)


def _is_slight(ends: np.ndarray, outcome: Outcome, sample: Sample) -> np.ndarray:
    """Which functions hardly change between their two `ends`."""
    if isinstance(outcome, Number):
        spread = outcome.response(sample.y[sample.rows]).std()
        return np.ptp(ends, axis=0) < _USELESS_DEVIATIONS * spread
    return np.ptp(logit(ends), axis=0) < _USELESS_LOG_ODDS


def _relation(
    joint: np.ndarray, log_prior: np.ndarray, signs: np.ndarray, slight: float
) -> Relation:
    evidence = {
        sign: normalize(joint[signs == sign])[0] - normalize(log_prior[signs == sign])[0]
        for sign in np.unique(signs)
    }
    best = max(evidence, key=evidence.__getitem__)
    if best and evidence[best] - evidence[0] > STRONG_EVIDENCE:
        return "follows" if best > 0 else "reversed"
    return "useless" if slight > _SURE else "unclear"


def _curve(
    means: np.ndarray, reading: Reading, rows: np.ndarray, outcome: Outcome
) -> np.ndarray:
    """A tabulated function in the user's units, over the range that `rows` reach."""
    low, high = smooth_quantiles(reading.shown[rows], np.array([0.0, 1.0]))
    shown = blur(np.linspace(low, high, _CURVE_POINTS), high - low)
    if reading.unit == "probability":
        scores = logit(shown.clip(1e-9, 1 - 1e-9))
    else:
        # Through summaries, since the curve would otherwise bend at each row's own value.
        levels = np.linspace(0, 1, _CURVE_POINTS)
        knots, heights = (smooth_quantiles(v, levels) for v in (reading.shown, reading.scores))
        scores = np.interp(shown, knots, heights)
    target = np.interp(scores, GRID, means)
    return np.array(
        [shown, outcome.decode(target[:, None]) if isinstance(outcome, Number) else target]
    )


def _bin(shown: np.ndarray, sample: Sample) -> np.ndarray:
    points = weighted_bins(
        shown, sample, int(np.clip(len(shown) // _ROWS_PER_POINT, 1, _MOST_POINTS))
    )
    if points.size:
        points[0] = blur(points[0], np.ptp(shown))
        points[1] = blur(points[1], np.ptp(sample.y))
    return points
