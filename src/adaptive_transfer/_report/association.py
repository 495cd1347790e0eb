"""Whether scores are related to the true labels at all.

This takes far fewer labels than showing that a model gains from them. The statistic is the
covariance of the scores' ranks with the labels', overall and as a contrast between the
two sides of a split, which is what shows a source that is reversed in part. Flipping the
signs of whole people gives the distribution of the largest of many such statistics.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .._inference.bins import midranks
from .._inference.intervals import NORMAL_QUANTILE
from .._outcomes import Sample

Relevance = Literal["related", "unrelated", "unclear"]

# Together they leave a margin under 5%, since the flips are exact only for symmetric terms.
_OVERALL_LEVEL = 0.03
_SPLIT_LEVEL = 0.01
_N_FLIPS = 999
_MOST_ROWS = 2_000  # These show any association that is worth having.
_MOST_HEADS = 12
_USEFUL = 0.2  # as a share of the largest covariance: of two classes, an AUC of 0.6


def find_relevance(
    scores: Sequence[np.ndarray], sample: Sample, passes: np.ndarray, seed: int
) -> Relevance:
    """`scores` are (n_rows, any) each, and `passes` is (n_splits, n_rows)."""
    random = np.random.default_rng(seed)
    rows = random.permutation(sample.rows)[:_MOST_ROWS]
    sample = sample.take(rows)
    signs = 2.0 * passes[:, rows] - 1
    groups = np.unique(sample.people, return_inverse=True)[1]
    flips = random.choice(np.array([-1, 1], np.float32), (groups.max() + 1, _N_FLIPS))
    labels = sample.outcome.ranked_response(sample.y)
    residuals = sample.weights[:, None] * _centre(labels, sample)

    overall = _Extremes(groups, flips)
    contrasts = _Extremes(groups, flips)
    for score in scores:
        terms = _terms(_ranks(score[rows], sample), _ranks(labels, sample), residuals)
        overall.add(terms)
        if len(terms) == 1 and len(signs):
            contrasts.add(signs * terms)
    if overall.p_value <= _OVERALL_LEVEL or contrasts.p_value <= _SPLIT_LEVEL:
        return "related"
    return "unrelated" if max(overall.bound, contrasts.largest) < _USEFUL else "unclear"


class _Extremes:
    """The largest of several sums, as observed and under each flip of the groups' signs."""

    def __init__(self, groups: np.ndarray, flips: np.ndarray) -> None:
        self._order = np.argsort(groups, kind="stable")
        self._starts = np.flatnonzero(np.diff(groups[self._order], prepend=-1))
        self._flips = flips
        self._null = np.zeros(flips.shape[1])
        self._z = 0.0
        self.largest = self.bound = 0.0  # The bound is the far end of a 95% interval.

    def add(self, terms: np.ndarray) -> None:
        by_group = np.add.reduceat(terms[:, self._order], self._starts, axis=1)
        sums = np.abs(by_group.sum(axis=1))
        errors = np.linalg.norm(by_group, axis=1) + 1e-12
        flipped = (by_group / errors[:, None]).astype(np.float32) @ self._flips
        self._null = np.maximum(self._null, np.abs(flipped).max(axis=0))
        self._z = max(self._z, (sums / errors).max())
        self.largest = max(self.largest, sums.max())
        self.bound = max(self.bound, (sums + NORMAL_QUANTILE * errors).max())

    @property
    def p_value(self) -> float:
        return float(1 + (self._null >= self._z - 1e-5).sum()) / (1 + len(self._null))


def _terms(ranks: np.ndarray, best: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each row's part in each covariance, as a share of what the `best` ranks would give."""
    attainable = (best * residuals).sum(axis=0) + 1e-12
    if ranks.shape == residuals.shape:
        return (ranks * residuals).sum(axis=1)[None] / attainable.sum()
    # The heads are not the target's, so any of them may bear on any of its commoner classes.
    common = np.argsort(-attainable)[:_MOST_HEADS]
    pairs = ranks.T[:, None] * (residuals / attainable).T[common]
    return pairs.reshape(-1, len(ranks))


def _ranks(values: np.ndarray, sample: Sample) -> np.ndarray:
    return _centre(np.column_stack([midranks(column) for column in values.T]), sample)


def _centre(values: np.ndarray, sample: Sample) -> np.ndarray:
    return np.round(values - sample.average(values), 12)
