"""What was observed, beside what was predicted."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._outcomes import Binary, Classes, Number
from .bins import bin_means, even_bins
from .intervals import mean, proportion
from .metrics import Predictions

_ROWS_PER_BIN = 20
_MOST_BINS = 10


def calibration(p: Predictions) -> list[dict[str, Any]]:
    """Bins of the prediction. Of several classes: how often the likeliest one is right."""
    sample = p.sample
    predicted = p.means.max(axis=1)
    observed = sample.y
    estimate = mean if isinstance(sample.outcome, Number) else proportion
    if isinstance(sample.outcome, Number):
        predicted = p.guesses
    elif isinstance(sample.outcome, Classes):
        observed = p.guesses == sample.y
    bins = even_bins(predicted, int(np.clip(sample.size // _ROWS_PER_BIN, 2, _MOST_BINS)))
    return [
        {
            "predicted": float(centre),
            "observed": estimate(observed[bins == b], sample.take(bins == b), p.widening),
            "rows": int((bins == b).sum()),
        }
        for b, centre in enumerate(bin_means(bins, predicted, sample.weights))
    ]


def confusion(p: Predictions) -> dict[str, Any]:
    """The rows of each true class, by their predicted class."""
    classes = p.sample.outcome.classes.tolist()
    pairs = (p.sample.y * len(classes) + p.guesses).astype(np.int64)
    counts = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
    return {"classes": classes, "rows": counts.tolist()}


def levels(p: Predictions) -> np.ndarray:
    """For each head: the expected mean, the observed one, and the ends of its interval."""
    outcome = p.sample.outcome
    sample = p.sample
    sample = replace(sample, groups=np.unique(sample.groups, return_inverse=True)[1])
    if isinstance(outcome, Number):
        expected = p.guesses[:, None]
        observed = [mean(sample.y, sample, p.widening)]
    else:
        hits = outcome.response(sample.y).T
        expected = p.means
        observed = [proportion(h, sample, p.widening) for h in hits]
    ends = [[each[end] for each in observed] for end in ("estimate", "low", "high")]
    return np.array([np.average(expected, axis=0, weights=sample.weights), *ends]).T


def describe_levels(found: np.ndarray, outcome: Any, positive: int = 1) -> list[dict[str, Any]]:
    """`levels` as plain data. Of two classes, only the positive one is given."""
    classes = outcome.classes.tolist() or [None]
    if isinstance(outcome, Binary):
        classes = [classes[positive]]
        found = found if positive else 1 - found[:, [0, 1, 3, 2]]
    return [
        {
            "class": label,
            "expected": expected,
            "observed": {"estimate": estimate, "low": low, "high": high},
        }
        for label, (expected, estimate, low, high) in zip(classes, found.tolist(), strict=True)
    ]
