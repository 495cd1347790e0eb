"""The new rows that have a label, with how they were sampled."""

from typing import Any, NamedTuple

import numpy as np

from .._data.table import Table
from .._data.vectors import present, refuse_gaps, rescaled
from .._labels.truth import encode_truth
from .._outcomes import Outcome, Predictions, Sample
from .._people.belonging import Joined, comparable, compared_part, find_belonging
from .reservoir import Reservoir

# Past these a uniform sample stands for all rows. Its error is far below that of the fit.
_MOST_PREDICTIONS = 1_000_000
# Past these the rows' features are let go, and only groups and ids are known.
_MOST_COMPARED_ROWS = 200_000
_MOST_COMPARED_CELLS = 20_000_000


class Batch(NamedTuple):
    """Some new rows, with the model's means for them."""

    table: Table
    means: np.ndarray
    labels: np.ndarray | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    by: np.ndarray | None = None


class Measured(NamedTuple):
    predictions: Predictions
    by: np.ndarray | None
    joined: Joined


class LabelledRows:
    """Takes batches, in bounded memory."""

    def __init__(self, model: Any, outcome: Outcome, width: int) -> None:
        self._model = model
        self._outcome = outcome
        self._rows = Reservoir(_MOST_PREDICTIONS // outcome.n_heads)
        self._most_compared = min(
            _MOST_COMPARED_ROWS,
            _MOST_COMPARED_CELLS // max(width, 1),
            _MOST_PREDICTIONS // outcome.n_heads,
        )
        self._features = Reservoir(self._most_compared)
        self._ids = Reservoir(self._rows.size)  # It keeps the same rows.

    @property
    def n_seen(self) -> int:
        return self._rows.n_seen

    @property
    def are_compared(self) -> bool:
        """Whether copies are looked for."""
        return self.n_seen <= self._most_compared

    def add(self, batch: Batch, weights: np.ndarray, is_known: np.ndarray) -> None:
        assert batch.labels is not None
        rows = np.flatnonzero(is_known)
        columns = {
            "y": encode_truth(present(batch.labels[rows]), self._outcome),
            "means": batch.means[rows],
            "weights": weights[rows],
        }
        if batch.groups is not None:
            columns["groups"] = refuse_gaps(batch.groups, "groups", among=is_known)[rows]
        if batch.by is not None:
            columns["by"] = batch.by[rows]
        self._rows.add(columns, len(rows))
        table = compared_part(batch.table, self._model).take(rows)
        self._ids.add(table.only(table.columns.keys() - self._model.columns).columns, len(rows))
        if self.are_compared:
            self._features.add(table.columns, len(rows))

    def finish(self) -> Measured:
        rows = self._rows.sample()
        y = rows["y"]
        table = Table((self._features if self.are_compared else self._ids).sample(), len(y))
        belonging = find_belonging(
            [comparable(table, self._model)],
            [rows.get("groups")],
            self._outcome.strata(y) if len(y) else None,
        )
        sample = Sample.of(self._outcome, y, belonging.sampling(0, rescaled(rows["weights"])))
        return Measured(Predictions(rows["means"], sample), rows.get("by"), belonging.joined)
