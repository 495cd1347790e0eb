"""A prediction for every row, from models that have not seen that row's true label."""

from typing import NamedTuple

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.labellers import CONSENSUS, split_labellers
from .._data.proxy import learn_proxies
from .._data.roles import Labelled
from .._data.sample import N_FOLDS, Sample
from .._source.fitting import Learner, SourceRows
from .._source.opinions import Conversion, Opinion, proxies_opinion
from .._source.overlap import Overlap
from .._target.candidates import CandidateFitter
from .._target.weighting import fit_mixture
from .._threads import map_threads
from .design import Design
from .inputs import AuditInput

_MOST_SOURCE_ROWS = 20_000  # More cheap labels would cost time and barely narrow an interval.
_FOLD_ROWS = 2_000  # Folds times true labels: with many labels, half of them teach enough.


class Evidence(NamedTuple):
    """What can be learnt of every row without a true label."""

    encoder: Encoder
    rows: Rows
    opinions: list[Opinion]
    importance: np.ndarray  # of each feature, for the cheap labels


def gather_evidence(data: AuditInput, seed: int, n_jobs: int | None) -> Evidence:
    """The cheap labels as they are, and as the other columns predict them.

    The second opinion shows where a cheap label is unlike those of similar rows.
    """
    outcome, vote = data.outcome, _consensus(data, seed)
    learner = Learner(SourceRows(Labelled(data.features, vote), {}, data.roles, seed, n_jobs))
    unlabelled = Sample.simple(outcome, np.zeros(len(data.y)))
    proxies = learn_proxies(list(data.cheap.columns), data.cheap, unlabelled, ask_labels=False)
    opinions = [proxies_opinion(proxies, data.cheap)]
    importance = np.zeros(len(learner.encoder.features))
    can_teach = np.ptp(vote.y[vote.rows]) and len(np.unique(vote.groups[vote.rows])) > N_FOLDS
    if learner.can_learn and can_teach:
        scores, shares = _predict_cheap_labels(learner, seed)
        if shares.any():
            conversion = Conversion.learn(outcome, scores, unlabelled)
            opinions.insert(0, conversion.opinion(scores, outcome, outcome))
            importance = shares[: len(importance)]
    return Evidence(learner.encoder, learner.rows, opinions, importance)


def cross_fit(
    evidence: Evidence, data: AuditInput, design: Design, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's probabilities, or its value as one column.

    A sampled row is predicted by the fold model that went without it, and any other row by
    the mean of those same models. So the sample's errors are those of the other rows.
    """
    encoder, rows, opinions, importance = evidence
    sample, sampled = design.sample(data), design.rows
    heard = [opinion.take(sampled) for opinion in opinions]
    fitter = CandidateFitter(encoder, rows.take(sampled), sample, heard, importance, seed)
    folds = sample.folds(int(np.clip(_FOLD_ROWS // len(sampled), 2, N_FOLDS)), seed)
    mixtures = map_threads(
        lambda f: fit_mixture(fitter, sample.without(f), 1)[0], folds, n_jobs
    )
    means, held_out = 0.0, np.empty((len(sampled), data.outcome.n_heads))
    for fold, mixture in zip(folds, mixtures, strict=True):
        found = mixture.means(rows, opinions, n_jobs)
        means, held_out[fold] = means + found * len(fold) / len(sampled), found[sampled[fold]]
    means = np.asarray(means)
    means[sampled] = held_out
    return data.outcome.decode(means).reshape(len(means), -1)


def _consensus(data: AuditInput, seed: int) -> Sample:
    """The labellers' vote on some of the rows. It is all one label if they can teach nothing."""
    y, weights = np.zeros(len(data.y)), np.ones(len(data.y))
    numbered = data.cheap.renamed(map(str, range(len(data.verdicts))))  # None is CONSENSUS.
    try:
        parts = split_labellers(numbered, data.outcome)
    except ValueError:
        parts = {}
    if CONSENSUS in parts:
        rows, labels = parts[CONSENSUS]
        y[rows], weights = data.outcome.encode(labels), 0 * weights
        weights[np.random.default_rng(seed).permutation(rows)[:_MOST_SOURCE_ROWS]] = 1
    return Sample(data.outcome, y, weights, data.groups)


def _predict_cheap_labels(learner: Learner, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score from a model that has not seen its group, and the features' shares."""
    vote, parts = learner.sample, np.arange(N_FOLDS)
    places = np.random.default_rng(seed).permutation(vote.groups.max() + 1)
    # Groups that have a vote come first, so that every part holds some of them.
    voted = np.bincount(vote.groups, vote.weights) > 0
    part_of_row = np.argsort(np.lexsort((places, ~voted)))[vote.groups] % N_FOLDS
    scores, shares = np.zeros((len(vote.y), 1, vote.outcome.n_heads)), []
    for part in range(N_FOLDS):
        held = np.flatnonzero(part_of_row == part)
        scorer = learner.fit(vote.without(held), Overlap(parts, parts, N_FOLDS), part)
        scores[held] = scorer.scores(learner.rows.take(held), learner.data.n_jobs)[:, :1]
        shares.append(np.asarray(scorer.importance))
    return scores, np.mean(shares, axis=0)
