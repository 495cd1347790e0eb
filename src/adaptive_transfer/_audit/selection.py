"""Which rows each true label stands for."""

from typing import NamedTuple

import numpy as np

from .._data.features import Feature
from .._data.own_columns import BASIS, ERROR, LABEL, PICKED, PREDICTED
from .._data.signal import order_predicts
from .._data.table import Table
from .._inference.census import FEWEST_LABELS, Census
from .._labels.labeller import joint_opinion
from .._outcomes import Numbers, Sample, of_numbers
from .._strings import as_text, fold
from .inputs import AuditInput
from .strata import Columns, Stratum, find_strata, uneven_column

ROW_NUMBER = "row number"

_FEWEST_GROUPS = 3  # one to fit a model, one to weight it and one to measure it


class Selection(NamedTuple):
    """How the checked rows were sampled."""

    census: Census
    strata: list[Stratum]  # only one, if the sample looks like the rest


def infer_selection(data: AuditInput) -> Selection:
    if data.weights is None:
        weights = 1.0 * (data.checked & ~_picked(data))
        _refuse_too_few(data, weights > 0, "were not picked on an earlier audit's advice")
    else:
        weights = np.where(data.checked, data.weights, 0)
        _refuse_too_few(data, weights > 0, "have a weight above 0")
    # Even with weights, strata show which rows had no chance of being checked.
    visible = _visible(data)
    if _changes_down_the_table(data, weights > 0):
        visible.columns[ROW_NUMBER] = np.arange(1.0, len(weights) + 1)
    strata = find_strata(visible, weights > 0, data.truth.groups)
    places = np.zeros(len(weights), np.int64)
    for place, (_, rows) in enumerate(strata):
        weights[rows] *= len(rows) / (weights[rows].sum() or 1)
        places[rows] = place
    return Selection(Census(weights=weights, groups=data.truth.groups, places=places), strata)


def segment_column(data: AuditInput) -> dict[str, np.ndarray]:
    """`by`, as a category whatever it holds."""
    names = np.full(data.truth.n_rows, None)
    for value, rows in data.segments.items():
        names[rows] = None if value is None else as_text(value)
    return {data.by: names} if data.by else {}


def _refuse_too_few(data: AuditInput, sampled: np.ndarray, which: str) -> None:
    if (count := sampled.sum()) < FEWEST_LABELS:
        raise ValueError(f"Only {count} true labels {which}. An audit needs {FEWEST_LABELS}.")
    if (count := len(np.unique(data.truth.groups[sampled]))) < _FEWEST_GROUPS:
        raise ValueError(
            f"The true labels come from only {count} of the groups in {data.group!r}. "
            f"An audit needs {_FEWEST_GROUPS}, and many more for a useful interval."
        )


def _visible(data: AuditInput) -> Table:
    """What rows are usually chosen by: the cheap labels, their summaries, and `by`."""
    columns = segment_column(data)
    for feature in (feature for labeller in data.labellers for feature in labeller.features):
        columns[feature.name] = _as_read(feature, data.cheap)
    guesses = [each for each in data.auditor.guesses.values() if not np.isnan(each).all()]
    if len(guesses) > 1:
        columns |= data.auditor.agreement(np.array(guesses))
    return Table(columns, data.truth.n_rows)


def _changes_down_the_table(data: AuditInput, sampled: np.ndarray) -> bool:
    """If not, the rows are as good as shuffled, and the top ones are a fair sample."""
    places = np.arange(float(data.truth.n_rows))
    scores = joint_opinion(data.labellers, data.cheap)
    said = np.hstack([scores.stated, scores.predictors])
    sampling = data.truth.with_weights(np.ones(len(places)))
    cheap = (
        Sample.of(of_numbers(Numbers.simple(column)), column, sampling)
        for column in said.T
        if np.ptp(column)
    )
    return any(order_predicts(places, each) for each in (*cheap, data.truth.without(~sampled)))


def _as_read(feature: Feature, table: Table) -> np.ndarray:
    """Answers that are put in many ways come to a few, by which rows can be told apart."""
    if table.columns[feature.name].dtype != object:
        return table.columns[feature.name]
    codes = feature.read(table, "table")
    if feature.kind != "category":
        return codes
    levels = np.array([*feature.levels, None], object)
    return levels[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def _picked(data: AuditInput) -> np.ndarray:
    """The rows that were checked because of what an earlier audit wrote about them.

    They are no sample of the others. Nor can they be weighted, since that audit gave
    the rows that it knew no doubt at all.
    """
    earlier = {fold(name): values for name, values in data.earlier.columns.items()}
    if BASIS not in earlier:
        return np.zeros(data.truth.n_rows, bool)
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
    groups = data.truth.groups[open_rows]
    strata = find_strata(_visible(data).take(open_rows), new, groups)
    if uneven_column(Columns.of(Table(doubts, len(new))), strata, new, groups):
        picked[open_rows[new]] = True
    return picked
