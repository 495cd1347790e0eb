"""The evidence for transfer functions in a cell, and for splitting the cell."""

from typing import NamedTuple

import numpy as np

from .._data.encoder import Feature
from .._sampling import Sample
from .cells import Condition, propose_splits
from .functions import Family

_INHERITED_ROWS = 8  # A cell's halves start with this many rows' worth of its evidence.


class Splits(NamedTuple):
    """The splits on offer."""

    conditions: list[Condition]
    passes: np.ndarray  # (n_splits, n_rows)
    log_prior: np.ndarray

    @classmethod
    def propose(
        cls,
        codes: np.ndarray,
        features: tuple[Feature, ...],
        relevance: np.ndarray,
        most_per_column: int,
    ) -> "Splits":
        """A column's prior is its relevance, shared evenly among its splits."""
        affordable = 40 * most_per_column // max(len(features), 1)
        per_column = int(np.clip(affordable, 1, most_per_column))
        conditions, passes = propose_splits(codes, features, per_column)
        columns = np.array([condition.column for condition in conditions], np.int64)
        prior = relevance[columns] / np.bincount(columns)[columns]
        return cls(conditions, passes, np.log(prior / (prior.sum() or 1)))


class Weighing(NamedTuple):
    """One cell's log evidence and posterior: whole, and for each side of each split."""

    evidence: float
    posterior: np.ndarray  # (n_functions,)
    side_evidence: np.ndarray  # (2, n_splits)
    side_posteriors: np.ndarray  # (2, n_splits, n_functions), not normalised
    side_prior: np.ndarray


class Likelihood:
    """How well each transfer function explains each row of a sample."""

    def __init__(self, scores: np.ndarray, sample: Sample, splits: Splits) -> None:
        rows = sample.rows
        self.counts = sample.counts[rows]
        self.family = Family.around(scores[rows], self.counts, sample.log_odds)
        self.terms = self.family.log_likelihoods(scores[rows], sample.y[rows])
        self.terms *= self.counts[:, None].astype(np.float32)
        self.splits = splits._replace(passes=splits.passes[:, rows])

    def weigh(self, inside: np.ndarray, log_prior: np.ndarray) -> Weighing:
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
        return Weighing(evidence, posterior, side_evidence, sides, side_prior)


def normalize(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the weights' sum, and their shares of it."""
    peak = log_weights.max()
    weights = np.exp(log_weights - peak)
    return float(peak + np.log(weights.sum())), weights / weights.sum()
