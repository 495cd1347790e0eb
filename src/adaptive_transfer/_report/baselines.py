"""The plain models that a fit is compared with, and what a file keeps of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inference.intervals import Interval, unknown
from .._inference.metrics import THRESHOLD_METRICS, Predictions, measure
from .._learners.stacking import fit_stack
from .._outcomes import Binary
from .folds import Fold, cross_fit

FITTED_BASELINES = ("target_only", "majority")  # A person's features do not give these.

_WIDE_PRIOR = 3.0  # the standard deviation of a slope
_FEWEST_BETWEEN = 10  # rows between two stored thresholds, unless there is none
# The rounder come first, so that they are kept where not all can be.
_LOW_CUTS = (0.1, 0.3, 0.2, 0.05, 0.4, 0.02, 0.01, 0.25, 0.15, 0.35, 0.45)
_CUTS = tuple(cut for low in _LOW_CUTS for cut in (low, round(1 - low, 2)))
_ENDS = ("estimate", "low", "high")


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


def measure_baseline(name: str, p: Predictions) -> dict[str, Interval]:
    """Without the metrics that mean nothing for it."""
    meaningless = {
        "majority": ("auc", "calibration_slope"),  # A constant ranks nothing.
        # A bare class gives no probability.
        "source_label": ("log_loss", "calibration_slope") * bool(len(p.sample.outcome.classes)),
    }.get(name, ())
    return measure(p) | {m: unknown() for m in meaningless if m in p.sample.outcome.metrics}


def condense(name: str, p: Predictions) -> dict[str, Any]:
    """A baseline's metrics and, of two classes, those at some thresholds for either class."""
    summary: dict[str, Any] = {"metrics": measure_baseline(name, p)}
    if not isinstance(p.sample.outcome, Binary):
        return summary
    cuts = _safe_cuts(np.sort(p.means[:, 0]))

    def at(side: Predictions, cut: float) -> list[list[float | None]]:
        found = measure(side._replace(threshold=cut), THRESHOLD_METRICS)
        return [[interval[end] for end in _ENDS] for interval in found.values()]

    sides = np.array([np.round(1 - cuts, 2), cuts])
    rates = [[at(p.oriented(side), cut) for cut in sides[side]] for side in (0, 1)]
    return summary | {"cuts": sides, "rates": np.array(rates, float)}


def expand(
    summary: dict[str, Any], positive: int, threshold: float
) -> tuple[dict[str, Interval], float]:
    """The metrics at the nearest threshold that was kept, and that threshold."""
    metrics = {name: dict(interval) for name, interval in summary["metrics"].items()}
    if "cuts" not in summary:
        return metrics, threshold
    nearest = np.abs(summary["cuts"][positive] - threshold).argmin()
    for name, ends in zip(THRESHOLD_METRICS, summary["rates"][positive, nearest], strict=True):
        metrics[name] = (
            unknown() if np.isnan(ends[0]) else dict(zip(_ENDS, ends.tolist(), strict=True))
        )
    return metrics, float(summary["cuts"][positive, nearest])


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
