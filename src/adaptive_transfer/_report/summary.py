"""From an assessment to the plain data of a report."""

from typing import Any

import numpy as np

from .._inference.association import find_relevance
from .._inference.intervals import Interval, scaled, unknown
from .._inference.metrics import loss_saved
from .._inference.subgroups import describe_subgroups
from .._outcomes import Binary, Number, Outcome
from .._strings import fold
from .assessment import Assessment, can_judge
from .baselines import expand, measure_baseline
from .cells import describe_cell
from .headline import headline, judge, version_1_headline
from .performance import describe_outcome, performance

_VERSION_1 = (
    "This model was fitted by a version before 0.3. Its file holds the source's score of each "
    "target row, and any proxy column is in both of the models that its gain compares. It has "
    "no importances or subgroups. Fit it again for those."
)


def summarize(
    assessment: Assessment, positive: int, threshold: float, by: str | None
) -> dict[str, Any]:
    """JSON data. Of two classes, class number `positive` is the positive one."""
    sample = assessment.sample
    outcome = assessment.sample.outcome
    model = None
    if assessment.held_out:
        model = assessment.predictions("model", threshold).oriented(positive)
    n_positive = int((sample.y[sample.rows] == positive).sum())
    data = {
        "estimator": assessment.estimator,
        **_verdict(assessment),
        **describe_outcome(outcome, positive, threshold),
        "target_rows": len(sample.rows),
        "effective_rows": sample.size,
        "positive_rows": n_positive if isinstance(outcome, Binary) else None,
        "measured_rows": len(model.means) if model else 0,
        "measured_on": "later rows" if assessment.is_forward else "random folds",
        **performance(outcome, model),
        **_baselines(assessment, positive, threshold),
        "labellers": _plain(assessment.labellers),
        "importance": _plain(assessment.importance),
        **_subgroups(assessment, by, positive),
        "cells": [
            describe_cell(cell, outcome, positive, threshold) for cell in assessment.cells
        ],
        "findings": [finding.to_dict() for finding in assessment.findings],
        "checks": list(assessment.checks),
        "model": _plain(assessment.about | {"files": assessment.files})
        if assessment.about
        else None,
        "notes": [_VERSION_1] if assessment.is_version_1 else [],
    }
    lead = (
        version_1_headline(data) if assessment.is_version_1 else headline(data, _loss(outcome))
    )
    return {"headline": " ".join(lead), "lead": lead} | data


def _verdict(assessment: Assessment) -> dict[str, Any]:
    gain = relative = _gain_over(assessment, "target_only")
    if gain["estimate"] is not None:
        rival = assessment.predictions("target_only")
        loss = float(np.average(rival.losses + 1e-12, weights=rival.sample.weights))
        relative = scaled(gain, rival.dispersion / loss)
    sources = _sources(assessment, gain)
    verdict = judge(relative, bool(sources))
    relevance = (
        _version_1_relevance(assessment) if assessment.is_version_1 else assessment.relevance
    )
    return {
        "verdict": verdict,
        "relevance": "related" if verdict == "helps" else relevance,
        "reliance": assessment.reliance,
        "gain": gain,
        "relative_gain": relative,
        "sources": sources,
        "cheap_label": _plain(assessment.cheap_label),
    }


def _gain_over(assessment: Assessment, rival: str) -> Interval:
    if not assessment.held_out or not can_judge((model := assessment.predictions()).sample):
        return unknown()
    return loss_saved(model, assessment.predictions(rival).means)


def _version_1_relevance(assessment: Assessment) -> str:
    """Without the features, a source that is reversed in part cannot be ruled out."""
    sample = assessment.sample
    scores = assessment.held_out.get("source_only")
    if scores is None or not can_judge(sample):
        return "unclear"
    found = find_relevance([scores], sample, np.zeros((0, len(scores))), 0)
    return "related" if found == "related" else "unclear"


def _sources(assessment: Assessment, gain: Interval) -> list[dict[str, Any]]:
    """Each source and proxy, with what the others would lose without it."""
    sizes = {(name, "source"): size for name, size in assessment.source_rows.items()}
    sizes |= {(name, "proxy"): 0 for name in assessment.about.get("proxies", ())}
    gains = {(entry["name"], entry["kind"]): entry["gain"] for entry in assessment.labellers}
    for name in assessment.without:
        gains[name, "source"] = _gain_over(assessment, f"without {name}")
    unused = assessment.about.get("unused", ()) if len(sizes) > 1 else ()
    gains = gains or {key: gain for key in sizes if key[1] == "proxy" or key[0] not in unused}
    gains = {key: dict(gains.get(key, scaled(gain, 0))) for key in sizes}
    credits = {key: max(each["estimate"] or 0, 0) for key, each in gains.items()}
    total = sum(credits.values())
    return [
        {
            "name": name,
            "kind": kind,
            "rows": size,
            "gain": gains[name, kind],
            "share": credits[name, kind] / total if total else None,
        }
        for (name, kind), size in sizes.items()
    ]


def _baselines(assessment: Assessment, positive: int, threshold: float) -> dict[str, Any]:
    """From the same summaries whether or not the rows behind them are still there."""
    measured = {
        name: measure_baseline(name, assessment.predictions(name, threshold).oriented(positive))
        for name in assessment.held_out
        if name != "model" and name not in assessment.condensed
    }
    moved = {}
    for name, summary in assessment.condensed.items():
        measured[name], used = expand(summary, positive, threshold)
        if not np.isclose(used, threshold) and name != "source_label":  # That has no threshold.
            moved[name] = used
    return {"baselines": measured, "baseline_thresholds": moved}


def _subgroups(assessment: Assessment, by: str | None, positive: int) -> dict[str, Any]:
    if by is not None and assessment.is_version_1:
        raise ValueError(
            "This model was fitted before version 0.3, so it has no subgroups. Evaluate it on "
            "labelled rows, or fit it again."
        )
    if by is None or not assessment.held_out:
        return {"by": by, "subgroups": []}
    known = list(assessment.subgroups)
    name = by if by in known else next((n for n in known if fold(n) == fold(str(by))), None)
    if name is None:
        raise ValueError(
            f"There are no subgroups of {by!r}. The model keeps those of {known[:20]}."
        )
    summary = assessment.subgroups[name]
    outcome = assessment.sample.outcome
    return {"by": name, "subgroups": describe_subgroups(summary, outcome, positive)}


def _loss(outcome: Outcome) -> str:
    if not isinstance(outcome, Number):
        return "log loss"
    return "Poisson deviance" if outcome.log_link else "squared error"


def _plain(value: Any) -> Any:
    """Stored data as JSON has them."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
