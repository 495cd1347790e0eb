"""What follows from flagging rows at each of several probabilities."""

from typing import Any

import numpy as np

from .intervals import proportion
from .metrics import Predictions

_STEPS = np.outer(10.0 ** np.arange(-5, 0), [1, 2, 5]).ravel()[:-2]  # round ones, up to 0.1
_REACHED = 0.98  # The highest few probabilities would stretch every axis.
_TABLE_ROWS = 12
_CURVE_POINTS = 50


def round_thresholds(p: Predictions, most: int) -> np.ndarray:
    """Up to `most` evenly spaced round numbers, over the range that the probabilities reach."""
    top = np.quantile(p.means, _REACHED)
    step = _STEPS[min(np.searchsorted(_STEPS, top / most), len(_STEPS) - 1)]
    found = np.round(step * np.arange(1, max(top // step, 1) + 1), 6)
    return found[found < 1]


def threshold_table(p: Predictions) -> list[dict[str, Any]]:
    """The usual rates, at round thresholds and at the one in use."""
    sample = p.sample
    y = p.sample.y == 1

    def rates(flagged: np.ndarray) -> dict[str, Any]:
        hits_among = {
            "sensitivity": (flagged, y),
            "specificity": (~flagged, ~y),
            "ppv": (y, flagged),
            "npv": (~y, ~flagged),
            "flagged": (flagged, np.ones(len(y), bool)),
        }
        return {
            name: proportion(hits, sample.without(~among), p.widening)
            for name, (hits, among) in hits_among.items()
        }

    cuts = np.union1d(round_thresholds(p, _TABLE_ROWS), [p.threshold]).tolist()
    return [{"threshold": cut, **rates(p.means[:, 0] >= cut)} for cut in cuts]


def decision_curve(p: Predictions) -> list[dict[str, float]]:
    """Vickers and Elkin's net benefit: true positives a row, less false ones times the odds.

    Flagging no row has a net benefit of 0.
    """
    shares = p.sample.weights / p.sample.weights.sum()
    y = p.sample.y
    curve = []
    for cut in round_thresholds(p, _CURVE_POINTS).tolist():
        benefits = shares * (y - (1 - y) * cut / (1 - cut))
        model = float(benefits @ (p.means[:, 0] >= cut))
        curve.append({"threshold": cut, "model": model, "flag_all": float(benefits.sum())})
    return curve
