"""From an assessment to the plain data of a report."""

from typing import Any

import numpy as np

from .._inference.intervals import Interval, scaled, unknown
from .._strings import fold
from .assessment import Assessment, can_judge
from .baselines import expand, measure_baseline
from .headline import headline, judge
from .joins import describe_joins
from .map_text import describe_cell
from .performance import describe_outcome, performance
from .subgroups import describe_subgroups


def summarize(assessment: Assessment, by: str | None) -> dict[str, Any]:
    """JSON data."""
    sample = assessment.sample
    outcome = assessment.outcome
    model = assessment.predictions() if assessment.held_out else None
    gains = {(entry["name"], entry["kind"]): entry["gain"] for entry in assessment.gains}
    ranking = [
        entry | {"gain": gains[entry["name"], entry["kind"]]} for entry in assessment.ranking
    ]
    data = {
        "estimator": assessment.estimator,
        **_verdict(assessment, gains),
        **describe_outcome(outcome),
        "target_rows": len(sample.rows),
        "effective_rows": sample.size,
        "positive_rows": outcome.count_positive(sample.y[sample.rows]),
        "measured_rows": len(model.means) if model else 0,
        "measured_on": "later rows" if assessment.is_forward else "random folds",
        **performance(outcome, model),
        **_baselines(assessment),
        "samples": _plain(assessment.samples),
        "labellers": _plain(tuple(ranking)),
        "readings": _plain(assessment.readings),
        "joined": describe_joins(assessment.joined, ["target_rows", "source_rows"]),
        "new_levels": _plain(assessment.new_levels),
        "importance": _plain(assessment.importance),
        **_subgroups(assessment, by),
        "cells": [describe_cell(cell, outcome) for cell in assessment.cells],
        "findings": [finding.to_dict() for finding in assessment.findings],
        "checks": list(assessment.checks),
        "model": _plain(assessment.about | {"files": assessment.files}),
        "notes": list(assessment.notes),
    }
    data |= _own_figures(assessment, data["sources"])
    lead = headline(data, outcome)
    return {"headline": " ".join(lead), "lead": lead} | data


def gain_over(assessment: Assessment, rival: str) -> Interval:
    if not assessment.held_out or not can_judge((model := assessment.predictions()).sample):
        return unknown()
    return model.loss_saved(assessment.predictions(rival).means)


def _verdict(assessment: Assessment, gains: dict[tuple[str, str], Interval]) -> dict[str, Any]:
    gain = relative = gain_over(assessment, "target_only")
    if gain["estimate"] is not None:
        rival = assessment.predictions("target_only")
        relative = scaled(gain, rival.dispersion / (rival.mean_loss + 1e-12))
    sources = _sources(assessment, gain, gains)
    verdict = judge(relative, bool(sources))
    return {
        "verdict": verdict,
        "relevance": "related" if verdict == "helps" else assessment.relevance,
        "reliance": assessment.reliance,
        "gain": gain,
        "relative_gain": relative,
        "sources": sources,
        "cheap_label": _plain(assessment.cheap_label),
    }


def _sources(
    assessment: Assessment, gain: Interval, gains: dict[tuple[str, str], Interval]
) -> list[dict[str, Any]]:
    """Each source and proxy, with what the others would lose without it."""
    sizes = {(name, "source"): size for name, size in assessment.source_rows.items()}
    sizes |= {(name, "proxy"): 0 for name in assessment.about["proxies"]}
    unused = assessment.about["unused"] if len(sizes) > 1 else ()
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


def _own_figures(assessment: Assessment, sources: list[dict[str, Any]]) -> dict[str, Any]:
    """A fit without a target has those of each source. The largest one's lead."""
    summaries = assessment.own_figures
    measured = {name: expand(each, assessment.outcome)[0] for name, each in summaries.items()}
    found = {"sources": [each | {"metrics": measured.get(each["name"])} for each in sources]}
    if not summaries:
        return found
    largest = max(summaries, key=assessment.source_rows.__getitem__)
    return found | {
        "metrics": measured[largest],
        "leading_metrics": list(summaries[largest]["leading"]),
        "measured_rows": summaries[largest]["rows"],
        "measured_on": "source rows",
    }


def _baselines(assessment: Assessment) -> dict[str, Any]:
    """From the same summaries whether or not the rows behind them are still there."""
    measured = {
        name: measure_baseline(name, assessment.predictions(name))
        for name in assessment.held_out
        if name != "model" and name not in assessment.condensed
    }
    moved = {}
    for name, summary in assessment.condensed.items():
        measured[name], used = expand(summary, assessment.outcome)
        if used and name != "source_label":  # That has no threshold.
            moved[name] = used
    return {"baselines": measured, "baseline_thresholds": moved}


def _subgroups(assessment: Assessment, by: str | None) -> dict[str, Any]:
    if by is not None and not len(assessment.sample.rows):
        raise ValueError(f"There are no subgroups of {by!r}: the model has had no true labels.")
    if by is None or not assessment.held_out:
        return {"by": by, "subgroups": []}
    known = list(assessment.subgroups)
    name = by if by in known else next((n for n in known if fold(n) == fold(str(by))), None)
    if name is None:
        problem = f"There are no subgroups of {by!r}. The model keeps those of {known[:20]}."
        raise ValueError(" ".join([problem, *assessment.notes]))
    subgroups = describe_subgroups(assessment.subgroups[name], assessment.outcome)
    return {"by": name, "subgroups": subgroups}


def _plain(value: Any) -> Any:
    """Stored data as JSON has them."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
