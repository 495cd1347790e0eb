"""Whether new labels bear out what the report expected."""

import numpy as np
from scipy.special import ndtri

from .._inference.calibration import levels
from .._inference.intervals import linearize, margin
from .._inference.metrics import SLIGHT_LOSS, Predictions, measure
from .._outcomes import Number
from .._report.assessment import Finding
from .._report.text import figure, in_prose, value_text

# The chances of a false alarm. With that of drift they stay under 5%.
_WORSE_LEVEL = 0.01
_MISCALIBRATED_LEVEL = 0.005


def about_loss(new: Predictions, expected: Predictions) -> list[Finding]:
    (now, before), error = _difference(new, new.losses, expected, expected.losses)
    if now - before <= max(-ndtri(_WORSE_LEVEL) * error, SLIGHT_LOSS * before):
        return []
    metric = "rmse" if isinstance(new.sample.outcome, Number) else "log_loss"
    ours, theirs = (figure(measure(p, (metric,))[metric], metric)[0] for p in (new, expected))
    name = in_prose(metric)
    return [Finding("worse", (), f"The {name} is {ours}, where the report expected {theirs}.")]


def about_level(new: Predictions, expected: Predictions) -> list[Finding]:
    """The fit's few labels set the level only so well, and that much error is no news."""
    outcome = new.sample.outcome
    residuals = [outcome.response(p.sample.y) - p.means for p in (new, expected)]
    z = np.zeros(outcome.n_heads)
    for head, (ours, theirs) in enumerate(zip(*(each.T for each in residuals), strict=True)):
        (now, before), error = _difference(new, ours, expected, theirs)
        z[head] = min(abs(now), abs(now - before)) / (error + 1e-12)
    if z.max() <= -ndtri(_MISCALIBRATED_LEVEL / 2 / len(z)):
        return []
    metric = "mae"
    what = "mean value"
    if not isinstance(outcome, Number):
        label = outcome.classes.tolist()[-outcome.n_heads :][z.argmax()]
        metric = "error"
        what = f"share of {label!r}"
    predicted, observed = (value_text(v, metric) for v in levels(new)[z.argmax(), :2])
    message = f"The observed {what} is {observed}, where the model predicts {predicted}."
    return [Finding("miscalibrated", (), message)]


def _difference(
    new: Predictions, ours: np.ndarray, old: Predictions, theirs: np.ndarray
) -> tuple[tuple[float, float], float]:
    """Both means, and the standard error of their difference.

    If nothing has changed, the rows of both vary alike, so the larger spread stands for both.
    """
    now, on_now = linearize(ours, new.sample)
    before, on_before = linearize(theirs, old.sample)
    errors = np.array([margin(on_now, new.sample), margin(on_before, old.sample)]) / 1.96
    sizes = np.array([new.sample.size, old.sample.size])
    spread = (errors * np.sqrt(sizes)).max()
    return (now, before), float(spread * np.sqrt((1 / sizes).sum()))
