"""How good some predictions are, as the plain data that a report and an evaluation share."""

from typing import Any

from .._inference.calibration import calibration, confusion, describe_levels, levels
from .._inference.intervals import unknown
from .._inference.metrics import Predictions, measure
from .._inference.thresholds import decision_curve, threshold_table
from .._outcomes import Binary, Number, Outcome


def describe_outcome(outcome: Outcome, positive: int, threshold: float) -> dict[str, Any]:
    """Only two classes have a positive one, and a threshold."""
    is_binary = isinstance(outcome, Binary)
    classes = outcome.classes.tolist()
    return {
        "outcome": "two classes" if is_binary else "classes" if classes else "number",
        "positive_class": classes[positive] if is_binary else None,
        "threshold": threshold if is_binary else None,
    }


def performance(outcome: Outcome, p: Predictions | None) -> dict[str, Any]:
    """Of two classes, `p` must have the positive one second. None if rows are too few."""
    data: dict[str, Any] = {
        "metrics": {name: unknown() for name in outcome.metrics},
        "calibration": [],
        "overall": [],
        "thresholds": [],
        "decision_curve": [],
        "confusion": None,
    }
    if p is None:
        return data
    data["metrics"] = measure(p)
    data["calibration"] = calibration(p)
    data["overall"] = describe_levels(levels(p), p.sample.outcome)
    if isinstance(outcome, Binary):
        data["thresholds"] = threshold_table(p)
        data["decision_curve"] = decision_curve(p)
    if not isinstance(outcome, Number):
        data["confusion"] = confusion(p)
    return data
