"""Which of a model's columns have drifted, and how far that moves its predictions."""

from functools import cache
from typing import Any

import numpy as np

from .._comparison.comparison import Comparison
from .._comparison.drift import Sizes, compare
from .._comparison.effects import can_restore, predict_restored
from .._comparison.inputs import Input, Summary, inputs_of
from .._data.table import Table
from .._outcomes import Outcome, amount
from .._report.assessment import Assessment, Finding

_FEWEST_UNUSUAL = 3  # Any population has a stray row or two.
_UNUSUAL_SHARE = 0.01
_LEVEL = 0.025  # the chance of a false alarm, over all columns
_MOST_ROWS = 2_000  # that are predicted again,
_MOST_EFFECTS = 20  # and for how many columns


def compared_inputs(model: Any, assessment: Assessment) -> list[Input]:
    """Later times are only to be expected."""
    inputs = inputs_of(model, assessment.profiles)
    return [each for each in inputs if each.name not in assessment.time_columns]


def find_drift(
    model: Any, assessment: Assessment, table: Table, size: float, n_jobs: int | None
) -> list[dict[str, Any]]:
    """An entry for each column that can be compared, the surest change first.

    The table's rows are worth `size` independent ones.
    """
    inputs = compared_inputs(model, assessment)
    inputs = [each for each in inputs if each.kind in ("number", "category", "vector")]
    profiles = [each.summaries[-1] for each in inputs if each.is_typical]
    sample = assessment.sample
    # A person's rows may all be alike in a column, among the new rows as in the fit.
    n_groups = len(np.unique(sample.people[sample.rows])) or np.inf
    n_new = min(size, table.n_rows * n_groups / max(len(sample.rows), 1))
    differences = [
        (
            compare(f, profile, f.read(table, "X"), Sizes(min(profile.size, n_groups), n_new)),
            f,
            profile,
        )
        for f, profile in profiles
    ]
    differences.sort(key=lambda found: found[0].p_value)
    some = table.take(np.random.default_rng(0).permutation(table.n_rows)[:_MOST_ROWS])
    as_they_are = cache(lambda: model.means(some, n_jobs))
    entries = []
    for place, (difference, feature, profile) in enumerate(differences):
        drifted = bool(difference.p_value * len(profiles) < _LEVEL)
        effect = None
        summary = Summary(feature, profile)
        if drifted and place < _MOST_EFFECTS and can_restore(model, summary):
            means = predict_restored(model, summary, some, feature.read(some, "X"), n_jobs)
            effect = _effect(assessment.outcome, as_they_are(), means)
        entries.append(
            {
                "column": feature.name,
                "drifted": drifted,
                "p_value": float(difference.p_value),
                "what": difference.what,
                "before": float(difference.before),
                "now": float(difference.now),
                "is_share": difference.is_share,
                "effect": effect,
            }
        )
    return entries


def shown(entry: dict[str, Any], when: str) -> str:
    return f"{entry[when]:.0%}" if entry["is_share"] else amount(entry[when], digits=4)


def about_drift(entry: dict[str, Any], outcome: Outcome) -> Finding:
    message = (
        f"{entry['column']!r} has drifted: its {entry['what']} was {shown(entry, 'before')} in "
        f"the fit, and is now {shown(entry, 'now')}."
    )
    if effect := entry["effect"]:
        what = outcome.words.predicted.format(effect["class"])
        verb = "raises" if effect["shift"] > 0 else "lowers"
        message += f" That {verb} the mean {what} by {amount(abs(effect['shift']), digits=2)}."
    return Finding("drift", (entry["column"],), message)


def about_unusual(inputs: list[Input], table: Table, size: float) -> list[Finding]:
    """Numbers such as -999 may be too few to move a distribution, and still be no accident."""
    comparison = Comparison(inputs)
    comparison.add(table)
    findings = []
    for change in comparison.changes():
        share = change.n_rows / table.n_rows
        are_many = change.n_rows >= _FEWEST_UNUSUAL and share >= _UNUSUAL_SHARE
        is_sure = change.oddity.is_beyond_chance(round(share * size), round(size))
        if is_sure or (are_many and change.oddity.kind != "blank"):
            message = change.message(f"{share:.1%} of the rows")
            findings.append(Finding("unusual values", (change.column.name,), message))
    return findings


def _effect(outcome: Outcome, now: np.ndarray, before: np.ndarray) -> dict[str, Any]:
    """The mean change of a prediction, and its mean size, for the level that moves most."""
    moves = outcome.expected(now) - outcome.expected(before)
    level = max(outcome.shown, key=lambda level: abs(moves[:, level].mean()))
    changes = moves[:, level]
    return {
        "class": outcome.levels[level],
        "shift": float(changes.mean()),
        "size": float(np.abs(changes).mean()),
    }
