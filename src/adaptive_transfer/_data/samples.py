"""Checking what `fit` is given: the samples, and how they were collected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from .._outcomes import Number, Outcome, of_classes
from .frames import as_sparse, as_table, is_sparse, n_columns
from .labellers import split_labellers
from .labels import (
    MOST_CLASSES,
    as_numbers,
    as_vector,
    find_classes,
    number_values,
    refuse_other_order,
    source_outcome,
)
from .roles import Labelled
from .sample import Sample
from .table import Table, gaps, kind_of

MOST_COLUMNS = 10_000
MOST_SOURCES = 30

Task = Literal["two classes", "classes", "number"]


class Given(NamedTuple):
    """The arguments of `fit`."""

    X: Any
    y: Any
    X_source: Any = None
    y_source: Any = None
    source_names: Any = None
    sample_weight: Any = None
    groups: Any = None
    groups_source: Any = None
    time: Any = None


@dataclass(frozen=True)
class Samples:
    """Every table under the target's names, with all groups numbered alike."""

    target: Labelled
    sources: dict[str, Labelled]
    ids: np.ndarray | None  # the target's groups, as given
    linked_by_group: bool  # whether groups say which source rows are target rows
    time: np.ndarray | None  # of each target row


def check_samples(given: Given, task: Task, known: Sequence[np.ndarray] = ()) -> Samples:
    """`known` are the classes of sources that come without rows."""
    if (given.X_source is None) != (given.y_source is None):
        raise ValueError("X_source and y_source must be given together.")
    source = None if given.X_source is None else as_table(given.X_source, "X_source")
    if source and given.X is None and given.y is None:
        table = source.take(slice(0))
        labels = np.zeros(0)
    else:
        table = as_table(given.X)
        labels = _column(given, "y", table.n_rows)
    if len(table.columns) > MOST_COLUMNS:
        raise ValueError(f"X has {len(table.columns)} columns; the limit is {MOST_COLUMNS}.")

    def optional(role: str, n_rows: int) -> np.ndarray | None:
        return None if getattr(given, role) is None else _column(given, role, n_rows)

    n_source = source.n_rows if source else 0
    ids = optional("groups", table.n_rows)
    source_ids = optional("groups_source", n_source)
    _, (groups, source_groups) = number_values(ids, source_ids)
    source_groups = np.arange(n_source) if source_ids is None else source_groups
    several = source is not None and _is_table(given.y_source)
    parts = _source_parts(given, n_source) if source and not several else {}
    outcome = _outcome(
        task, labels, [*(found for _, found in parts.values()), *known], given, several
    )
    if several:
        parts = split_labellers(_labeller_table(given, n_source), outcome)
    target = Sample(
        outcome,
        outcome.encode(labels),
        _as_weights(given, table.n_rows),
        np.arange(table.n_rows) if ids is None else groups,
    )
    sources = {}
    if source and source.n_rows:
        table, source = _align(table, source)
        for name, (rows, found) in parts.items():
            own = source_outcome(found, outcome)
            sample = Sample(own, own.encode(found), np.ones(len(found)), source_groups[rows])
            sources[name] = Labelled(
                source if len(found) == n_source else source.take(rows), sample
            )
    linked = ids is not None and source_ids is not None
    return Samples(Labelled(table, target), sources, ids, linked, _as_time(given, table))


def _column(given: Given, role: str, n_rows: int) -> np.ndarray:
    table_role = "X_source" if "source" in role else "X"
    refuse_other_order(getattr(given, role), role, getattr(given, table_role), table_role)
    return as_vector(getattr(given, role), role, n_rows, table_role)


def _outcome(
    task: Task, labels: np.ndarray, theirs: list[np.ndarray], given: Given, several: bool
) -> Outcome:
    if several and not len(labels):  # Only the labellers can name the classes.
        columns = as_table(given.y_source, "y_source").columns.values()
        theirs = [values[~gaps(values)] for values in columns]
        theirs = [np.concatenate(theirs)]
    if task != "number":
        return of_classes(
            find_classes(labels, theirs, 2 if task == "two classes" else MOST_CLASSES)
        )
    if len(labels):
        labels = as_numbers(labels, "y")
    # A handful of labels cannot show the shape of their distribution.
    if len(labels) < 5 and (numbers := [t for t in theirs if len(t) and t.dtype.kind in "iuf"]):
        labels = np.concatenate([labels, *numbers])
    if not len(labels):
        raise ValueError("There are no numbers to fit: found 0 samples.")
    return Number.learn(labels)


def _is_table(y_source: Any) -> bool:
    if isinstance(y_source, Mapping):
        return True
    shape: Any = getattr(y_source, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _labeller_table(given: Given, n_rows: int) -> Table:
    refuse_other_order(given.y_source, "y_source", given.X_source, "X_source")
    table = as_table(given.y_source, "y_source")
    if given.source_names is not None:
        raise ValueError("With a column of y_source for each labeller, give no source_names.")
    if table.n_rows != n_rows:
        raise ValueError(f"X_source has {n_rows} rows, but y_source has {table.n_rows}.")
    if len(table.columns) > MOST_SOURCES:
        raise ValueError(
            f"y_source has {len(table.columns)} columns; the limit is {MOST_SOURCES}."
        )
    return table


def _source_parts(given: Given, n_rows: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each source's rows, and its labels of them."""
    labels = _column(given, "y_source", n_rows)
    if given.source_names is None:
        return {"source": (np.arange(n_rows), labels)} if n_rows else {}
    names, (numbers,) = number_values(_column(given, "source_names", n_rows))
    if len(names) > MOST_SOURCES:
        raise ValueError(f"source_names has {len(names)} values; the limit is {MOST_SOURCES}.")
    members = {name: np.flatnonzero(numbers == names.index(name)) for name in sorted(names)}
    return {name: (rows, labels[rows]) for name, rows in members.items()}


def _align(target: Table, source: Table) -> tuple[Table, Table]:
    """The source under the target's names: by position, if either has none."""
    if not (source.named and target.named) and n_columns(source) != n_columns(target):
        raise ValueError(
            f"X has {n_columns(target)} columns and X_source has {n_columns(source)}. "
            "Without names they are matched by position."
        )
    if is_sparse(source) or is_sparse(target):
        return as_sparse(target), as_sparse(source)
    named = source.named and target.named
    source = source.respelled(target.columns) if named else source.renamed(target.columns)
    if not set(source.columns) & set(target.columns):
        raise ValueError(
            f"X_source shares no column with X: it has {list(source.columns)[:5]}, "
            f"and X has {list(target.columns)[:5]}."
        )
    for name in target.columns.keys() & source.columns.keys():
        _refuse_other_kinds(name, target.columns[name], source.columns[name])
    return target, replace(source, named=target.named)


def _refuse_other_kinds(name: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    kind = kind_of(ours)
    other = kind_of(theirs)
    if kind is None or other is None or (kind, ours.shape[1:]) == (other, theirs.shape[1:]):
        return
    if kind == "category":
        texts = ours[~gaps(ours)]
        stray = next((text for text in texts if not text[:1].isdigit()), texts[0])
        raise ValueError(
            f"Column {name!r} holds {other}s in X_source, but text in X, such as {stray!r}."
        )
    wanted = f"lists of {ours.shape[1]} numbers" if kind == "vector" else f"{kind}s"
    example = theirs[0] if theirs.ndim > 1 else theirs[~gaps(theirs)][:1].tolist()[0]
    raise ValueError(
        f"Column {name!r} of X_source should hold {wanted}, but holds {example!r:.60}."
    )


def _as_weights(given: Given, n_rows: int) -> np.ndarray:
    """Sampling weights, scaled so that the largest is 1."""
    if given.sample_weight is None or not n_rows:
        return np.ones(n_rows)
    if np.ndim(np.asarray(given.sample_weight)) != 1:
        raise ValueError("sample_weight must hold one number for each row.")
    weights = _column(given, "sample_weight", n_rows).astype(float)
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight is negative at row {row}: {weights[row]}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    # Rounded, so that weights on another scale give the very same model.
    return (weights / weights.max()).astype(np.float32).astype(float)


def _as_time(given: Given, table: Table) -> np.ndarray | None:
    """Each target row's rank in time. Rows of one moment share a rank."""
    if given.time is None:
        return None
    (values,) = as_table(
        {"time": _column(given, "time", table.n_rows)}, "time"
    ).columns.values()
    if values.dtype == object:
        raise ValueError(f"time must hold dates or numbers, not text such as {values[0]!r}.")
    return np.unique(values, return_inverse=True)[1]
