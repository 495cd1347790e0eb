"""Making a candidate's means add up: overall, and in a group that one column marks."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from .._data.partition import Condition, Splits
from .._inference.glm import fit_glm
from .._outcomes import Sample
from .mixture import Candidate

_PLENTY = 500  # labels, which settle half of the total
_LEVEL_STEPS = 3
_GROUP_DEVIATION = 2.5
_SURE = 1.0  # in nats, past what the best group gains by chance: it then gets half its level
_STEADY = 2.5  # standard errors, so that the gain is not one wild row's


def marked_groups(splits: Splits) -> tuple[list[Condition], np.ndarray]:
    """The smaller side of each split on a level or on a column of two values, with its rows."""
    columns = [condition.column for condition in splits.conditions]
    conditions = []
    members = []
    for condition, passes in zip(splits.conditions, splits.passes, strict=True):
        if condition.operator == "==" or columns.count(condition.column) == 1:
            is_larger = passes.mean() > 0.5
            conditions.append(condition.opposite() if is_larger else condition)
            members.append(passes != is_larger)
    return conditions, np.array(members, float).reshape(len(members), splits.passes.shape[1])


def with_group(
    candidate: Candidate,
    scores: np.ndarray,
    groups: tuple[list[Condition], np.ndarray],
    sample: Sample,
) -> tuple[Candidate, np.ndarray]:
    """With a level of its own for the group that is furthest off, as far as that is clear.

    A smooth correction shrinks all columns alike, and so a rare group's large effect too.
    """
    conditions, members = groups
    if not conditions:
        return candidate, scores
    outcome = sample.outcome
    counts = members * sample.counts
    pulls = np.square(counts @ outcome.gradient(scores, sample.y)).sum(axis=1)
    best = np.argmax(pulls / (counts @ outcome.hessian(scores, sample.y) + 1))
    rows = np.flatnonzero(counts[best])
    group = sample.take(rows)
    wide = np.full((len(rows), 1), _GROUP_DEVIATION)
    (shift,) = _GROUP_DEVIATION * fit_glm(
        outcome, wide, group.y, counts[best, rows], scores[rows]
    )
    moved = scores + members[best, :, None] * shift
    before, after = (outcome.losses(outcome.mean(each), sample.y) for each in (scores, moved))
    gains = np.bincount(sample.people, sample.counts * (before - after))
    if gains.sum() <= _STEADY * np.linalg.norm(gains):
        return candidate, scores
    evidence = gains.sum() / outcome.dispersion(float(sample.average(after)))
    shift = shift * expit(evidence - np.log(len(conditions) * outcome.n_heads) - _SURE)
    moved = scores + members[best, :, None] * shift
    return replace(candidate, group=conditions[best], group_level=shift), moved


def with_total(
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
