"""What one column of cheap labels holds: classes, words of its own, or scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.features import Feature
from .._data.table import Table, as_whole, kind_of
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS, count_groups
from .._strings import as_text, listed
from .codes import (
    MOST_CLASSES,
    MOST_GRADES,
    STRAY_SHARE,
    are_for_no_answer,
    are_grades,
    are_signs,
    are_unnamed,
    as_codes,
    bounds,
)
from .features import AnswerFeature, ScoreFeature, named_classes, numbers_of
from .fields import rival_keys
from .naming import Naming
from .spelling import ends_in_a_chance, gist, is_abstention, label_key, opening, unwrapped

NAMES = "answers that name the classes"

_COVERED = 0.8  # by whole answers that recur; with less, their openings are the words
_LEAST_READ = 0.3  # of the answers, for a column to hold labels at all
_MOST_EXAMPLES = 5
_MOST_TEXTS_READ = 200


class Cheap(NamedTuple):
    """A labeller's column."""

    table: Table
    name: str
    sampling: Sampling  # of the table's rows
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
        parts = [NAMES] if self.n_classes else []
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
        return _scores(cheap, classes)
    weights = cheap.sampling.weights[numbers >= 0]
    counts = np.bincount(
        numbers[numbers >= 0], weights / weights.mean() if len(weights) else None, len(distinct)
    )
    texts = list(map(as_text, distinct))
    places = named_classes(table, name, classes)
    _refuse_rival_fields(name, texts, places)
    is_silent = [
        place is None and is_abstention(text) for text, place in zip(texts, places, strict=True)
    ]
    counts[is_silent] = 0
    if counts[are_unnamed(places)].any() and (values := _values(cheap, counts)) is not None:
        peers = (numbers_of(table, peer) for peer in cheap.peers)
        if are_signs(values, places, classes, peers):
            return _words(cheap, classes, texts, counts, [None] * len(places))
        counts[are_unnamed(places) & are_for_no_answer(values, classes)] = 0
        places = as_codes(values, counts, places, classes)
        if are_unnamed(places).all() and not are_grades(
            values[counts > 0], classes, has_grades
        ):
            return _scores(cheap, classes)
    if _all_ask_of_one_class(cheap, classes, texts, counts, places):
        places = [None] * len(places)
    return _words(cheap, classes, texts, counts, places)


def name_classes(theirs: Sequence[Any], ours: Sequence[Any]) -> list[int | None]:
    """The one of `ours` that each of a source's classes names, if any."""
    naming = Naming(ours)
    places = [naming(as_text(label)) for label in theirs]
    if len(theirs) > 1 and len(set(places)) == 1:  # as "fraud: high" and "fraud: low" do
        places = [naming.whole(as_text(label)) for label in theirs]
    table = Table({"": np.array(list(map(as_text, theirs)), object)}, len(theirs))
    values = numbers_of(table, "")
    if np.isnan(values).any():
        return places
    if are_signs(values, places, ours):
        return [None] * len(places)
    counts = 1 - (are_unnamed(places) & are_for_no_answer(values, ours))
    return as_codes(values, counts, places, ours)


def speaks(feature: Feature, table: Table) -> np.ndarray:
    codes = feature.read(table, "X")
    return codes < (len(feature.levels) if feature.kind == "category" else np.inf)


def examples(cells: np.ndarray) -> str:
    """The commonest. They may be one person's, so they are for a warning and no file."""
    common = Counter(map(as_text, cells.tolist())).most_common(_MOST_EXAMPLES)
    return listed(text for text, _ in common)


def _refuse_rival_fields(name: str, texts: list[str], places: list[int | None]) -> None:
    some = list(zip(texts, places, strict=True))[:_MOST_TEXTS_READ]
    rivals = [rival_keys(unwrapped(text)) for text, place in some if place is None]
    rivals = [keys for keys in rivals if keys]
    if 2 * len(rivals) > len(some):
        raise ValueError(
            f"The answers of {name!r} have the fields {listed(rivals[0])}, and any may be the "
            "label. Keep only that one, or call it 'answer'."
        )


def _values(cheap: Cheap, counts: np.ndarray) -> np.ndarray | None:
    """Each distinct answer's number, if most rows give one."""
    numbers = cheap.table.factors(cheap.name)[1]
    values = np.full(len(counts) + 1, np.nan)
    values[numbers] = numbers_of(cheap.table, cheap.name)
    return values[:-1] if 2 * counts[~np.isnan(values[:-1])].sum() > counts.sum() else None


def _all_ask_of_one_class(
    cheap: Cheap,
    classes: Sequence[Any],
    texts: list[str],
    counts: np.ndarray,
    places: list[int | None],
) -> bool:
    """As "fraud: high" and "fraud: low" do. What they answer comes after its name."""
    named = np.where(are_unnamed(places), 0, counts)
    if len(set(places) - {None}) != 1:
        return False
    recurring = _recurring(cheap, texts, named, gist)
    if len(recurring) < 2 or _coverage(recurring) < _COVERED * named.sum():
        return False
    return all(place is None for place in map(Naming(classes).whole, recurring))


def _scores(cheap: Cheap, classes: Sequence[Any]) -> Answers:
    low, high = bounds(numbers_of(cheap.table, cheap.name), classes)
    return Answers(ScoreFeature(cheap.name, "number", low=low, high=high), [], {})


def _words(
    cheap: Cheap,
    classes: Sequence[Any],
    texts: list[str],
    counts: np.ndarray,
    places: list[int | None],
) -> Answers:
    unnamed = are_unnamed(places)
    n_named = counts[~unnamed].sum()
    left = np.where(unnamed, counts, 0)
    recurring = _recurring(cheap, texts, left, gist)
    if sum(recurring.values()) < _COVERED * left.sum() or len(recurring) > MOST_CLASSES:
        openings = _recurring(cheap, texts, left, opening)
        # Such an answer goes on to say something else, or it would have named that class.
        is_class = Naming(classes if n_named else ()).whole
        openings = {word: count for word, count in openings.items() if is_class(word) is None}
        recurring = max(recurring, openings, key=_coverage)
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
    are_strays = n_named and n_recurring < STRAY_SHARE * counts.sum()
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
        if not (is_abstention(word) or ends_in_a_chance(word)):
            key = label_key(word)
            spellings.setdefault(key, Counter())[word] += counts[number]
            word_of[number] = places.setdefault(key, len(places))
    words = word_of[cheap.table.factors(cheap.name)[1]]
    sizes = count_groups(words[words >= 0], cheap.sampling.people[words >= 0], len(places))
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
