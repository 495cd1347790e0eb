"""From a fitted audit to its plain data."""

from typing import Any

import numpy as np

from .._report.assessment import Finding
from .._report.findings import about_unseen
from .._report.joins import describe_joins
from .._report.map_text import describe_conditions
from .._strings import listed
from .fitted import Fitted
from .labellers import describe_labeller
from .rates import describe_rows, describe_segments, value_of_labels
from .selection import ROW_NUMBER
from .strata import uneven_column

_FEW_UNITS = 15  # independent ones
_MOST_NAMED = 3  # strata in one sentence


def summarize(fitted: Fitted) -> dict[str, Any]:
    data = fitted.data
    table = describe_rows(fitted, np.arange(data.truth.n_rows))
    return {
        "label": data.label,
        "outcome": data.auditor.kind,
        **table,
        **value_of_labels(table, fitted),
        "sampling": _sampling(fitted),
        "by": data.by,
        "segments": describe_segments(fitted),
        "labellers": [describe_labeller(fitted, labeller) for labeller in data.labellers],
        "readings": [labeller.reading(data.cheap) for labeller in data.labellers],
        "findings": [
            finding.to_dict() for finding in (*_about_sampling(fitted), *_about_columns(fitted))
        ],
    }


def _sampling(fitted: Fitted) -> dict[str, Any]:
    strata = fitted.selection.strata
    group = fitted.data.group
    columns = list(dict.fromkeys(c["feature"] for s in strata for c in s.conditions))
    if fitted.data.weights is not None:
        method = "weights"
        assumption = (
            "The weights are assumed to be in proportion to 1 / the chance that a row was "
            "checked, and every row to have had some chance."
        )
    elif not columns:
        method = "random"
        assumption = "The checked rows are assumed to be a random sample."
    else:
        method = "adjusted"
        assumption = (
            f"The checked rows differ from the rest in {listed(columns)}, so "
            "the figures are adjusted for that. Among rows that are alike in this, the "
            "checked ones are assumed to be a random sample."
        )
    if group:
        assumption += f" Rows with the same {group!r} are not taken to be independent."
    return {
        "method": method,
        "assumption": assumption,
        "adjusted_for": columns,
        "group": group,
        "joined": describe_joins(fitted.data.joined, ["rows"]),
        "strata": [
            {
                "conditions": cell,
                "rows": len(rows),
                "checked_rows": fitted.census.count_sampled(rows),
            }
            for cell, rows in (strata if columns else ())
        ],
    }


def _about_sampling(fitted: Fitted) -> list[Finding]:
    data = fitted.data
    census, strata = fitted.selection
    found = []
    if empty := [s.conditions for s in strata if not fitted.census.count_sampled(s.rows)]:
        share = np.mean(~np.isin(census.places, census.places[census.rows]))
        places = ", or where ".join(map(describe_conditions, empty[:_MOST_NAMED]))
        span = data.auditor.blind_note
        message = (
            f"No row was checked where {places}. So {share:.0%} of the "
            f"table is unknown, and there are bounds in place of estimates.{span} Check some "
            "of those rows at random."
        )
        if any(c["feature"] == ROW_NUMBER for cell in empty for c in cell):
            message += (
                " The labels change down the table, so one part cannot stand for another."
            )
        columns = list(dict.fromkeys(c["feature"] for cell in empty for c in cell))
        found.append(Finding("unchecked stratum", tuple(columns), message))
    if n_picked := int(data.checked.sum()) - len(census.rows):
        why = (
            "have a weight of 0"
            if data.weights is not None
            else "favour rows that an earlier audit doubted"
        )
        message = (
            f"{n_picked:,} true labels {why}. They correct their own rows, but are left out "
            "of the figures. To narrow the intervals, check rows at random."
        )
        found.append(Finding("picked rows", (), message))
    n_groups = len(np.unique(census.groups[census.rows]))
    if data.group and n_groups < _FEW_UNITS:
        message = (
            f"The true labels come from only {n_groups} groups, so the intervals are rough."
        )
        found.append(Finding("few groups", (data.group,), message))
    if (size := census.size) < _FEW_UNITS < len(census.rows) / 2:
        message = (
            f"A few checked rows stand for most of the table: their weights leave {size:.0f} "
            "effective labels, so the intervals are rough."
        )
        found.append(Finding("uneven weights", (), message))
    if data.weights is None and (
        name := uneven_column(fitted.columns, strata, census.weights > 0, census.groups)
    ):
        message = (
            f"The checked rows differ from the rest in {name!r}, and no figure is adjusted "
            "for that. If they were chosen by it, give weights or name it as `by`."
        )
        found.append(Finding("unweighted audit", (name,), message))
    return found


def _about_columns(fitted: Fitted) -> list[Finding]:
    data = fitted.data
    found = [
        Finding(
            "left out",
            (name,),
            f"{name!r} was left out: it is filled in only for checked rows.",
        )
        for name in data.left_out
    ]
    for name, guesses in data.auditor.guesses.items():
        if np.isnan(guesses).all():
            message = (
                f"{name!r} gives no {data.auditor.answer} of "
                f"{data.label!r}. It is used to predict, but its error cannot be measured "
                "until it answers in the same terms."
            )
            found.append(Finding("unnamed answers", (name,), message))
    return found + about_unseen(data.truth, (data.label,))
