"""From the label columns of files, which are read as text, to classes or numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._data.labels import MOST_WHOLE_CLASSES
from .._data.proxy import NO, YES
from .._data.table import as_text, factorize, gaps
from .._files import find_column, read_labels
from .._strings import fold

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_AMOUNT = re.compile(r"\W*\d")


def are_amounts(texts: np.ndarray) -> bool:
    """Whether the values are so many, or so fine, that a file's notation of numbers matters."""
    every = factorize(texts)[0]
    distinct = [text for text in every if _AMOUNT.match(text)]
    fine = any(re.search(r"\d[.,]\d*[1-9]", text) for text in distinct)
    many = len(distinct) > (2 if fine else MOST_WHOLE_CLASSES)
    return many and 2 * len(distinct) > len(every)


def spell_labels(columns: Sequence[np.ndarray], known: Sequence[Any] = ()) -> list[np.ndarray]:
    """One spelling for each label in all the columns, preferably a `known` one.

    A column of whole numbers comes as those. Gaps are None, and numbers stay as they are.
    """
    texts = iter(read_labels([column for column in columns if column.dtype == object]))
    spelled = [next(texts) if column.dtype == object else column for column in columns]
    wanted = {fold(as_text(label)): label for label in known}
    return [_typed(c, wanted) if c.dtype == object else c for c in spelled]


def present(labels: np.ndarray) -> np.ndarray:
    """The labels that are no gap, as an array of their own type."""
    found = labels[~gaps(labels)]
    return found if not len(found) or isinstance(found[0], str) else np.array(found.tolist())


def as_feature(labels: np.ndarray) -> np.ndarray:
    """A column of labels, as a table holds one."""
    return labels if present(labels).dtype == object else labels.astype(float)


def match_source_classes(
    target: np.ndarray,
    sources: list[np.ndarray],
    positive: str | None,
    source_positive: str | None,
) -> list[np.ndarray]:
    """The sources' labels in the target's words, where two classes are spelled two ways."""
    ours = _count([target])
    theirs = _count(sources)
    if source_positive is None:
        if ours and max(len(ours), len(theirs)) <= 2 < len(ours | theirs):
            raise ValueError(
                f"The source's labels {_sorted(theirs)} are named unlike the target's "
                f"{_sorted(ours)}. Name the source's positive class with --source-positive."
            )
        return sources
    classes = _sorted(ours)
    for pair in zip(NO, YES, strict=True):
        if len(classes) == 1 and fold(as_text(classes[0])) in pair:
            other = pair[1 - pair.index(fold(as_text(classes[0])))]
            classes = sorted([classes[0], type(classes[0])(other)])
    if len(classes) != 2:
        raise ValueError(f"--source-positive needs a target of two classes, not {classes[:5]}.")
    chosen = find_positive(classes, [ours[label] for label in classes], positive)
    meaning = dict.fromkeys(theirs, classes[1 - chosen])
    meaning[_sorted(theirs)[_place("--source-positive", source_positive, _sorted(theirs))]] = (
        classes[chosen]
    )
    return [np.fromiter(map(meaning.get, labels), object, len(labels)) for labels in sources]


def find_positive(
    classes: Sequence[Any], counts: Sequence[float], named: str | None = None
) -> int:
    """Which of two classes is `named`, or else is 1, true or yes, or else is the rarer."""
    if named is not None:
        return _place("--positive", named, classes)
    names = [fold(as_text(label)) for label in classes]
    return next(
        (names.index(word) for word in YES if word in names), int(counts[1] <= counts[0])
    )


def _typed(labels: np.ndarray, wanted: dict[str, Any]) -> np.ndarray:
    distinct, numbers = factorize(labels)
    whole = all(text.removeprefix("-").isdecimal() for text in distinct)
    fine = len(distinct) > 2 and all(map(_PLAIN_NUMBER.fullmatch, distinct))
    kind: Any = int if whole else float if fine else str
    found = [wanted.get(fold(text), kind(text)) for text in distinct]
    return np.array([*found, None], object)[numbers]


def _count(columns: list[np.ndarray]) -> Counter[Any]:
    return sum((Counter(present(column).tolist()) for column in columns), Counter())


def _sorted(counts: Counter[Any]) -> list[Any]:
    return sorted(counts, key=lambda label: (isinstance(label, str), label))


def _place(option: str, value: str, labels: Sequence[Any]) -> int:
    (spelled,) = read_labels([np.array([value], object)])
    names = list(map(as_text, labels))
    if (found := find_column(spelled[0] or value, names)) is None:
        raise ValueError(f"{option} {value!r} is not one of the labels {list(labels)[:20]}.")
    return names.index(found)
