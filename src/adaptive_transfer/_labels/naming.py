"""Which class an answer names, however a person or a language model has put it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

from .._notation.numerals import PLAIN_NUMBER
from .._strings import NO, YES, as_text
from .fields import HEADING, without_asides
from .spelling import BREAK, REASON, is_abstention, label_key, number_in, unwrapped

# Each mention of a class becomes one private character, so that its own punctuation and
# words cannot be taken for those of the answer.
_FIRST_MARK = 0xE000
_MARK = "[\ue000-\uf8ff]"
_UNMARKED = "[^\ue000-\uf8ff]"
_MARKUP = re.compile(
    r"""[\s*_#>`"\u201c\u201d\u2018\u00ab\u00bb]+|(?<!\w)['\u2019]|['\u2019](?!\w)"""
)
_END = r"\b(?:(?![ /-]?[^\W\d])|(?= because| since| as ))"  # unlike the "no" of "no doubt"
_FOUND = "detected|found|present|seen|observed|identified|suspected|evident|likely"
_LEFT_OPEN = re.compile(
    rf"{_MARK}\W*[:?=(-]\W*(?:null|n/a|un(?:known|clear|sure|certain)|maybe|hard to say){_END}"
)
_ASKED = re.compile(  # as in "Is this spam?" and "Spam detected:"
    rf"(?:^|(?<=[.!\n]))\W{{0,4}}(?:is (?:this|it|the \w+)(?: \w+)?? (?:an? )?)?"
    rf"({_MARK})(?: (?:{_FOUND}))?(?=\W*[:?])"
)
_DENIALS = [
    re.compile(pattern)
    for pattern in (
        rf"({_MARK})\W*[:?=]\W*(?:none|(?:very )?unlikely){_END}",
        rf"({_MARK})\W*[:?=(-]\W*(?:no?|false|absent|negative|ruled out){_END}",
        rf"({_MARK})(?: is| was|\W*[:?=(-])?[\s\"'*]+not (?:{_FOUND})",
        rf"({_MARK})\W*[:?=(-]\W*no (?:signs?|evidence|indications?)(?: found)?{_END}",
        rf"\bno (?:signs?|evidence|indications?) of ({_MARK})",
        rf"\bi (?:do not|don['\u2019]t) (?:think|believe) (?:\w+ ){{0,3}}?"
        rf"(?:is|are|it['\u2019]s) (?:an? )?({_MARK})",
    )
]
_NUMBER = r"(?P<number>\d*\.?\d+)(?P<percent> ?%)?"
_CHANCES = [  # as in "spam: 0.02" and "2% spam"
    re.compile(
        rf"(?P<mark>{_MARK})(?:[ _](?:probability|chance|score|likelihood))?"
        rf"""["'*]*\s*[:=]["'*\s]*{_NUMBER}"""
        r"(?: likely| chance| probability)?(?! ?\w)"
    ),
    re.compile(rf"{_NUMBER}(?<=%) (?:(?:chance|probability) of )?(?P<mark>{_MARK})"),
]
# Alone, this may as well say how sure the answer is.
_IN_BRACKETS = re.compile(rf"(?P<mark>{_MARK}) ?\({_NUMBER}\)")
# A second field, whose "low" or "high" is about the answer.
_CONFIDENCE = re.compile(
    r"""(?:^|[,.;(\n])["'*\s]*(?:confidence|certainty)\W+(?:very )?\w+(?:[./]\d+)?%?"""
)
_LINK = (
    r"is|are|was|it['\u2019]s|be|seems?|appears?|looks?|as|like|say|choose|considered"
    r"|so|therefore|thus|hence|option"
)
_FILLER = r"(?:(?:an?|most|quite|rather|somewhat|\w+ly) )*"
_CLAIM = re.compile(
    rf"(?:- |(?P<lead>{_UNMARKED}*?\b(?:{_LINK})) {_FILLER})?"
    rf"(?P<denial>(?:not|non)[ -]?{_FILLER})?(?P<mark>{_MARK})(?P<rest> {_UNMARKED}+)?"
)
_HEDGE = re.compile(
    r"n['\u2019]t\b|\b(?:no|not|never|cannot|unable|neither|nor|or|if|unless|whether|may|might"
    r"|could|hard|difficult|unclear|unsure|unlikely|hardly|barely|doubt|insufficient)\b"
)
_HEADING = re.compile(rf"(?:.* )?(?:{HEADING})(?: is)?")
_SHORTEST_WORD = 4  # A shorter name, such as "no" or "A", may be any word of a sentence.


class _Claim(NamedTuple):
    """A clause that gives a class. The lower its rank, the more it counts."""

    rank: int
    number: int | None


_ANNOUNCED, _ALONE, _STATED, _IN_A_REASON = range(4)


def _chance(match: re.Match[str]) -> float:
    return float(match["number"]) / (100 if match["percent"] else 1)


def _as_claim(n_classes: int, match: re.Match[str]) -> str:
    """A class with its chance is claimed if it may be the likeliest, and else denied."""
    return "not " * (_chance(match) < 1 / n_classes) + match["mark"]


def _likeliest(text: str) -> str | None:
    """If several classes have a chance each, the mark of the one that leads, or nothing."""
    for pattern in (*_CHANCES, _IN_BRACKETS):
        chances = {match["mark"]: _chance(match) for match in pattern.finditer(text)}
        if len(chances) > 1:
            leaders = [mark for mark in chances if chances[mark] == max(chances.values())]
            return leaders[0] if len(leaders) == 1 else ""
    return None


class Naming:
    """Gives the number of the class that an answer names, or None."""

    def __init__(self, classes: Iterable[Any]) -> None:
        self._names = [as_text(label) for label in classes]
        self._exact = {name: number for number, name in enumerate(self._names)}
        self._keys = {label_key(name): number for name, number in self._exact.items()}
        for words in (YES, NO) if len(self._names) == 2 else ():
            if known := sorted(words & self._keys.keys()):
                self._keys = dict.fromkeys(words, self._keys[known[0]]) | self._keys
        numerals = [name for name in self._names if PLAIN_NUMBER.fullmatch(name)]
        values = [float(name) for name in numerals]
        self._values = {
            float(n): self._exact[n] for n in numerals if values.count(float(n)) == 1
        }

    def whole(self, text: str) -> int | None:
        """Of an answer that is only the name, in any spelling."""
        number = self._exact.get(text)
        if number is None:
            number = self._keys.get(label_key(text))
        if number is None and PLAIN_NUMBER.fullmatch(text):
            number = self._values.get(float(text))
        return number

    def __call__(self, text: str) -> int | None:
        number = self.whole(text)
        if number is not None or not self._names or PLAIN_NUMBER.fullmatch(text):
            return number
        claims = list(self._claims(text))
        if not claims and self._values and (value := number_in(text)) is not None:
            return self._values.get(value)
        best = min((claim.rank for claim in claims), default=None)
        numbers = [claim.number for claim in claims if claim.rank == best]
        # A model may announce a draft before its final answer.
        return numbers[-1] if best == _ANNOUNCED or len(set(numbers)) == 1 else None

    def _claims(self, text: str) -> Iterator[_Claim]:
        text = unicodedata.normalize("NFC", unwrapped(text).casefold())
        text = without_asides(text, self._mentions.search)
        text = re.sub(r"\b(is|are|was)n['\u2019]t\b", r"\1 not", re.sub(_MARK, "", text))
        text = self._mentions.sub(self._mark, _CONFIDENCE.sub("", text))
        if (leader := _likeliest(text)) is not None:
            text = leader
        text = _LEFT_OPEN.sub("", _ASKED.sub(r" \1", text))
        for chance in _CHANCES:
            text = chance.sub(partial(_as_claim, max(len(self._names), 2)), text)
        for denial in _DENIALS:
            text = denial.sub(r"not \1", text)
        is_announced = False
        for place, part in enumerate(REASON.split(text)):
            clauses = (_MARKUP.sub(" ", clause).strip() for clause in BREAK.split(part))
            for clause in filter(None, clauses):
                if claim := self._claim(" ".join(clause.split()), is_announced, place > 0):
                    yield claim
                elif is_announced and is_abstention(clause):
                    yield _Claim(_ANNOUNCED, None)
                is_announced = bool(_HEADING.fullmatch(clause))

    def _claim(self, clause: str, is_announced: bool, is_reason: bool) -> _Claim | None:
        if not (match := _CLAIM.fullmatch(clause)):
            return None
        number = ord(match["mark"]) - _FIRST_MARK
        lead = match["lead"]
        if match["rest"] and (not lead or len(self._names[number]) < _SHORTEST_WORD):
            return None
        if re.search(r"\bbut\b.*(?:\bnot|n['\u2019]t)$", match["rest"] or ""):
            return None
        if _HEDGE.search(clause[: match.start("denial" if match["denial"] else "mark")]):
            return None
        if match["denial"]:
            if len(self._names) != 2:
                return None
            number = 1 - number
        if is_announced or (lead and not match["rest"] and _HEADING.fullmatch(lead)):
            return _Claim(_ANNOUNCED, number)
        return _Claim(_IN_A_REASON if is_reason else _STATED if lead else _ALONE, number)

    @cached_property
    def _spellings(self) -> list[str]:
        """The longest first. Within a sentence, a digit stands only for itself."""
        own = set(map(label_key, self._names))
        return sorted((k for k in self._keys if k and (k in own or not k.isdigit())), key=len)[
            ::-1
        ]

    @cached_property
    def _mentions(self) -> re.Pattern[str]:
        def pattern(key: str) -> str:
            words = re.split(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", key)
            return r"[ _-]+".join(map(re.escape, words)) + r"(?:\.0+)?" * key.isdigit()

        names = "|".join(f"({pattern(key)})" for key in self._spellings)
        return re.compile(rf"(?<![^\W_])(?<!\d[.,])(un|non)??(?:{names})(?![^\W_]|[.,]\d)")

    def _mark(self, mention: re.Match[str]) -> str:
        key = self._spellings[(mention.lastindex or 0) - 2]
        return "not " * bool(mention[1]) + chr(_FIRST_MARK + self._keys[key])
