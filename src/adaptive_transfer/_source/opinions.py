"""What a source or the proxy columns say of some rows, put in the target's terms.

Names and units say how to begin. The target stage learns the rest from the true labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._data.proxy import Proxy, class_named, rescale
from .._data.sample import Sample
from .._data.table import Table
from .._outcomes import Binary, Classes, Number, Outcome
from .._outcomes.base import GRID

# The deviation that a score in other terms is given, as if it were fairly useful.
_LOGIT_SPREAD = 1.5
_NUMBER_SPREAD = 0.6
_SAME_CLASSES = 1.5
_OTHER_CLASSES = 2.0  # prior deviations of one class's effect on another


class Opinion(NamedTuple):
    """One source's, or that of all the proxy columns together."""

    votes: np.ndarray  # (n_rows, n_voters, n_heads) scores of the target's outcome
    predictors: np.ndarray  # (n_rows, any), whose effects have a standard normal prior
    deviations: np.ndarray  # (n_rows, any): how far single learners are from their blend

    @property
    def stated(self) -> np.ndarray:
        """Voters err alike, so several are worth less than their sum."""
        return self.votes.sum(axis=1) / np.sqrt(self.votes.shape[1])

    def take(self, rows: np.ndarray | slice) -> "Opinion":
        return Opinion(*(array[rows] for array in self))


def proxies_opinion(proxies: Sequence[Proxy], table: Table) -> Opinion:
    votes, predictors = zip(*(proxy.read(table) for proxy in proxies), strict=True)
    return Opinion(np.stack(votes, axis=1), np.hstack(predictors), np.zeros((table.n_rows, 0)))


@dataclass(frozen=True)
class Conversion:
    """From a source's scores to an opinion. With no field set, the outcomes are the same."""

    curve: np.ndarray | None = None  # (2, n): scores of one head, and what they become
    shares: np.ndarray | None = (
        None  # of each source class's probability, for each target class
    )
    effect: float = 0.0  # the size of the predictors
    is_stated: bool = True  # whether it needs no true label to be a prediction

    @classmethod
    def learn(cls, theirs: Outcome, scores: np.ndarray, sample: Sample) -> "Conversion":
        """Of the labels, this reads at most whether they rise or fall with the scores."""
        ours = sample.outcome
        if len(theirs.classes) and len(ours.classes):
            return cls._between_classes(theirs, ours)
        if theirs.n_heads > 1:
            return cls(effect=_OTHER_CLASSES, is_stated=False)
        seen = scores[:, 0, 0]
        if isinstance(theirs, Number) and isinstance(ours, Number):
            values, guesses = (theirs.decode(theirs.mean(s[:, None])) for s in (GRID, seen))
            converted, same_units = rescale(values, GRID, guesses, sample)
            return cls(np.array([GRID, ours.bound(converted)]), is_stated=same_units)
        standard = (GRID - seen.mean()) / (seen.std() or 1)
        if isinstance(ours, Classes):
            return cls(np.array([GRID, standard]), effect=1.0, is_stated=False)
        slope = _LOGIT_SPREAD if isinstance(ours, Binary) else _NUMBER_SPREAD
        slope *= 1 if (seen - seen.mean()) @ (sample.weights * sample.y) >= 0 else -1
        return cls(
            np.array([GRID, ours.bound(sample.baseline + slope * standard)]), is_stated=False
        )

    @classmethod
    def _between_classes(cls, theirs: Outcome, ours: Outcome) -> "Conversion":
        places = [class_named(label, ours) for label in theirs.classes.tolist()]
        if isinstance(ours, Binary) and places == [0, 1]:
            return cls()
        n_classes = len(ours.classes)
        unnamed = np.array([number not in places for number in range(n_classes)])
        # A class that only the source has goes to those that only the target has.
        spare = unnamed / unnamed.sum() if unnamed.any() else np.full(n_classes, 1 / n_classes)
        shares = np.array([spare if p is None else np.eye(n_classes)[p] for p in places])
        if None not in places:
            shares += unnamed / n_classes
        same = None not in places and not unnamed.any()
        effect = _SAME_CLASSES if same else _OTHER_CLASSES
        return cls(None, shares / shares.sum(axis=1, keepdims=True), effect, not unnamed.all())

    def opinion(self, scores: np.ndarray, theirs: Outcome, ours: Outcome) -> Opinion:
        score = scores[:, 0]
        n_rows = len(scores)
        votes = score
        predictors = np.zeros((n_rows, 0))
        if self.curve is not None:
            votes = np.interp(score, *self.curve)
            predictors = np.hstack([votes, np.hypot(1, votes)]) if self.effect else predictors
        elif self.effect:
            predictors = theirs.decode(theirs.mean(score))
        if self.shares is not None:
            mixed = np.einsum("ij,jk->ik", predictors, self.shares)[:, -ours.n_heads :]
            votes = ours.bound(ours.link(ours.confine(mixed)))
        elif self.effect:
            votes = np.zeros((n_rows, ours.n_heads))
        # Among several heads, their effects would be too many to learn.
        deviations = scores[:, 1:, 0] if theirs.n_heads == ours.n_heads == 1 else score[:, :0]
        return Opinion(votes[:, None], self.effect * predictors, deviations)
