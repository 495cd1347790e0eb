"""The candidates of `TransferClassifier`, and how each is fitted to target rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._data.encoder import Feature
from .._learners.boosting import Booster, binned, boost
from .._learners.logistic import combine, fit_logistic
from .._sampling import Sample
from .._source.scores import Scores
from .._transfer.averaging import AveragedTree
from .._transfer.correction import Basis, Corrector, Prior
from .._transfer.posterior import Likelihood, Splits

_BORROWED_RELEVANCE = 0.7

# Where a candidate's logit starts: the source's own, the transfer tree's, the source's
# once the target has set its sign and level, or the target's base rate.
Start = Literal["source", "tree", "score", "nothing"]


class Recipe(NamedTuple):
    """A starting logit, and what may be added to it."""

    name: str
    odds: float  # its weight before any label is seen
    start: Start
    addition: Prior | Literal["boosting"] | None = None
    needs_score: bool = False  # Without one it would be a constant, or repeat another.


RECIPES = (
    Recipe("source as it is", 1, "source", needs_score=True),
    Recipe("transfer tree", 2, "tree"),
    Recipe("tree, corrected", 1.5, "tree", Prior(0.1, 0, 0.03, 0.3, 1, 1)),
    Recipe("score, corrected", 3, "score", Prior(2, 0.25, 0.07, 0.5, 1.5, 1.5)),
    Recipe("score, freely corrected", 1.5, "score", Prior(2, 0.3, 0.15, 12, 5, 25)),
    Recipe("score, boosted", 1, "score", "boosting", needs_score=True),
    Recipe("target, smooth", 0.5, "nothing", Prior(2, 0, 0, 3, 6, 4)),
    Recipe("target, boosted", 0.2, "nothing", "boosting"),
)


class Inputs:
    """Rows as the candidates read them. Each view is computed once, if at all."""

    def __init__(self, codes: np.ndarray, scores: Scores) -> None:
        self.codes, self.scores = codes, scores
        self.expansions: dict[int, np.ndarray] = {}
        self._trees: dict[int, np.ndarray] = {}

    @cached_property
    def directions(self) -> np.ndarray:
        return self.scores.directions()

    def through(self, tree: AveragedTree) -> np.ndarray:
        if id(tree) not in self._trees:
            self._trees[id(tree)] = logit(tree.probability(self.codes, self.directions))
        return self._trees[id(tree)]

    def expanded(self, basis: Basis) -> np.ndarray:
        if id(basis) not in self.expansions:
            self.expansions[id(basis)] = np.hstack(basis.expand(self.codes, self.scores))
        return self.expansions[id(basis)]

    def boostable(self, with_scores: np.bool_) -> np.ndarray:
        # Never empty, even if every column was left out.
        return np.hstack([self.codes, self.directions * with_scores])


@dataclass(frozen=True)
class Candidate:
    """A fitted recipe: the sum of whichever of these terms it has."""

    name: str
    level: float
    slopes: np.ndarray  # of each direction
    tree: AveragedTree | None = None
    basis: Basis | None = None
    coefficients: np.ndarray | None = None
    booster: Booster | None = None

    def logits(self, inputs: Inputs) -> np.ndarray:
        logits = self.level + combine(inputs.directions, self.slopes)
        if self.tree:
            logits += inputs.through(self.tree)
        if self.basis and self.coefficients is not None:
            logits += combine(inputs.expanded(self.basis), self.coefficients)
        if self.booster:
            logits += self.booster.logits(inputs.boostable(self.slopes.any()))
        return logits


class Workshop:
    """The labelled rows, with all that does not depend on labels prepared once."""

    def __init__(
        self,
        codes: np.ndarray,
        scores: Scores,
        features: tuple[Feature, ...],
        importance: np.ndarray,
        seed: int,
    ) -> None:
        self.codes, self.scores, self.features, self.seed = codes, scores, features, seed
        self.recipes = [r for r in RECIPES if scores.main.size or not r.needs_score]
        self.categorical = np.array([f.kind == "category" for f in features], bool)
        even = np.full(len(features), 1 / max(len(features), 1))
        # Columns that matter in the source tend to matter in the target.
        borrowed = _BORROWED_RELEVANCE * importance
        informed = borrowed + (1 - borrowed.sum()) * even
        self.splits = Splits.propose(codes, features, np.sqrt(informed), 11)
        self.informed, self.plain = (
            Corrector(Basis.learn(codes, self.categorical, relevance, seed), codes, scores)
            for relevance in (informed, even)
        )

    def fit(self, sample: Sample) -> tuple[list[Candidate], np.ndarray]:
        """The candidates, and their probabilities for every row, held out or not."""
        inputs = Inputs(self.codes, self.scores)
        for corrector in (self.informed, self.plain):
            inputs.expansions[id(corrector.basis)] = corrector.features
        starts = self._starts(inputs, sample)
        candidates = []
        for recipe in self.recipes:
            start = replace(starts[recipe.start], name=recipe.name)
            if isinstance(recipe.addition, Prior):
                corrector = self.plain if recipe.start == "nothing" else self.informed
                found = corrector.fit(recipe.addition, sample, start.logits(inputs))
                start = replace(start, basis=corrector.basis, coefficients=found)
            elif recipe.addition:
                start = replace(start, booster=self._boost(start, inputs, sample))
            candidates.append(start)
        return candidates, expit([candidate.logits(inputs) for candidate in candidates])

    def _starts(self, inputs: Inputs, sample: Sample) -> dict[Start, Candidate]:
        directions = inputs.directions
        none = np.zeros(directions.shape[1])
        tree = AveragedTree.fit(Likelihood(directions, sample, self.splits))
        wide, trusted = np.full((len(sample.y), 1), 3.0), directions @ tree.trust
        shift = 3 * fit_logistic(wide, sample.y, sample.counts, trusted)
        return {
            "source": source_as_it_is(len(none)),
            "tree": Candidate("", 0.0, none, tree),
            "score": Candidate("", float(shift[0]), tree.trust),
            "nothing": Candidate("", sample.log_odds, none),
        }

    def _boost(self, start: Candidate, inputs: Inputs, sample: Sample) -> Booster:
        rows, from_score = sample.rows, start.slopes.any()
        settings = {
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
        X = inputs.boostable(from_score)[rows]
        data = binned(X, sample.y[rows], self.categorical, settings)
        data.set_weight(sample.counts[rows]).set_init_score(start.logits(inputs)[rows])
        n_rounds = np.clip(np.sqrt(sample.size) * (1.5 if from_score else 2.5), 10, 150)
        return boost(data, settings, int(n_rounds))


def source_as_it_is(n_directions: int) -> Candidate:
    """The mean of the scores, which is the last direction. It needs no target rows."""
    return Candidate(RECIPES[0].name, 0.0, np.eye(n_directions)[-1])
