"""What a cell of text means."""

import re
import unicodedata

from .dates import read_date
from .formulas import restored
from .numerals import read_number
from .shapes import Parsed

_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_ERRORS |= {"#spill!", "#calc!"}
MISSING = {"", "na", "n/a", "#na", "<na>", "nan", "nat", "null", "\\n", *_ERRORS}
GAPS = {*MISSING, ".", "?"}  # Among categories, these two are answers like any other.

_LONGEST_VALUE = 64  # No number or date takes more characters.
_LEAST_WORDS_OF_PROSE = 5
_ELEMENT = r"(?:[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf)|nan|null)"
# NumPy, and so pandas, writes spaces and line breaks where others write commas.
_VECTOR = re.compile(rf"\[\s*(?:{_ELEMENT}(?:(?:\s*,\s*|\s+){_ELEMENT})*\s*)?\]", re.ASCII)
NUMPY_NUMBER = r"np\.(?:float|int)\d+\(([^)]*)\)"  # as NumPy 2 writes one within a list
_NUMPY_NUMBER = re.compile(NUMPY_NUMBER)
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")


def read_cell(cell: str) -> Parsed:
    text = restored(cell)
    key = text.lower()
    if key in GAPS:
        return Parsed("missing")
    if len(text) <= _LONGEST_VALUE and (reading := read_number(text) or read_date(text)):
        return reading
    if _VECTOR.fullmatch(_NUMPY_NUMBER.sub(r"\1", key)):
        return Parsed("vector")
    return Parsed("prose" if len(text.split()) >= _LEAST_WORDS_OF_PROSE else "word")


def vector_in(cell: str) -> list[float]:
    """A cell of that shape."""
    inside = _NUMPY_NUMBER.sub(r"\1", cell.strip()[1:-1])
    elements = inside.lower().replace("null", "nan").replace(",", " ")
    return [float(element) for element in elements.split()]


def as_trimmed(cell: str) -> str | None:
    text = unicodedata.normalize("NFC", restored(cell))
    return text if text and not (text[0] == "#" and text.lower() in _ERRORS) else None


def as_category(cell: str) -> str | None:
    text = as_trimmed(cell) or ""
    key = text.lower()
    if key in MISSING:
        return None
    if key in ("true", "false"):
        return key
    return text[:-2] if _WHOLE_FLOAT.fullmatch(text) else text
