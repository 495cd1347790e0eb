"""Checking what `audit` is given, and parting the table's columns by their roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.features import refuse_huge
from .._data.frames import as_table
from .._data.labels import groups_of
from .._data.roles import Labelled, Roles, find_roles
from .._data.sample import Sample
from .._data.samples import MOST_SOURCES
from .._data.table import Table, gaps, kind_of
from .._files.names import find_column, require
from .._lazy import is_dask
from .._outcomes import BERNOULLI, Outcome
from .columns import is_written
from .labels import as_given, find_checked, learn_outcome, read_verdicts

FEWEST_LABELS = 10  # With fewer, the errors' spread is itself little more than a guess.
MOST_SEGMENTS = 1_000

_STRAY_SHARE = 0.1  # of a column's entries, that may lie outside the checked rows


@dataclass(frozen=True)
class AuditInput:
    """A table's columns by role. Each array has a value for every row."""

    label: str
    outcome: Outcome
    y: np.ndarray  # NaN where nobody checked
    cheap: Table
    verdicts: dict[str, np.ndarray]  # each labeller's answers as `y`, or NaN
    features: Table
    roles: Roles
    left_out: tuple[str, ...]  # columns that were filled in along with the true labels
    by: str | None
    segments: dict[Any, np.ndarray]  # the rows of each value of `by`
    weights: np.ndarray | None
    groups: np.ndarray
    earlier: Table  # what an earlier audit wrote

    @property
    def checked(self) -> np.ndarray:
        return ~np.isnan(self.y)


def check_input(
    given: Any,
    label: str,
    cheap: str | Sequence[str],
    by: str | None,
    weight: str | None,
    group: str | None,
    option: str | None,
) -> AuditInput:
    if is_dask(given):
        raise ValueError("An audit reads a table in memory. Call its compute() first.")
    table = as_table(given, "table")
    label = _find(table, label, "label")
    names = [cheap] if isinstance(cheap, str) or not np.iterable(cheap) else cheap
    cheap = list(dict.fromkeys(_find(table, name, "cheap") for name in names))
    by, weight, group = (
        None if name is None else _find(table, name, role)
        for name, role in ((by, "by"), (weight, "weight"), (group, "group"))
    )
    _check_roles(table, label, cheap, [by, weight, group])

    rows = find_checked(table, label)
    if len(rows) < FEWEST_LABELS:
        raise ValueError(
            f"Only {len(rows)} rows have a true label in {label!r}. An audit needs at least "
            f"{FEWEST_LABELS}."
        )
    labels = as_given(table, label, rows)
    outcome = learn_outcome(label, labels, table.only(cheap), rows, option)
    y = np.full(table.n_rows, np.nan)
    y[rows] = outcome.encode(labels)

    earlier = list(filter(is_written, table.columns))
    others = [n for n in table.columns if n not in (label, *cheap, weight, *earlier)]
    others = [name for name in others if name != group or name == by]
    left_out = [n for n in others if n != by and _is_filled_when_checked(table, n, rows)]
    features = table.only(set(others) - set(left_out))
    unlabelled = Labelled(features, Sample.simple(BERNOULLI, np.zeros(table.n_rows)))
    roles = find_roles(unlabelled, [], [by] if by else [])
    roles = roles._replace(groups=group or roles.groups)
    return AuditInput(
        label,
        outcome,
        y,
        table.only(cheap),
        {name: read_verdicts(table, name, outcome) for name in cheap},
        features,
        roles,
        tuple(left_out),
        by,
        _segments(table, by) if by else {},
        _weights(table, weight, rows) if weight else None,
        np.arange(table.n_rows) if roles.groups is None else groups_of(table, roles.groups),
        table.only(earlier),
    )


def _find(table: Table, name: Any, role: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{role} must be the name of a column, not {name!r:.60}.")
    require([name], list(table.columns), "the table")
    name = name if name in table.columns else str(find_column(name, table.columns))
    if is_written(name):
        raise ValueError(f"{role} cannot be {name!r}, which an earlier audit wrote.")
    if table.columns[name].ndim > 1:
        raise ValueError(f"{role} needs one value in each row, but {name!r} holds lists.")
    return name


def _check_roles(table: Table, label: str, cheap: list[str], others: list[str | None]) -> None:
    if not 0 < len(cheap) <= MOST_SOURCES:
        raise ValueError(f"cheap must name 1 to {MOST_SOURCES} columns, not {len(cheap)}.")
    if label in (*cheap, *others):
        raise ValueError(f"{label!r} is the true label, so it cannot have another role too.")
    for name in (label, *cheap):
        kind = kind_of(table.columns[name])
        if kind == "date" or (kind is None and name != label):
            raise ValueError(
                f"Column {name!r} holds {'dates' if kind else 'only gaps'}, not labels."
            )
        if kind == "number":
            refuse_huge(table.columns[name], f"Column {name!r}")


def _is_filled_when_checked(table: Table, name: str, rows: np.ndarray) -> bool:
    """A checker's notes would predict the checked rows well, and the others not at all."""
    values = table.columns[name]
    if len(values) - len(rows) < FEWEST_LABELS:
        return False
    first_unchecked = np.setdiff1d(np.arange(len(rows) + 1), rows)[0]
    is_usual = gaps(values) | (values == values[first_unchecked])
    is_filled = ~is_usual.reshape(len(values), -1).all(axis=1)
    n_checked = is_filled[rows].sum()
    return bool(
        is_filled.sum() - n_checked < _STRAY_SHARE * min(n_checked, len(values) - len(rows))
    )


def _segments(table: Table, name: str) -> dict[Any, np.ndarray]:
    distinct, numbers = table.factors(name)
    if len(distinct) > MOST_SEGMENTS:
        raise ValueError(
            f"{name!r} has {len(distinct):,} values; the limit for `by` is {MOST_SEGMENTS:,}. "
            "Put them in bands first."
        )
    places, firsts = np.unique(numbers, return_index=True)
    firsts = firsts[places >= 0]
    if kind_of(table.columns[name]) == "date":
        shown = np.datetime_as_string(table.columns[name][firsts], "auto").tolist()
    else:
        shown = as_given(table, name, firsts).tolist()
    order = sorted(range(len(shown)), key=shown.__getitem__)
    found = {shown[number]: np.flatnonzero(numbers == number) for number in order}
    return found | ({None: np.flatnonzero(numbers < 0)} if (numbers < 0).any() else {})


def _weights(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    weights = table.columns[name]
    if kind_of(weights) != "number":
        raise ValueError(f"The weights in {name!r} must be a column of numbers.")
    if len(bad := rows[~(np.isfinite(weights[rows]) & (weights[rows] >= 0))]):
        raise ValueError(
            f"Row {bad[0]} (counting from 0) has a true label, but its weight in {name!r} is "
            f"{'blank' if np.isnan(weights[bad[0]]) else weights[bad[0]]}. Give it 1 / the "
            "chance that it was checked, or 0 if it was picked by hand."
        )
    return weights
