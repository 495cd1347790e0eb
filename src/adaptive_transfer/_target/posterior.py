"""The evidence for transfer functions in a cell, and for splitting the cell."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from .._data.partition import Splits
from .._outcomes import GRID, Sample, interpolate

_INHERITED_ROWS = 8  # A cell's halves start with this many rows' worth of its evidence.
_LEAST_LOG_PRIOR = -11  # Less likely functions would cost time and change little.


class Family(NamedTuple):
    """The outcome's transfer functions, for each of several scores."""

    curves: np.ndarray  # (n_functions, len(GRID))
    trust: np.ndarray
    log_prior: np.ndarray
    reads: np.ndarray  # which score

    @classmethod
    def around(cls, scores: np.ndarray, sample: Sample) -> "Family":
        rows = sample.rows
        parts = []
        for column, score in enumerate(scores[rows].swapaxes(0, 1)):
            for kind in sample.outcome.transfer_functions(
                score, sample.y[rows], sample.counts[rows]
            ):
                useful = (kind.log_prior > _LEAST_LOG_PRIOR) & ((kind.trust == 0) | score.any())
                parts.append(
                    [*(array[useful] for array in kind), np.full(useful.sum(), column)]
                )
        curves, trust, log_prior, reads = map(np.concatenate, zip(*parts, strict=True))
        return cls(curves, trust, log_softmax(log_prior), reads)

    def mean_curves(self, posterior: np.ndarray) -> np.ndarray:
        """The expected function, as a term for each score: (..., n_scores, len(GRID))."""
        readers = (self.reads == score for score in range(self.reads[-1] + 1))
        return np.stack([posterior[..., own] @ self.curves[own] for own in readers], axis=-2)


class CellPosterior(NamedTuple):
    """One cell's log evidence and posterior: whole, and for each side of each split."""

    evidence: float
    posterior: np.ndarray  # (n_functions,)
    side_evidence: np.ndarray  # (2, n_splits)
    side_posteriors: np.ndarray  # (2, n_splits, n_functions), not normalised
    side_prior: np.ndarray


class TreeLikelihood:
    """How well each transfer function explains each row of a sample."""

    def __init__(self, scores: np.ndarray, sample: Sample, splits: Splits) -> None:
        rows = sample.rows
        outcome = sample.outcome
        self.counts = sample.counts[rows]
        self.family = Family.around(scores, sample)
        self.terms = np.empty((len(rows), len(self.family.curves)), np.float32)
        for column, score in enumerate(scores[rows].swapaxes(0, 1)):
            readers = self.family.reads == column
            curves = self.family.curves[readers].astype(np.float32)
            means = outcome.transfer(partial(_each_curve, curves), score, sample.baseline)
            self.terms[:, readers] = outcome.losses(means, sample.y[rows]).T
        least = float((self.counts @ self.terms).min() / self.counts.sum())
        self.terms *= -(self.counts / outcome.dispersion(least))[:, None].astype(np.float32)
        self.baseline = sample.baseline
        self.splits = splits._replace(passes=splits.passes[:, rows])

    def in_cell(self, inside: np.ndarray, log_prior: np.ndarray) -> CellPosterior:
        terms = self.terms[inside]
        total = terms.sum(axis=0, dtype=float)
        evidence, posterior = normalize(total + log_prior)
        share = _INHERITED_ROWS / max(self.counts[inside].sum(), _INHERITED_ROWS)
        inherited = log_prior + share * total
        side_prior = np.logaddexp(log_prior, inherited - normalize(inherited)[0]) - np.log(2)

        # These arrays are most of the work, so they stay in float32 and in place.
        passes = self.splits.passes[:, inside].astype(np.float32)
        sides = np.empty((2, len(passes), len(total)), np.float32)
        np.matmul(passes, terms, out=sides[1])
        np.subtract((total + side_prior).astype(np.float32), sides[1], out=sides[0])
        sides[1] += side_prior.astype(np.float32)
        peaks = sides.max(axis=2)
        sides -= peaks[..., None]
        np.exp(np.maximum(sides, -60, out=sides), out=sides)  # Denormals are slow.
        side_evidence = peaks.astype(float) + np.log(sides.sum(axis=2))
        return CellPosterior(evidence, posterior, side_evidence, sides, side_prior)


def _each_curve(curves: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.moveaxis(interpolate(GRID, curves, scores), 2, 0)


def normalize(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the weights' sum, and their shares of it."""
    peak = log_weights.max()
    weights = np.exp(log_weights - peak)
    return float(peak + np.log(weights.sum())), weights / weights.sum()
