"""Checking what `fit` is given: the two samples, and how they were collected."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._outcomes import Binary
from .encoder import align
from .labels import as_vector, find_classes, number_values
from .sample import Sample
from .table import Table, as_table
from .units import explain, mismatched_columns

MOST_SOURCES = 30


@dataclass(frozen=True)
class Samples:
    """Both tables under the target's names, with their groups numbered alike."""

    table: Table
    target: Sample
    source_table: Table | None
    sources: dict[str, Sample]  # each over all source rows, with the others held out
    ids: np.ndarray | None  # the target's groups, as given
    linked_by_group: bool  # whether groups say which source rows are target rows
    rescaled: list[str]  # columns that seem to be in other units in the source


def check_samples(
    X: Any,
    y: Any,
    X_source: Any,
    y_source: Any,
    source_names: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    groups_source: Any = None,
    known_labels: Any = (),
) -> Samples:
    """`known_labels` name the classes of a source that has no rows."""
    if (X_source is None) != (y_source is None):
        raise ValueError("X_source and y_source must be given together.")
    source, theirs = None, np.array(known_labels)
    if X_source is not None:
        source = as_table(X_source, "X_source")
        theirs = as_vector(y_source, "y_source", source.n_rows, "X_source")
        if X is None and y is None:
            X, y = source.take(slice(0)), theirs[:0]
    table = as_table(X)
    ours = as_vector(y, "y", table.n_rows, "X")
    outcome = Binary(find_classes(ours, theirs))
    n_source = source.n_rows if source else 0
    source = align(source, table) if source and n_source else None
    if rescaled := mismatched_columns(table, source) if source else []:
        warnings.warn(explain(rescaled), stacklevel=3)

    ids = _optional(groups, "groups", table.n_rows, "X")
    source_ids = _optional(groups_source, "groups_source", n_source, "X_source")
    _, (our_groups, their_groups) = number_values(ids, source_ids)
    target = Sample(
        outcome,
        outcome.encode(ours),
        _as_weights(sample_weight, table.n_rows),
        np.arange(table.n_rows) if ids is None else our_groups,
    )
    their_groups = np.arange(n_source) if source_ids is None else their_groups
    their_y = outcome.encode(theirs[:n_source])
    sources = {
        name: Sample(outcome, their_y, 1.0 * members, their_groups)
        for name, members in _members(source_names, n_source).items()
    }
    linked = ids is not None and source_ids is not None
    return Samples(table, target, source, sources, ids, linked, rescaled)


def _optional(values: Any, role: str, n_rows: int, table_role: str) -> np.ndarray | None:
    return None if values is None else as_vector(values, role, n_rows, table_role)


def _members(source_names: Any, n_rows: int) -> dict[str, np.ndarray]:
    """Which rows belong to each source."""
    if source_names is None:
        return {"source": np.ones(n_rows, bool)} if n_rows else {}
    names, (numbers,) = number_values(
        as_vector(source_names, "source_names", n_rows, "X_source")
    )
    if len(names) > MOST_SOURCES:
        raise ValueError(f"source_names has {len(names)} values; the limit is {MOST_SOURCES}.")
    return {name: numbers == names.index(name) for name in sorted(names)}


def _as_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Sampling weights, scaled so that the largest is 1."""
    if sample_weight is None or not n_rows:
        return np.ones(n_rows)
    if np.ndim(np.asarray(sample_weight)) != 1:
        raise ValueError("sample_weight must hold one number for each row.")
    weights = as_vector(sample_weight, "sample_weight", n_rows, "X").astype(float)
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight is negative at row {row}: {weights[row]}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    # Rounded, so that weights on another scale give the very same model.
    return (weights / weights.max()).astype(np.float32).astype(float)
