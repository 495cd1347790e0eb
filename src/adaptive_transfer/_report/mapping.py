"""The transfer map: the fewest cells that the data support, for a person to read."""

import numpy as np
from scipy.special import expit

from .._data.cells import Cell, contains, halves
from .._data.features import Feature
from .._data.sample import Sample
from .._inference.bins import weighted_bins
from .._outcomes.base import GRID, interpolate
from .._paper.thresholds import ThresholdTree
from .._target.posterior import Splits, TreeLikelihood, normalize
from .assessment import MapCell, Relation

_SPLIT_EVIDENCE = np.log(100)  # the Bayes factor that a split needs
_SLOPE_EVIDENCE = np.log(10)
_MOST_DEPTH = 3
_MOST_POINTS = 8


def map_from_evidence(
    codes: np.ndarray,
    scores: np.ndarray,
    names: list[str],
    sample: Sample,
    features: tuple[Feature, ...],
) -> tuple[MapCell, ...]:
    """Split a cell only where the evidence for some split is strong."""
    splits = Splits.propose(codes, features, np.ones(len(features)), 49)
    likelihood = TreeLikelihood(scores, sample, splits)
    family, passes = likelihood.family, likelihood.splits.passes

    def describe(cell: Cell, inside: np.ndarray) -> MapCell:
        joint = likelihood.terms[inside].sum(axis=0) + family.log_prior
        column = int(np.bincount(family.reads, normalize(joint)[1]).argmax())
        reading, rows = family.reads == column, sample.rows[inside]
        curves, posterior = family.curves[reading], normalize(joint[reading])[1]
        ends = interpolate(GRID, curves, np.quantile(scores[rows, column, 0], [0.05, 0.95]))
        relation = _relation(
            joint[reading],
            family.log_prior[reading],
            family.trust[reading],
            np.ptp(ends, axis=0),
        )
        curve = np.array([expit(GRID), posterior @ curves])
        points = _bin(scores[rows, column, 0], sample, rows)
        conditions = tuple(condition.describe(features) for condition in cell)
        return MapCell(conditions, len(rows), names[column], relation, curve, points)

    def grow(cell: Cell, inside: np.ndarray, depth: int) -> list[MapCell]:
        here = likelihood.in_cell(inside, family.log_prior)
        divides = passes[:, inside].any(axis=1) & ~passes[:, inside].all(axis=1)
        if depth < _MOST_DEPTH and divides.any():
            odds = (here.side_evidence.sum(axis=0) + splits.log_prior)[divides]
            if normalize(odds)[0] - here.evidence > _SPLIT_EVIDENCE:
                best = np.flatnonzero(divides)[odds.argmax()]
                leaves = [
                    leaf
                    for side, half in enumerate(halves(cell, splits.conditions[best]))
                    for leaf in grow(half, inside & (passes[best] == side), depth + 1)
                ]
                # Cells that all ignore the source describe the target, not the transfer.
                if any(leaf.relation in ("follows", "reversed") for leaf in leaves):
                    return leaves
        return [describe(cell, inside)]

    return tuple(grow((), np.ones(len(sample.rows), bool), 0))


def map_from_thresholds(
    tree: ThresholdTree,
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
        points = _bin(score[rows], sample, rows)
        cells.append(MapCell(conditions, len(rows), "source", "follows", curve, points))
    return tuple(cells)


def blank_map(n_rows: int, relation: Relation = "unclear") -> tuple[MapCell, ...]:
    """One cell, about which nothing is claimed."""
    return (MapCell((), n_rows, None, relation, np.zeros((2, 0)), np.zeros((3, 0))),)


def _relation(
    joint: np.ndarray, log_prior: np.ndarray, slopes: np.ndarray, effects: np.ndarray
) -> Relation:
    evidence = {
        slope: normalize(joint[slopes == slope])[0] - normalize(log_prior[slopes == slope])[0]
        for slope in np.unique(slopes)
    }
    best = max(evidence, key=evidence.__getitem__)
    if best and evidence[best] - evidence[0] > _SLOPE_EVIDENCE:
        return "follows" if best > 0 else "reversed"
    return "useless" if normalize(joint)[1] @ (effects < 0.2) > 0.8 else "unclear"


def _bin(score: np.ndarray, sample: Sample, rows: np.ndarray) -> np.ndarray:
    n_bins = int(np.clip(len(rows) // 15, 1, _MOST_POINTS))
    return weighted_bins(expit(score), sample.y[rows], sample.weights[rows], n_bins)
