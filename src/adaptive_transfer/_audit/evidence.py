"""What can be learnt of every row without setting any row's true label beside its features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from .._data.encoder import Encoder, Rows
from .._data.roles import Labelled
from .._labels.labeller import Labeller, joint_opinion
from .._outcomes import N_FOLDS, Opinion, Outcome, Sample, centred
from .._source.fitting import Learner, SourceRows, cross_score
from .inputs import AuditInput

_MOST_SOURCE_ROWS = 12_000  # More cheap labels would cost time and barely narrow an interval.
_FEW_PARTS = 2  # to hold out in turn, if there are that many
_USUAL_KAPPA = 0.7  # a labeller's agreement with the truth, beyond chance
_SHARPNESS = 3  # Times this, an answer's score is as good as certain.
_EVEN_SHARE = 0.1  # of the labellers' weight, so that true labels can still raise any of them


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
    panel = joint_opinion(data.labellers, data.cheap)
    consensus = _consensus(panel, data.truth, seed)
    panel = _allow_for_rarity(panel, data.labellers, data.outcome)
    labelled = Labelled(data.features, consensus)
    learner = Learner(SourceRows(labelled=labelled, roles=data.roles, seed=seed, n_jobs=n_jobs))
    n_features = len(learner.encoder.features)
    evidence = Evidence(learner.encoder, learner.rows, [panel], np.zeros(n_features))
    taught = consensus.take(consensus.rows)
    can_teach = len(np.unique(taught.y)) > 1 and len(np.unique(taught.groups)) > N_FOLDS
    if not (learner.can_learn and can_teach):
        return evidence
    n_parts = N_FOLDS if taught.n_rows < _MOST_SOURCE_ROWS else _FEW_PARTS
    scores, importance = cross_score(learner, n_parts)
    if not importance.any():
        return evidence
    panel = _weigh_by_skill(panel, scores)
    first_guess = Opinion.of(data.auditor.first_guess(panel.stated, scores))
    return evidence._replace(opinions=[first_guess, panel], importance=importance[:n_features])


def _consensus(panel: Opinion, truth: Sample, seed: int) -> Sample:
    """The labellers' vote, as the labels of a source of limited size."""
    outcome = truth.outcome
    rows, labels = outcome.consensus(panel.scores)
    y = truth.y[:1].repeat(truth.n_rows)
    y[rows] = outcome.encode(labels)
    weights = np.zeros(truth.n_rows)
    weights[np.random.default_rng(seed).permutation(rows)[:_MOST_SOURCE_ROWS]] = 1
    # With no vote at all, the columns must still be described: by a source of one label.
    return replace(truth, y=y, weights=weights if len(rows) else np.ones(truth.n_rows))


def _allow_for_rarity(
    panel: Opinion, labellers: Sequence[Labeller], outcome: Outcome
) -> Opinion:
    """A common answer is right more often than a rare one, as chance alone makes it."""
    gives_answers = [each.features[0].kind == "category" for each in labellers]
    answers = outcome.mean(_SHARPNESS * panel.scores[:, gives_answers])
    scores = panel.scores.copy()
    likely = _USUAL_KAPPA * answers + (1 - _USUAL_KAPPA) * answers.mean(axis=0)
    scores[:, gives_answers] = outcome.link(likely)
    return panel._replace(scores=scores)


def _weigh_by_skill(panel: Opinion, witness: np.ndarray) -> Opinion:
    """The features are a witness that does not share a labeller's slips.

    So the weights with which the labellers best predict its scores suit the true label too.
    """
    n_labellers = panel.scores.shape[1]
    answers = centred(panel.scores).swapaxes(1, 2).reshape(-1, n_labellers)
    skill = nnls(answers, centred(witness).ravel())[0]
    weights = (1 - _EVEN_SHARE) * skill / (skill.sum() or 1) + _EVEN_SHARE / n_labellers
    weights *= np.sqrt(n_labellers / (weights @ weights))
    return panel._replace(scores=panel.scores * weights[:, None])
