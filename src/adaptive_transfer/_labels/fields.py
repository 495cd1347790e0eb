"""An answer in JSON, or in what a language model writes for it."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .._notation.numerals import PLAIN_NUMBER
from .._strings import NO, YES

# The words that announce an answer.
HEADING = (
    r"answer|label|class|classification|category|verdict|prediction|decision|result|sentiment"
)

_FIELD = re.compile(r"""["']([^"']*)["']\s*:\s*(?:"([^"]*)"|'([^']*)'|([^\s,{}\[\]]+))""")
_LIST = re.compile(r"""["'](labels|scores)["']\s*:\s*\[([^\]]*)\]""")
_HEADING = re.compile(rf"{HEADING}|predicted|estimate", re.I)
_ASIDE = re.compile(
    r"confiden|certain|reason|rationale|explan|justif|why|note|comment|currency|success|review"
    r"|^model$|units?$|(\b|_)id$",
    re.I,
)
_CHANCE = re.compile(r"score|prob\w*|confidence", re.I)
_FLAG = re.compile(r"(is_)?(present|detected|found)|status", re.I)
_PRESENCE = re.compile(
    r"true|false|yes|no|absent|positive|negative|(not )?(present|detected|found)", re.I
)
_MOST_WORDS = 3  # in a field that may be the answer
_ROUNDING = 0.03


class Field(NamedTuple):
    key: str
    value: str
    depth: int

    @property
    def is_aside(self) -> bool:
        return bool(_ASIDE.search(self.key)) or self.value.lower() in ("ok", "success")

    @property
    def is_headed(self) -> bool:
        return bool(_HEADING.search(self.key)) and not self.is_aside

    @property
    def is_number(self) -> bool:
        return bool(PLAIN_NUMBER.fullmatch(self.value))

    @property
    def is_plain(self) -> bool:
        """Whether it means nothing without its key."""
        return self.is_number or self.value.lower() in YES | NO

    @property
    def rank(self) -> tuple[bool, bool, int, bool]:
        """The lower, the likelier it is to be the answer."""
        return self.is_aside, not self.is_headed, self.depth, self.is_number


def flattened(text: str) -> str:
    """With each class as the key of what is said of it, where it was a value."""
    if "{" not in text:
        return text
    fields = _fields(text)
    leading = _leading(fields)
    if lists := {key: re.findall(r"""[^\s,"'][^,"']*""", v) for key, v in _LIST.findall(text)}:
        names = lists.get("labels", [])
        said = lists.get("scores", [])
    elif leading and leading[0].is_headed:
        names = [field.value for field in leading if leading[1:]]
        beside = (field for field in fields if field.depth == leading[0].depth)
        said = [field.value for field in beside if _CHANCE.fullmatch(field.key)]
    else:
        flags = [f for f in leading if _FLAG.fullmatch(f.key) and _PRESENCE.fullmatch(f.value)]
        names = [field.value for field in leading if field not in flags and not field.is_plain]
        said = [field.value for field in flags]
    if not names or len(names) != len(said):
        return text
    return json.dumps(dict(zip(names, said, strict=True)), ensure_ascii=False)


def main_field(text: str) -> str | None:
    """Of chances that add up, the name of the highest. "?" if several may be the answer."""
    leading = _leading(_fields(text))
    is_distribution = _are_chances(leading)
    if is_distribution:
        highest = max(float(field.value) for field in leading)
        leading = [field for field in leading if float(field.value) == highest]
    if len(set(leading)) != 1:
        return "?" if leading else None
    return leading[0].key if is_distribution else leading[0].value


def rival_keys(text: str) -> list[str]:
    """Those of several fields, if nothing says which is the answer."""
    leading = _leading(_fields(text))
    keys = sorted({field.key for field in leading})
    return keys if len(keys) > 1 and not _are_chances(leading) else []


def without_asides(text: str, names_a_class: Callable[[str], Any]) -> str:
    """Another field's "false", or a class within an alternative, is not the answer."""
    fields = _fields(text)
    leading = _leading(fields)

    def counts(field: Field) -> bool:
        if leading[0].is_headed and field.depth > leading[0].depth:
            return False
        return not field.is_plain or leading == [field] or bool(names_a_class(field.key))

    if not leading or all(map(counts, fields)):
        return text
    return ", ".join(f'"{field.key}": "{field.value}"' for field in fields if counts(field))


def _fields(text: str) -> list[Field]:
    fields = []
    for match in _FIELD.finditer(text) if "{" in text else ():
        key, *values = match.groups("")
        depth = text.count("{", 0, match.start()) - text.count("}", 0, match.start())
        fields.append(Field(key, "".join(values), depth))
    return fields


def _leading(fields: list[Field]) -> list[Field]:
    short = [f for f in fields if f.is_headed or len(f.value.split()) <= _MOST_WORDS]
    best = min((field.rank for field in short), default=None)
    return [field for field in short if field.rank == best]


def _are_chances(fields: list[Field]) -> bool:
    if len(fields) < 2 or not fields[0].is_number:
        return False
    return abs(sum(float(field.value) for field in fields) - 1) < _ROUNDING
