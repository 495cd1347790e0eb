"""Whether new labels bear out what the report expected."""

import numpy as np
from scipy.special import ndtri

from .._inference.intervals import NORMAL_QUANTILE, linearize, margin
from .._outcomes import Predictions, figure
from .._report.assessment import SLIGHT_LOSS, Finding
from .._report.performance import levels

# The chances of a false alarm. With that of drift they stay under 5%.
_WORSE_LEVEL = 0.01
_MISCALIBRATED_LEVEL = 0.005


def about_loss(new: Predictions, expected: Predictions) -> list[Finding]:
    (now, before), error = _difference(new, new.losses, expected, expected.losses)
    if now - before <= max(-ndtri(_WORSE_LEVEL) * error, SLIGHT_LOSS * before):
        return []
    metric = new.outcome.metrics[new.outcome.loss_metrics[0]]
    ours, theirs = (figure(metric.measure(p), metric.style)[0] for p in (new, expected))
    message = f"The {metric.name} is {ours}, where the report expected {theirs}."
    return [Finding("worse", (), message)]


def about_level(new: Predictions, expected: Predictions) -> list[Finding]:
    """The fit's few labels set the level only so well, and that much error is no news."""
    outcome = new.sample.outcome
    residuals = [p.observed - p.expected for p in (new, expected)]
    z = np.zeros(len(outcome.shown))
    for place, level in enumerate(outcome.shown):
        ours, theirs = (each[:, level] / outcome.unit for each in residuals)
        (now, before), error = _difference(new, ours, expected, theirs)
        z[place] = min(abs(now), abs(now - before)) / (error + 1e-12)
    if z.max() <= -ndtri(_MISCALIBRATED_LEVEL / 2 / len(z)):
        return []
    return [Finding("miscalibrated", (), contrast_level(new, outcome.shown[z.argmax()]))]


def contrast_level(p: Predictions, level: int) -> str:
    words = p.outcome.words
    predicted, observed = (words.level_style(value, 0) for value in levels(p)[level, :2])
    what = words.observed.format(p.outcome.levels[level])
    return f"The observed {what} is {observed}, where the model predicts {predicted}."


def _difference(
    new: Predictions, ours: np.ndarray, old: Predictions, theirs: np.ndarray
) -> tuple[tuple[float, float], float]:
    """Both means, and the standard error of their difference.

    If nothing has changed, the rows of both vary alike, so the larger spread stands for both.
    """
    now, on_now = linearize(ours, new.sample)
    before, on_before = linearize(theirs, old.sample)
    errors = (
        np.array([margin(on_now, new.sample), margin(on_before, old.sample)]) / NORMAL_QUANTILE
    )
    sizes = np.array([new.sample.size, old.sample.size])
    spread = (errors * np.sqrt(sizes)).max()
    return (now, before), float(spread * np.sqrt((1 / sizes).sum()))
