"""The true rate of each class, or the true mean, in the table and in its segments."""

import math
from typing import Any

import numpy as np

from .._inference.census import Quantity
from .fitted import Fitted


def describe_rows(fitted: Fitted, rows: np.ndarray) -> dict[str, Any]:
    """`rates` or `mean`, each beside what the true and the cheap labels say alone."""
    figures = [_figures(fitted, rows, level) for level in range(fitted.expected.shape[1])]
    sizes = {"rows": len(rows), "checked_rows": fitted.census.count_sampled(rows)}
    return sizes | fitted.data.auditor.pack(figures)


def describe_segments(fitted: Fitted) -> list[dict[str, Any]]:
    segments = []
    for value, rows in fitted.data.segments.items():
        found = describe_rows(fitted, rows)
        note = None
        if fitted.census.has_too_few(rows):
            note = "too few true labels"
        elif fitted.data.auditor.unpack(found)[0]["estimate"] is None:
            note = "only bounds"
        segments.append({"value": value, **found, "note": note})
    return segments


def value_of_labels(table: dict[str, Any], fitted: Fitted) -> dict[str, int | None]:
    """What the sample is worth without cheap labels, and how to halve the intervals.

    Both follow from the variance of a mean of n rows out of N, which goes as 1/n - 1/N.
    Copies count once.
    """
    figures = fitted.data.auditor.unpack(table)
    n_checked = len(np.unique(fitted.data.copies[fitted.census.rows]))
    n_rows = len(np.unique(fitted.data.copies))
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


def _figures(fitted: Fitted, rows: np.ndarray, level: int) -> dict[str, Any]:
    auditor = fitted.data.auditor
    census = fitted.census
    cheap = {}
    for name, guesses in auditor.guesses.items():
        given = auditor.level_of(guesses[rows][~np.isnan(guesses[rows])], level)
        cheap[name] = float(given.mean()) if len(given) else None
    quantity = Quantity(auditor.observed[:, level], span=auditor.span)
    alone = census.mean(quantity, rows)
    if census.has_too_few(rows):
        ours = alone = alone | {"estimate": None}
    else:
        ours = census.mean(quantity._replace(predicted=fitted.expected[:, level]), rows)
    return {**ours, "true_labels_alone": dict(alone), "cheap": cheap}
