"""The target and the sources side by side, from the summaries that a model keeps anyway."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._data.features import Feature
from .._inference.bins import blur
from .._outcomes import Outcome, amount
from .._strings import fold

_FLAG = 0.97  # the share of its quantiles that are 0 or 1


def describe_sample(
    name: str,
    kind: str,
    features: Iterable[Feature],
    outcome: Outcome,
    levels: np.ndarray | None,
) -> dict[str, Any]:
    """`levels` holds the share of each class, or the mean value, if that is known."""
    means = () if levels is None else blur(levels, outcome.unit).tolist()
    return {
        "name": name,
        "kind": kind,
        "outcome": tuple(
            {"class": level, "mean": mean}
            for level, mean in zip(outcome.levels, means, strict=False)
        ),
        "columns": {
            feature.name: _describe(feature) for feature in features if feature.profile
        },
    }


def side_by_side(samples: Sequence[dict[str, Any]], outcome: Outcome) -> list[list[str]]:
    """A header, the outcome and then each column, with a cell for each sample."""
    hidden = set(outcome.levels) - {outcome.levels[level] for level in outcome.shown}
    rows: dict[str, list[str]] = {"": ["", *(sample["name"] for sample in samples)]}

    def put(title: str, place: int, text: str) -> None:
        rows.setdefault(fold(title), [title, *"-" * len(samples)])[1 + place] = text

    for place, sample in enumerate(samples):
        for entry in (each for each in sample["outcome"] if each["class"] not in hidden):
            is_number = entry["class"] is None
            title = "Mean label" if is_number else f"Label {entry['class']!r}"
            put(title, place, amount(entry["mean"]) if is_number else f"{entry['mean']:.1%}")
    for place, sample in enumerate(samples):
        for name, column in sample["columns"].items():
            put(name, place, _show(column))
    return list(rows.values())


def _describe(feature: Feature) -> dict[str, Any]:
    """The median and the middle half's range, or the commonest level and the rest's share."""
    assert feature.profile
    values = feature.profile.values
    found: dict[str, Any] = {"kind": feature.kind, "centre": None, "spread": None}
    if feature.kind == "category" and feature.levels:
        code = int(values[:-1].argmax())
        found |= {"centre": feature.decode(code), "spread": float(1 - values[code])}
    elif feature.kind == "number" and np.isin(values, (0, 1)).mean() > _FLAG:
        share = round(float(values.mean()), 2)
        found |= {
            "kind": "flag",
            "centre": round(share),
            "spread": min(share, round(1 - share, 2)),
        }
    elif feature.kind in ("number", "date"):
        lower, middle, upper = values[:: len(values) // 4][1:4].tolist()
        middle = round(middle) if feature.kind == "date" else middle
        found |= {"centre": feature.decode(middle), "spread": upper - lower}
    return found | {"gaps": feature.profile.gap_share}


def _show(column: dict[str, Any]) -> str:
    centre = column["centre"]
    facts = []
    if column["kind"] == "number":
        facts.append(f"{_number(centre)} (spread {_number(column['spread'])})")
    elif column["kind"] == "date":
        facts.append(f"{centre} (spread {column['spread']:,.0f} days)")
    elif column["kind"] == "flag":
        facts.append(f"{abs(centre - column['spread']):.0%} are 1")
    elif centre is not None:
        facts.append(f"{centre:.24} ({1 - column['spread']:.0%})")
    if column["gaps"] or not facts:
        facts.append(f"{column['gaps']:.0%} gaps")
    return ", ".join(facts)


def _number(value: float) -> str:
    return f"{value:.0f}" if float(value).is_integer() and abs(value) < 1e4 else amount(value)
