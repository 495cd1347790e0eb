"""How good each labeller is: its error, its confusions and where it fails."""

from typing import Any

import numpy as np

from .._inference.intervals import Interval
from .._labels.labeller import Labeller
from .fitted import Fitted
from .regions import find_failures


def describe_labeller(fitted: Fitted, labeller: Labeller) -> dict[str, Any]:
    auditor = fitted.data.auditor
    census = fitted.census
    rows = np.flatnonzero(~np.isnan(auditor.guesses[labeller.name]))
    errors = auditor.errors(labeller.name, fitted.expected)
    error = errors.pop("error")

    def mean_error(rows: np.ndarray) -> Interval:
        found = census.mean(error, rows)
        return found if found["low"] is None else found | {"low": max(found["low"], 0.0)}

    failures = [
        {
            "conditions": fitted.columns.describe(cell),
            "rows": len(inside),
            "checked_rows": census.count_sampled(inside),
            "error": mean_error(inside),
            "error_elsewhere": mean_error(np.setdiff1d(rows, inside)),
        }
        for cell, inside in find_failures(fitted, error.values, rows)
    ]
    return {
        "name": labeller.name,
        "answered_rows": len(rows),
        "checked_rows": census.count_sampled(rows),
        "error": mean_error(rows),
        **{name: census.mean(quantity, rows) for name, quantity in errors.items()},
        "confusions": auditor.confusions(labeller.name, fitted.expected, census),
        "failures": failures,
    }
