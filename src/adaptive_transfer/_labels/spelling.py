"""What an answer comes to, once its markup and its reasons are taken off."""

import json
import re
from contextlib import suppress

from .._notation.cells import MISSING
from .._notation.numerals import PLAIN_NUMBER, read_number
from .._strings import fold
from .fields import flattened, main_field

# The words that start a reason for an answer.
REASON = re.compile(r"\b(?:because|since|due to|given that|as (?=it |the |this |there ))", re.I)
BREAK = re.compile(
    r"[\n:;!?()\[\]{}|=\u2013\u2014\u3002\uff0c\uff1a]|[.,](?!\d)|\s-\s|--|</?\w+>"
)

_WRAPPED = re.compile(
    r"""(\*+|_+|`+|["'])(.+)\1|[\u201c\u2018\u00ab](.+)[\u201d\u2019\u00bb]|\[(.+)\]|\((.+)\)""",
    re.S,
)
_WHOLE_NUMBER = re.compile(r"([-+]?\d{1,30})(?:\.0+|,00?)?", re.ASCII)
_THOUGHTS = re.compile(r"<(think\w*|reasoning)>.*?</\1>", re.S | re.I)
_QUOTED_JSON = re.compile(r'"(\{\\".*?\})"')  # as the arguments of a tool's call are
_HEADED = re.compile(
    r"(?:^|[.!?]\s)[\s*#]*(?:final )?"
    r"(?:answer|label|verdict|score|rating|estimate|(?:estimated|predicted) \w+"
    r"|(?:probability|chance)(?: of [\w -]{1,30})?)\**\s*:\**",
    re.I | re.M,
)
_AROUND_A_NUMBER = re.compile(
    r"^(?:about|around|approximately|roughly|[~\u2248])\s*"
    r"|\s+(?:dollars|euros|pounds|stars?|points?|years|out of \d+)$|(?<=\d)/(?:5|10|100)$",
    re.I,
)
_RANGE = re.compile(r" (?:-|\u2013|to) ")
_MULTIPLE = re.compile(r"(?<=\d)(k| thousand| million)$", re.I)
_CHANCE_AT_THE_END = re.compile(r"[:=(]\s*(?:0?\.\d+|1\.0+|\d+(?:\.\d+)? ?%)[\w )]*$")

_ABSTENTION = re.compile(
    r"[?.\u2026]*|abstain(ed)?|abstention|unsure|not (sure|applicable|enough .*)"
    r"|no (answer|opinion|idea|response)"
    r"|(i['\u2019]m |i am )?(sorry|not sure|unsure|unable)\b.*"
    r"|(i )?(cannot|can ?not|can['\u2019]t|do not know|don['\u2019]t know)\b.*|as an ai\b.*"
)
# These may be a labeller's own answers, but are never taken for a class that was missed.
_DOUBT = re.compile(r"error|none|refused|skip(ped)?|unclear|uncertain|undecided|unknown|\W*")


def bare(text: str) -> str:
    """Without quotes or emphasis around it, or punctuation after it. A* and C++ keep theirs."""
    while True:
        inner = text.strip().rstrip(".!,;:\u3002\uff01")
        if wrapped := _WRAPPED.fullmatch(inner):
            inner = wrapped[wrapped.lastindex or 0]
        if inner == text or not any(map(str.isalnum, inner)):
            return text.strip()
        text = inner


def label_key(text: str) -> str:
    """What all spellings of one label have in common. 1.0 is 1, but 1.10 is not 1.1."""
    key = fold(bare(text))
    whole = _WHOLE_NUMBER.fullmatch(key)
    return str(int(whole[1])) if whole else key


def unwrapped(text: str) -> str:
    """Without a model's thoughts, and with the escapes and the nesting of JSON undone."""
    text = _THOUGHTS.sub("", text)
    if "\\u" in text:
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), ensure_ascii=False)
    return flattened(_QUOTED_JSON.sub(lambda inner: inner[1].replace('\\"', '"'), text))


def gist(text: str) -> str:
    """The answer alone, from JSON or after a heading, and before a "because"."""
    text = unwrapped(text)
    text = main_field(text) or text
    text = _HEADED.split(text)[-1]
    answer, *reason = REASON.split(text, maxsplit=1)
    return bare(answer.rstrip(" -(\u2013\u2014") if reason and answer.strip() else text)


def ends_in_a_chance(text: str) -> bool:
    return bool(_CHANCE_AT_THE_END.search(text))


def opening(text: str) -> str:
    """The first clause of the gist."""
    return bare(next(filter(str.strip, BREAK.split(gist(text))), ""))


def number_in(text: str) -> float | None:
    """The number that an answer gives, if it opens with one, or the middle of its range."""
    if PLAIN_NUMBER.fullmatch(text):
        return float(text)
    answer = gist(text)
    ends = list(map(_number, _RANGE.split(answer, maxsplit=1)))
    numbers = [end for end in ends if end is not None]
    return sum(numbers) / len(numbers) if sorted(numbers) == ends else _number(opening(text))


def _number(text: str) -> float | None:
    numeral, *multiple = _MULTIPLE.split(_AROUND_A_NUMBER.sub("", text))
    if not (parsed := read_number(numeral)):
        return None
    value = parsed.other if parsed.usual is None else parsed.usual
    if value is None or not multiple:
        return value
    return value * (1e6 if "m" in multiple[0].lower() else 1e3)


def is_abstention(text: str) -> bool:
    key = label_key(gist(text))
    return key in MISSING or bool(_ABSTENTION.fullmatch(key))


def is_doubt(text: str) -> bool:
    return bool(_DOUBT.fullmatch(label_key(text)))
