"""Checking what `audit` is given, and parting the table's columns by their roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.features import Feature, learn_levels, refuse_huge
from .._data.frames import as_table
from .._data.own_columns import is_written
from .._data.prose import is_prose
from .._data.roles import Labelled, Roles, find_roles
from .._data.table import Table, gaps, groups_of, kind_of
from .._data.written import settle_kinds
from .._files.names import find_column, require
from .._inference.census import FEWEST_LABELS
from .._inference.sampling import Sampling
from .._labels.answers import Cheap
from .._labels.labeller import Labeller, warn_of_answers
from .._labels.labellers import MOST_LABELLERS, read_labellers
from .._labels.outcome import Labels, find_outcome
from .._labels.truth import encode_truth, is_given
from .._lazy import is_dask
from .._outcomes import Auditor, Outcome, Sample
from .._people.belonging import Joined, find_belonging, id_columns

MOST_SEGMENTS = 1_000

_STRAY_SHARE = 0.1  # of a column's entries, that may lie outside the checked rows


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `audit` that say what the columns are."""

    label: str
    cheap: Any
    by: str | None = None
    weight: str | None = None
    group: str | None = None
    outcome: str | None = None
    classes: Any = None


@dataclass(frozen=True, kw_only=True)
class AuditInput:
    """A table's columns by role. Each array has a value for every row."""

    label: str
    truth: Sample  # with a weight of 1 where somebody checked, and else of 0
    cheap: Table
    labellers: tuple[Labeller, ...]
    auditor: Auditor
    features: Table
    roles: Roles
    group: str | None  # the column of groups, as given or as found
    joined: Joined
    copies: np.ndarray  # a number that they share
    left_out: tuple[str, ...]  # columns that were filled in along with the true labels
    by: str | None
    segments: dict[Any, np.ndarray]  # the rows of each value of `by`
    weights: np.ndarray | None
    earlier: Table  # what an earlier audit wrote

    @property
    def outcome(self) -> Outcome:
        return self.truth.outcome

    @property
    def checked(self) -> np.ndarray:
        return self.truth.weights > 0


def check_input(given: Any, request: Request) -> AuditInput:
    if is_dask(given):
        raise ValueError("An audit reads a table in memory. Call its compute() first.")
    is_one = isinstance(request.cheap, str) or not np.iterable(request.cheap)
    wanted = [request.cheap] if is_one else list(request.cheap)
    table = as_table(given, "table", cheap=list(map(str, wanted)))
    label = _find(table, request.label, "label")
    names = list(dict.fromkeys(_find(table, name, "cheap") for name in wanted))
    by, weight, group = (
        None if (name := getattr(request, role)) is None else _find(table, name, role)
        for role in ("by", "weight", "group")
    )
    _check_roles(table, label, names, [by, weight, group])
    cheap = table.only(names)
    rows = _checked_rows(table, label, request.classes)
    weights = _weights(table, weight, rows) if weight else None

    earlier = list(filter(is_written, table.columns))
    others = [n for n in table.columns if n not in (label, *names, weight, *earlier)]
    others = [name for name in others if name != group or name == by or is_prose(table, name)]
    left_out = [n for n in others if n != by and _is_filled_when_checked(table, n, rows)]
    for name in others:
        if kind_of(table.columns[name]) == "number" and name not in left_out:
            refuse_huge(table.columns[name], f"Column {name!r}")
    (features,) = settle_kinds([table.only(set(others) - set(left_out))], skipped=[by or ""])
    declared = groups_of(table, group) if group else None
    belonging = find_belonging([features], [declared], table.columns[label])
    everyone = belonging.sampling(0, np.ones(table.n_rows))
    sampled = everyone.take(rows)
    if weights is not None and weights[rows].any():
        sampled = sampled.with_weights(weights[rows])
    columns = [Cheap(cheap, name, everyone) for name in cheap.columns]
    labels = Labels(table.typed(label, rows), sampled, columns, role=f"The label {label!r}")
    outcome = find_outcome(labels, request.outcome, request.classes)
    checked = Sample.of(outcome, encode_truth(labels.truth, outcome, repr(label)), sampled)
    truth = _of_every_row(checked, rows, everyone)
    counted = truth.without(rows[sampled.weights == 0])
    roles = find_roles(Labelled(features, counted), [], kept=[by] if by else [])
    labellers = read_labellers(cheap, names, everyone, checked, rows)
    for labeller in labellers:
        warn_of_answers(labeller.name, labeller.features, cheap)
    observed = np.where(truth.weights[:, None] > 0, outcome.observed(truth.y), np.nan)
    guesses = {labeller.name: labeller.guesses(cheap, outcome) for labeller in labellers}
    return AuditInput(
        label=label,
        truth=truth,
        cheap=cheap,
        labellers=labellers,
        auditor=outcome.auditor(observed, guesses),
        features=features,
        roles=roles,
        group=group or next(iter(id_columns(belonging.joined)), None),
        joined=belonging.joined,
        copies=belonging.copies,
        left_out=tuple(left_out),
        by=by,
        segments=_segments(_as_read(table, labellers, by), by) if by else {},
        weights=weights,
        earlier=table.only(earlier),
    )


def _checked_rows(table: Table, label: str, classes: Any) -> np.ndarray:
    rows = np.flatnonzero(is_given(table.columns[label], classes))
    if len(rows) < FEWEST_LABELS:
        raise ValueError(
            f"Only {len(rows)} rows have a true label in {label!r}. An audit needs at least "
            f"{FEWEST_LABELS}."
        )
    return rows


def _of_every_row(checked: Sample, rows: np.ndarray, everyone: Sampling) -> Sample:
    """A row that nobody checked borrows a label, which its weight of 0 keeps out of all."""
    weights = np.zeros(everyone.n_rows)
    weights[rows] = 1
    borrowed = np.searchsorted(rows, np.arange(everyone.n_rows)).clip(max=len(rows) - 1)
    return Sample.of(checked.outcome, checked.y[borrowed], everyone.with_weights(weights))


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
    if not cheap:
        raise ValueError(f"cheap must name 1 to {MOST_LABELLERS} labellers, not 0.")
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


def _as_read(table: Table, labellers: Sequence[Labeller], name: str) -> Table:
    """Text as the levels of a category or, of a labeller, as the answers that were read."""
    features = [feature for each in labellers for feature in each.features]
    if table.columns[name].dtype != object:
        return table
    own = next((f for f in features if f.name == name and f.kind == "category"), None)
    return _as_levels(
        table, own or learn_levels(name, table, np.arange(table.n_rows), fewest=1)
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
        shown = table.typed(name, firsts).tolist()
    order = sorted(range(len(shown)), key=shown.__getitem__)
    found = {shown[number]: np.flatnonzero(numbers == number) for number in order}
    return found | ({None: np.flatnonzero(numbers < 0)} if (numbers < 0).any() else {})


def _as_levels(table: Table, feature: Feature) -> Table:
    codes = np.nan_to_num(feature.read(table, "table"), nan=-1).astype(np.int64)
    return replace(
        table, columns={feature.name: np.array([*feature.levels, None], object)[codes]}
    )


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
