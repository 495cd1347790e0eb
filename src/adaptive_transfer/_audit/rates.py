"""The true rate of each class, or the true mean, in the table and in its segments."""

import math
from typing import Any

import numpy as np

from .._inference.intervals import Interval, unknown
from .estimates import estimate_mean
from .fitted import Fitted


def describe_rows(fitted: Fitted, rows: np.ndarray) -> dict[str, Any]:
    """`rates` or `mean`, each beside what the true and the cheap labels say alone."""
    sizes = {"rows": len(rows), "checked_rows": fitted.count_sampled(rows)}
    if fitted.is_number:
        return sizes | {"mean": _figures(fitted, rows, None)}
    classes = enumerate(fitted.data.outcome.classes.tolist())
    return sizes | {"rates": [{"class": c, **_figures(fitted, rows, k)} for k, c in classes]}


def describe_segments(fitted: Fitted) -> list[dict[str, Any]]:
    segments = []
    for value, rows in fitted.data.segments.items():
        found = describe_rows(fitted, rows)
        note = None
        if fitted.has_too_few(rows):
            note = "too few true labels"
        elif figures_of(found)[0]["estimate"] is None:
            note = "only bounds"
        segments.append({"value": value, **found, "note": note})
    return segments


def figures_of(part: dict[str, Any]) -> list[dict[str, Any]]:
    """The rates of a table or a segment, or its mean as a list of one."""
    return part["rates"] if "rates" in part else [part["mean"]]


def value_of_labels(table: dict[str, Any]) -> dict[str, int | None]:
    """What the sample is worth without cheap labels, and how to halve the intervals.

    Both follow from the variance of a mean of n rows out of N, which goes as 1/n - 1/N.
    """
    figures = figures_of(table)
    n_checked = table["checked_rows"]
    n_rows = table["rows"]
    if figures[0]["estimate"] is None:
        return {"worth_labels": None, "more_labels_to_halve": None}

    def size(variance_ratio: float) -> float:
        return 1 / (variance_ratio * (1 / n_checked - 1 / n_rows) + 1 / n_rows)

    ours, alone = (
        sum((interval["high"] - interval["low"]) ** 2 for interval in intervals)
        for intervals in (figures, [figure["true_labels_alone"] for figure in figures])
    )
    return {
        "worth_labels": round(size(ours / alone if alone else 1)),
        "more_labels_to_halve": min(math.ceil(size(1 / 4)), n_rows) - n_checked,
    }


def _figures(fitted: Fitted, rows: np.ndarray, number: int | None) -> dict[str, Any]:
    """Of the class with this number, or else of the label itself."""

    def read(y: np.ndarray) -> np.ndarray:
        return y if number is None else (y == number).astype(float)

    def estimate(predicted: np.ndarray | None) -> Interval:
        return estimate_mean(values, predicted, fitted.design, rows, fitted.span)

    values = read(fitted.data.y)
    cheap = {}
    for name, verdicts in fitted.data.verdicts.items():
        given = verdicts[rows][~np.isnan(verdicts[rows])]
        cheap[name] = float(read(given).mean()) if len(given) else None
    if not fitted.has_too_few(rows):
        ours = estimate(fitted.predicted[:, number or 0])
        alone = estimate(None)
    else:  # A rate has an interval from any sample, but a number's spread is then unknown.
        ours = alone = unknown() if number is None else estimate(None) | {"estimate": None}
    return {**ours, "true_labels_alone": dict(alone), "cheap": cheap}
