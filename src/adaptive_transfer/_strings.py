"""The rules for users' text: when two spellings are one, and what a terminal may get."""

import unicodedata
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

YES = frozenset({"1", "true", "yes"})
NO = frozenset({"0", "false", "no"})


def fold(text: str) -> str:
    """What all spellings of one name or level have in common."""
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def id_key(value: Any) -> str:
    """What all spellings of one id have in common, as 7, 7.0 and "007" do."""
    text = fold(value if isinstance(value, str) else as_text(value))
    return text.lstrip("0") or "0" if text.isdecimal() else text


def printable(line: str, filler: str) -> str:
    """Text from a file must not be able to send a terminal a command."""
    return "".join(c if c.isprintable() else filler for c in line)


def listed(values: Iterable[object], most: int = 10) -> str:
    """The first few values, quoted, for a message."""
    values = list(values)
    shown = ", ".join(f"{value!r:.60}" for value in values[:most])
    return shown + f" and {len(values) - most:,} more" * (len(values) > most)


def as_text(value: Any) -> str:
    """One spelling for a value that may arrive as 7, 7.0 or "7"."""
    whole = (
        isinstance(value, Real)
        and not isinstance(value, Integral)
        and float(value).is_integer()
    )
    return str(int(value) if whole else value)
