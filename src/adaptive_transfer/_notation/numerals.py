"""Numbers as people write them: with marks, as money or percentages, or as times."""

import re

from .shapes import Parsed

CLOCK = (
    r"(?P<hour>\d+):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
)

PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)

_SPACERS = " '\u00a0\u2009\u202f\u2019"  # between thousands
_CURRENCY_CODES = (
    "usd|eur|gbp|jpy|cny|chf|cad|aud|nzd|hkd|sgd"
    "|inr|brl|mxn|sek|nok|dkk|pln|czk|huf|zar|krw|rub"
)
_CURRENCY = rf"(?:[$£€¥₹₩₪₫₦₱₴₺₽]|(?:us|r|a|au|c|ca|nz|hk|s|mx)\$|{_CURRENCY_CODES})"
_WORDS = {"true": Parsed("boolean", 1.0, 1.0), "false": Parsed("boolean", 0.0, 0.0)}


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(({thousands}\d{{3}})+|([{_SPACERS}]\d{{3}})+)"
    digits = rf"((\d+|{grouped})({decimal}\d*)?|{decimal}\d+)"
    return re.compile(rf"[-+]?({digits}(e[-+]?\d+)?|inf|infinity)", re.ASCII)


_POINT = _notation(r"\.", ",")
_COMMA = _notation(",", r"\.")
_FROM_POINT = str.maketrans("", "", "," + _SPACERS)
_FROM_COMMA = str.maketrans(",", ".", "." + _SPACERS)
_DIGITS = rf"[-+]?[.,]?\d[\d.,{_SPACERS}]*"
_AMOUNT = re.compile(rf"([-+(]?)({_CURRENCY}?)\s*(\(?)({_DIGITS})(%|{_CURRENCY}?)(\)?)")
_BOUND = re.compile(rf"[<>≤≥~]=?\s*{_DIGITS}")
_MEASURE = re.compile(
    rf"{_CURRENCY}?{_DIGITS}(?![A-Z]$)((?:[^\W\d_]|°)(?:[^\W\d_]|[/.^*]\d*|[23]$){{0,14}})"
)
_TIME = re.compile(rf"(?:(?P<days>-?\d+) days?,? \+?|(?P<minus>-))?{CLOCK}")
_DAYS = re.compile(r"(-?\d+) days?")  # as pandas writes whole days
_ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?")


def read_number(text: str) -> Parsed | None:
    """A trimmed cell as a number, or as a "bound" or "measure" that only resembles one."""
    text = text.replace("\u2212", "-")
    key = text.lower()
    reading = _WORDS.get(key) or _read_bare(key) or _read_amount(key) or _read_time(text)
    if reading:
        return reading
    if measure := _MEASURE.fullmatch(text):
        return Parsed("measure", unit=measure[1])
    return Parsed("bound") if _BOUND.fullmatch(text) else None


def clock_seconds(clock: re.Match[str]) -> float:
    """The seconds from midnight to a match of CLOCK."""
    hour = float(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    second = float((clock["second"] or "0").replace(",", "."))
    return 3600 * hour + 60 * int(clock["minute"]) + second


def _read_bare(text: str, unit: str = "") -> Parsed | None:
    point = float(text.translate(_FROM_POINT)) if _POINT.fullmatch(text) else None
    comma = float(text.translate(_FROM_COMMA)) if _COMMA.fullmatch(text) else None
    if point is None:
        return None if comma is None else Parsed("comma", None, comma, unit)
    if comma is None:
        shape = "point"
    elif point != comma:
        shape = "1.234" if "." in text else "1,234"
    elif text[0] == "0" and text[1:].isdigit() and not unit:
        shape = "07" if len(text) == 2 else "007"
    else:
        shape = "whole"
    return Parsed(shape, point, comma, unit)


def _read_amount(text: str) -> Parsed | None:
    """Money, which is negative in brackets, or a percentage, which is a fraction."""
    if not (amount := _AMOUNT.fullmatch(text)):
        return None
    sign, before, opening, digits, after, closing = amount.groups()
    sign += opening
    if bool(before) == bool(after) or ("(" in sign) != bool(closing):
        return None
    exponent = "e-2" * (after == "%")  # Dividing would round twice.
    return _read_bare(sign.replace("(", "-") + digits.strip() + exponent, before or after)


def _read_time(text: str) -> Parsed | None:
    """A time of day or a duration, in seconds."""
    if time := _TIME.fullmatch(text.lower()):
        seconds = 86400 * float(time["days"] or 0) + clock_seconds(time)
        seconds *= -1 if time["minus"] else 1
    elif days := _DAYS.fullmatch(text):
        seconds = 86400 * float(days[1])
    elif duration := _ISO_DURATION.fullmatch(text):
        sign, *counts = duration.groups()
        sizes = zip(counts, (86400, 3600, 60, 1), strict=True)
        seconds = sum(float(sign + count) * size for count, size in sizes if count)
    else:
        return None
    return Parsed("whole", seconds, seconds, "time")
