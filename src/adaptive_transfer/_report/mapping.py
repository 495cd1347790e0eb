"""The transfer map: the fewest cells that the data support, for a person to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._data.features import Feature
from .._data.partition import Cell, Splits, contains, halves
from .._inference.bins import blur, weighted_bins
from .._inference.sampling import weighted_quantiles
from .._inference.summaries import FEWEST_ROWS, are_enough, smooth_quantiles
from .._outcomes import GRID, Sample, interpolate
from .._target.posterior import TreeLikelihood, normalize
from .assessment import MapCell, Relation

if TYPE_CHECKING:  # Only the paper's estimator should wait for numba.
    from .._paper.thresholds import ThresholdTree

STRONG_EVIDENCE = np.log(10)  # a Bayes factor

_SPLIT_EVIDENCE = np.log(100)
_STEADY = 2.5  # standard errors
_SOURCE_ERRORS = 2.0
_SPLITS_PER_COLUMN = 49
_TESTED_PER_COLUMN = 5
_MOST_DEPTH = 3
_MOST_POINTS = 8
_ROWS_PER_POINT = 15
_CURVE_POINTS = 41
_USUAL_RANGE = (0.05, 0.95)  # quantiles of a source's scores
_SURE = 0.8  # that the target hardly changes over that range, for a source to be useless


class Mapped(NamedTuple):
    """One source's scores of the target's rows, and the same in the user's units."""

    name: str
    scores: np.ndarray
    shown: np.ndarray  # rising with the scores
    unit: Any  # as in `MapCell.reads`
    n_rows: float  # that it has learnt from


def relevance_splits(codes: np.ndarray, features: tuple[Feature, ...]) -> np.ndarray:
    """Which rows pass each of a few splits. Every further one would cost the test power."""
    return Splits.propose(codes, features, _TESTED_PER_COLUMN).passes


def map_from_evidence(
    codes: np.ndarray,
    mapped: Sequence[Mapped],
    sample: Sample,
    features: tuple[Feature, ...],
) -> tuple[MapCell, ...]:
    """For an outcome with one head. Each cell reads the source that suits it best."""
    scores = np.stack([source.scores for source in mapped], axis=1)[..., None]
    likelihood = TreeLikelihood(
        scores, sample, Splits.propose(codes, features, _SPLITS_PER_COLUMN)
    )
    family = likelihood.family
    outcome = sample.outcome

    def describe(cell: Cell, inside: np.ndarray) -> MapCell:
        joint = likelihood.terms[inside].sum(axis=0) + family.log_prior
        column = int(np.bincount(family.reads, normalize(joint)[1]).argmax())
        source = mapped[column]
        its = family.reads == column
        rows = sample.rows[inside]
        curves = family.curves[its]
        posterior = normalize(joint[its])[1]
        usual = weighted_quantiles(source.scores[rows], _USUAL_RANGE, sample.weights[rows])
        ends = interpolate(GRID, curves, usual)
        slight = posterior @ outcome.is_slight(ends, sample)
        relation = _relation(
            joint[its], family.log_prior[its], np.sign(family.trust[its]), slight
        )
        return MapCell(
            conditions=tuple(condition.describe(features) for condition in cell),
            n_rows=len(rows),
            source=source.name,
            relation=relation,
            curve=_curve(posterior @ curves, source, rows, sample),
            points=_bin(source.shown[rows], sample.take(rows)),
            reads=source.unit,
        )

    def grow(cell: Cell, inside: np.ndarray, depth: int) -> list[MapCell]:
        split = _clear_split(likelihood, inside, people, doubt) if depth < _MOST_DEPTH else None
        if split is None:
            return [describe(cell, inside)]
        sides = [inside & (likelihood.splits.passes[split] == side) for side in (0, 1)]
        parts = zip(halves(cell, likelihood.splits.conditions[split]), sides, strict=True)
        leaves = [leaf for half, side in parts for leaf in grow(half, side, depth + 1)]
        # Cells that all ignore the source describe the target, not the transfer.
        reads_it = any(leaf.relation in ("follows", "reversed") for leaf in leaves)
        return leaves if reads_it else [describe(cell, inside)]

    people = sample.people[sample.rows]
    # A source's own errors look like differences too, as in any test of two samples.
    doubt = 1 + _SOURCE_ERRORS * sample.size / mapped[0].n_rows
    return tuple(grow((), np.ones(len(people), bool), 0))


def _clear_split(
    likelihood: TreeLikelihood, inside: np.ndarray, people: np.ndarray, doubt: float
) -> int | None:
    """The best split of a cell, if the evidence is strong and does not rest on a few rows."""
    splits = likelihood.splits
    n_passing = splits.passes[:, inside].sum(axis=1)
    divides = np.flatnonzero(np.minimum(n_passing, inside.sum() - n_passing) >= FEWEST_ROWS)
    if not len(divides):
        return None
    here = likelihood.in_cell(inside, likelihood.family.log_prior)
    odds = ((here.side_evidence.sum(axis=0) - here.evidence) / doubt + splits.log_prior)[
        divides
    ]
    best = int(divides[odds.argmax()])
    sides = splits.passes[best, inside].astype(np.int64)
    are_large = all(are_enough(people[inside][sides == side]) for side in (0, 1))
    if normalize(odds)[0] <= _SPLIT_EVIDENCE or not are_large:
        return None
    posteriors = here.side_posteriors[:, best]
    changes = posteriors / posteriors.sum(axis=1, keepdims=True) - here.posterior
    gains = (likelihood.terms[inside] @ changes.T)[np.arange(len(sides)), sides]
    gains = np.bincount(people[inside], gains)
    # Vuong's statistic, which holds where a heavy tail makes the likelihood too sure.
    return best if gains.sum() > _STEADY * np.sqrt(doubt * gains @ gains) else None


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
        cells.append(
            MapCell(
                conditions=conditions,
                n_rows=len(rows),
                source="source",
                relation="follows",
                curve=curve,
                points=points,
            )
        )
    return tuple(cells)


def blank_map(n_rows: int, relation: Relation = "unclear") -> tuple[MapCell, ...]:
    """One cell, about which nothing is claimed."""
    return (MapCell(conditions=(), n_rows=n_rows, source=None, relation=relation),)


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


def _curve(means: np.ndarray, source: Mapped, rows: np.ndarray, sample: Sample) -> np.ndarray:
    """A tabulated function in the user's units, over the range that `rows` reach."""
    low, high = smooth_quantiles(source.shown[rows], np.array([0.0, 1.0]), sample.people[rows])
    shown = blur(np.linspace(low, high, _CURVE_POINTS), high - low)
    if source.unit == "probability":
        scores = logit(shown.clip(1e-9, 1 - 1e-9))
    else:
        # Through summaries, since the curve would otherwise bend at each row's own value.
        levels = np.linspace(0, 1, _CURVE_POINTS)
        knots, heights = (
            smooth_quantiles(values, levels, sample.people)
            for values in (source.shown, source.scores)
        )
        scores = np.interp(shown, knots, heights)
    target = np.interp(scores, GRID, means)
    return np.array([shown, sample.outcome.expected(target[:, None])[:, -1]])


def _bin(shown: np.ndarray, sample: Sample) -> np.ndarray:
    observed = sample.outcome.observed(sample.y)[:, -1]
    n_bins = int(np.clip(len(shown) // _ROWS_PER_POINT, 1, _MOST_POINTS))
    points = weighted_bins(shown, observed, sample, n_bins)
    if points.size:
        points[0] = blur(points[0], np.ptp(shown))
        points[1] = blur(points[1], np.ptp(observed))
    return points
