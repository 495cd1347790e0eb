"""Where a table's intervals lie on their common axis. The page draws them beside the rows."""

from typing import NamedTuple

from .text import Section

_PADDING = 3  # percent of the plot's width, so that a mark at either end stays whole


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, section: Section, from_zero: bool) -> "Axis | None":
        """None if there is nothing to draw."""
        ends = [line.interval[end] for line in section.lines for end in ("low", "high")]
        values = [end for end in ends if end is not None]
        values += [mark for line in section.lines for mark in line.marks]
        values += [0.0] * from_zero
        return cls(min(values), max(values)) if len(set(values)) > 1 else None

    def place(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{_PADDING + (100 - 2 * _PADDING) * share:.1f}%"
