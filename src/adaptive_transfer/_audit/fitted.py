"""A table with its sampling design and its predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.table import Table
from .._outcomes import Number
from .design import Design, segment_column
from .inputs import FEWEST_LABELS, AuditInput
from .selection import Codes


@dataclass(frozen=True)
class Fitted:
    """All that the figures are computed from."""

    data: AuditInput
    design: Design
    predicted: np.ndarray  # for each row, its classes' probabilities or its one value

    @property
    def is_number(self) -> bool:
        return isinstance(self.data.outcome, Number)

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest value that anybody gave to a row, if they are numbers."""
        if not self.is_number:
            return None
        values = np.concatenate([self.data.y, *self.data.verdicts.values()])
        return float(np.nanmin(values)), float(np.nanmax(values))

    @cached_property
    def codes(self) -> Codes:
        """The columns that rules may be written in."""
        data = self.data
        plain = {
            name: values
            for name, values in data.features.columns.items()
            if values.ndim == 1 and name not in (*data.roles.ids, *data.roles.prose)
        }
        return Codes.of(Table(plain | segment_column(data), len(data.y)))

    def count_sampled(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(self.design.weights[rows]))

    def has_too_few(self, rows: np.ndarray) -> bool:
        return self.count_sampled(rows) < min(FEWEST_LABELS, len(rows))
