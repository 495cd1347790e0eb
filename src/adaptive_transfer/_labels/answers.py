"""What one column of cheap labels holds: classes, words of its own, or scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.features import Feature
from .._data.table import Table, as_whole, kind_of
from .._inference.summaries import FEWEST_ROWS, count_groups
from .._strings import as_text, listed
from .features import AnswerFeature, ScoreFeature, named_classes, numbers_of
from .naming import Naming
from .spelling import gist, is_abstention, label_key, opening

MOST_CLASSES = 100
MOST_GRADES = 10  # More distinct whole numbers than this may well be amounts.

_STRAY_SHARE = 0.05  # Beside answers that name classes, others are strays below this share.
_COVERED = 0.8  # by whole answers that recur; with less, their openings are the words
_LEAST_READ = 0.3  # of the answers, for a column to hold labels at all
_MOST_EXAMPLES = 5
_CODES_FOR_NO_ANSWER = frozenset({-999, -99, -9, -1, 9, 99, 999, 9999})


class Cheap(NamedTuple):
    """A labeller's column."""

    table: Table
    name: str
    people: np.ndarray  # who each row is of
    peers: Sequence[str] = ()  # the columns of all the labellers that come with it


class Answers(NamedTuple):
    """How a column is read."""

    feature: AnswerFeature | ScoreFeature
    labels: list[Any]  # what each of its levels stands for, in the user's type
    further: dict[Any, float]  # answers that recur and name no class, with their shares

    @property
    def n_classes(self) -> int:
        return getattr(self.feature, "n_classes", 0)

    @property
    def words(self) -> list[Any]:
        return self.labels[self.n_classes :]

    @property
    def meaning(self) -> str:
        parts = ["answers that name the classes"] if self.n_classes else []
        if self.words:
            parts.append(f"its own answers {listed(self.words)}, which the true labels explain")
        elif self.further:
            parts.append(f"{listed(self.further)} as no class")
        return ", and ".join(parts) or "no answer"


def read_answers(cheap: Cheap, classes: Sequence[Any], has_grades: bool = False) -> Answers:
    """With `has_grades`, a few whole numbers that name no class are words, and no scores."""
    table, name, *_ = cheap
    kind = kind_of(table.columns[name])
    if kind not in ("number", "category", None):
        raise ValueError(f"Column {name!r} holds {kind}s, not labels.")
    distinct, numbers = table.factors(name)
    if kind == "number" and len(distinct) > 3 * MOST_CLASSES:
        return _scores(cheap)
    counts = np.bincount(numbers[numbers >= 0], minlength=len(distinct))
    texts = list(map(as_text, distinct))
    places = named_classes(table, name, classes)
    is_silent = [
        place is None and is_abstention(text) for text, place in zip(texts, places, strict=True)
    ]
    counts[is_silent] = 0
    if counts[_are_unnamed(places)].any() and (values := _values(cheap, counts)) is not None:
        if _are_signs(values, cheap):
            places = [None] * len(places)
        else:
            counts[_are_unnamed(places) & _are_codes_for_no_answer(values, classes)] = 0
            places = _as_codes(values, counts, places, classes)
        if not any(place is not None for place in places):
            n_grades = _most_grades(classes) if has_grades else len(classes)
            if not _are_grades(values[counts > 0], n_grades, has_grades):
                return _scores(cheap)
    return _words(cheap, classes, texts, counts, places)


def name_classes(theirs: Sequence[Any], ours: Sequence[Any]) -> list[int | None]:
    """The one of `ours` that each of a source's classes names, if any."""
    places = [Naming(ours)(as_text(label)) for label in theirs]
    table = Table({"": np.array(list(map(as_text, theirs)), object)}, len(theirs))
    values = numbers_of(table, "")
    if np.isnan(values).any():
        return places
    if None in places and set(values.tolist()) == {-1, 1}:
        return [None, None]
    counts = 1 - (_are_unnamed(places) & _are_codes_for_no_answer(values, ours))
    return _as_codes(values, counts, places, ours)


def speaks(feature: Feature, table: Table) -> np.ndarray:
    codes = feature.read(table, "X")
    return codes < (len(feature.levels) if feature.kind == "category" else np.inf)


def examples(cells: np.ndarray) -> str:
    """The commonest. They may be one person's, so they are for a warning and no file."""
    common = Counter(map(as_text, cells.tolist())).most_common(_MOST_EXAMPLES)
    return listed(text for text, _ in common)


def _most_grades(classes: Sequence[Any]) -> int:
    return max(MOST_GRADES, 3 * len(classes)) if len(classes) else MOST_CLASSES


def _are_unnamed(places: Sequence[int | None]) -> np.ndarray:
    return np.array([place is None for place in places], bool)


def _values(cheap: Cheap, counts: np.ndarray) -> np.ndarray | None:
    """Each distinct answer's number, if most rows give one."""
    numbers = cheap.table.factors(cheap.name)[1]
    values = np.full(len(counts) + 1, np.nan)
    values[numbers] = numbers_of(cheap.table, cheap.name)
    return values[:-1] if 2 * counts[~np.isnan(values[:-1])].sum() > counts.sum() else None


def _are_signs(values: np.ndarray, cheap: Cheap) -> bool:
    """-1 and 1 are a no and a yes, unless a labeller beside it has both -1 and 0."""
    if set(values[~np.isnan(values)].tolist()) != {-1, 1}:
        return False
    columns = (numbers_of(cheap.table, name) for name in cheap.peers)
    return not any(np.nanmin(column) == -1 for column in columns if 0 in column)


def _are_codes_for_no_answer(values: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Such as 99, far from all others, or -1 where no other is negative."""
    known = np.array([label for label in classes if not isinstance(label, str)], float)
    found = np.zeros(len(values), bool)
    for code in _CODES_FOR_NO_ANSWER.intersection(values.tolist()) if len(classes) else ():
        others = np.r_[values[(values != code) & ~np.isnan(values)], known]
        if len(others) and (others.min() >= 0 if code == -1 else _is_far(code, others)):
            found |= values == code
    return found


def _is_far(code: float, others: np.ndarray) -> bool:
    return bool(np.abs(others - code).min() > max(np.ptp(others), 1))


def _as_codes(
    values: np.ndarray, counts: np.ndarray, places: list[int | None], classes: Sequence[Any]
) -> list[int | None]:
    """The classes that numbers name, or none if they are a scale, or a coding, of their own."""
    given = (counts > 0) & ~np.isnan(values)
    is_stray = given & _are_unnamed(places)
    strays = np.unique(values[is_stray])
    codes = np.unique(values[given])
    are_many = len(strays) > 1 if len(classes) == 2 else len(codes) > _most_grades(classes)
    are_common = counts[is_stray].sum() >= _STRAY_SHARE * counts.sum()
    is_scale = np.any(strays % 1) or (are_common and are_many)
    # As with 1 and 2 for the classes 0 and 1.
    named = {
        (value, place) for value, place in zip(values, places, strict=True) if place is not None
    }
    is_shifted = (
        len(strays)
        and len(codes) == len(classes)
        and any(np.searchsorted(codes, value) != place for value, place in named)
    )
    return [None] * len(places) if is_scale or is_shifted else places


def _are_grades(values: np.ndarray, most: int, has_grades: bool) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 2:
        return has_grades
    return len(distinct) <= most and not np.any(distinct % 1)


def _scores(cheap: Cheap) -> Answers:
    values = numbers_of(cheap.table, cheap.name)
    outside = np.unique(values[(values < 0) | (values > 1)])
    is_code = (
        len(outside) == 1 and outside[0] in _CODES_FOR_NO_ANSWER and np.any(values % 1 > 0)
    )
    feature = ScoreFeature(cheap.name, "number", abstention=outside[0] if is_code else np.nan)
    return Answers(feature, [], {})


def _words(
    cheap: Cheap,
    classes: Sequence[Any],
    texts: list[str],
    counts: np.ndarray,
    places: list[int | None],
) -> Answers:
    unnamed = _are_unnamed(places)
    n_named = counts[~unnamed].sum()
    left = np.where(unnamed, counts, 0)
    recurring = _recurring(cheap, texts, left, gist)
    if sum(recurring.values()) < _COVERED * left.sum() or len(recurring) > MOST_CLASSES:
        recurring = max(recurring, _recurring(cheap, texts, left, opening), key=_coverage)
    n_recurring = sum(recurring.values())
    if len(recurring) > MOST_CLASSES:
        raise ValueError(
            f"{cheap.name!r} has {len(recurring):,} answers that recur. The limit is "
            f"{MOST_CLASSES} classes."
        )
    if (
        n_named + n_recurring < _LEAST_READ * counts.sum()
        and np.count_nonzero(left) > MOST_GRADES
    ):
        strays = np.array(texts, object)[left > 0]
        raise ValueError(
            f"{cheap.name!r} does not hold labels: most of its answers, such as "
            f"{examples(strays)}, do not recur, and name none of the classes "
            f"{list(classes)[:20]}."
        )
    labels = _typed(cheap, list(recurring))
    shares = [count / counts.sum() for count in recurring.values()]
    are_strays = n_named and n_recurring < _STRAY_SHARE * counts.sum()
    named = list(classes) if n_named or not recurring else []
    levels = [*named, *([] if are_strays else labels)]
    feature = AnswerFeature(
        cheap.name,
        "category",
        has_gaps=True,
        levels=tuple(map(as_text, levels)),
        n_classes=len(named),
    )
    return Answers(feature, levels, dict(zip(labels, shares, strict=True)))


def _recurring(
    cheap: Cheap, texts: list[str], counts: np.ndarray, shorten: Callable[[str], str]
) -> dict[str, int]:
    """The commonest spelling and the rows of each word that enough people have."""
    spellings: dict[str, Counter[str]] = {}
    word_of = np.full(len(texts) + 1, -1)
    places: dict[str, int] = {}
    for number in np.flatnonzero(counts):
        word = shorten(texts[number])
        if not is_abstention(word):
            key = label_key(word)
            spellings.setdefault(key, Counter())[word] += counts[number]
            word_of[number] = places.setdefault(key, len(places))
    words = word_of[cheap.table.factors(cheap.name)[1]]
    sizes = count_groups(words[words >= 0], cheap.people[words >= 0], len(places))
    found = {
        min(seen, key=lambda word: (-seen[word], word)): seen.total()
        for seen, size in zip(spellings.values(), sizes, strict=True)
        if size >= FEWEST_ROWS
    }
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def _coverage(recurring: dict[str, int]) -> int:
    return sum(recurring.values()) * (len(recurring) <= MOST_CLASSES)


def _typed(cheap: Cheap, words: list[str]) -> list[Any]:
    kind = cheap.table.types.get(cheap.name)
    if kind is None and cheap.table.columns[cheap.name].dtype == object:
        return words
    values = np.array(words, float)
    return (values.astype(bool) if kind is bool else as_whole(values)).tolist()
