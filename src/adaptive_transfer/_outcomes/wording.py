"""An outcome's words, and how its figures are written."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._inference.intervals import ENDS, Interval

_DIGITS = 3  # significant ones
_ROUNDING = 1e-9  # A value or a width below this share of the other is a rounding error.
_RARE_SHARE = 0.001
_RARE_CHANCE = 0.05
_LEAST_CHANCE = 1e-4

# Writes a value, with enough digits to tell apart two that are a given width apart.
Style = Callable[[float, float], str]


class Words(NamedTuple):
    """What documents call the parts of an outcome. `{!r}` stands for a class."""

    kind: str  # the key `outcome` of a report
    loss: str
    constant: str  # the baseline that reads no column
    mean: str  # what a model gives each row
    observed: str  # the average label
    predicted: str  # the average prediction
    calibration_axes: tuple[str, str]
    level_style: Style  # of an observed or expected level
    mean_style: Style  # of one row's prediction


def amount(value: float, width: float = 0.0, digits: int = _DIGITS) -> str:
    """A number of any size, with no exponent unless it is extreme."""
    if width > _ROUNDING * abs(value) > 0:
        digits = max(digits, 2 + _power(value) - _power(width))
    if not 1e-5 < abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - _power(value), 0)}f}"


def percent(share: float, width: float = 0.0) -> str:
    return f"{share:.2%}" if 0 < min(share, 1 - share) < _RARE_SHARE else f"{share:.1%}"


def chance(p: float, width: float = 0.0) -> str:
    """Two decimals, or as many as a rare chance needs."""
    rarer = max(min(p, 1 - p), _LEAST_CHANCE)
    return f"{p:.{max(2, (rarer < _RARE_CHANCE) - _power(2 * rarer))}f}"


def decimals(count: int) -> Style:
    return lambda value, width: f"{value:.{count}f}"


def figure(interval: Interval, style: Style) -> tuple[str, str]:
    """The estimate and the interval, which may be bounds without an estimate."""
    if interval["low"] is None:
        return "-", ""
    width = interval["high"] - interval["low"]

    def write(value: float | None) -> str:
        if value is None:
            return "-"
        return style(0 if abs(value) < _ROUNDING * width else value, width)

    estimate, low, high = (write(interval[end]) for end in ENDS)
    return estimate, f"{low} to {high}"


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value)))
