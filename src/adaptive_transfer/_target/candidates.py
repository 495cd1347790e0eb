"""The candidates, and how each is fitted to target rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.encoder import Encoder, Rows
from .._data.partition import Splits
from .._inference.glm import fit_glm
from .._learners.boosting import binned, boost
from .._learners.trees import Booster
from .._outcomes import Opinion, Outcome, Sample
from .correction import Basis, Corrector, Prior, WideSpan
from .mixture import Candidate, Mixture, Terms, expand
from .posterior import TreeLikelihood
from .translation import Translation
from .tree import AveragedTree

_BORROWED_RELEVANCE = 0.7  # Columns that matter in the source tend to matter in the target.
_SPLITS_PER_COLUMN = 11
_LEVEL_DEVIATION = 3.0  # so wide that the labels set the level
_ROUNDS_FROM_SCORE = 1.5  # of boosting, times the root of the sample's information
_ROUNDS_FROM_NOTHING = 2.5
_FEWEST_ROUNDS = 10
_MOST_ROUNDS = 150
_PLENTY = 500  # labels, which settle half of the total
_LEVEL_STEPS = 3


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


# From the source unchanged to the source ignored. The odds were fitted on many tasks, and
# rounded; `benchmarks/accuracy.py` shows what each candidate is worth.
SPECIFICATIONS = (
    Specification("source as it is", odds=5, start="source", needs_score=True),
    Specification(
        "source, shifted",
        odds=2.5,
        start="source",
        addition=Prior(level=0.25, slope=0.01, deviation=0.02),
        needs_score=True,
    ),
    Specification(
        "source, corrected",
        odds=1.2,
        start="source",
        addition=Prior(
            level=1, slope=0.06, deviation=0.05, linear=0.4, curved=0.4, local=0.5, wide=1
        ),
        needs_score=True,
    ),
    Specification("transfer tree", odds=2, start="tree"),
    Specification(
        "tree, corrected",
        odds=1,
        start="tree",
        addition=Prior(level=0.1, deviation=0.03, linear=0.5, curved=0.7, local=1, wide=3),
    ),
    Specification(
        "score, corrected",
        odds=1.5,
        start="score",
        addition=Prior(
            level=2, slope=0.25, deviation=0.07, linear=0.1, curved=0.2, local=0.2, wide=0.5
        ),
        needs_score=True,
    ),
    Specification(
        "score, freely corrected",
        odds=1.5,
        start="score",
        addition=Prior(
            level=2, slope=0.3, deviation=0.15, linear=12, curved=5, local=25, wide=25
        ),
    ),
    Specification(
        "score, boosted", odds=1, start="score", addition="boosting", needs_score=True
    ),
    Specification(
        "target, smooth",
        odds=1.3,
        start="nothing",
        addition=Prior(level=2, linear=1, curved=1, local=1, wide=6),
    ),
    Specification("target, boosted", odds=0.8, start="nothing", addition="boosting"),
)


class CandidateFit(NamedTuple):
    """Every candidate, fitted to one sample."""

    mixture: Mixture  # not yet weighted
    means: np.ndarray  # (n_candidates, n_rows, n_heads), for every row, held out or not


class CandidateFitter:
    """The labelled rows, with all that does not depend on labels prepared once."""

    def __init__(
        self,
        *,
        encoder: Encoder,
        rows: Rows,
        sample: Sample,
        opinions: Sequence[Opinion],
        importance: np.ndarray,
        seed: int,
    ) -> None:
        self.rows = rows
        self.opinions = opinions
        self.sample = sample
        self.seed = seed
        self.specifications = [s for s in SPECIFICATIONS if opinions or not s.needs_score]
        features = encoder.features
        codes = rows.codes
        outcome = sample.outcome
        self.categorical = encoder.categorical
        span = WideSpan.of(rows)
        even = np.full(len(features), 1 / max(len(features), 1))
        borrowed = _BORROWED_RELEVANCE * importance
        informed = borrowed + (1 - borrowed.sum()) * even
        self.splits = Splits.propose(
            codes, features, _SPLITS_PER_COLUMN, np.sqrt(informed), sample.people
        )
        basis = Basis.learn(
            codes[sample.rows], sample.people[sample.rows], self.categorical, informed
        )
        self.corrector = Corrector(
            basis, expand(basis, codes, opinions, outcome), span, outcome.n_heads
        )

    def fit(self, sample: Sample) -> CandidateFit:
        translations = tuple(Translation.fit(opinion, sample) for opinion in self.opinions)
        mixture = Mixture(
            sample.outcome,
            candidates=(),
            weights=np.zeros(0),
            translations=translations,
            basis=self.corrector.basis,
        )
        inputs = self.rows, self.opinions, self.corrector.features
        tree = AveragedTree.fit(
            TreeLikelihood(mixture.terms(*inputs).translated, sample, self.splits)
        )
        mixture = replace(mixture, tree=tree)
        terms = mixture.terms(*inputs)
        starts = _starts(tree, terms, sample)
        candidates = []
        means = []
        for specification in self.specifications:
            candidate = self._add(specification, starts[specification.start], terms, sample)
            candidate, scores = _with_total(candidate, candidate.scores(terms), sample)
            candidates.append(candidate)
            means.append(sample.outcome.confine(sample.outcome.mean(scores)))
        return CandidateFit(replace(mixture, candidates=tuple(candidates)), np.array(means))

    def _add(
        self, specification: Specification, start: Candidate, terms: Terms, sample: Sample
    ) -> Candidate:
        start = replace(start, name=specification.name)
        addition = specification.addition
        if isinstance(addition, Prior):
            found, wide = self.corrector.fit(addition, sample, start.scores(terms))
            return replace(start, coefficients=found, wide_coefficients=wide)
        return replace(start, booster=self._boost(start, terms, sample)) if addition else start

    def _boost(self, start: Candidate, terms: Terms, sample: Sample) -> Booster:
        outcome = sample.outcome
        rows = sample.rows
        from_score = start.slopes.any()
        settings = outcome.booster_objective | {
            "num_leaves": int(np.clip(np.sqrt(sample.information) / 3, 4, 31)),
            "learning_rate": 0.15,
            "min_data_in_leaf": 5,
            "min_data_in_bin": 1,
            "min_data_per_group": 5,
            "max_cat_to_onehot": 8,
            "max_bin": 63,
            "lambda_l2": 2,
            "num_threads": 1,
            "seed": self.seed,
        }
        codes = start.booster_input(terms)[rows]
        train = binned(codes, sample.take(rows), self.categorical, settings)
        train.data.set_weight(outcome.precision * sample.counts[rows])
        train.data.set_init_score(start.scores(terms)[rows].ravel("F"))
        pace = _ROUNDS_FROM_SCORE if from_score else _ROUNDS_FROM_NOTHING
        n_rounds = np.clip(pace * np.sqrt(sample.information), _FEWEST_ROUNDS, _MOST_ROUNDS)
        return boost(train, settings, int(n_rounds)).booster


def source_as_it_is(outcome: Outcome, n_opinions: int) -> Candidate:
    """The mean of the opinions, which is the last direction. It needs no target rows."""
    last = np.eye(n_opinions + (n_opinions != 1))[-1]
    return Candidate(SPECIFICATIONS[0].name, np.zeros(outcome.n_heads), last, as_stated=True)


def _with_total(
    candidate: Candidate, scores: np.ndarray, sample: Sample
) -> tuple[Candidate, np.ndarray]:
    """Moved so that, with plenty of labels, its means have their total.

    A heavy tail is so noisy that no loss would insist on that.
    """
    outcome = sample.outcome
    wanted = outcome.link(outcome.confine(sample.average(sample.response)))
    shift = np.zeros(outcome.n_heads)
    for _ in range(_LEVEL_STEPS):
        means = outcome.confine(outcome.mean(scores + shift))
        shift += wanted - outcome.link(sample.average(means))
    shift /= 1 + (_PLENTY / sample.information) ** 2
    return replace(candidate, level=candidate.level + shift), scores + shift


def _starts(tree: AveragedTree, terms: Terms, sample: Sample) -> dict[Start, Candidate]:
    outcome = sample.outcome
    no_slopes = np.zeros(len(tree.trust))
    untrusted = (1 - tree.trust.sum()) * sample.baseline
    trusted = Candidate("", untrusted, tree.trust)
    wide = np.full((len(sample.y), 1), _LEVEL_DEVIATION)
    (shift,) = fit_glm(outcome, wide, sample.y, sample.counts, trusted.scores(terms))
    return {
        "source": Candidate("", 0 * untrusted, _credence(terms.stated, sample), as_stated=True),
        "tree": Candidate("", 0 * untrusted, no_slopes, adds_tree=True),
        "score": replace(trusted, level=untrusted + _LEVEL_DEVIATION * shift),
        "nothing": Candidate("", sample.baseline, no_slopes),
    }


def _credence(stated: np.ndarray, sample: Sample) -> np.ndarray:
    """The probability that each direction is right as it stands.

    Before any label, the opinions' mean is as likely as all the single ones together.
    """
    outcome = sample.outcome
    prior = np.ones(stated.shape[1])
    prior[-1] = max(len(prior) - 1, 1)
    losses = outcome.losses(outcome.mean(stated.swapaxes(0, 1)), sample.y) @ sample.counts
    return softmax(np.log(prior) - losses / outcome.dispersion(losses.min() / sample.size))
