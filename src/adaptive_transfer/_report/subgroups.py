"""Observed against expected, for the values or the ranges of one column."""

from itertools import pairwise
from typing import Any

import numpy as np

from .._data.features import Feature
from .._inference.bins import blur, merge_small
from .._inference.intervals import ENDS, Interval, from_ends
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS, count_groups, smooth_quantiles
from .._outcomes import Outcome, Predictions
from .performance import describe_levels, levels

MOST_VALUES = 10  # A column of numbers with more is cut at its quartiles.
_MOST_LEVELS = 30
_QUARTILES = np.array([0.25, 0.5, 0.75])


def summarize_subgroups(feature: Feature, codes: np.ndarray, p: Predictions) -> dict[str, Any]:
    """In a form that a file may hold: a subgroup of too few people is left out."""
    names, parts = _divide(feature, codes, p.sample)
    parts = np.where(np.isnan(codes), len(names), parts).astype(np.int64)
    names = [*names, "(missing)"]
    outcome = p.sample.outcome
    kept = np.flatnonzero(count_groups(parts, p.sample.people, len(names)) >= FEWEST_ROWS)
    subgroups = [p.take(parts == part) for part in kept]
    subgroups = [each._replace(sample=each.sample.renumbered()) for each in subgroups]
    found = np.array(
        [outcome.allow_for_tail(levels(each), each.sample, p) for each in subgroups]
    )
    found = outcome.blur_levels(found.reshape(len(kept), len(outcome.levels), 1 + len(ENDS)))
    return {
        "names": tuple(names[part] for part in kept),
        "rows": np.bincount(parts)[kept],
        "levels": found,
        "metrics": {name: _measure(name, subgroups) for name in outcome.subgroup_metrics},
        "threshold": outcome.decision["threshold"],
    }


def describe_subgroups(summary: dict[str, Any], outcome: Outcome) -> list[dict[str, Any]]:
    """An entry for each subgroup and, of several classes, for each class."""
    is_moved = summary.get("threshold") != outcome.decision["threshold"]
    measured = {
        name: ends
        for name, ends in summary.get("metrics", {}).items()
        if not (is_moved and outcome.metrics[name].needs_threshold)
    }

    def metrics(place: int) -> dict[str, Interval]:
        return {name: from_ends(ends[place]) for name, ends in measured.items()}

    return [
        {"value": name, "rows": int(summary["rows"][place]), **entry, "metrics": metrics(place)}
        for place, name in enumerate(summary["names"])
        for entry in describe_levels(summary["levels"][place], outcome)
    ]


def _measure(name: str, subgroups: list[Predictions]) -> np.ndarray:
    """The ends of each one's interval, rounded as its levels are."""
    found = [p.measure(name)[name] for p in subgroups]
    ends = np.array([[each[end] for end in ENDS] for each in found], float)
    return blur(ends, subgroups[0].outcome.unit) if subgroups else ends


def show(value: object) -> str:
    """A value of a column, as a person would write it."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _divide(
    feature: Feature, codes: np.ndarray, sample: Sampling
) -> tuple[list[str], np.ndarray]:
    """The subgroups' names, and the subgroup of each row that has no gap."""
    if feature.kind == "category":
        named = feature.levels[:_MOST_LEVELS]
        return [*named, "(other)"], np.minimum(codes, len(named))
    present = ~np.isnan(codes)
    distinct = np.unique(codes[present])
    if len(distinct) <= MOST_VALUES:
        return [show(feature.decode(code)) for code in distinct], np.searchsorted(
            distinct, codes
        )
    people = sample.people[present]
    edges = smooth_quantiles(codes[present], _QUARTILES, people, sample.weights[present])
    spread = np.ptp(edges) or np.ptp(distinct)
    is_whole = not np.any(distinct % 1) or (feature.kind == "date" and spread > 1)
    edges = np.unique(np.ceil(edges) if is_whole else blur(edges, 100 * spread))
    # Where the lowest value fills a quarter, such as zero, it is a subgroup of its own.
    edges = np.unique(
        np.where(
            edges <= distinct[0], blur(distinct[0] + _step(is_whole, spread), spread), edges
        )
    )
    parts = np.searchsorted(edges, codes[present], "right")
    merged = merge_small(parts, people)
    edges = edges[[parts[merged == part].min() - 1 for part in range(1, merged.max() + 1)]]
    ends = [show(feature.decode(edge)) for edge in edges]
    if not ends:
        return ["any value"], np.zeros(len(codes))
    middle = [f"{low} to under {high}" for low, high in pairwise(ends)]
    return [f"under {ends[0]}", *middle, f"{ends[-1]} or more"], np.searchsorted(
        edges, codes, "right"
    )


def _step(is_whole: bool, spread: float) -> float:
    return 1 if is_whole else 10 ** np.floor(np.log10(spread) - 2)
