"""Checks of the data themselves."""

import numpy as np

from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.roles import REPEATED_ID
from .._data.sample import Sample
from .._data.units import explain
from .._inference.metrics import Predictions, auc
from .assessment import Finding, can_judge

_UNCOVERED_SHARE = 0.1


def about_columns(encoder: Encoder, rescaled: list[str], has_groups: bool) -> list[Finding]:
    """Columns that were left out, that differ in units, or that should be groups."""
    findings = [Finding("units", tuple(rescaled), explain(rescaled))] if rescaled else []
    for name, reason in encoder.left_out.items():
        findings.append(Finding("left out", (name,), f"{name!r} was left out: it {reason}."))
        if reason == REPEATED_ID and not has_groups:
            message = (
                f"{name!r} repeats, but no groups were given. If it names a patient or "
                "a customer, pass it as the groups, or these figures are too optimistic."
            )
            findings.append(Finding("repeated id", (name,), message))
    return findings


def about_leaks(
    codes: np.ndarray, sample: Sample, features: tuple[Feature, ...]
) -> list[Finding]:
    """Columns that on their own separate the classes almost perfectly."""
    if not can_judge(sample):
        return []
    y, findings = sample.y[sample.rows], []
    for feature, values in zip(features, codes[sample.rows].T, strict=True):
        distinct, levels = np.unique(values, return_inverse=True)  # Gaps come last.
        readings: list[np.ndarray] = [levels]
        if len(distinct) <= len(y) / 10:
            readings.append((np.bincount(levels, y) / np.bincount(levels))[levels])
        areas = [
            auc(Predictions(reading[:, None], Sample.simple(sample.outcome, y)))["estimate"]
            for reading in readings
        ]
        if max(abs(area - 0.5) for area in areas) >= 0.495:
            message = (
                f"{feature.name!r} gives the label away. If it is not known when you "
                "predict, remove it."
            )
            findings.append(Finding("leak", (feature.name,), message))
    return findings


def about_coverage(
    codes: np.ndarray, source_codes: np.ndarray, features: tuple[Feature, ...]
) -> list[Finding]:
    """Regions that hold many target rows and next to no source rows."""
    findings = []
    for feature, ours, theirs in zip(features, codes.T, source_codes.T, strict=False):
        theirs = theirs[~np.isnan(theirs)]
        if len(theirs) < 100:
            continue
        if feature.kind == "category":
            unseen = np.setdiff1d(ours[ours < len(feature.levels)], theirs)
            shown = ", ".join(repr(feature.decode(code)) for code in unseen[:5])
            regions = {f"is {shown}{' or more' * (len(unseen) > 5)}": np.isin(ours, unseen)}
        else:
            low, high = np.quantile(theirs, [0.001, 0.999], method="nearest")
            regions = {
                f"< {show(feature.decode(low))}": ours < low,
                f"> {show(feature.decode(high))}": ours > high,
            }
        for region, rows in regions.items():
            if rows.sum() >= max(5, _UNCOVERED_SHARE * len(rows)):
                message = (
                    f"The source has next to no rows where {feature.name} {region}, "
                    f"which holds {rows.mean():.0%} of the target rows."
                )
                findings.append(Finding("uncovered", (feature.name,), message))
    return findings


def about_audit(audited: np.ndarray, rest: np.ndarray) -> list[Finding]:
    """Whether the cheap labels of audited rows are unlike those of the other rows."""
    if min(len(audited), len(rest)) < 20:
        return []
    spread = np.r_[audited, rest].std() * np.sqrt(1 / len(audited) + 1 / len(rest))
    if abs(audited.mean() - rest.mean()) <= 3.3 * spread:
        return []
    message = (
        f"One cheap label makes up {audited.mean():.0%} of the audited rows but "
        f"{rest.mean():.0%} of the rest. If rows were chosen for audit by it, give "
        "sampling weights, or the probabilities are biased."
    )
    return [Finding("unweighted audit", (), message)]


def about_noise(source: str) -> Finding:
    """A source that was set aside before any target label was read."""
    message = f"The features do not predict the labels of {source!r}, so it is not used."
    return Finding("unpredictable source", (), message)


def show(value: object) -> str:
    """A value of a column, as a person would write it."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)
