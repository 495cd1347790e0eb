"""What a cell of text means."""

import re
import unicodedata

from .dates import read_date
from .formulas import restored
from .numerals import read_number
from .shapes import Reading

_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_ERRORS |= {"#spill!", "#calc!"}
MISSING = {"", "na", "n/a", "#na", "<na>", "nan", "nat", "null", "\\n", *_ERRORS}
GAPS = {*MISSING, ".", "?"}  # Among categories, these two are answers like any other.

_LONGEST_VALUE = 64  # No number or date takes more characters.
_LEAST_WORDS_OF_PROSE = 5
_ELEMENT = r"\s*(?:[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf)|nan|null)\s*"
_VECTOR = re.compile(rf"\[(?:{_ELEMENT}(?:,{_ELEMENT})*)?\]", re.ASCII)
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")


def read_cell(cell: str) -> Reading:
    text = restored(cell)
    key = text.lower()
    if key in GAPS:
        return Reading("missing")
    if len(text) <= _LONGEST_VALUE and (reading := read_number(text) or read_date(text)):
        return reading
    if _VECTOR.fullmatch(key):
        return Reading("vector")
    return Reading("prose" if len(text.split()) >= _LEAST_WORDS_OF_PROSE else "word")


def as_text(cell: str) -> str | None:
    text = unicodedata.normalize("NFC", restored(cell))
    return text if text and not (text[0] == "#" and text.lower() in _ERRORS) else None


def as_category(cell: str) -> str | None:
    text = as_text(cell) or ""
    key = text.lower()
    if key in MISSING:
        return None
    if key in ("true", "false"):
        return key
    return text[:-2] if _WHOLE_FLOAT.fullmatch(text) else text
