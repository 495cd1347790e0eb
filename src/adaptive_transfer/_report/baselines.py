"""The plain models that a fit is compared with, and what a file keeps of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inference.intervals import ENDS, Interval, from_ends, unknown
from .._learners.stacking import fit_stack
from .._outcomes import Metric, Outcome, Predictions
from .._target.refitting import Fold, cross_fit

FITTED_BASELINES = ("target_only", "majority")  # A person's features do not give these.

_WIDE_PRIOR = 3.0  # the standard deviation of a slope
_FEWEST_BETWEEN = 10  # rows between two stored thresholds, unless there is none
# The rounder come first, so that they are kept where not all can be.
_LOW_CUTS = (0.1, 0.3, 0.2, 0.05, 0.4, 0.02, 0.01, 0.25, 0.15, 0.35, 0.45)
_CUTS = tuple(cut for low in _LOW_CUTS for cut in (low, round(1 - low, 2)))


def constant(folds: Sequence[Fold]) -> np.ndarray:
    return cross_fit(folds, lambda fold: fold.rest.outcome.mean(fold.rest.baseline[None]))


def recalibrated(folds: Sequence[Fold], scores: np.ndarray) -> np.ndarray:
    """With a fitted slope, and an intercept for each head."""
    return stacked(folds, scores[:, None], np.zeros(1), _WIDE_PRIOR)


def stacked(
    folds: Sequence[Fold],
    scores: np.ndarray,
    usual: np.ndarray,
    deviation: float,
    lowest: float | None = None,
) -> np.ndarray:
    """Held-out means from a weighted sum of `scores` (n_rows, n, n_heads)."""
    precision = np.eye(len(usual)) / deviation**2

    def predict(fold: Fold) -> np.ndarray:
        rest = fold.rest
        outcome = rest.outcome
        rows = rest.rows
        level, weights = fit_stack(
            outcome, scores[rows], rest.y[rows], rest.counts[rows], usual, precision, lowest
        )
        return outcome.confine(outcome.mean(level + weights @ scores[fold.rows]))

    return cross_fit(folds, predict)


def measure_baseline(
    name: str, p: Predictions, only_ranks: bool = False
) -> dict[str, Interval]:
    """Without the metrics that mean nothing for it."""

    def applies(metric: Metric) -> bool:
        return not (
            (name == "majority" and metric.needs_order)
            or (name == "source_label" and metric.needs_chances)
            or (only_ranks and metric.needs_scale)
        )

    metrics = p.outcome.metrics.items()
    return {key: metric.measure(p) if applies(metric) else unknown() for key, metric in metrics}


def condense(name: str, p: Predictions, only_ranks: bool) -> dict[str, Any]:
    """A baseline's metrics and, where there is a threshold, those at some for either class."""
    summary: dict[str, Any] = {"metrics": measure_baseline(name, p, only_ranks)}
    moved = threshold_metrics(p.outcome)
    if only_ranks or not moved:
        return summary
    cuts = _safe_cuts(np.sort(p.means[:, 0]))

    def at(side: int, cut: float) -> list[list[float | None]]:
        found = p.facing(side, cut).measure(*moved)
        return [[interval[end] for end in ENDS] for interval in found.values()]

    sides = np.array([np.round(1 - cuts, 2), cuts])
    rates = [[at(side, cut) for cut in sides[side]] for side in (0, 1)]
    return summary | {"cuts": sides, "rates": np.array(rates, float)}


def expand(
    summary: dict[str, Any], outcome: Outcome
) -> tuple[dict[str, Interval], float | None]:
    """The metrics at the nearest stored threshold, and that one if it is another."""
    metrics = {name: dict(interval) for name, interval in summary["metrics"].items()}
    if "cuts" not in summary:
        return metrics, None
    (side,) = outcome.shown
    distances = np.abs(summary["cuts"][side] - outcome.decision["threshold"])
    nearest = distances.argmin()
    rates = summary["rates"][side, nearest]
    for name, ends in zip(threshold_metrics(outcome), rates, strict=True):
        metrics[name] = from_ends(ends)
    return metrics, None if np.isclose(distances[nearest], 0) else float(
        summary["cuts"][side, nearest]
    )


def threshold_metrics(outcome: Outcome) -> list[str]:
    return [name for name, metric in outcome.metrics.items() if metric.needs_threshold]


def _safe_cuts(ranked: np.ndarray) -> np.ndarray:
    """Thresholds whose counts, taken from each other, leave no small set of rows."""
    cuts = [0.5]
    places = np.array([0, np.searchsorted(ranked, 0.5), len(ranked)])
    for cut in _CUTS:
        place = np.searchsorted(ranked, cut)
        if place in places or np.abs(places - place).min() >= _FEWEST_BETWEEN:
            cuts = [*cuts, cut]
            places = np.append(places, place)
    return np.array(cuts)
