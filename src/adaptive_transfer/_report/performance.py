"""How good some predictions are, as the plain data that a report and an evaluation share."""

from typing import Any

import numpy as np

from .._inference.bins import bin_means, even_bins
from .._inference.intervals import ENDS, unknown
from .._outcomes import Outcome, Predictions, figure

_ROWS_PER_BIN = 20
_MOST_BINS = 10


def describe_outcome(outcome: Outcome) -> dict[str, Any]:
    return {"outcome": outcome.words.kind, **outcome.decision}


def performance(outcome: Outcome, p: Predictions | None) -> dict[str, Any]:
    """`p` is None if rows are too few."""
    data: dict[str, Any] = {
        "metrics": {name: unknown() for name in outcome.metrics},
        "leading_metrics": outcome.leading_metrics(p.sample) if p else list(outcome.metrics),
        "calibration": [],
        "overall": [],
        "thresholds": [],
        "decision_curve": [],
        "confusion": None,
    }
    if p is None:
        return data
    data["metrics"] = p.measure()
    data["calibration"] = _calibration(p)
    data["overall"] = describe_levels(levels(p), outcome)
    return data | outcome.diagnose(p)


def levels(p: Predictions) -> np.ndarray:
    """For each level: the expected mean, the observed one, and the ends of its interval."""
    sample = p.sample.renumbered()
    observed = [p.outcome.estimate(values, sample, p.widening) for values in p.observed.T]
    ends = [[each[end] for each in observed] for end in ENDS]
    return np.array([sample.average(p.expected), *ends]).T


def describe_levels(found: np.ndarray, outcome: Outcome) -> list[dict[str, Any]]:
    """Those of `levels` that are shown, as plain data."""
    return [
        {
            "class": outcome.levels[level],
            "expected": float(found[level, 0]),
            "observed": dict(zip(ENDS, found[level, 1:].tolist(), strict=True)),
        }
        for level in outcome.shown
    ]


def _calibration(p: Predictions) -> list[dict[str, Any]]:
    """What was observed in bins of the prediction."""
    sample = p.sample
    predicted, observed = p.outcome.calibration_pairs(p)
    bins = even_bins(predicted, int(np.clip(sample.size // _ROWS_PER_BIN, 2, _MOST_BINS)))
    return [
        {
            "predicted": float(centre),
            "observed": p.outcome.estimate(
                observed[bins == b], sample.take(bins == b), p.widening
            ),
            "rows": int((bins == b).sum()),
        }
        for b, centre in enumerate(bin_means(bins, predicted, sample.weights))
    ]


def contrast(ours: Predictions, theirs: Predictions) -> str:
    """The metrics that show a change in loss, side by side."""
    facts = []
    for metric in map(ours.outcome.metrics.__getitem__, ours.outcome.loss_metrics):
        one, other = (figure(metric.measure(p), metric.style)[0] for p in (ours, theirs))
        facts.append(f"{metric.name} {one} against {other}")
    return "; ".join(facts)
