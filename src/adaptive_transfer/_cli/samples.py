"""From the files and options of `atl fit` to the arguments of `fit`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.labels import kind_of_outcome
from .._data.table import Table, gaps
from .._files import find_column, read_header, read_tables
from .labels import are_amounts, as_feature, match_source_classes, present, spell_labels
from .terminal import say

DRAWN_WEIGHT = "sample_weight"  # the column that `atl suggest` adds

Columns = dict[str, np.ndarray]


class File(NamedTuple):
    """A table, or those of its rows that have a label."""

    path: Path
    columns: Columns
    rows: np.ndarray | slice = slice(None)  # A slice is a view, where a mask would copy.

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()))[self.rows])

    def has(self, name: str | None) -> bool:
        return bool(name and find_column(name, self.columns))

    def column(self, name: str) -> np.ndarray:
        if (found := find_column(name, self.columns)) is None:
            raise ValueError(
                f"{self.path} has no column {name!r}. It has {list(self.columns)[:20]}."
            )
        return self.columns[found][self.rows]

    def complete(self, name: str, values: np.ndarray | None = None) -> np.ndarray:
        values = self.column(name) if values is None else values
        if (blank := gaps(values)).any():
            row = np.arange(len(next(iter(self.columns.values()))))[self.rows][blank.argmax()]
            raise ValueError(f"{self.path}: column {name!r} is blank in data row {row + 1}.")
        return values

    def labelled(self, labels: np.ndarray, role: str) -> "File":
        if not (blank := gaps(labels)).any():
            return self
        say(
            f"{blank.sum():,} of the {len(blank):,} rows of {self.path} have no {role} "
            "label: left out."
        )
        return self._replace(rows=~blank)


class FitInput(NamedTuple):
    arguments: dict[str, Any]  # of `fit`
    outcome: str  # "classes" or "number"
    proxies: list[str]


def read_samples(options: Namespace, paths: list[Path], models: Sequence[Any]) -> FitInput:
    """Read the target and the sources at `paths`. The other sources are `models`."""
    names = list(dict.fromkeys(options.source_label)) or [options.label]
    targets, sources = _read(options, [] if options.scheduler else paths, names, models)
    theirs = [file.column(name) for file in sources for name in names]
    if options.scheduler:
        from .cluster import ParquetFolder

        folder = ParquetFolder(paths[0], names[0])
        theirs = [folder.labels]
    known = [
        label for model in models for label in getattr(model, "classes_", np.zeros(0)).tolist()
    ]
    spelled = spell_labels([*(file.column(options.label) for file in targets), *theirs], known)
    ours = spelled[: len(targets)]
    theirs = spelled[len(targets) :]
    y = np.concatenate(ours or theirs)
    outcome = kind_of_outcome(present(y), options.outcome, "--outcome")
    if outcome == "classes" and targets:
        theirs = match_source_classes(y, theirs, options.positive, options.source_positive)

    roles = [
        options.label,
        *names,
        DRAWN_WEIGHT,
        *filter(None, [options.weight, options.group, options.time]),
    ]
    arguments: dict[str, Any] = {"X": None, "y": None}
    proxies: list[str] = []
    if targets:
        targets = [file.labelled(y, "target") for file, y in zip(targets, ours, strict=True)]
        X = _join(targets, roles, options)
        proxies = _add_proxies(X, targets, options, names)
        arguments = {"X": X, "y": present(y), **_collection(targets, options)}
    if options.scheduler:
        arguments |= folder.arguments(
            theirs[0], list(X.columns) if targets else [], roles, options
        )
    elif len(names) > 1:
        labellers = dict(zip(names, map(as_feature, theirs), strict=True))
        arguments |= _source_arguments(sources, roles, options) | {"y_source": labellers}
    elif sources:
        sources = [file.labelled(y, "source") for file, y in zip(sources, theirs, strict=True)]
        y_source = present(np.concatenate(theirs))
        arguments |= _source_arguments(sources, roles, options) | {"y_source": y_source}
    return FitInput(arguments, outcome, proxies)


def name_files(paths: Sequence[Path]) -> list[str]:
    distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if distinct else str(path) for path in paths]


def _read(
    options: Namespace, paths: list[Path], names: list[str], models: Sequence[Any]
) -> tuple[list[File], list[File]]:
    """Labels are read as text, and once more by the rules for numbers if they are amounts."""
    labels = [options.label] * bool(options.target) + names * bool(paths)
    categories = [
        n for model in models for n, kind in model.columns_.items() if kind == "category"
    ]
    header = read_header(options.target[0], options.encoding) if categories else []
    categorical = [*options.categorical, *(n for n in categories if find_column(n, header))]

    def read(texts: list[str]) -> list[File]:
        tables = read_tables(
            [*options.target, *paths],
            encoding=options.encoding,
            categorical=categorical,
            text=[*texts, *filter(None, [options.group])],
            ignore=options.ignore,
        )
        return list(map(File, [*options.target, *paths], tables))

    files = read([] if options.outcome == "number" else labels)
    if options.outcome != "number":
        amounts = {n for n in labels for f in files if f.has(n) and are_amounts(f.column(n))}
        if amounts := amounts - ({options.label} if options.outcome else set()):
            files = read([name for name in labels if name not in amounts])
    return files[: len(options.target)], files[len(options.target) :]


def _join(files: list[File], roles: list[str], options: Namespace) -> Table:
    """The files' features, one below the other. A column that a file lacks is blank there."""
    sizes = [file.n_rows for file in files]
    examples = {name: values for file in files for name, values in file.columns.items()}
    columns = {}
    for name, like in examples.items():
        if not find_column(name, roles):
            pieces = [
                file.column(name)
                if file.has(name)
                else np.full((n, *like.shape[1:]), None).astype(like.dtype)
                for file, n in zip(files, sizes, strict=True)
            ]
            columns[name] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    declared = frozenset(name for name in columns if find_column(name, options.categorical))
    return Table(columns, sum(sizes), categorical=declared)


def _add_proxies(
    X: Table, files: list[File], options: Namespace, labels: list[str]
) -> list[str]:
    """A proxy that is a source's label too has been set aside, and perhaps read as text."""
    found = []
    for name in options.proxy_feature:
        if find_column(name, [options.label]):
            raise ValueError("--proxy-feature cannot be the true label.")
        values = np.concatenate([file.column(name) for file in files])
        found.append(str(find_column(name, files[0].columns)))
        X.columns[found[-1]] = (
            as_feature(spell_labels([values])[0]) if find_column(name, labels) else values
        )
    return found


def _collection(files: list[File], options: Namespace) -> dict[str, np.ndarray]:
    """The target's weights, groups and times."""
    named = {"groups": options.group, "time": options.time}
    found = {
        argument: np.concatenate([file.complete(name) for file in files])
        for argument, name in named.items()
        if name
    }
    if "time" in found and found["time"].dtype == object:
        raise ValueError(f"--time {options.time!r} must be a column of dates or numbers.")
    if options.weight or any(file.has(DRAWN_WEIGHT) for file in files):
        if not options.weight:
            say(f"The rows are weighted by {DRAWN_WEIGHT!r}, and by 1 where it is blank.")
        found["sample_weight"] = np.concatenate([_weights(file, options) for file in files])
    return found


def _weights(file: File, options: Namespace) -> np.ndarray:
    """A row from `atl suggest` has its own weight. Any other has that of --weight, or 1."""
    name = None if find_column(DRAWN_WEIGHT, [options.weight or ""]) else options.weight
    weights = np.full(len(file.column(options.label)), np.nan if name else 1.0)
    for column in (name, DRAWN_WEIGHT):
        if column and (file.has(column) or (column == name and not file.has(DRAWN_WEIGHT))):
            if (values := file.column(column)).dtype.kind != "f":
                raise ValueError(f"The weights in {column!r} must be a column of numbers.")
            weights = np.where(np.isnan(values), weights, values)
    return file.complete(name or DRAWN_WEIGHT, weights)


def _source_arguments(
    files: list[File], roles: list[str], options: Namespace
) -> dict[str, Any]:
    arguments: dict[str, Any] = {"X_source": _join(files, roles, options)}
    sizes = [file.n_rows for file in files]
    if len(options.source) > 1 and len(options.source_label) < 2:
        names = dict(zip(options.source, name_files(options.source), strict=True))
        arguments["source_names"] = np.array([names[f.path] for f in files], object).repeat(
            sizes
        )
    if any(file.has(options.group) for file in files):
        arguments["groups_source"] = np.concatenate(
            [
                file.complete(options.group)
                if file.has(options.group)
                else np.array([f"{file.path} row {row}" for row in range(n_rows)], object)
                for file, n_rows in zip(files, sizes, strict=True)
            ]
        )
    return arguments
