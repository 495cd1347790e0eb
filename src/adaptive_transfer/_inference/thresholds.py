"""What follows from flagging rows at each of several probabilities."""

from typing import Any

import numpy as np

from .intervals import proportion_among
from .sampling import Sampling

_STEPS = np.outer(10.0 ** np.arange(-5, 0), [1, 2, 5]).ravel()[:-2]  # round ones, up to 0.1
_REACHED = 0.98  # The highest few probabilities would stretch every axis.
_TABLE_ROWS = 12
_CURVE_POINTS = 50


def threshold_table(
    chances: np.ndarray, hits: np.ndarray, sample: Sampling, threshold: float, widening: float
) -> list[dict[str, Any]]:
    """The usual rates, at round thresholds and at the one in use."""

    def rates(flagged: np.ndarray) -> dict[str, Any]:
        counted_among = {
            "sensitivity": (flagged, hits),
            "specificity": (~flagged, ~hits),
            "ppv": (hits, flagged),
            "npv": (~hits, ~flagged),
            "flagged": (flagged, np.ones(len(hits), bool)),
        }
        return {
            name: proportion_among(counted, among, sample, widening)
            for name, (counted, among) in counted_among.items()
        }

    cuts = np.union1d(_round_thresholds(chances, _TABLE_ROWS), [threshold]).tolist()
    return [{"threshold": cut, **rates(chances >= cut)} for cut in cuts]


def decision_curve(
    chances: np.ndarray, hits: np.ndarray, sample: Sampling
) -> list[dict[str, float]]:
    """Vickers and Elkin's net benefit: true positives a row, less false ones times the odds.

    Flagging no row has a net benefit of 0.
    """
    shares = sample.weights / sample.weights.sum()
    curve = []
    for cut in _round_thresholds(chances, _CURVE_POINTS).tolist():
        benefits = shares * np.where(hits, 1, -cut / (1 - cut))
        model = float(benefits @ (chances >= cut))
        curve.append({"threshold": cut, "model": model, "flag_all": float(benefits.sum())})
    return curve


def _round_thresholds(chances: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` evenly spaced round numbers, over the range that the probabilities reach."""
    top = np.quantile(chances, _REACHED)
    step = _STEPS[min(np.searchsorted(_STEPS, top / most), len(_STEPS) - 1)]
    found = np.round(step * np.arange(1, max(top // step, 1) + 1), 6)
    return found[found < 1]
