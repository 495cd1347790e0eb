"""What two classes and several have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inference.intervals import Interval, positive_mean, proportion
from .._inference.sampling import Sampling
from .._strings import listed
from .auditing import Auditor, ClassAuditor
from .base import Outcome
from .likelihood import LEAST_LIKELIHOOD
from .sample import Metric, Predictions
from .wording import Words, chance, decimals, percent

_SURE = 1e-9  # No probability goes nearer than this to 0 or 1.
_TIE = 1e-12
_FIRST_ROWS = 64  # These tell most columns from the labels.


@dataclass(frozen=True)
class Categorical(Outcome):
    """`y` is the number of a row's class."""

    limits = (0.0, 1.0)
    label_kind = "text"
    estimator_type = "classifier"

    def encode(self, labels: np.ndarray, role: str = "y") -> np.ndarray:
        y = np.full(len(labels), np.nan)
        for number, label in enumerate(self.classes):
            y[labels == label] = number
        if np.isnan(y).any():
            (stray,) = labels[np.isnan(y)][:1].tolist()
            raise ValueError(
                f"The label {stray!r} of {role} is not one of the model's classes, "
                f"{listed(self.levels, 20)}."
            )
        return y

    def scores_of(self, predictions: np.ndarray) -> np.ndarray:
        chances = predictions.clip(LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD)
        return self.bound(self.class_scores(np.log(chances)))

    def estimator_labels(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.int64)

    def booster_labels(self, y: np.ndarray) -> np.ndarray:
        return y

    def strata(self, y: np.ndarray) -> np.ndarray:
        """In the order of first appearance, so that the classes' names change no fold."""
        _, firsts, numbers = np.unique(y, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(firsts))[numbers]

    def confine(self, means: np.ndarray) -> np.ndarray:
        return means.clip(_SURE, 1 - _SURE)

    def is_copy(self, values: np.ndarray, y: np.ndarray) -> bool:
        def are_matched(rows: slice) -> bool:
            _, firsts, numbers = np.unique(y[rows], return_index=True, return_inverse=True)
            examples = values[firsts]
            is_distinct = len(set(examples)) == len(firsts)
            return is_distinct and np.array_equal(values[rows], examples[numbers])

        return are_matched(slice(_FIRST_ROWS)) and are_matched(slice(None))

    def is_varied(self, y: np.ndarray, people: np.ndarray, n_each: int) -> bool:
        return sum(len(np.unique(people[y == label])) >= n_each for label in np.unique(y)) >= 2

    def guesses(self, scores: np.ndarray, numbers: np.ndarray, is_stated: bool) -> np.ndarray:
        chances = self.decode(self.mean(scores))
        n_leading = (chances >= chances.max(axis=1, keepdims=True) - _TIE).sum(axis=1)
        return np.where((n_leading == 1) & is_stated, chances.argmax(axis=1), np.nan)

    def pool(self, scores: np.ndarray) -> np.ndarray:
        """Answers add up, less for erring alike."""
        return scores.sum(axis=1) / np.sqrt(scores.shape[1])

    def consensus(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        leaders = self.guesses(scores.sum(axis=1), np.zeros(0), is_stated=True)
        rows = np.flatnonzero(~np.isnan(leaders))
        return rows, self.classes[leaders[rows].astype(np.int64)]

    @property
    def words(self) -> Words:
        return Words(
            kind="classes",
            loss="log loss",
            constant="Majority class",
            mean="probability",
            observed="share of {!r}",
            predicted="probability of {!r}",
            calibration_axes=("Probability of the likeliest class", "How often it is right"),
            level_style=percent,
            mean_style=chance,
        )

    def observed(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[y.astype(np.int64)]

    def estimate(self, observed: np.ndarray, sample: Sampling, widening: float) -> Interval:
        return proportion(observed, sample, widening)

    def blur_levels(self, found: np.ndarray) -> np.ndarray:
        """An observed share is only a count, so it can stay exact."""
        return np.concatenate([super().blur_levels(found[..., :1]), found[..., 1:]], axis=-1)

    @abstractmethod
    def decide(self, means: np.ndarray) -> np.ndarray:
        """The number of the class that each row is given."""

    def misses(self, p: Predictions) -> np.ndarray:
        return 1.0 * (self.decide(p.means) != p.sample.y)

    def confusion(self, p: Predictions, order: list[int]) -> dict[str, Any]:
        """The rows of each true class by predicted class, as a uniform sample would have."""
        totals = np.zeros((len(order), len(order)))
        weights = p.sample.weights / p.sample.weights.mean()
        np.add.at(totals, (p.sample.y.astype(np.int64), self.decide(p.means)), weights)
        counts = totals.round().astype(np.int64)
        return {
            "classes": self.classes[order].tolist(),
            "rows": counts[order][:, order].tolist(),
        }

    def auditor(self, observed: np.ndarray, guesses: Mapping[str, np.ndarray]) -> Auditor:
        return ClassAuditor(observed, guesses, self.classes)


def _error(p: Predictions) -> Interval:
    return proportion(p.outcome.misses(p), p.sample, p.widening)


def _log_loss(p: Predictions) -> Interval:
    return positive_mean(p.losses, p.sample, p.widening)


def _brier(p: Predictions) -> Interval:
    misses = p.means - p.sample.response
    found = positive_mean(np.square(misses).sum(axis=1), p.sample, p.widening)
    return found | {"high": min(found["high"], float(min(misses.shape[1], 2)))}


ERROR = Metric("error", _error, percent)
LOG_LOSS = Metric("log loss", _log_loss, decimals(3), needs_chances=True)
BRIER = Metric("Brier score", _brier, decimals(3))
