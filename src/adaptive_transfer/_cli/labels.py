"""The label columns of files, which have no types, as Python would give them."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.ids import many_valued
from .._data.table import EXACT_FLOATS, Table, factorize, gaps, spelled
from .._files import find_column, read_tables
from .._labels.naming import Naming
from .._labels.spelling import is_abstention, label_key
from .._labels.truth import (
    class_number,
    encode_truth,
    from_file,
    is_given,
    kind_of_outcome,
    respell,
)
from .._outcomes import Sample, of_classes
from .._strings import as_text

_OPPOSITES = {0: 1, 1: 0, "no": "yes", "yes": "no", "false": "true", "true": "false"}


class Truth(NamedTuple):
    """A column of true labels."""

    is_there: np.ndarray  # for each row
    labels: np.ndarray  # of those rows
    kind: str  # "classes" or "number"
    classes: list[Any] | None  # those of --classes, in the type of the labels


def read_files(
    paths: Sequence[Path], options: Namespace, labels: Sequence[str], categorical: Sequence[str]
) -> list[dict[str, np.ndarray]]:
    """With `labels`, true and cheap, left for the reader of labels."""
    # Codes such as 1.10, or a class called NA, must reach it as they were written.
    has_classes = options.classes or options.outcome == "classes"
    texts = [name for name in labels if has_classes and find_column(name, [options.label])]
    if options.classes:
        texts = list(labels)
    tables = read_tables(
        paths,
        encoding=options.encoding,
        categorical=categorical,
        text=[*texts, *filter(None, [options.group])],
        labels=labels,
        spare=options.ignore,
    )
    _drop_ignored(tables, options.ignore)
    for table in tables:
        for name in (name for name in table if find_column(name, texts)):
            table[name] = np.where(
                is_given(table[name], options.classes), table[name], np.array(None)
            )
    return tables


def as_features(columns: dict[str, np.ndarray], n_rows: int, options: Namespace) -> Table:
    def among(names: Sequence[str]) -> frozenset[str]:
        return frozenset(name for name in columns if find_column(name, names))

    return Table(
        columns, n_rows, categorical=among(options.categorical), ignored=among(options.ignore)
    )


def _drop_ignored(tables: list[dict[str, np.ndarray]], ignore: Sequence[str]) -> None:
    """An id stays, to say whose a row is."""
    useless = []
    for name in {name for table in tables for name in table if find_column(name, ignore)}:
        holders = [table for table in tables if name in table]
        with suppress(ValueError):
            numbers = [table[name].astype(float) for table in holders]
            if not any(np.any(np.abs(each) >= EXACT_FLOATS) for each in numbers):
                for table, values in zip(holders, numbers, strict=True):
                    table[name] = values
        largest = max(holders, key=lambda table: len(table[name]))
        column = many_valued(Table(largest, len(largest[name])), name)
        if not (column and column.marks_people and column.may_be_id):
            useless += [(table, name) for table in holders]
    for table, name in useless:
        del table[name]


def join_labels(columns: Sequence[np.ndarray]) -> np.ndarray:
    """One below the other, as text if any is."""
    if len({column.dtype for column in columns}) == 1:
        return np.concatenate(columns)
    return np.concatenate([spelled(column) for column in columns])


def whole_numbers(column: np.ndarray) -> np.ndarray:
    """A column as numbers, if every cell is a whole one."""
    distinct, numbers = factorize(column)
    keys = [label_key(text) for text in distinct] if column.dtype == object else [""]
    if not all(key.removeprefix("-").isdecimal() for key in keys):
        return column
    return np.array([*map(int, keys), None], object)[numbers]


def read_truth(column: np.ndarray, options: Namespace) -> Truth:
    if options.classes and options.outcome == "number":
        raise ValueError("--classes cannot be given with --outcome number.")
    option = "classes" if options.classes else options.outcome
    is_there = ~gaps(column)
    labels = column[is_there]
    if options.classes:
        labels = join_labels([labels, np.array(options.classes, object)])
    labels = from_file(labels, option, f"The label {options.label!r}")
    labels, classes = np.split(labels, [is_there.sum()])
    kind = kind_of_outcome(labels, option, "--outcome")
    return Truth(is_there, labels, kind, classes.tolist() or None)


def in_targets_words(column: np.ndarray, truth: Truth, options: Namespace) -> np.ndarray:
    """A source's labels, of which --source-positive alone is the positive class."""
    labels = respell(truth.labels)
    classes = truth.classes or sorted(set(labels.tolist()))
    if len(classes) == 1:
        classes += [
            other
            for one, other in _OPPOSITES.items()
            if label_key(as_text(classes[0])) == str(one)
        ]
    if len(classes) != 2:
        raise ValueError(f"--source-positive needs a target of two classes, not {classes[:5]}.")
    outcome = of_classes(np.array(sorted(classes), object))
    positive = find_positive(
        Sample.simple(outcome, encode_truth(labels, outcome)), options.positive
    )
    assert positive is not None
    distinct, numbers = factorize(spelled(column))
    is_positive = [Naming([options.source_positive])(text) == 0 for text in distinct]
    if not any(is_positive):
        raise ValueError(
            f"--source-positive {options.source_positive!r} is not one of the labels "
            f"{distinct[:20]}."
        )
    meanings = [
        None if is_abstention(text) else outcome.levels[positive if is_it else 1 - positive]
        for text, is_it in zip(distinct, is_positive, strict=True)
    ]
    return np.array([*meanings, None], object)[numbers]


def find_positive(sample: Sample, named: str | None) -> int | None:
    """The class that is `named`, or else the usual one. None unless there are two."""
    outcome = sample.outcome
    usual = outcome.usual_positive(sample.y, sample.weights)
    if named is None:
        return usual
    if usual is None:
        raise ValueError("--positive is only for a label of two classes.")
    return class_number(named, outcome.levels, "--positive")
