"""From a source's scores, of its own outcome, to an opinion about the target's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from .base import Outcome
from .binary import Binary
from .classes import Classes
from .likelihood import GRID
from .number import Number
from .opinion import Opinion
from .sample import Sample
from .scales import Numbers, amount_scale, rise, share_lean

# The deviation that a score in other terms is given, as if it were fairly useful.
_LOGIT_SPREAD = 1.5
_NUMBER_SPREAD = 0.6
# Prior deviations of one class's effect on another.
_SAME_CLASSES = 1.5
_OTHER_CLASSES = 2.0
_CLEAR = 1.0  # standard errors, past what the best of all matchings reaches by chance


@dataclass(frozen=True)
class Conversion:
    """With no field set, the outcomes are the same."""

    curve: np.ndarray | None = None  # (2, n): scores of one head, and what they become
    shares: np.ndarray | None = None  # of each source class, that go to each target class
    effect: float = 0.0  # the size of the predictors
    is_stated: bool = True  # whether it needs no true label to be a prediction

    @classmethod
    def learn(
        cls, theirs: Outcome, scores: np.ndarray, places: Sequence[int | None], sample: Sample
    ) -> "Conversion":
        """`places` holds the target's class that each of the source's names, if any."""
        ours = sample.outcome
        if all(place is None for place in places):
            places = match_classes(theirs.expected(theirs.mean(scores)), sample) or ()
        if places:
            return cls._between_classes(places, ours)
        if isinstance(theirs, Classes):
            return cls(effect=_OTHER_CLASSES, is_stated=False)
        seen = Numbers(scores[:, 0], sample)
        guesses = Numbers(theirs.expected(theirs.mean(scores))[:, -1], sample)
        lean = 0.0
        if isinstance(theirs, Number):
            lean = ours.lean(guesses, sample, None)
        elif isinstance(ours, Binary):
            lean = share_lean(guesses.mean, sample)
        sign = 1 if rise(seen.values, sample) + lean >= 0 else -1
        if isinstance(theirs, Number) and isinstance(ours, Number):
            own = np.array([theirs.decode(theirs.mean(GRID[:, None])), GRID])
            scale = amount_scale(own, guesses, guesses.values, sample, sign)
            return cls(
                np.array([GRID, ours.bound(scale.scores[:, 0])]), is_stated=scale.is_stated
            )
        standard = (GRID - seen.mean) / (seen.deviation or 1)
        if isinstance(ours, Classes):
            return cls(np.array([GRID, standard]), effect=1.0, is_stated=False)
        slope = sign * (_LOGIT_SPREAD if isinstance(ours, Binary) else _NUMBER_SPREAD)
        converted = ours.bound(sample.baseline + slope * standard)
        return cls(np.array([GRID, converted]), is_stated=False)

    @classmethod
    def _between_classes(cls, places: Sequence[int | None], ours: Outcome) -> "Conversion":
        if isinstance(ours, Binary) and list(places) == [0, 1]:
            return cls()
        if isinstance(ours, Binary) and list(places) == [1, 0]:
            return cls(np.array([GRID, -GRID]))
        n_classes = len(ours.classes)
        unnamed = np.array([number not in places for number in range(n_classes)])
        # A class that only the source has goes to those that only the target has.
        spare = unnamed / unnamed.sum() if unnamed.any() else np.full(n_classes, 1 / n_classes)
        shares = np.array([spare if p is None else np.eye(n_classes)[p] for p in places])
        if None not in places:
            shares += unnamed / n_classes
        is_same = None not in places and not unnamed.any()
        return cls(
            shares=shares / shares.sum(axis=1, keepdims=True),
            effect=_SAME_CLASSES if is_same else _OTHER_CLASSES,
        )

    def describe(self, theirs: Outcome, ours: Outcome) -> dict[str, Any]:
        """Which class a source's number is about, where the true labels have had to say."""
        if self.curve is None or not (isinstance(theirs, Number) and isinstance(ours, Binary)):
            return {}
        of = ours.levels[bool(self.curve[1, -1] > self.curve[1, 0])]
        return {"meaning": f"a score that rises with {of!r}", "class": of}

    def opinion(self, scores: np.ndarray, theirs: Outcome, ours: Outcome) -> Opinion:
        """`scores` holds the blend's, and then each learner's deviation from it."""
        score = scores[:, 0]
        converted = score
        predictors = np.zeros((len(scores), 0))
        if self.curve is not None:
            converted = np.interp(score, *self.curve)
            if self.effect:
                predictors = np.hstack([converted, np.hypot(1, converted)])
        elif self.effect:
            predictors = theirs.decode(theirs.mean(score))
        if self.shares is not None:
            mixed = np.einsum("ij,jk->ik", predictors, self.shares)[:, -ours.n_heads :]
            converted = ours.bound(ours.link(ours.confine(mixed)))
        elif self.effect:
            converted = np.zeros((len(scores), ours.n_heads))
        # Among several heads, their effects would be too many to learn.
        deviations = scores[:, 1:, 0] if theirs.n_heads == ours.n_heads == 1 else score[:, :0]
        return Opinion(converted[:, None], self.effect * predictors, deviations)


def match_classes(chances: np.ndarray, sample: Sample) -> list[int] | None:
    """The class that each of as many answers stands for, if the labels make that clear.

    `chances` holds each answer's, for each of the sample's rows.
    """
    from scipy.optimize import linear_sum_assignment  # Prediction need not wait for it.

    n_classes = len(sample.outcome.classes)
    if chances.shape[1] != n_classes or not len(sample.rows):
        return None
    observed = sample.outcome.observed(sample.y)
    truths = sample.counts[:, None] * (observed - sample.average(observed))
    answers = chances - sample.average(chances)
    _, places = linear_sum_assignment(answers.T @ truths, maximize=True)
    terms = np.bincount(sample.people, (answers * truths[:, places]).sum(axis=1))
    by_chance = np.sqrt(2 * gammaln(n_classes + 1))
    is_clear = terms.sum() > (by_chance + _CLEAR) * np.linalg.norm(terms)
    return places.tolist() if is_clear else None
