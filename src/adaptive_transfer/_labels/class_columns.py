"""Columns that together are one labeller, with a chance for each class."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from .._data.table import Table, kind_of
from .._strings import NO, YES, as_text
from .features import numbers_of
from .spelling import label_key, number_in

_TOTALS = (1.0, 100.0)
_ROUNDING = 0.03  # as a share of the total
_MOSTLY = 0.95
_MOST_CELLS_READ = 20
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_DENIALS = frozenset({"not", "non", "no"})


class ClassColumns(NamedTuple):
    name: str
    columns: list[str]
    places: list[int | None] | None  # each column's class, if their names say
    total: float | None  # that stands for certainty; None if they hold logs


def find_class_columns(
    table: Table, names: Sequence[str], classes: Sequence[Any]
) -> list[ClassColumns]:
    """Those that add up to 1 or to 100, or are named alike but for each of many classes."""
    if len(names) < 2 or not classes:
        return []
    families: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for name in (name for name in names if _holds_numbers(table, name)):
        words = _words(name)
        likenesses = [_mention(name, classes)[1], words[:-1], words[1:], words[:1], ()]
        for rank, likeness in enumerate(likenesses):
            families[rank, *likeness].append(name)
    found: list[ClassColumns] = []
    for key in sorted(families, key=lambda key: key[0]):
        columns = [n for n in families[key] if not any(n in each.columns for each in found)]
        if len(columns) > 1 and (family := _as_family(table, columns, classes, not key[0])):
            taken = [*names, *(each.name for each in found)]
            is_free = family.name and family.name not in taken
            found.append(family if is_free else family._replace(name=" / ".join(columns)))
    return found


def class_in_name(name: str, classes: Sequence[Any]) -> int | None:
    """The class that a lone column is named for. A digit or a "no" there may be anything."""
    number, _ = _mention(name, classes)
    if number is None:
        return None
    key = label_key(as_text(classes[number]))
    return None if key in YES | NO or number_in(key) is not None else number


def _as_family(
    table: Table, columns: list[str], classes: Sequence[Any], are_alike: bool
) -> ClassColumns | None:
    values = np.column_stack([numbers_of(table, name) for name in columns])
    values = values[~np.isnan(values).any(axis=1)]
    if 2 * len(values) <= table.n_rows or not np.ptp(values, axis=0).any():
        return None
    places = [_mention(name, classes)[0] for name in columns]
    named = [place for place in places if place is not None]
    is_complete = sorted(named) == list(range(len(classes)))
    is_named = is_complete or len(set(named)) == len(columns)
    sums = values.sum(axis=1)
    totals = [t for t in _TOTALS if np.mean(np.abs(sums / t - 1) < _ROUNDING) > _MOSTLY]
    if values.min() < 0 or not totals:
        # Two columns such as gpt_0 and gpt_1 are as likely to be two labellers.
        are_sure = len(classes) > 2 or class_in_name(columns[0], classes) is not None
        if not (are_alike and is_complete and are_sure):
            return None
        totals = [total for total in _TOTALS if 0 <= values.min() <= values.max() <= total]
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns, strict=False))
    name = "".join(letters[0] for letters in shared).rstrip(" _-.:([")
    return ClassColumns(name, columns, places if is_named else None, min(totals, default=None))


def _holds_numbers(table: Table, name: str) -> bool:
    kind = kind_of(table.columns[name])
    if kind != "category":
        return kind == "number"
    cells = table.factors(name)[0][:_MOST_CELLS_READ]
    return 2 * sum(number_in(cell) is not None for cell in cells) > len(cells)


def _mention(name: str, classes: Sequence[Any]) -> tuple[int | None, tuple[str, ...]]:
    """The class that a column's name holds, and the rest of that name."""
    words = _words(name)
    wanted = [_words(as_text(label)) for label in classes]
    for number in sorted(range(len(classes)), key=lambda number: -len(wanted[number])):
        size = len(wanted[number])
        for start in reversed(range(len(words) - size + 1) if size else ()):
            if words[start : start + size] == wanted[number]:
                is_denied = len(classes) == 2 and start and words[start - 1] in _DENIALS
                rest = (*words[: start - bool(is_denied)], *words[start + size :])
                return 1 - number if is_denied else number, rest
    return None, words


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(name))
