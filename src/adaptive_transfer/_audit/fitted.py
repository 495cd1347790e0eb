"""A table with its sampling design and its predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.table import Table
from .._outcomes import Number
from .design import Design, segment_column
from .estimates import Span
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
    def span(self) -> Span | None:
        """For a number, from the least to the greatest value that anybody gave to a row."""
        if not self.is_number:
            return None
        values = np.concatenate([self.data.y, *self.data.verdicts.values()])
        return Span(np.nanmin(values), np.nanmax(values), _rare_error(self.data))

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


def _rare_error(data: AuditInput) -> float:
    """Where most labels equal a cheap one, or each other, the exceptions are easily missed.

    This is the size that one of them may have, and otherwise 0.
    """
    y = data.y[data.checked]
    unusual = (y - np.median(y))[y != np.median(y)]
    if not len(unusual):  # Only the labellers can say how far off one might be.
        return float(np.nanmax(np.abs(np.concatenate([y, *data.verdicts.values()]) - y[0])))
    if 2 * len(unusual) < len(y):
        return float(np.sqrt(np.mean(unusual**2)))
    is_exact = any(np.mean(v[data.checked] == y) > 0.5 for v in data.verdicts.values())
    return float(y.std() * is_exact)
