"""What an audit estimates and writes, for classes and for a number."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._inference.census import Census, Quantity, Span, share_of
from .._inference.intervals import Interval, scaled
from .._strings import as_text

_MOST_CONFUSIONS = 20  # all of those between five classes
_LARGE_ERROR = 0.7  # the quantile from which a number counts as wrong
# Starting weights of the labellers' score and of the features'. They overlap, so each is
# below 1. Features that give the cheap label away repeat its errors, so their effect is capped.
_LABELLERS_WEIGHT = 0.8
_FEATURES_WEIGHT = 0.8
_LARGEST_EFFECT = 1.15


@dataclass(frozen=True)
class Auditor(ABC):
    """One table's labels. `expected` always holds each row's predicted levels."""

    observed: np.ndarray  # (n_rows, n_levels), with NaN where nobody checked
    guesses: Mapping[str, np.ndarray]  # of each labeller, with NaN for none

    kind: ClassVar[str]  # the key `outcome`
    level: ClassVar[str]  # what the average of a level is called
    answer: ClassVar[str]  # what a labeller should give
    error_titles: ClassVar[Mapping[str, str]]
    blind_note: ClassVar[str] = ""  # what bounds assume of rows that nobody could check

    @property
    def span(self) -> Span | None:
        return None

    @property
    def checked(self) -> np.ndarray:
        return ~np.isnan(self.observed[:, 0])

    @abstractmethod
    def level_of(self, guesses: np.ndarray, level: int) -> np.ndarray:
        """What each guess says of one level."""

    @abstractmethod
    def pack(self, figures: list[dict[str, Any]]) -> dict[str, Any]:
        """Each level's figures, under their public keys."""

    @abstractmethod
    def unpack(self, part: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The inverse of `pack`."""

    @abstractmethod
    def subject(self, label: str, level: int) -> str:
        """What a level's figures are of."""

    @abstractmethod
    def errors(self, name: str, expected: np.ndarray) -> dict[str, Quantity]:
        """The ways in which a labeller misses, with `error` first."""

    def is_wrong(self, errors: np.ndarray) -> np.ndarray:
        return errors > 0

    def confusions(
        self, name: str, expected: np.ndarray, census: Census
    ) -> list[dict[str, Any]]:
        return []

    @abstractmethod
    def agreement(self, guesses: np.ndarray) -> dict[str, np.ndarray]:
        """Summaries of several labellers' guesses, by which rows may have been chosen."""

    @abstractmethod
    def first_guess(self, labellers: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Scores from those of the labellers, and those that the features predict for them."""

    @abstractmethod
    def fill(self, best: np.ndarray) -> dict[str, np.ndarray]:
        """From each row's best levels: its `label`, and then how far to doubt each guess."""


@dataclass(frozen=True)
class ClassAuditor(Auditor):
    classes: np.ndarray

    kind = "classes"
    level = "rate"
    answer = "class"
    error_titles: ClassVar = {"error": "Error"}

    def level_of(self, guesses: np.ndarray, level: int) -> np.ndarray:
        return guesses == level

    def pack(self, figures: list[dict[str, Any]]) -> dict[str, Any]:
        pairs = zip(self.classes.tolist(), figures, strict=True)
        return {"rates": [{"class": label, **each} for label, each in pairs]}

    def unpack(self, part: Mapping[str, Any]) -> list[dict[str, Any]]:
        return part["rates"]

    def subject(self, label: str, level: int) -> str:
        return f"{label} = {self.classes.tolist()[level]}"

    def errors(self, name: str, expected: np.ndarray) -> dict[str, Quantity]:
        is_wrong = self._chance_wrong(name, self.observed)
        return {"error": Quantity(is_wrong, self._chance_wrong(name, expected))}

    def confusions(
        self, name: str, expected: np.ndarray, census: Census
    ) -> list[dict[str, Any]]:
        """Of the answered rows of a true class, the share that get each other answer."""
        guesses = self.guesses[name]
        answered = ~np.isnan(guesses)
        if not answered.any():
            return []
        sampled = census.rows
        answers = guesses[sampled, None] == np.arange(len(self.classes))
        seen = (self.observed[sampled].T @ answers).astype(np.int64)
        pairs = [(true, said) for true, said in np.ndindex(seen.shape) if true != said]

        def count(true: int, among: np.ndarray) -> Interval:
            rows = np.flatnonzero(answered & among)
            share = census.mean(Quantity(self.observed[:, true], expected[:, true]), rows)
            return scaled(share, len(rows)) if len(rows) else dict.fromkeys(share, 0.0)

        classes = self.classes.tolist()
        return [
            {
                "true": classes[true],
                "cheap": classes[said],
                "checked_rows": int(seen[true, said]),
                **share_of(count(true, guesses == said), count(true, guesses != said)),
            }
            for true, said in sorted(pairs, key=lambda pair: -seen[pair])[:_MOST_CONFUSIONS]
        ]

    def agreement(self, guesses: np.ndarray) -> dict[str, np.ndarray]:
        votes = {
            f"votes for {as_text(label)}": (guesses == number).sum(axis=0, dtype=float)
            for number, label in enumerate(self.classes.tolist())
        }
        most = np.max(list(votes.values()), axis=0)
        return votes | {"dissenting votes": (~np.isnan(guesses)).sum(axis=0) - most}

    def first_guess(self, labellers: np.ndarray, features: np.ndarray) -> np.ndarray:
        witness = centred(features)
        slope = min(_FEATURES_WEIGHT, _LARGEST_EFFECT / (witness.std() or 1))
        return _LABELLERS_WEIGHT * labellers + slope * witness

    def fill(self, best: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "label": self.classes[best.argmax(axis=1)],
            "probability": best.max(axis=1),
            **{f"wrong_{name}": self._chance_wrong(name, best) for name in self.guesses},
        }

    def _chance_wrong(self, name: str, chances: np.ndarray) -> np.ndarray:
        guesses = self.guesses[name]
        named = chances[np.arange(len(guesses)), np.nan_to_num(guesses).astype(np.int64)]
        return np.where(np.isnan(guesses), np.nan, 1 - named)


@dataclass(frozen=True)
class NumberAuditor(Auditor):
    kind = "number"
    level = "mean"
    answer = "number"
    error_titles: ClassVar = {"error": "Mean absolute error", "bias": "Bias"}
    blind_note = " They assume values within the range of the labels given."

    @cached_property
    def span(self) -> Span:
        """From the least to the greatest value that anybody gave to a row."""
        values = np.concatenate([self.observed[:, 0], *self.guesses.values()])
        return Span(np.nanmin(values), np.nanmax(values), self._rare_error(values))

    def level_of(self, guesses: np.ndarray, level: int) -> np.ndarray:
        return guesses

    def pack(self, figures: list[dict[str, Any]]) -> dict[str, Any]:
        return {"mean": figures[0]}

    def unpack(self, part: Mapping[str, Any]) -> list[dict[str, Any]]:
        return [part["mean"]]

    def subject(self, label: str, level: int) -> str:
        return label

    def errors(self, name: str, expected: np.ndarray) -> dict[str, Quantity]:
        guesses = self.guesses[name]
        excess = guesses - self.observed[:, 0]
        lowest, highest, slip = self.span
        reach = highest - lowest
        return {
            "error": Quantity(np.abs(excess), None, Span(0, reach, slip)),
            "bias": Quantity(excess, guesses - expected[:, 0], Span(-reach, reach, slip)),
        }

    def is_wrong(self, errors: np.ndarray) -> np.ndarray:
        return errors > np.quantile(errors, _LARGE_ERROR)

    def agreement(self, guesses: np.ndarray) -> dict[str, np.ndarray]:
        highest = np.fmax.reduce(guesses)
        return {
            "labellers' range": highest - np.fmin.reduce(guesses),
            "labellers' highest value": highest,
        }

    def first_guess(self, labellers: np.ndarray, features: np.ndarray) -> np.ndarray:
        return features

    def fill(self, best: np.ndarray) -> dict[str, np.ndarray]:
        values = best[:, 0]
        errors = {f"error_{name}": given - values for name, given in self.guesses.items()}
        return {"label": values, **errors}

    def _rare_error(self, given: np.ndarray) -> float:
        """Where most labels equal a cheap one, or each other, the exceptions are easily missed.

        This is the size that one of them may have, and otherwise 0.
        """
        y = self.observed[self.checked, 0]
        unusual = (y - np.median(y))[y != np.median(y)]
        if not len(unusual):  # Only the labellers can say how far off one might be.
            return float(np.nanmax(np.abs(given - y[0])))
        if 2 * len(unusual) < len(y):
            return float(np.sqrt(np.mean(unusual**2)))
        is_exact = any(np.mean(each[self.checked] == y) > 0.5 for each in self.guesses.values())
        return float(y.std() * is_exact)


def centred(scores: np.ndarray) -> np.ndarray:
    """Over the rows and, since they count only against each other, over several heads."""
    scores = scores - scores.mean(axis=0)
    return scores - scores.mean(axis=-1, keepdims=True) if scores.shape[-1] > 1 else scores
