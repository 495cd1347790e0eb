"""The candidates, and how each is fitted to target rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.encoder import Encoder, Rows
from .._data.sample import Sample
from .._learners.boosting import binned, boost
from .._learners.glm import fit_glm
from .._learners.trees import Booster
from .._outcomes import Outcome
from .._source.opinions import Opinion
from .correction import Basis, Corrector, Prior, WideSpan
from .mixture import Candidate, Mixture, Terms, expand
from .posterior import Splits, TreeLikelihood
from .translation import Translation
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


# From the source unchanged to the source ignored. The odds were fitted on many tasks, and
# rounded; `benchmarks/accuracy.py` shows what each candidate is worth.
SPECIFICATIONS = (
    Specification("source as it is", 5, "source", needs_score=True),
    Specification("source, shifted", 2.5, "source", Prior(0.25, 0.01, 0.02), needs_score=True),
    Specification(
        "source, corrected",
        1.2,
        "source",
        Prior(1, 0.06, 0.05, 0.4, 0.4, 0.5, 1),
        needs_score=True,
    ),
    Specification("transfer tree", 2, "tree"),
    Specification("tree, corrected", 1, "tree", Prior(0.1, 0, 0.03, 0.5, 0.7, 1, 3)),
    Specification(
        "score, corrected",
        1.5,
        "score",
        Prior(2, 0.25, 0.07, 0.1, 0.2, 0.2, 0.5),
        needs_score=True,
    ),
    Specification("score, freely corrected", 1.5, "score", Prior(2, 0.3, 0.15, 12, 5, 25, 25)),
    Specification("score, boosted", 1, "score", "boosting", needs_score=True),
    Specification("target, smooth", 1.3, "nothing", Prior(2, 0, 0, 1, 1, 1, 6)),
    Specification("target, boosted", 0.8, "nothing", "boosting"),
)


class CandidateFit(NamedTuple):
    """Every candidate, fitted to one sample."""

    mixture: Mixture  # not yet weighted
    means: np.ndarray  # (n_candidates, n_rows, n_heads), for every row, held out or not


class CandidateFitter:
    """The labelled rows, with all that does not depend on labels prepared once."""

    def __init__(
        self,
        encoder: Encoder,
        rows: Rows,
        sample: Sample,
        opinions: Sequence[Opinion],
        importance: np.ndarray,
        seed: int,
    ) -> None:
        self.rows = rows
        self.opinions = opinions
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
        self.splits = Splits.propose(codes, features, np.sqrt(informed), _SPLITS_PER_COLUMN)
        basis = Basis.learn(
            codes[sample.rows], sample.people[sample.rows], self.categorical, informed
        )
        self.corrector = Corrector(
            basis, expand(basis, codes, opinions, outcome), span, outcome.n_heads
        )

    def fit(self, sample: Sample) -> CandidateFit:
        translations = tuple(Translation.fit(opinion, sample) for opinion in self.opinions)
        mixture = Mixture(
            sample.outcome, (), np.zeros(0), translations, None, (self.corrector.basis,)
        )
        inputs = self.rows, self.opinions, [self.corrector.features]
        tree = AveragedTree.fit(
            TreeLikelihood(mixture.terms(*inputs).translated, sample, self.splits)
        )
        mixture = replace(mixture, tree=tree)
        terms = mixture.terms(*inputs)
        starts = _starts(tree, terms, sample)
        candidates = (self._add(s, starts[s.start], terms, sample) for s in self.specifications)
        mixture = replace(mixture, candidates=tuple(candidates))
        return CandidateFit(mixture, mixture.candidate_means(terms))

    def _add(
        self, specification: Specification, start: Candidate, terms: Terms, sample: Sample
    ) -> Candidate:
        start = replace(start, name=specification.name)
        addition = specification.addition
        if isinstance(addition, Prior):
            found, wide = self.corrector.fit(addition, sample, start.scores(terms))
            return replace(start, basis=0, coefficients=found, wide_coefficients=wide)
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
        labels = outcome.booster_labels(sample.y[rows])
        data = binned(start.booster_input(terms)[rows], labels, self.categorical, settings)
        data.set_weight(outcome.precision * sample.counts[rows])
        data.set_init_score(start.scores(terms)[rows].ravel("F"))
        n_rounds = np.clip(np.sqrt(sample.information) * (1.5 if from_score else 2.5), 10, 150)
        return boost(data, settings, int(n_rounds)).booster


def source_as_it_is(outcome: Outcome, n_opinions: int) -> Candidate:
    """The mean of the opinions, which is the last direction. It needs no target rows."""
    last = np.eye(n_opinions + (n_opinions != 1))[-1]
    return Candidate(SPECIFICATIONS[0].name, np.zeros(outcome.n_heads), last, as_stated=True)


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
