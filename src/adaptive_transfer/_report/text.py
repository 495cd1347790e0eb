"""The words and tables that documents share, and their form in a terminal."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from .._inference.intervals import Interval

METRIC_NAMES = {
    "error": "Error",
    "log_loss": "Log loss",
    "auc": "AUC",
    "brier": "Brier score",
    "precision": "Precision",
    "recall": "Recall",
    "balanced_error": "Balanced error",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R squared",
    "bias": "Bias",
    "calibration_slope": "Calibration slope",
}
_CHECK_NAMES = {
    "leak": "a column that alone gives the label away",
    "units": "columns in other units in the source",
    "left out": "columns that cannot be used",
    "repeated id": "a column that repeats like an id",
    "unweighted audit": "audited rows that are unlike the rest",
    "uncovered": "ranges and levels that the source lacks",
    "time": "worse predictions on later dates",
    "drift": "columns that are distributed unlike the target's",
    "unusual values": "values unlike any of the fit",
    "worse": "a higher loss than the report expected",
    "miscalibrated": "predictions that are too high or too low overall",
}
_PERCENTAGES = ("error", "precision", "recall", "balanced_error")
_AMOUNTS = ("rmse", "mae", "bias")  # in the user's units
_WIDTH = 88
_MOST_ITEMS = 8  # of a list in a terminal

Table = dict[str, dict[str, tuple[str, str]]]


def amount(value: float, digits: int = 3) -> str:
    """A number of any size, with no exponent unless it is extreme."""
    if not 1e-5 < abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def chance(p: float) -> str:
    """Two decimals, or as many as a rare chance needs."""
    rarer = max(min(p, 1 - p), 1e-4)
    return f"{p:.{max(2, -math.floor(math.log10(2 * rarer)) + (rarer < 0.05))}f}"


def in_prose(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name if name.isupper() or metric in ("brier", "r2") else name.lower()


def value_text(value: float, metric: str = "") -> str:
    if metric in _AMOUNTS:
        return amount(value)
    return format(
        value, ".1%" if metric in _PERCENTAGES else ".2f" if "slope" in metric else ".3f"
    )


def figure(interval: Interval, metric: str = "") -> tuple[str, str]:
    """The estimate and the interval, as text."""
    if interval["estimate"] is None:
        return "-", ""
    ends = [interval[end] for end in ("estimate", "low", "high")]
    noise = 1e-9 * (ends[2] - ends[1])  # A bias of zero comes with a rounding error.
    estimate, low, high = (value_text(0 if abs(end) < noise else end, metric) for end in ends)
    return estimate, f"{low} to {high}"


def metric_table(models: Mapping[str, Mapping[str, Interval]]) -> Table:
    """Each model's figures, under their display names."""
    return {
        title: {
            name: figure(metrics[key], key)
            for key, name in METRIC_NAMES.items()
            if key in metrics
        }
        for title, metrics in models.items()
    }


def level_metric(data: Mapping[str, Any]) -> str:
    """A metric that is written as observed and expected values are."""
    return "mae" if data["outcome"] == "number" else "error"


def checks_line(checks: Sequence[str]) -> str:
    names = [_CHECK_NAMES[check] for check in checks if check in _CHECK_NAMES]
    return (
        f"The checks looked for: {'; '.join(names)}. They can miss other faults."
        if names
        else ""
    )


def flag_line(data: Mapping[str, Any]) -> str:
    """A warning that a threshold is past all predictions, or nothing."""
    used = [row for row in data["thresholds"] if row["threshold"] == data["threshold"]]
    if not used or used[0]["flagged"]["estimate"]:
        return ""
    return (
        f"No row reaches the threshold of {data['threshold']:g}, so none is flagged. Choose a "
        "lower one (--threshold) from the table of thresholds."
    )


def wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False)


def list_lines(title: str, items: Sequence[str], most: int = _MOST_ITEMS) -> list[str]:
    """A titled list, or nothing if it is empty."""
    if len(items) > most + 1:
        items = [*items[:most], f"and {len(items) - most} more, in the page and the JSON"]
    wrapped = (
        textwrap.wrap(i, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for i in items
    )
    return ["", title, *(line for lines in wrapped for line in lines)] if items else []


def subgroup_lines(data: Mapping[str, Any]) -> list[str]:
    metric = level_metric(data)

    def describe(entry: dict[str, Any]) -> str:
        name = f", {entry['class']}" if data["outcome"] == "classes" else ""
        observed, ends = figure(entry["observed"], metric)
        expected = value_text(entry["expected"], metric)
        facts = f"observed {observed} ({ends}), expected {expected}"
        return f"{entry['value']}{name}: {facts}, {entry['rows']:,} rows"

    return list_lines(f"By {data['by']}", [*map(describe, data["subgroups"])], 4 * _MOST_ITEMS)
