"""How good each labeller is: its error, its confusions and where it fails."""

from typing import Any

import numpy as np

from .._inference.intervals import Interval, unknown
from .estimates import Span, estimate_mean
from .fitted import Fitted
from .regions import find_failures

_MOST_CONFUSIONS = 20  # all of those between five classes
_SHARES = np.linspace(0, 1, 10_001)


def describe_labellers(fitted: Fitted) -> list[dict[str, Any]]:
    """One entry for each cheap column, in the order given."""
    return [
        _describe(fitted, name, verdicts) for name, verdicts in fitted.data.verdicts.items()
    ]


def chance_wrong(probabilities: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    """For each row, the probability of the classes that the labeller did not name, or NaN."""
    named = probabilities[np.arange(len(verdicts)), np.nan_to_num(verdicts).astype(np.int64)]
    return np.where(np.isnan(verdicts), np.nan, 1 - named)


def _describe(fitted: Fitted, name: str, verdicts: np.ndarray) -> dict[str, Any]:
    rows = np.flatnonzero(~np.isnan(verdicts))
    failures = [
        {
            "conditions": fitted.codes.describe(cell),
            "rows": len(inside),
            "checked_rows": fitted.count_sampled(inside),
            "error": _error(fitted, verdicts, inside),
            "error_elsewhere": _error(fitted, verdicts, np.setdiff1d(rows, inside)),
        }
        for cell, inside in find_failures(fitted, _losses(fitted, verdicts), rows)
    ]
    return {
        "name": name,
        "answered_rows": len(rows),
        "checked_rows": fitted.count_sampled(rows),
        "error": _error(fitted, verdicts, rows),
        **({"bias": _bias(fitted, verdicts, rows, fitted.span)} if fitted.span else {}),
        "confusions": [] if fitted.is_number else _confusions(fitted, verdicts),
        "failures": failures,
    }


def _losses(fitted: Fitted, verdicts: np.ndarray) -> np.ndarray:
    y = fitted.data.y
    return np.abs(verdicts - y) if fitted.is_number else (verdicts != y).astype(float)


def _error(fitted: Fitted, verdicts: np.ndarray, rows: np.ndarray) -> Interval:
    """The share of wrong answers, or the mean absolute error of numbers."""
    losses = _losses(fitted, verdicts)
    design = fitted.design
    span = fitted.span
    if not span:
        return estimate_mean(losses, chance_wrong(fitted.predicted, verdicts), design, rows)
    if not len(rows) or fitted.has_too_few(rows):
        return unknown()
    sizes = Span(0, span.highest - span.lowest, span.slip)
    found = estimate_mean(losses, None, design, rows, sizes)
    return found | {"low": max(found["low"], 0.0)}


def _bias(fitted: Fitted, verdicts: np.ndarray, rows: np.ndarray, span: Span) -> Interval:
    """The mean of the labeller's value minus the true one."""
    if fitted.has_too_few(rows):
        return unknown()
    reach = span.highest - span.lowest
    excess = verdicts - fitted.data.y
    expected = verdicts - fitted.predicted[:, 0]
    return estimate_mean(excess, expected, fitted.design, rows, Span(-reach, reach, span.slip))


def _confusions(fitted: Fitted, verdicts: np.ndarray) -> list[dict[str, Any]]:
    """Of the answered rows of a true class, the share that get each other answer."""
    y = fitted.data.y
    classes = fitted.data.outcome.classes.tolist()
    if not (answered := ~np.isnan(verdicts)).any():
        return []
    seen = np.zeros((len(classes), len(classes)), np.int64)
    sampled = np.flatnonzero(answered & (fitted.design.weights > 0))
    np.add.at(seen, (y[sampled].astype(np.int64), verdicts[sampled].astype(np.int64)), 1)
    pairs = [(true, said) for true, said in np.ndindex(seen.shape) if true != said]

    def count(true: int, said: int, as_said: bool) -> Interval:
        rows = np.flatnonzero(answered & ((verdicts == said) == as_said))
        share = estimate_mean((y == true) * 1.0, fitted.predicted[:, true], fitted.design, rows)
        if not len(rows):
            return dict.fromkeys(share, 0.0)
        return {key: None if v is None else v * len(rows) for key, v in share.items()}

    return [
        {
            "true": classes[true],
            "cheap": classes[said],
            "checked_rows": int(seen[true, said]),
            **_share(count(true, said, True), count(true, said, False)),
        }
        for true, said in sorted(pairs, key=lambda pair: -seen[pair])[:_MOST_CONFUSIONS]
    ]


def _share(part: Interval, rest: Interval) -> Interval:
    """part / (part + rest), from two independent intervals, by recovering their variances.

    The rows of a true class are unknown, but those with each answer are known. Going through
    them keeps the interval open where rows with one answer were seldom checked.
    """
    if not part["high"] + rest["high"]:
        return unknown()

    def lowest(ours: Interval, theirs: Interval) -> float:
        a = ours["low"] if ours["estimate"] is None else ours["estimate"]
        b = theirs["high"] if theirs["estimate"] is None else theirs["estimate"]
        slack = np.hypot((1 - _SHARES) * (a - ours["low"]), _SHARES * (theirs["high"] - b))
        return float(_SHARES[np.argmax((1 - _SHARES) * a - _SHARES * b <= slack)])

    ends = {"low": lowest(part, rest), "high": 1 - lowest(rest, part)}
    if None in (part["estimate"], rest["estimate"]) or not part["estimate"] + rest["estimate"]:
        return {"estimate": None, **ends}
    share = part["estimate"] / (part["estimate"] + rest["estimate"])
    return {"estimate": share, "low": min(ends["low"], share), "high": max(ends["high"], share)}
