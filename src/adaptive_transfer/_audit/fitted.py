"""A table with how its sample was drawn, and its predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.own_columns import BASIS, CHECKED, LABEL, PICKED, PREDICTED, PREFIX
from .._data.table import Table
from .._inference.census import Census
from .inputs import AuditInput
from .selection import Selection, segment_column
from .strata import Columns


@dataclass(frozen=True)
class Fitted:
    """All that the figures are computed from."""

    data: AuditInput
    selection: Selection
    expected: np.ndarray  # each row's levels: its classes' probabilities, or its one value

    @property
    def census(self) -> Census:
        return self.selection.census

    @cached_property
    def columns(self) -> Columns:
        """Those that rules may be written in."""
        data = self.data
        plain = {
            name: values
            for name, values in data.features.columns.items()
            if values.ndim == 1 and name not in (*data.roles.unread, *data.roles.prose)
        }
        return Columns.of(Table(plain | segment_column(data), data.truth.n_rows))

    def describe_each_row(self) -> dict[str, np.ndarray]:
        """Columns to add to the table. A checked row keeps its true label, with no doubt."""
        auditor = self.data.auditor
        checked = self.data.checked
        best = np.where(checked[:, None], auditor.observed, self.expected)
        columns = {PREFIX + name: values for name, values in auditor.fill(best).items()}
        bases = np.array([PREDICTED, PICKED, CHECKED], object)
        basis = bases[checked.astype(np.int64) + (self.census.weights > 0)]
        return {LABEL: columns[LABEL], BASIS: basis} | columns
