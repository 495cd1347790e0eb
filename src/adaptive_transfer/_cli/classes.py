"""From the label columns of files to two classes, one of which is positive."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._data.table import as_text
from .._files import find_column, read_labels
from .._strings import fold

_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")


def settle_labels(
    target: np.ndarray,
    sources: list[np.ndarray],
    positive: str | None,
    source_positive: str | None,
) -> tuple[np.ndarray, list[np.ndarray], Any]:
    """Each column in the target's spelling, with None for gaps, and the positive class."""
    target, *sources = read_labels([target, *sources])
    ours = _count([target])
    theirs = _count(sources)
    for role, counts in (("target", ours), ("source", theirs)):
        if len(counts) > 2:
            raise ValueError(
                f"The {role}'s label must have two values, but has {len(counts)}, such as "
                f"{[label for label, _ in counts.most_common(5)]}."
            )
    classes = sorted(ours if source_positive else ours | theirs)
    for pair in zip(_NO, _YES, strict=True):
        if len(classes) == 1 and fold(classes[0]) in pair:
            classes = sorted(find_column(word, classes) or word for word in pair)
    if len(classes) > 2:
        raise ValueError(
            f"The source's labels {sorted(theirs)} are named unlike the target's "
            f"{sorted(ours)}. Name the source's positive class with --source-positive."
        )
    if len(classes) < 2:
        raise ValueError(f"Two labels are needed, but the files hold only {classes}.")
    if positive is None:
        positive = classes[default_positive(classes, [(ours or theirs)[c] for c in classes])]
    positive = _match("--positive", positive, classes)

    whole = are_whole_numbers(classes)
    typed: dict[Any, Any] = {label: int(label) if whole else label for label in classes}
    source_typed = typed
    if source_positive is not None:
        (negative,) = set(classes) - {positive}
        source_typed = dict.fromkeys(theirs, typed[negative])
        source_typed[_match("--source-positive", source_positive, sorted(theirs))] = typed[
            positive
        ]
    return _apply(typed, target), [_apply(source_typed, s) for s in sources], typed[positive]


def default_positive(classes: Sequence[Any], counts: Sequence[float]) -> int:
    """Which class is 1, true or yes, or else the rarer one."""
    names = [fold(as_text(label)) for label in classes]
    named = [names.index(word) for word in _YES if word in names]
    return named[0] if named else int(counts[1] <= counts[0])


def are_whole_numbers(labels: Iterable[str]) -> bool:
    return all(label.removeprefix("-").isdecimal() for label in labels)


def _count(columns: list[np.ndarray]) -> Counter[str]:
    counts: Counter[Any] = sum((Counter(column.tolist()) for column in columns), Counter())
    del counts[None]
    return counts


def _match(option: str, value: str, labels: list[str]) -> str:
    (spelled,) = read_labels([np.array([value], object)])
    if (found := find_column(spelled[0] or value, labels)) is None:
        raise ValueError(f"{option} {value!r} is not one of the labels {labels}.")
    return found


def _apply(typed: dict[Any, Any], labels: np.ndarray) -> np.ndarray:
    return np.fromiter(map(typed.get, labels), object, len(labels))
