"""From the files and options of `atl fit` to the arguments of `fit`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.own_columns import DRAWN_WEIGHT
from .._data.prose import is_prose
from .._data.table import Table, factorize, gaps
from .._files import find_column, read_header
from .._labels.features import numbers_of
from .._notation.numerals import PLAIN_NUMBER
from .labels import (
    Truth,
    as_features,
    in_targets_words,
    join_labels,
    read_files,
    read_truth,
    whole_numbers,
)
from .terminal import say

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

    def weights(self, name: str) -> np.ndarray:
        if (values := self.column(name)).dtype.kind != "f":
            raise ValueError(f"The weights in {name!r} must be a column of numbers.")
        return values

    def complete(self, name: str, values: np.ndarray | None = None) -> np.ndarray:
        values = self.column(name) if values is None else values
        if (blank := gaps(values)).any():
            row = np.arange(len(next(iter(self.columns.values()))))[self.rows][blank.argmax()]
            raise ValueError(f"{self.path}: column {name!r} is blank in data row {row + 1}.")
        return values

    def unlabelled(self, labels: np.ndarray, role: str) -> np.ndarray:
        if (blank := gaps(labels)).any():
            say(
                f"{blank.sum():,} of the {len(blank):,} rows of {self.path} have no {role} "
                "label: left out."
            )
        return blank

    def without(self, blank: np.ndarray) -> "File":
        return self._replace(rows=~blank) if blank.any() else self


class FitInput(NamedTuple):
    arguments: dict[str, Any]  # of `fit`
    truth: Truth  # the target's labels or, if there is none, the source's
    proxies: list[str]


def read_samples(options: Namespace, paths: list[Path], models: Sequence[Any]) -> FitInput:
    """Read the target and the sources at `paths`. The other sources are `models`."""
    names = list(dict.fromkeys(options.source_label)) or [options.label]
    targets, sources = _read(options, [] if options.scheduler else paths, names, models)
    theirs = [file.column(name) for file in sources for name in names]
    if options.scheduler:
        from .cluster import ParquetFolder

        folder = ParquetFolder(paths[0], names[0], options.weight)
        theirs = [folder.labels]
    ours = [file.column(options.label) for file in targets]
    truth = read_truth(join_labels(ours), options) if ours else _source_truth(theirs, options)
    ends = np.cumsum([len(column) for column in theirs])[:-1]
    if options.source_positive is not None:
        theirs = np.split(in_targets_words(join_labels(theirs), truth, options), ends)
    elif not targets:  # They name the classes, so whole numbers must be those.
        theirs = np.split(whole_numbers(join_labels(theirs)), ends)

    if options.weight and not options.scheduler:
        _require_weights([*targets, *sources], options.weight)
    group = None if _is_prose([*targets, *sources], options.group) else options.group
    collection = filter(None, [options.weight, group, options.time])
    roles = [options.label, *names, DRAWN_WEIGHT, *collection]
    arguments: dict[str, Any] = {"X": None, "y": None}
    proxies: list[str] = []
    if targets:
        pairs = zip(targets, ours, strict=True)
        targets = [file.without(file.unlabelled(y, "target")) for file, y in pairs]
        X = _join(targets, roles, options)
        proxies = _add_proxies(X, targets, options)
        arguments = {"X": X, "y": truth.labels, **_collection(targets, options)}
    if options.scheduler:
        features = list(X.columns) if targets else []
        arguments |= folder.arguments(theirs[0], features, roles, options)
        if options.weight and not any("weight" in name for name in arguments):
            raise ValueError(f"No file has the column {options.weight!r} of --weight.")
    elif len(names) > 1:
        blanks = [np.all([gaps(y) for y in theirs], axis=0)]
        arguments |= _source_arguments(sources, blanks, roles, options)
        arguments["y_source"] = dict(zip(names, theirs, strict=True))
    elif sources:
        blanks = [file.unlabelled(y, "source") for file, y in zip(sources, theirs, strict=True)]
        arguments |= _source_arguments(sources, blanks, roles, options)
        arguments["y_source"] = join_labels(theirs)
    return FitInput(arguments, truth, proxies)


def _read(
    options: Namespace, paths: list[Path], names: list[str], models: Sequence[Any]
) -> tuple[list[File], list[File]]:
    labels = (
        [options.label] * bool(options.target) + names * bool(paths) + options.proxy_feature
    )
    categories = [
        n for model in models for n, kind in model.columns_.items() if kind == "category"
    ]
    header = read_header(options.target[0], options.encoding) if categories else []
    categorical = [*options.categorical, *(n for n in categories if find_column(n, header))]
    paths = [*options.target, *paths]
    files = list(map(File, paths, read_files(paths, options, labels, categorical)))
    return files[: len(options.target)], files[len(options.target) :]


def _source_truth(columns: list[np.ndarray], options: Namespace) -> Truth:
    """With no target, cheap labels say what the outcome is. Their stray words do not count."""
    labels = join_labels([each for each in columns if not _are_chances(each)] or columns)
    if labels.dtype == object and not options.classes:
        distinct, numbers = factorize(labels)
        values = numbers_of(Table({"": labels}, len(labels)), "")
        are_numbers = 2 * np.isfinite(values).sum() > (numbers >= 0).sum()
        if are_numbers and not all(map(PLAIN_NUMBER.fullmatch, distinct)):
            labels = values
    return read_truth(labels, options)


def _are_chances(column: np.ndarray) -> bool:
    values = numbers_of(Table({"": column}, len(column)), "")
    return bool(np.any(values % 1 > 0) and not np.any((values < 0) | (values > 1)))


def _add_proxies(X: Table, files: list[File], options: Namespace) -> list[str]:
    """A proxy that is a source's label too has been set aside."""
    found = []
    for name in options.proxy_feature:
        if find_column(name, [options.label]):
            raise ValueError("--proxy-feature cannot be the true label.")
        values = join_labels([file.column(name) for file in files])
        found.append(str(find_column(name, files[0].columns)))
        X.columns[found[-1]] = values
    return found


def name_files(paths: Sequence[Path]) -> list[str]:
    distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if distinct else str(path) for path in paths]


def _join(files: list[File], roles: list[str], options: Namespace) -> Table:
    """The files' features, one below the other. A column that a file lacks is blank there."""
    sizes = [file.n_rows for file in files]
    examples = {name: values for file in files for name, values in file.columns.items()}
    columns = {}
    for name, like in examples.items():
        if not find_column(name, [*roles, *options.proxy_feature]):
            pieces = [
                file.column(name)
                if file.has(name)
                else np.full((n, *like.shape[1:]), None).astype(like.dtype)
                for file, n in zip(files, sizes, strict=True)
            ]
            columns[name] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    return as_features(columns, sum(sizes), options)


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
    if any(file.has(options.weight) or file.has(DRAWN_WEIGHT) for file in files):
        if not options.weight:
            say(f"The rows are weighted by {DRAWN_WEIGHT!r}, and by 1 where it is blank.")
        found["sample_weight"] = np.concatenate([_weights(file, options) for file in files])
    return found


def _require_weights(files: list[File], name: str) -> None:
    if not any(file.has(name) for file in files):
        files[0].column(name)


def _is_prose(files: list[File], name: str | None) -> bool:
    """Text that names the groups is still a feature."""
    holders = (file.column(str(name)) for file in files if file.has(name))
    return any(is_prose(Table({"": values}, len(values)), "") for values in holders)


def _weights(file: File, options: Namespace) -> np.ndarray:
    """A row from `atl suggest` has its own weight. Any other has that of --weight, or 1."""
    name = None if find_column(DRAWN_WEIGHT, [options.weight or ""]) else options.weight
    if name and not (file.has(name) or file.has(DRAWN_WEIGHT)):
        raise ValueError(
            f"{file.path} has no column {name!r}, so its rows cannot be weighted beside those "
            "of the other --target."
        )
    weights = np.full(file.n_rows, np.nan if name else 1.0)
    for column in filter(file.has, (name, DRAWN_WEIGHT)):
        values = file.weights(str(column))
        weights = np.where(np.isnan(values), weights, values)
    return file.complete(name or DRAWN_WEIGHT, weights)


def _source_weights(
    file: File, unlabelled: np.ndarray, options: Namespace
) -> np.ndarray | None:
    """In a file that is a target too, weights with blanks are of its labelled rows alone."""
    name = options.weight or DRAWN_WEIGHT
    if not file.has(name):
        return None
    weights = file.weights(name)
    weights = np.where(unlabelled & np.isnan(weights), 0, weights)
    if np.isnan(weights).any() and (file.path in options.target or not options.weight):
        say(f"The source {file.path} is not weighted: {name!r} is blank in some of its rows.")
        return None
    say(f"The source {file.path} is weighted by {name!r}.")
    return file.complete(name, weights)


def _source_groups(file: File, unlabelled: np.ndarray, name: str) -> np.ndarray:
    """A row that need not name its group is one of its own."""
    groups = file.column(name).copy() if file.has(name) else np.full(file.n_rows, None)
    rows = np.flatnonzero(gaps(groups) & (unlabelled | (not file.has(name))))
    groups[rows] = [f"{file.path} row {row}" for row in rows]
    return file.complete(name, groups)


def _source_arguments(
    files: list[File], blanks: list[np.ndarray], roles: list[str], options: Namespace
) -> dict[str, Any]:
    """Rows without a label stay, as in Python: they may show who belongs together."""
    parts = list(zip(files, blanks, strict=True))
    arguments: dict[str, Any] = {"X_source": _join(files, roles, options)}
    sizes = [file.n_rows for file in files]
    if len(options.source) > 1 and len(options.source_label) < 2:
        names = dict(zip(options.source, name_files(options.source), strict=True))
        arguments["source_names"] = np.array([names[f.path] for f in files], object).repeat(
            sizes
        )
    weights = [_source_weights(file, blank, options) for file, blank in parts]
    if any(each is not None for each in weights):
        pairs = zip(weights, sizes, strict=True)
        filled = [np.ones(n_rows) if each is None else each for each, n_rows in pairs]
        arguments["sample_weight_source"] = np.concatenate(filled)
    if any(file.has(options.group) for file in files):
        groups = [_source_groups(file, blank, options.group) for file, blank in parts]
        arguments["groups_source"] = np.concatenate(groups)
    return arguments
