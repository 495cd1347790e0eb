"""The fitted target stage: a weighted mean of candidates that share their parts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._learners.boosting import Booster
from .._learners.glm import combine
from .._outcomes import Outcome
from .._source.model import Scores
from .._threads import map_chunks
from .correction import Basis, flatten
from .tree import AveragedTree

_CHUNK_ROWS = 1024  # The expanded rows then stay in the processor's cache.


class Terms(NamedTuple):
    """Some rows, as the candidates read them."""

    codes: np.ndarray
    directions: np.ndarray
    tree_scores: np.ndarray | None
    expansions: list[np.ndarray]  # in each basis


@dataclass(frozen=True)
class Candidate:
    """A score: the sum of whichever of these terms it has."""

    name: str
    level: np.ndarray  # of each head
    slopes: np.ndarray  # of each direction
    adds_tree: bool = False
    basis: int | None = None
    coefficients: np.ndarray | None = None
    booster: Booster | None = None

    def scores(self, terms: Terms) -> np.ndarray:
        scores = self.level + (terms.directions * self.slopes[:, None]).sum(axis=1)
        if self.adds_tree:
            scores += terms.tree_scores
        if self.basis is not None and self.coefficients is not None:
            scores += combine(terms.expansions[self.basis], self.coefficients)
        if self.booster:
            scores += self.booster.scores(self.booster_input(terms))
        return scores

    def booster_input(self, terms: Terms) -> np.ndarray:
        # Never empty, even if every column was left out.
        return np.hstack([terms.codes, flatten(terms.directions) * self.slopes.any()])


@dataclass(frozen=True)
class Mixture:
    """A weighted mean of the candidates' means."""

    outcome: Outcome
    candidates: tuple[Candidate, ...]
    weights: np.ndarray
    tree: AveragedTree | None = None
    bases: tuple[Basis, ...] = ()

    def means(self, codes: np.ndarray, scores: Scores, n_jobs: int | None) -> np.ndarray:
        def mix(rows: slice) -> np.ndarray:
            terms = self._terms(codes[rows], scores.take(rows))
            pairs = zip(self.weights, self.candidates, strict=True)
            return np.asarray(sum(w * self.outcome.mean(c.scores(terms)) for w, c in pairs))

        return np.vstack(map_chunks(mix, len(codes), n_jobs, _CHUNK_ROWS)).clip(1e-9, 1 - 1e-9)

    def _terms(self, codes: np.ndarray, scores: Scores) -> Terms:
        read = directions(scores.main)
        tree_scores = self.outcome.link(self.tree.means(codes, read)) if self.tree else None
        expansions = [np.hstack(basis.expand(codes, scores)) for basis in self.bases]
        return Terms(codes, read, tree_scores, expansions)


def directions(scores: np.ndarray) -> np.ndarray:
    """What a transfer function may read: each score, and last their mean if they are several.

    With no score it reads zeros, and a transfer tree is a plain tree.
    """
    n_scores = scores.shape[1]
    if n_scores == 1:
        return scores
    return np.hstack([scores, scores.sum(axis=1, keepdims=True) / max(n_scores, 1)])
