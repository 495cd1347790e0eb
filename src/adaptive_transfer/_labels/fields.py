"""An answer in JSON, or in what a language model writes for it."""

import json
import re

from .._notation.numerals import PLAIN_NUMBER

# The words that announce an answer.
HEADING = (
    r"answer|label|class|classification|category|verdict|prediction|decision|result|sentiment"
)

_FIELD = re.compile(r"""["']([^"']*)["']\s*:\s*(?:"([^"]*)"|'([^']*)'|([^\s,{}\[\]]+))""")
_LIST = re.compile(r"""["'](labels|scores)["']\s*:\s*\[([^\]]*)\]""")
_ASIDE = re.compile(
    r"confiden|certain|reason|rationale|explan|justif|why|note|comment|currency"
    r"|units?$|(\b|_)id$",
    re.I,
)
_CHANCE = re.compile(r"score|prob\w*|confidence", re.I)
_FLAG = re.compile(r"(is_)?(present|detected|found)|status", re.I)
_MOST_WORDS = 3  # in a field that may be the answer
_ROUNDING = 0.03

Fields = list[tuple[str, str]]


def flattened(text: str) -> str:
    """With each class as the key of what is said of it, where it was a value."""
    fields = _fields(text)
    if lists := {key: re.findall(r"""[^\s,"'][^,"']*""", v) for key, v in _LIST.findall(text)}:
        names = lists.get("labels", [])
        said = lists.get("scores", [])
    elif said := [value for key, value in fields if _FLAG.fullmatch(key)]:
        is_headed = any(_is_heading(key) for key, _ in fields)
        others = [(key, value) for key, value in _short(fields) if not _FLAG.fullmatch(key)]
        names = [value for key, value in others if not (is_headed or _ASIDE.search(key))]
    else:
        names = [value for key, value in fields if _is_heading(key)]
        said = [value for key, value in fields if _CHANCE.fullmatch(key) and names[1:]]
    if not names or len(names) != len(said):
        return text
    return json.dumps(dict(zip(names, said, strict=True)), ensure_ascii=False)


def main_field(text: str) -> str | None:
    """In whatever order they come: one that is headed so, or else a word, or else a number.

    Of chances that add up, it is the name of the highest.
    """
    fields = _short(_fields(text))
    chances = {key: float(value) for key, value in fields if PLAIN_NUMBER.fullmatch(value)}
    chances = {key: value for key, value in chances.items() if not _ASIDE.search(key)}
    if len(chances) > 1 and abs(sum(chances.values()) - 1) < _ROUNDING:
        leaders = [key for key in chances if chances[key] == max(chances.values())]
        if not any(_is_heading(key) for key, _ in fields):
            return leaders[0] if len(leaders) == 1 else "?"

    def rank(field: tuple[str, str]) -> tuple[bool, bool, bool, str]:
        key, _ = field
        return bool(_ASIDE.search(key)), not _is_heading(key), key in chances, key

    return min(fields, key=rank)[1] if fields else None


def _fields(text: str) -> Fields:
    found = _FIELD.findall(text) if "{" in text else []
    return [(key, "".join(values)) for key, *values in found]


def _short(fields: Fields) -> Fields:
    return [(k, v) for k, v in fields if _is_heading(k) or len(v.split()) <= _MOST_WORDS]


def _is_heading(key: str) -> bool:
    return bool(re.search(HEADING, key, re.I))
