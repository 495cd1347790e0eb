"""From the files and options of `atl fit` to the arguments of `fit`."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.table import gaps
from .._files import find_column, read_labels, read_tables
from .classes import are_whole_numbers, settle_labels
from .terminal import say

Columns = dict[str, np.ndarray]


class Samples(NamedTuple):
    arguments: dict[str, Any]  # of `fit`
    positive: Any
    proxy: str | None


def read_samples(options: Namespace) -> Samples:
    """Read the files, and part their columns into features, labels and the rest."""
    local = [] if options.scheduler else options.source
    source_label = options.source_label or options.label
    text = [options.label, *([source_label] if local else []), *filter(None, [options.group])]
    target, *sources = read_tables(
        [options.target, *local],
        encoding=options.encoding,
        categorical=options.categorical,
        text=text,
        ignore=options.ignore,
    )
    roles = [options.label, source_label, *filter(None, [options.weight, options.group])]
    labels = [_column(t, source_label, path) for t, path in zip(sources, local, strict=True)]
    if options.scheduler:
        from .cluster import ParquetFolder

        folder = ParquetFolder(options.source[0], source_label)
        labels = [folder.labels]
    y, labels, positive = settle_labels(
        _column(target, options.label, options.target),
        labels,
        options.positive,
        options.source_positive,
    )

    rows = _labelled(y, options.target, "target")
    X = {name: values[rows] for name, values in _features(target, roles).items()}
    proxy = None
    if options.proxy_feature:
        proxy, X[proxy] = _proxy(
            target, options, rows, is_label=bool(find_column(options.proxy_feature, text))
        )
    arguments: dict[str, Any] = {"X": X, "y": y[rows]}
    if options.weight:
        arguments["sample_weight"] = _complete(target, options.weight, options.target, rows)
        if arguments["sample_weight"].dtype.kind != "f":
            raise ValueError(f"--weight {options.weight!r} must be a column of numbers.")
    if options.group:
        arguments["groups"] = _complete(target, options.group, options.target, rows)
    if options.scheduler:
        arguments |= folder.arguments(labels[0], list(X), roles, options)
    elif sources:
        arguments |= _join_sources(sources, labels, roles, options)
    return Samples(arguments, positive, proxy)


def _join_sources(
    tables: list[Columns], labels: list[np.ndarray], roles: list[str], options: Namespace
) -> dict[str, Any]:
    paths = options.source
    kept = [_labelled(y, path, "source") for y, path in zip(labels, paths, strict=True)]
    labels = [y[rows] for y, rows in zip(labels, kept, strict=True)]
    features = [_features(table, roles) for table in tables]
    X_source = {}
    for name, like in {k: v for table in features for k, v in table.items()}.items():
        gap = np.array([None], object).astype(like.dtype)
        pieces = [
            table[name][rows] if name in table else gap.repeat(len(y))
            for table, rows, y in zip(features, kept, labels, strict=True)
        ]
        X_source[name] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    arguments = {"X_source": X_source, "y_source": np.concatenate(labels)}
    if len(paths) > 1:
        distinct = len({path.name for path in paths}) == len(paths)
        names = np.array([path.name if distinct else str(path) for path in paths], object)
        arguments["source_names"] = names.repeat([len(y) for y in labels])
    has_groups = [bool(options.group and find_column(options.group, t)) for t in tables]
    if any(has_groups):
        arguments["groups_source"] = np.concatenate(
            [
                _complete(table, options.group, path, rows)
                if known
                else np.array([f"{path} row {row}" for row in range(len(y))], object)
                for table, path, rows, y, known in zip(
                    tables, paths, kept, labels, has_groups, strict=True
                )
            ]
        )
    return arguments


def _proxy(
    target: Columns, options: Namespace, rows: np.ndarray | slice, is_label: bool
) -> tuple[str, np.ndarray]:
    """The proxy column. If it is the source's label too, it has been read as text."""
    if find_column(options.proxy_feature, [options.label]):
        raise ValueError("--proxy-feature cannot be the true label.")
    values = _column(target, options.proxy_feature, options.target)[rows]
    if is_label:
        (values,) = read_labels([values])
        if are_whole_numbers(set(values) - {None}):
            values = values.astype(float)
    return str(find_column(options.proxy_feature, target)), values


def _features(table: Columns, roles: list[str]) -> Columns:
    return {name: values for name, values in table.items() if not find_column(name, roles)}


def _column(table: Columns, name: str, path: Path) -> np.ndarray:
    if (found := find_column(name, table)) is None:
        raise ValueError(f"{path} has no column {name!r}. It has {list(table)[:20]}.")
    return table[found]


def _complete(table: Columns, name: str, path: Path, rows: np.ndarray | slice) -> np.ndarray:
    values = _column(table, name, path)
    if len(blank := np.arange(len(values))[rows][gaps(values[rows])]):
        raise ValueError(f"{path}: column {name!r} is blank in data row {blank[0] + 1}.")
    return values[rows]


def _labelled(labels: np.ndarray, path: Path, role: str) -> np.ndarray | slice:
    blank = gaps(labels)
    if not blank.any():
        return slice(None)  # A view, where a mask would copy every column.
    say(f"{blank.sum():,} of the {len(blank):,} rows of {path} have no {role} label: left out.")
    return ~blank
