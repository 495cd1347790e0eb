"""New rows against the fit, over one batch or many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from .._data.table import Table
from .effects import moves_predictions
from .inputs import Input, inputs_of
from .oddities import Kind, Oddity, find_oddities

_MOST_KEPT = 64  # rows with an oddity, on which its effect is tried
_SAYINGS = {
    "blank": "is blank in {}, unlike in the fit.",
    "new level": "has a level that is new to the model in {}.",
    "unfamiliar": "is unlike any of the fit in {}. Check its language, or its encoder.",
    "stuck": "has one and the same value in {}.",
    "units": "is on another scale in {}. Check that its units are those of the fit.",
    "outside": "is outside its usual range in {}. Check that its units are those of the fit.",
    "far": "is far from every value of the fit in {}. Leave a missing value blank.",
    "code": "has a value such as 0 or 99, past those of the fit, in {}. Leave a gap blank.",
}
_NEW_ANSWER = "gives an answer that the model does not know in {}."


@dataclass
class Change:
    """One oddity of one column."""

    column: Input
    oddity: Oddity
    n_rows: int
    excerpt: Table  # some of those rows

    def message(self, extent: str | None = None) -> str:
        extent = extent or f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        saying = _SAYINGS[self.oddity.kind]
        if self.oddity.kind == "new level" and self.column.summaries[-1].feature.is_cheap_label:
            saying = _NEW_ANSWER
        return f"{self.column.name!r} {saying.format(extent)}"


class Comparison:
    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._changes: dict[tuple[str, Oddity], Change] = {}
        self.n_rows = 0

    def add(self, table: Table) -> None:
        self.n_rows += table.n_rows
        for column in (each for each in self._inputs if each.name in table.columns):
            for oddity, has_it in find_oddities(column, table):
                if not has_it.any():
                    continue
                rows = np.flatnonzero(has_it)
                key = column.name, oddity
                if key not in self._changes:
                    self._changes[key] = Change(
                        column, oddity, 0, table.take(rows[:_MOST_KEPT])
                    )
                self._changes[key].n_rows += len(rows)

    def changes(self) -> list[Change]:
        """Those that ordinary rows would not show: one for a column's gaps, and one more."""
        found: dict[tuple[str, bool], Change] = {}
        for change in sorted(self._changes.values(), key=self._precedence):
            is_plain = (
                change.oddity.is_plain and change.n_rows >= change.oddity.least * self.n_rows
            )
            if is_plain or change.oddity.is_beyond_chance(change.n_rows, self.n_rows):
                found.setdefault((change.column.name, change.oddity.kind == "blank"), change)
        return list(found.values())

    def _precedence(self, change: Change) -> tuple[int, int, int]:
        """Not that in which batches happened to show them."""
        column = [each.name for each in self._inputs].index(change.column.name)
        return column, get_args(Kind).index(change.oddity.kind), -change.n_rows


class Watch(Comparison):
    """For prediction, which speaks only of what moves it."""

    def __init__(self, model: Any, n_jobs: int | None) -> None:
        super().__init__(inputs_of(model))
        self._model = model
        self._n_jobs = n_jobs

    def warnings(self) -> list[str]:
        return [
            change.message()
            for change in self.changes()
            if moves_predictions(self._model, change.column, change.excerpt, self._n_jobs)
        ]
