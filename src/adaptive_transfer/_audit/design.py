"""Which rows each true label stands for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.sample import Sample
from .._data.table import Table, as_text
from .._outcomes import Number
from .._strings import fold
from .columns import BASIS, ERROR, LABEL, PICKED, PREDICTED
from .inputs import FEWEST_LABELS, AuditInput
from .selection import Codes, Stratum, find_strata, uneven_column

_FEWEST_GROUPS = 3  # one to fit a model, one to weight it and one to measure it


@dataclass(frozen=True)
class Design:
    """How the checked rows were sampled."""

    weights: np.ndarray  # of each row: 1 / its chance, on any scale, or 0 outside the sample
    groups: np.ndarray
    strata: list[Stratum]  # only one, if the sample looks like the rest

    @cached_property
    def places(self) -> np.ndarray:
        """The number of each row's stratum."""
        places = np.zeros(len(self.weights), np.int64)
        for place, stratum in enumerate(self.strata):
            places[stratum.rows] = place
        return places

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.weights)

    def sample(self, data: AuditInput) -> Sample:
        rows = self.rows
        _, groups = np.unique(self.groups[rows], return_inverse=True)
        return Sample(data.outcome, data.y[rows], self.weights[rows], groups)


def infer_design(data: AuditInput) -> Design:
    if data.weights is None:
        weights = 1.0 * (data.checked & ~_picked(data))
        _refuse_too_few(data, weights > 0, "were not picked on an earlier audit's advice")
    else:
        weights = np.where(data.checked, data.weights, 0)
        _refuse_too_few(data, weights > 0, "have a weight above 0")
    # Even with weights, strata show which rows had no chance of being checked.
    strata = find_strata(_visible(data), weights > 0, data.groups)
    for _, rows in strata:
        weights[rows] *= len(rows) / (weights[rows].sum() or 1)
    return Design(weights, data.groups, strata)


def segment_column(data: AuditInput) -> dict[str, np.ndarray]:
    """`by`, as a category whatever it holds."""
    names = np.full(len(data.y), None)
    for value, rows in data.segments.items():
        names[rows] = None if value is None else as_text(value)
    return {data.by: names} if data.by else {}


def _refuse_too_few(data: AuditInput, sampled: np.ndarray, which: str) -> None:
    if (count := sampled.sum()) < FEWEST_LABELS:
        raise ValueError(f"Only {count} true labels {which}. An audit needs {FEWEST_LABELS}.")
    if (count := len(np.unique(data.groups[sampled]))) < _FEWEST_GROUPS:
        raise ValueError(
            f"The true labels come from only {count} of the groups in {data.roles.groups!r}. "
            f"An audit needs {_FEWEST_GROUPS}, and many more for a useful interval."
        )


def _visible(data: AuditInput) -> Table:
    """What rows are usually chosen by: the cheap labels, their summaries, and `by`."""
    columns = segment_column(data) | data.cheap.columns
    answers = np.array([v for v in data.verdicts.values() if not np.isnan(v).all()])
    if len(answers) > 1 and isinstance(data.outcome, Number):
        columns["labellers' range"] = np.fmax.reduce(answers) - np.fmin.reduce(answers)
        columns["labellers' highest value"] = np.fmax.reduce(answers)
    elif len(answers) > 1:
        votes = {
            f"votes for {as_text(label)}": (answers == number).sum(axis=0, dtype=float)
            for number, label in enumerate(data.outcome.classes.tolist())
        }
        most = np.max(list(votes.values()), axis=0)
        columns |= votes | {"dissenting votes": (~np.isnan(answers)).sum(axis=0) - most}
    return Table(columns, len(data.y))


def _picked(data: AuditInput) -> np.ndarray:
    """The rows that were checked because of what an earlier audit wrote about them.

    They are no sample of the others. Nor can they be weighted, since that audit gave
    the rows that it knew no doubt at all.
    """
    earlier = {fold(name): values for name, values in data.earlier.columns.items()}
    if BASIS not in earlier:
        return np.zeros(len(data.y), bool)
    basis = earlier.pop(BASIS)
    picked = data.checked & (basis == PICKED)
    open_rows = np.flatnonzero(basis == PREDICTED)
    if not data.checked[open_rows].any():
        return picked
    earlier.pop(LABEL, None)  # It follows the cheap labels, which strata can adjust for.
    doubts = {
        name: np.abs(values[open_rows]) if name.startswith(ERROR) else values[open_rows]
        for name, values in earlier.items()
        if values.dtype.kind == "f"
    }
    # Rows that were added by segment or by cheap label are fine: strata adjust for those.
    new = data.checked[open_rows]
    groups = data.groups[open_rows]
    strata = find_strata(_visible(data).take(open_rows), new, groups)
    if uneven_column(Codes.of(Table(doubts, len(new))), strata, new, groups):
        picked[open_rows[new]] = True
    return picked
