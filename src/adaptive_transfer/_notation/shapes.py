"""Every cell has a *shape*, such as "whole" for 12, "comma" for 1,5 or "day" for 31/01/2024.

A column's kind and notation follow from the shapes found in it.
"""

from typing import Any, NamedTuple

# "1.234", "1,234" and "1/2/2024" are the shapes that can be read in two ways.
SHAPES_OF = {
    "number": {"whole", "07", "007", "boolean", "point", "comma", "1.234", "1,234"},
    "date": {"date", "day", "month", "1/2/2024"},
    "vector": {"vector"},
}


class Parsed(NamedTuple):
    """A cell's shape, and its value in each notation that it fits."""

    shape: str
    usual: Any = None  # with a decimal point, or the day first
    other: Any = None  # with a decimal comma, or the month first
    unit: str = ""  # a currency sign, "%", "time" or, beside the shape "measure", any other
