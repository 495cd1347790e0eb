"""What can be learnt of every row without reading any row's true label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.stats import rankdata

from .._data.encoder import Encoder, Rows
from .._data.proxy import Proxy, learn_proxies
from .._data.roles import Labelled
from .._data.sample import N_FOLDS, Sample
from .._outcomes import Binary, Number, Outcome
from .._source.fitting import Learner, SourceRows
from .._source.opinions import Opinion, proxies_opinion
from .._source.overlap import Overlap
from .inputs import AuditInput

_MOST_SOURCE_ROWS = 12_000  # More cheap labels would cost time and barely narrow an interval.
_USUAL_KAPPA = 0.7  # a labeller's agreement with the truth, beyond chance
_SHARPNESS = 3  # Times this, a vote for a class is as good as certain.
_EVEN_SHARE = 0.1  # of the labellers' weight, so that true labels can still raise any of them
# Starting weights of the labellers' vote and of the features' score. They overlap, so each is
# below 1. Features that give the cheap label away repeat its errors, so their effect is capped.
_VOTE_WEIGHT = 0.8
_SCORE_WEIGHT = 0.8
_LARGEST_EFFECT = 1.15


class Evidence(NamedTuple):
    """Every row, as the target stage reads it."""

    encoder: Encoder
    rows: Rows
    opinions: list[Opinion]
    importance: np.ndarray  # of each feature, for the cheap labels


def gather_evidence(data: AuditInput, seed: int, n_jobs: int | None) -> Evidence:
    """The cheap labels as they are, and as the features predict them.

    The features' score shows where a cheap label is unlike those of similar rows.
    """
    names = list(data.cheap.columns)
    outcome = data.outcome
    proxies = learn_proxies(names, data.cheap, _stand_in(data), ask_labels=False)
    panel = proxies_opinion(proxies, data.cheap)
    vote = _consensus(panel.votes, data, seed)
    panel = panel._replace(votes=_allow_for_rarity(panel.votes, proxies, outcome))
    learner = Learner(SourceRows(Labelled(data.features, vote), {}, data.roles, seed, n_jobs))
    opinions = [panel]
    importance = np.zeros(len(learner.encoder.features))
    can_teach = np.ptp(vote.y[vote.rows]) and len(np.unique(vote.groups[vote.rows])) > N_FOLDS
    if learner.can_learn and can_teach:
        scores, shares = _predict_cheap_labels(learner, seed)
        if shares.any():
            opinions = _combine(scores, panel, outcome)
            importance = shares[: len(importance)]
    return Evidence(learner.encoder, learner.rows, opinions, importance)


def _stand_in(data: AuditInput) -> Sample:
    """Labels from which a labeller's units can be learnt, but nothing about any one row."""
    y = np.zeros(len(data.y))
    if isinstance(data.outcome, Number):
        for values in data.verdicts.values():
            ranks = rankdata(values, nan_policy="omit") / max(np.sum(~np.isnan(values)), 1)
            y += np.nan_to_num(ranks, nan=0.5)
        known = np.sort(data.y[data.checked])
        y = np.interp(rankdata(y), np.linspace(1, len(y), len(known)), known)
    return Sample.simple(data.outcome, y)


def _consensus(votes: np.ndarray, data: AuditInput, seed: int) -> Sample:
    """The labellers' vote, as the labels of a source of limited size."""
    outcome = data.outcome
    mean = votes.mean(axis=1)
    if isinstance(outcome, Number):
        y = outcome.decode(outcome.mean(mean))
    elif isinstance(outcome, Binary):  # Against the mean, since a rule may know only one class.
        y = mean[:, 0] > mean.mean()
    else:
        y = mean.argmax(axis=1)
    weights = np.random.default_rng(seed).permutation(len(y)) < _MOST_SOURCE_ROWS
    return Sample(outcome, y.astype(float), weights.astype(float), data.groups)


def _allow_for_rarity(
    votes: np.ndarray, proxies: Sequence[Proxy], outcome: Outcome
) -> np.ndarray:
    """A common answer is right more often than a rare one, as chance alone makes it."""
    if isinstance(outcome, Number):
        return votes
    answers = outcome.mean(_SHARPNESS * votes)
    likely = outcome.link(_USUAL_KAPPA * answers + (1 - _USUAL_KAPPA) * answers.mean(axis=0))
    names_classes = np.array([proxy.feature.kind == "category" for proxy in proxies])
    return np.where(names_classes[:, None], likely, votes)


def _predict_cheap_labels(learner: Learner, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score from a model that has not seen its group, and the features' shares."""
    vote = learner.sample
    n_parts = N_FOLDS if len(vote.rows) < _MOST_SOURCE_ROWS else 2
    parts = np.random.default_rng(seed).permutation(vote.groups.max() + 1) % n_parts
    overlap = Overlap(np.arange(len(parts)), parts, N_FOLDS)  # one quick fit for each part
    scores = np.zeros((len(vote.y), 1, vote.outcome.n_heads))
    shares = []
    for part in range(n_parts):
        held = np.flatnonzero(overlap.part_of(vote.groups) == part)
        scorer = learner.fit(vote.without(held), overlap, part)
        scores[held] = scorer.scores(learner.rows.take(held), learner.data.n_jobs)[:, :1]
        shares.append(np.asarray(scorer.importance))
    return scores, np.mean(shares, axis=0)


def _combine(scores: np.ndarray, panel: Opinion, outcome: Outcome) -> list[Opinion]:
    """A first guess from all the evidence, and the labellers in proportion to their skill.

    The features are a witness that does not share a labeller's slips. So the weights with
    which the votes best predict the features' score suit the true label too.
    """
    witness = _centred(scores)
    votes = _centred(panel.votes)
    n_voters = votes.shape[1]
    skill = nnls(votes.swapaxes(1, 2).reshape(-1, n_voters), witness.ravel())[0]
    weights = (1 - _EVEN_SHARE) * skill / (skill.sum() or 1) + _EVEN_SHARE / n_voters
    weights *= np.sqrt(n_voters / (weights @ weights))
    panel = panel._replace(votes=panel.votes * weights[:, None])
    if not isinstance(outcome, Number):
        slope = min(_SCORE_WEIGHT, _LARGEST_EFFECT / (witness.std() or 1))
        scores = _VOTE_WEIGHT * panel.stated[:, None] + slope * witness
    nothing = np.zeros((len(scores), 0))
    return [Opinion(scores, nothing, nothing), panel]


def _centred(scores: np.ndarray) -> np.ndarray:
    """Over the rows and, since they count only against each other, over several classes."""
    scores = scores - scores.mean(axis=0)
    return scores - scores.mean(axis=-1, keepdims=True) if scores.shape[-1] > 1 else scores
