"""The candidates, and how each is fitted to target rows."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from .._data.encoder import Feature
from .._data.sample import Sample
from .._learners.boosting import Booster, binned, boost
from .._learners.glm import fit_glm
from .._outcomes import Outcome
from .._source.model import Scores
from .correction import Basis, Corrector, Prior
from .mixture import Candidate, Mixture, Terms, directions
from .posterior import Splits, TreeLikelihood
from .tree import AveragedTree

_BORROWED_RELEVANCE = 0.7  # Columns that matter in the source tend to matter in the target.
_SPLITS_PER_COLUMN = 11
_LEVEL_DEVIATION = 3.0  # so wide that the labels set the level

# Where a candidate's score starts: the source's own, the transfer tree's, the source's
# once the target has set its sign and level, or the target's baseline.
Start = Literal["source", "tree", "score", "nothing"]


class Specification(NamedTuple):
    """A starting score, and what may be added to it."""

    name: str
    odds: float  # its weight before any label is seen
    start: Start
    addition: Prior | Literal["boosting"] | None = None
    needs_score: bool = False  # Without one it would be a constant, or repeat another.


SPECIFICATIONS = (
    Specification("source as it is", 1, "source", needs_score=True),
    Specification("transfer tree", 2, "tree"),
    Specification("tree, corrected", 1.5, "tree", Prior(0.1, 0, 0.03, 0.3, 1, 1)),
    Specification("score, corrected", 3, "score", Prior(2, 0.25, 0.07, 0.5, 1.5, 1.5)),
    Specification("score, freely corrected", 1.5, "score", Prior(2, 0.3, 0.15, 12, 5, 25)),
    Specification("score, boosted", 1, "score", "boosting", needs_score=True),
    Specification("target, smooth", 0.5, "nothing", Prior(2, 0, 0, 3, 6, 4)),
    Specification("target, boosted", 0.2, "nothing", "boosting"),
)


class CandidateFit(NamedTuple):
    """Every candidate, fitted to one sample."""

    mixture: Mixture  # with equal weights
    means: np.ndarray  # (n_candidates, n_rows, n_heads), for every row, held out or not


class CandidateFitter:
    """The labelled rows, with all that does not depend on labels prepared once."""

    def __init__(
        self,
        codes: np.ndarray,
        scores: Scores,
        features: tuple[Feature, ...],
        importance: np.ndarray,
        seed: int,
    ) -> None:
        self.codes, self.scores, self.seed = codes, scores, seed
        self.specifications = [
            s for s in SPECIFICATIONS if scores.main.size or not s.needs_score
        ]
        self.categorical = np.array([f.kind == "category" for f in features], bool)
        even = np.full(len(features), 1 / max(len(features), 1))
        borrowed = _BORROWED_RELEVANCE * importance
        informed = borrowed + (1 - borrowed.sum()) * even
        self.splits = Splits.propose(codes, features, np.sqrt(informed), _SPLITS_PER_COLUMN)
        self.correctors = [
            Corrector(Basis.learn(codes, self.categorical, relevance, seed), codes, scores)
            for relevance in (informed, even)
        ]

    def fit(self, sample: Sample) -> CandidateFit:
        outcome, read = sample.outcome, directions(self.scores.main)
        tree = AveragedTree.fit(TreeLikelihood(read, sample, self.splits))
        expansions = [corrector.features for corrector in self.correctors]
        terms = Terms(self.codes, read, outcome.link(tree.means(self.codes, read)), expansions)
        starts = _starts(tree, terms, sample)
        candidates = tuple(
            self._add(specification, starts[specification.start], terms, sample)
            for specification in self.specifications
        )
        bases = tuple(corrector.basis for corrector in self.correctors)
        even = np.full(len(candidates), 1 / len(candidates))
        means = outcome.mean(np.array([candidate.scores(terms) for candidate in candidates]))
        return CandidateFit(Mixture(outcome, candidates, even, tree, bases), means)

    def _add(
        self, specification: Specification, start: Candidate, terms: Terms, sample: Sample
    ) -> Candidate:
        start, addition = replace(start, name=specification.name), specification.addition
        if isinstance(addition, Prior):
            basis = int(specification.start == "nothing")
            found = self.correctors[basis].fit(addition, sample, start.scores(terms))
            return replace(start, basis=basis, coefficients=found)
        return replace(start, booster=self._boost(start, terms, sample)) if addition else start

    def _boost(self, start: Candidate, terms: Terms, sample: Sample) -> Booster:
        rows, from_score = sample.rows, start.slopes.any()
        settings = sample.outcome.booster_objective | {
            "num_leaves": int(np.clip(np.sqrt(sample.size) / 3, 4, 31)),
            "learning_rate": 0.1 if from_score else 0.15,
            "min_data_in_leaf": 5,
            "min_data_in_bin": 1,
            "min_data_per_group": 5,
            "max_cat_to_onehot": 8,
            "max_bin": 63,
            "lambda_l2": 5 if from_score else 2,
            "num_threads": 1,
            "seed": self.seed,
        }
        data = binned(
            start.booster_input(terms)[rows], sample.y[rows], self.categorical, settings
        )
        data.set_weight(sample.counts[rows]).set_init_score(
            start.scores(terms)[rows].ravel("F")
        )
        n_rounds = np.clip(np.sqrt(sample.size) * (1.5 if from_score else 2.5), 10, 150)
        return boost(data, settings, int(n_rounds))


def source_as_it_is(outcome: Outcome, n_directions: int) -> Candidate:
    """The mean of the scores, which is the last direction. It needs no target rows."""
    return Candidate(
        SPECIFICATIONS[0].name, np.zeros(outcome.n_heads), np.eye(n_directions)[-1]
    )


def _starts(tree: AveragedTree, terms: Terms, sample: Sample) -> dict[Start, Candidate]:
    outcome, no_slopes = sample.outcome, np.zeros(len(tree.trust))
    trusted = Candidate("", np.zeros(outcome.n_heads), tree.trust)
    wide = np.full((len(sample.y), 1), _LEVEL_DEVIATION)
    (shift,) = fit_glm(outcome, wide, sample.y, sample.counts, trusted.scores(terms))
    return {
        "source": source_as_it_is(outcome, len(no_slopes)),
        "tree": Candidate("", trusted.level, no_slopes, adds_tree=True),
        "score": replace(trusted, level=_LEVEL_DEVIATION * shift),
        "nothing": Candidate("", sample.baseline, no_slopes),
    }
