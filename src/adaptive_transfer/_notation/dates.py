"""Dates as people write them, with any time and zone, as moments in UTC."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from .numerals import CLOCK, clock_seconds
from .shapes import Parsed

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
# Hours ahead of UTC. Others, such as BST, CST and IST, each name several zones.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONES |= {"EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "HST": -10}

_FIRST_YEAR = 1969  # Two digits stand for one of the hundred years from here, as in POSIX.
_LAST_SURE_YEAR = date.today().year + 1  # Later, a birth a century ago is as likely.

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAY = r"(?P<day>\d\d?)"
_MONTH = r"(?P<month>[a-z]{3,9})"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_ORDINAL = "(?:st|nd|rd|th)?"
_TIME = (
    rf"(?:(?:t|:|,?\s+(?:at\s+)?){CLOCK}\s*(?P<zone>[a-z]+(?:/[\w-]+)*)?\s*"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?"
)
_YEAR_LAST, *_OTHER_LAYOUTS = (
    re.compile(_WEEKDAY + layout + _TIME)
    for layout in (
        # 1.2.10 is likelier a version or a section.
        rf"(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d\b){_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?|[a-z]{{3,9}})[-/.]{_DAY}",
        rf"{_DAY}{_ORDINAL}[-/., ]*{_MONTH}[-/., ]*{_YEAR}",
        rf"{_MONTH}[-/., ]+{_DAY}{_ORDINAL}[-/, ]+{_YEAR}",
    )
)


def read_date(text: str) -> Parsed | None:
    """A trimmed cell as a date. Its shape is "century" or "zone" if that is in doubt."""
    key = text.lower()
    if match := _YEAR_LAST.fullmatch(key):
        day = int(match["day"])
        month = int(match["month"])
        usual = _moment(match, month, day)
        other = _moment(match, day, month)
    elif match := next(filter(None, (form.fullmatch(key) for form in _OTHER_LAYOUTS)), None):
        month = (
            int(match["month"]) if match["month"].isdigit() else _MONTHS.get(match["month"], 0)
        )
        usual = other = _moment(match, month, int(match["day"]))
    else:
        return None
    if not (moment := usual or other):
        return None
    if len(match["year"]) == 2 and moment.year > _LAST_SURE_YEAR:
        return Parsed("century")
    if match["zone"] or match["sign"]:
        try:
            zone = _zone(match, text[slice(*match.span("zone"))])
            usual, other = (_in_utc(each, zone) if each else None for each in (usual, other))
        except (LookupError, OSError, OverflowError, ValueError):
            return Parsed("zone")
    if usual and other:
        return Parsed("date" if usual == other else "1/2/2024", usual, other)
    return Parsed("day" if usual else "month", usual, other)


def _moment(match: re.Match[str], month: int, day: int) -> datetime | None:
    year = int(match["year"])
    if len(match["year"]) == 2:
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    seconds = clock_seconds(match) if match["hour"] else 0
    try:
        return datetime(year, month, day) + timedelta(0, seconds) if seconds <= 86400 else None
    except (OverflowError, ValueError):
        return None


def _zone(match: re.Match[str], name: str) -> tzinfo:
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(-offset if match["sign"] == "-" else offset)
    return ZoneInfo(name) if "/" in name else timezone(timedelta(hours=_ZONES[name.upper()]))


def _in_utc(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)
