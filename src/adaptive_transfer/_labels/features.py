"""A column of cheap labels as codes. A model stores these, to read new rows alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.features import Feature, refuse_huge
from .._data.table import Table
from .._strings import as_text
from .naming import Naming
from .spelling import number_in, opening


@dataclass(frozen=True)
class AnswerFeature(Feature):
    """Its levels are the classes, and then the labeller's own words. Other answers abstain."""

    n_classes: int = 0  # or 0, if no answer names one

    is_cheap_label = True

    def read(self, table: Table, role: str) -> np.ndarray:
        return table.once((self.name, self.levels), lambda: self._read(table))

    def _read(self, table: Table) -> np.ndarray:
        words = Naming(self.levels[self.n_classes :])

        def code(text: str, number: int | None) -> int:
            if number is not None:
                return number
            found = (read(text) for read in (words, lambda text: words.whole(opening(text))))
            number = next((number for number in found if number is not None), None)
            return len(self.levels) if number is None else self.n_classes + number

        distinct, numbers = table.factors(self.name)
        places = named_classes(table, self.name, self.levels[: self.n_classes])
        return np.array([*map(code, map(as_text, distinct), places), np.nan])[numbers]


@dataclass(frozen=True)
class ScoreFeature(Feature):
    """Numbers, which may come as text. An answer that gives none abstains."""

    # A number from these outwards stands for no answer, as -1 or 99 may.
    low: float = -np.inf
    high: float = np.inf

    is_cheap_label = True

    def read(self, table: Table, role: str) -> np.ndarray:
        values = numbers_of(table, self.name)
        refuse_huge(values, f"Column {self.name!r} of {role}")
        return np.where((values > self.low) & (values < self.high), values, np.nan)


def named_classes(table: Table, name: str, classes: Sequence[Any]) -> list[int | None]:
    """The class that each distinct answer names, if any."""
    names = tuple(map(as_text, classes))
    texts = map(as_text, table.factors(name)[0])
    return table.once((name, "classes", names), lambda: list(map(Naming(names), texts)))


def numbers_of(table: Table, name: str) -> np.ndarray:
    """The number that each answer gives, or NaN."""
    if table.columns[name].dtype != object:
        return table.columns[name].astype(float, copy=False)

    def read() -> np.ndarray:
        distinct, numbers = table.factors(name)
        return np.array([*map(number_in, distinct), None], float)[numbers]

    return table.once((name, "scores"), read)
