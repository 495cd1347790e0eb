"""A labeller as a model stores it, and what is said of how it was read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.features import Feature, profile_of
from .._data.table import Table, gaps
from .._inference.sampling import Sampling
from .._notation.cells import MISSING
from .._outcomes import Opinion, Outcome
from .._strings import as_text, fold
from .._warnings import warn
from .answers import examples, speaks

_MANY_ANSWERS = 30


@dataclass(frozen=True)
class LabellerColumn:
    """What each code of one column adds to an opinion. Straight lines join the knots."""

    feature: Feature
    knots: np.ndarray
    scores: np.ndarray  # (n_knots, n_heads)
    predictors: np.ndarray  # (n_knots, any)

    def read(self, table: Table) -> list[np.ndarray]:
        """Each row's scores and predictors. A gap says nothing."""
        if self.feature.name not in table.columns:
            raise ValueError(f"X lacks the column {self.feature.name!r}.")
        codes = self.feature.read(table, "X")
        known = np.hstack([self.scores, self.predictors])
        found = np.column_stack([np.interp(codes, self.knots, column) for column in known.T])
        found[np.isnan(codes)] = 0
        return np.hsplit(found, self.scores.shape[1:])


@dataclass(frozen=True)
class Labeller:
    """It has one column, or one for each class."""

    name: str
    columns: tuple[LabellerColumn, ...]
    meaning: str
    is_stated: bool  # whether its scores are a prediction as they stand
    of: Any = None  # the class that its numbers are about

    @property
    def features(self) -> list[Feature]:
        return [column.feature for column in self.columns]

    def profiled(self, table: Table, sampling: Sampling) -> "Labeller":
        """With a summary of each column, for new rows to be compared with."""

        def with_profile(column: LabellerColumn) -> LabellerColumn:
            feature = column.feature
            profile = profile_of(feature, feature.read(table, "X"), sampling)
            return replace(column, feature=replace(feature, profile=profile))

        return replace(self, columns=tuple(map(with_profile, self.columns)))

    def opinion(self, table: Table) -> Opinion:
        scores, predictors = zip(*(column.read(table) for column in self.columns), strict=True)
        return Opinion.of(np.sum(scores, axis=0), np.hstack(predictors))

    def numbers(self, table: Table) -> np.ndarray:
        """Its number for each row, or NaN."""
        feature, *others = self.features
        if others or feature.kind != "number":
            return np.full(table.n_rows, np.nan)
        return feature.read(table, "X")

    def guesses(self, table: Table, outcome: Outcome) -> np.ndarray:
        """The class's number or the value that it gives each row, or NaN."""
        return outcome.guesses(self.opinion(table).stated, self.numbers(table), self.is_stated)

    def answers(self, table: Table, outcome: Outcome) -> tuple[list[Any], np.ndarray]:
        """Of one that gives no single number: its answers, and each row's, or the one after."""
        feature, *others = self.features
        if not others:
            names: list[Any] = list(feature.levels)
            codes = feature.read(table, "X")
        elif self.is_stated:
            names = outcome.classes.tolist()
            codes = self.guesses(table, outcome)
        else:
            names = [each.name for each in self.features]
            chances = self.opinion(table).predictors
            codes = np.where(chances.any(axis=1), chances.argmax(axis=1), np.nan)
        return names, np.nan_to_num(codes, nan=len(names)).astype(np.int64)

    def reading(self, table: Table) -> dict[str, Any]:
        return reading(self.name, self.meaning, abstentions(self.features, table), self.of)


def joint_opinion(labellers: Iterable[Labeller], table: Table) -> Opinion:
    return Opinion.together([labeller.opinion(table) for labeller in labellers])


def abstentions(features: Sequence[Feature], table: Table) -> np.ndarray:
    """The cells of the rows that give no answer. NA and its like are blank, as in a file."""
    is_silent = ~np.any([speaks(feature, table) for feature in features], axis=0)
    values = table.columns[features[0].name]
    cells = values[~gaps(values) & is_silent]
    return cells[[fold(as_text(cell)) not in MISSING for cell in cells.tolist()]]


def reading(name: str, meaning: str, silent: np.ndarray, of: Any = None) -> dict[str, Any]:
    """How a column was read, as plain data that holds no rare answer."""
    return {"name": name, "meaning": meaning, "class": of, "abstentions": len(silent)}


def warn_of_answers(name: str, features: Sequence[Feature], table: Table) -> None:
    """Of those that say nothing, and of many that are all taken to say one thing."""
    if len(silent := abstentions(features, table)):
        warn(
            f"{name!r} gives no label in {len(silent):,} of its answers, such as "
            f"{examples(silent)}. They count as abstentions."
        )
    feature = features[0]
    codes = feature.read(table, "X")
    if feature.kind != "category" or len(codes) < _MANY_ANSWERS or np.ptp(codes) != 0:
        return
    if codes[0] < len(feature.levels) and len(table.factors(feature.name)[0]) > 1:
        warn(
            f"Every answer of {name!r} is read as {feature.decode(codes[0])!r}, such as "
            f"{examples(table.columns[feature.name])}. If some mean otherwise, ask the "
            "labeller for the class alone."
        )
