"""Whether a model holds on new labels and, if not, whether it ever did."""

from typing import Literal, NamedTuple

import numpy as np

from .._labels.outcome import warn_of_wild
from .._outcomes import Predictions
from .._report.assessment import Finding
from .faults import Check, find_faults, skill
from .holding import about_level, about_loss

Cause = Literal["changed", "never good", "unclear"]


class Status(NamedTuple):
    status: Literal["holds", "degraded", "unknown"]
    cause: Cause | None  # if it is degraded
    doubts: list[str]  # the faults that are not ruled out, if it is unknown


def judge(new: Predictions, fit: Predictions | None) -> tuple[Status, dict[str, list[Finding]]]:
    """`fit` holds the report's held-out predictions. Also gives each check's findings."""
    y = new.sample.y
    are_wild = new.outcome.are_wild(y) & new.outcome.suited_to(new.sample).are_wild(y)
    warn_of_wild("y", y[are_wild])
    message = (
        f"{are_wild.sum():,} of the labels lie far past the rest. The status ignores them."
    )
    status, checks = _judge(new.take(~are_wild), fit)
    return status, checks | {
        "wild labels": [Finding("wild labels", (), message)] * bool(are_wild.any())
    }


def _judge(
    new: Predictions, fit: Predictions | None
) -> tuple[Status, dict[str, list[Finding]]]:
    faults = find_faults(new, _noise(new, fit))
    checks = {
        kind: [Finding(kind, (), each.message)] * each.is_shown for kind, each in faults.items()
    }
    if fit:
        checks["worse"] = about_loss(new, fit)
        checks["miscalibrated"] = about_level(new, fit)
    if not any(checks.values()):
        doubts = [kind for kind, each in faults.items() if not each.is_absent]
        return Status("unknown" if doubts else "holds", None, doubts), checks
    has_changed = fit and (checks["worse"] or checks["miscalibrated"] or _ranks_worse(new, fit))
    if has_changed:
        return Status("degraded", "changed", []), checks
    was_bad = fit and _had_them(faults, find_faults(fit, _noise(fit, None)))
    return Status("degraded", "never good" if was_bad else "unclear", []), checks


def _noise(new: Predictions, fit: Predictions | None) -> np.ndarray:
    """The deviation of each level that the model itself expects, or that its report found."""
    if not new.outcome.has_spread:
        return np.sqrt(new.sample.average(new.expected * (1 - new.expected)))
    if fit is None:  # Amounts at the predicted level would vary in proportion.
        observed = new.observed[:, 0]
        ratio = new.sample.average(new.expected) / (new.sample.average(observed) or np.inf)
        return new.sample.deviation(observed) * ratio * (observed.min() >= 0)
    errors = fit.expected - fit.outcome.expected(fit.sample.response)  # No typo counts.
    return np.sqrt(fit.sample.average(np.square(errors)))


def _ranks_worse(new: Predictions, fit: Predictions) -> bool:
    now, before = map(skill, (new, fit))
    if not (now and before):
        return False
    margin = np.hypot(*(each["high"] - each["estimate"] for each in (now, before)))
    return bool(before["estimate"] - now["estimate"] > margin)


def _had_them(now: dict[str, Check], before: dict[str, Check]) -> bool:
    return any(now[kind].is_shown and before[kind].is_apparent for kind in now)
