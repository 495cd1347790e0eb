"""From an assessment to the plain data of a report."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .._data.sample import Sample
from .._inference.bins import weighted_bins
from .._inference.intervals import FOLD_WIDENING, Interval, proportion, unknown
from .._inference.metrics import Predictions, loss_saved, measure
from .assessment import Assessment, MapCell, can_judge
from .findings import show

_WORTHWHILE = 0.02  # A gain below this share of the target-only loss is no benefit.


def summarize(assessment: Assessment, positive: int, threshold: float) -> dict[str, Any]:
    """JSON data, with class number `positive` as the positive class."""
    rows, given = assessment.sample.rows, assessment.sample
    sample = replace(given.take(rows), y=orient(given.y[rows], positive))
    held_out, without = (
        {name: orient(p[rows], positive) for name, p in part.items()}
        for part in (assessment.held_out, assessment.without)
    )
    predictions = {
        name: Predictions(p, sample, threshold, FOLD_WIDENING) for name, p in held_out.items()
    }
    measured = {name: measure(p) for name, p in predictions.items()}
    for name in {"auc", "calibration_slope"} if measured else ():
        measured["majority"][name] = unknown()  # A constant ranks nothing.

    def gain_over(rival: np.ndarray | None) -> Interval:
        if rival is None or not can_judge(sample):
            return unknown()
        return loss_saved(predictions["model"], rival)

    gain = gain_over(held_out.get("target_only"))
    rival_loss = measured["target_only"]["log_loss"]["estimate"] if measured else 0.0
    verdict, headline = _judge(gain, rival_loss, bool(assessment.source_rows))
    gains = {name: gain_over(p) for name, p in without.items()}
    return {
        "estimator": assessment.estimator,
        "verdict": verdict,
        "headline": headline,
        "gain": gain,
        "positive_class": sample.outcome.classes.tolist()[positive],
        "threshold": threshold,
        "target_rows": len(rows),
        "effective_rows": sample.size,
        "positive_rows": int(sample.y.sum()),
        "sources": _sources(
            assessment.source_rows, gains or dict.fromkeys(assessment.source_rows, gain)
        ),
        "metrics": measured.pop("model", {name: unknown() for name in sample.outcome.metrics}),
        "baselines": measured,
        "calibration": _calibration(held_out["model"][:, 0], sample) if held_out else [],
        "cells": [_cell(cell, positive, threshold) for cell in assessment.cells],
        "findings": [asdict(f) | {"columns": list(f.columns)} for f in assessment.findings],
    }


def orient(probabilities: np.ndarray, positive: int) -> np.ndarray:
    """From probabilities of the second class to those of the positive one."""
    return probabilities if positive else 1 - probabilities


def describe_conditions(conditions: list[dict[str, Any]]) -> str:
    """For example, "age < 40 and region == north"."""

    def describe(condition: dict[str, Any]) -> str:
        value = "" if condition["value"] is None else f" {show(condition['value'])}"
        gaps = " (or missing)" if condition.get("or_missing") else ""
        return f"{condition['feature']} {condition['operator']}{value}{gaps}"

    return " and ".join(map(describe, conditions))


def _judge(gain: Interval, rival_loss: float, has_source: bool) -> tuple[str, str]:
    if not has_source:
        return "no benefit", "No source was used, so there is nothing to gain from one."
    if gain["estimate"] is None:
        return ("unclear", "There are too few true labels to tell whether the source helps.")
    if gain["low"] > 0:
        share = gain["estimate"] / rival_loss
        return "helps", f"The source helps: it cuts the log loss by {share:.0%}."
    if gain["high"] < _WORTHWHILE * rival_loss:
        return ("no benefit", "The source brings no benefit: the target alone does as well.")
    return ("unclear", "It is unclear whether the source helps. More true labels would tell.")


def _sources(sizes: dict[str, int], gains: dict[str, Interval]) -> list[dict[str, Any]]:
    credits = {name: max(gain["estimate"] or 0, 0) for name, gain in gains.items()}
    total = sum(credits.values())
    return [
        {
            "name": name,
            "rows": size,
            "gain": gains[name],
            "share": credits[name] / total if total else None,
        }
        for name, size in sizes.items()
    ]


def _calibration(p: np.ndarray, sample: Sample) -> list[dict[str, Any]]:
    n_bins = int(np.clip(sample.size // 20, 2, 10))
    predicted, _, counts = weighted_bins(p, sample.y, sample.weights, n_bins)
    bins = np.split(np.argsort(p, kind="stable"), np.cumsum(counts[:-1]).astype(int))
    return [
        {
            "predicted": float(centre),
            "observed": proportion(sample.y[rows], sample.take(rows), FOLD_WIDENING),
            "rows": len(rows),
        }
        for centre, rows in zip(predicted, bins, strict=True)
    ]


def _cell(cell: MapCell, positive: int, level: float) -> dict[str, Any]:
    order = slice(None, None, 1 if positive else -1)
    source, target = orient(cell.curve, positive)[:, order]
    readable = cell.relation in ("follows", "reversed")
    threshold = _crossing(source, target, level) if readable else None
    conditions = [dict(condition) for condition in cell.conditions]
    points = np.vstack([orient(cell.points[:2], positive), cell.points[2]]).T[order]
    place = f"Where {describe_conditions(conditions)}" if conditions else "Everywhere"
    return {
        "conditions": conditions,
        "threshold": threshold,
        "target_rows": cell.n_rows,
        "source": cell.source,
        "relation": cell.relation,
        "sentence": f"{place}, {_reading(cell, threshold, target, level)}.",
        "curve": {"source": source.tolist(), "target": target.tolist()},
        "observed": [{"source": x, "target": y, "rows": int(n)} for x, y, n in points.tolist()],
    }


def _crossing(source: np.ndarray, target: np.ndarray, level: float) -> float | None:
    steps = np.flatnonzero(np.diff(target >= level))
    if not len(steps):
        return None
    pair = steps[len(steps) // 2] + np.arange(2)
    pair = pair[np.argsort(target[pair])]
    return float(np.interp(level, target[pair], source[pair]))


def _reading(cell: MapCell, threshold: float | None, target: np.ndarray, level: float) -> str:
    odds = "even odds" if level == 0.5 else f"a probability of {level:g}"
    if cell.relation == "unclear":
        return "nothing can be said yet about how a source relates to the true labels"
    if cell.relation == "useless":
        return "the source says next to nothing about the true label"
    subject = (
        "a source probability"
        if cell.source == "source"
        else f"a probability from {cell.source}"
    )
    prefix = "the source is reversed: " if cell.relation == "reversed" else ""
    if threshold is None:
        side = "above" if target[0] >= level else "below"
        return f"{prefix}the target stays {side} {odds} whatever the source says"
    if prefix:
        return f"{prefix}{subject} below {threshold:.2f} means more than {odds}"
    if abs(threshold - level) < 0.05:
        return f"{subject} of {threshold:.2f} means {odds}, much as it should"
    if threshold < level:
        return f"{subject} of {threshold:.2f} already means {odds}"
    return f"it takes {subject} of {threshold:.2f} to mean {odds}"
