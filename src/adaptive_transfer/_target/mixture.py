"""The fitted target stage: a weighted mean of candidates that share their parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._data.encoder import Rows
from .._data.wide import side_by_side
from .._inference.glm import combine
from .._learners.trees import Booster
from .._outcomes import Opinion, Outcome
from .._threads import map_chunks
from .correction import Basis, flatten
from .translation import Translation, directions
from .tree import AveragedTree

_CHUNK_ROWS = 2048  # The expanded rows then stay in the processor's cache.


class Terms(NamedTuple):
    """Some rows, as the candidates read them."""

    codes: np.ndarray
    wide: Any
    stated: np.ndarray  # directions, from the opinions as they are,
    translated: np.ndarray  # and as the labels have taught
    expansion: np.ndarray | None  # in the basis
    tree_scores: np.ndarray | None = None


@dataclass(frozen=True)
class Candidate:
    """A score: the sum of whichever of these terms it has."""

    name: str
    level: np.ndarray  # of each head
    slopes: np.ndarray  # of each direction
    as_stated: bool = False
    adds_tree: bool = False

    coefficients: np.ndarray | None = None
    wide_coefficients: np.ndarray | None = None
    booster: Booster | None = None

    def scores(self, terms: Terms) -> np.ndarray:
        read = terms.stated if self.as_stated else terms.translated
        scores = self.level + (read * self.slopes[:, None]).sum(axis=1)
        if self.adds_tree:
            scores += terms.tree_scores
        if self.coefficients is not None and terms.expansion is not None:
            scores += combine(terms.expansion, self.coefficients.astype(terms.expansion.dtype))
        if self.wide_coefficients is not None and len(self.wide_coefficients):
            scores += combine(terms.wide, self.wide_coefficients)
        if self.booster:
            scores += self.booster.scores(self.booster_input(terms))
        return scores

    def booster_input(self, terms: Terms) -> np.ndarray:
        # Never empty, even if every column was left out.
        return np.hstack([terms.codes, flatten(terms.translated) * self.slopes.any()])


@dataclass(frozen=True)
class Mixture:
    """A weighted mean of the candidates' means."""

    outcome: Outcome
    candidates: tuple[Candidate, ...]
    weights: np.ndarray
    translations: tuple[Translation | None, ...]  # of each opinion
    tree: AveragedTree | None = None
    basis: Basis | None = None

    def means(self, rows: Rows, opinions: Sequence[Opinion], n_jobs: int | None) -> np.ndarray:
        def mix(chunk: slice) -> np.ndarray:
            some = rows.take(chunk)
            heard = [opinion.take(chunk) for opinion in opinions]
            expansion = None
            if self.basis:
                blocks = expand(self.basis, some.codes, heard, self.outcome)
                expansion = np.hstack(blocks, dtype=self.basis.landmarks.dtype)
            each = self._candidate_means(self.terms(some, heard, expansion))
            # In turn, so that a row is rounded the same way in a batch of any size.
            return np.asarray(sum(map(np.multiply, self.weights, each)))

        return np.vstack(map_chunks(mix, len(rows.codes), n_jobs, _CHUNK_ROWS))

    def _candidate_means(self, terms: Terms) -> np.ndarray:
        """(n_candidates, n_rows, n_heads)"""
        scores = np.array([candidate.scores(terms) for candidate in self.candidates])
        return self.outcome.confine(self.outcome.mean(scores))

    def terms(
        self, rows: Rows, opinions: Sequence[Opinion], expansion: np.ndarray | None
    ) -> Terms:
        outcome = self.outcome
        shape = (len(rows.codes), self.outcome.n_heads)
        pairs = list(zip(self.translations, opinions, strict=True))
        translated = [t.scores(opinion) if t else opinion.stated for t, opinion in pairs]
        # Several labellers, or one that names no class, state nothing until translated.
        stated = [
            s if t and t.is_needed else o.stated
            for s, (t, o) in zip(translated, pairs, strict=True)
        ]
        terms = Terms(
            codes=rows.codes,
            wide=side_by_side(rows.blocks) if rows.blocks else None,
            stated=directions(stated, shape),
            translated=directions(translated, shape),
            expansion=expansion,
        )
        if not self.tree:
            return terms
        means = self.tree.means(outcome, rows.codes, terms.translated)
        return terms._replace(tree_scores=outcome.link(means))


def expand(
    basis: Basis, codes: np.ndarray, opinions: Sequence[Opinion], outcome: Outcome
) -> list[np.ndarray]:
    """The basis's blocks, with those for the opinions."""
    stated = directions([opinion.stated for opinion in opinions], (len(codes), outcome.n_heads))
    deviations = np.hstack([codes[:, :0], *(opinion.deviations for opinion in opinions)])
    return basis.expand(codes, stated[:, : len(opinions)], deviations)
