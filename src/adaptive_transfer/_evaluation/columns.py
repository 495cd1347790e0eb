"""Which of a model's columns have drifted, and how far that moves its predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._data.features import Feature
from .._data.novelty import NoveltyTally
from .._data.table import Table
from .._inference.summaries import Profile
from .._outcomes import Outcome, amount
from .._report.assessment import Assessment, Finding
from .drift import Sizes, compare, restore

_FEWEST_UNUSUAL = 3  # Any population has a stray row or two.
_UNUSUAL_SHARE = 0.01
_LEVEL = 0.025  # the chance of a false alarm, over all columns
_MOST_ROWS = 2_000  # that are predicted again,
_MOST_EFFECTS = 20  # and for how many columns


def find_profiles(model: Any, assessment: Assessment) -> list[tuple[Feature, Profile]]:
    """The target's or, if the model has had no target rows, its largest source's."""
    features = [
        *model.encoder.features,
        *(f for each in model.labellers for f in each.features),
    ]
    sources = model.sources
    if not len(assessment.sample.rows) and sources:
        features = list(max(sources, key=lambda source: source.n_rows).encoder.features)
    return [
        (feature, profile)
        for feature in features
        if (profile := assessment.profiles.get(feature.name, feature.profile))
        and feature.kind != "date"  # Later times are only to be expected.
        and feature.name not in assessment.time_columns
    ]


def find_drift(
    model: Any, assessment: Assessment, table: Table, size: float, n_jobs: int | None
) -> list[dict[str, Any]]:
    """An entry for each column that can be compared, the surest change first.

    The table's rows are worth `size` independent ones.
    """
    profiles = find_profiles(model, assessment)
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
    entries = []
    means = None
    for place, (difference, feature, profile) in enumerate(differences):
        drifted = bool(difference.p_value * len(profiles) < _LEVEL)
        effect = None
        if drifted and place < _MOST_EFFECTS and not _reads_the_original(model):
            means = model.means(some, n_jobs) if means is None else means
            values = restore(feature, profile, feature.read(some, "X"))
            as_before = replace(some, columns=some.columns | {feature.name: values})
            effect = _effect(assessment.outcome, means, model.means(as_before, n_jobs))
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


def about_unusual(model: Any, table: Table) -> list[Finding]:
    """Numbers such as -999 may be too few to move a distribution, and still be no accident."""
    numbers = [name for name in table.columns if model.columns.get(name) == "number"]
    tally = NoveltyTally(model.features)
    findings = []
    tally.add(table.only(numbers))
    for novelty in tally.novelties():
        if novelty.n_rows >= max(_FEWEST_UNUSUAL, _UNUSUAL_SHARE * table.n_rows):
            message = novelty.message(f"{novelty.n_rows / table.n_rows:.1%} of the rows")
            findings.append(Finding("unusual values", (novelty.column,), message))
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


def _reads_the_original(model: Any) -> bool:
    """The user's own pipeline reads the table as it was given, so it would see no change."""
    scorers = [s for source in model.sources for s in source.scorers]
    return any(hasattr(s, "estimator") and not s.scaler for s in scorers)
