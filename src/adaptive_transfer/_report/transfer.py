"""Assessing a transfer estimator, on rows that its target stage has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._comparison.inputs import read_by
from .._data.features import Feature
from .._inference.intervals import FOLD_WIDENING
from .._inference.summaries import are_enough
from .._labels.labeller import joint_opinion
from .._outcomes import Predictions
from .._target.fitting import TargetRows
from .._target.model import TransferModel
from .._target.refitting import Fold, Refitter, cross_fit
from . import ageing, findings
from .assessment import Assessment, Finding, can_judge, can_measure
from .baselines import condense, constant, recalibrated
from .contributors import (
    Contributor,
    cheap_labels,
    compare,
    find_contributors,
    rank_contributors,
    translate,
)
from .drivers import column_importance, reliance
from .joins import about_joins
from .leaks import about_leaks, about_stated_labels
from .map_inputs import draw_map, judge_relevance
from .new_levels import NewLevels, about_new_levels
from .recording import Columns, Origin, describe_model, with_summaries
from .samples import describe_sample


def assess_transfer(
    target: TargetRows, model: TransferModel, cross_fitted: np.ndarray | None, origin: Origin
) -> Assessment:
    """`cross_fitted` holds each candidate's means from the fit's own folds."""
    sample = target.sample
    table = target.rows.table
    contributors = find_contributors(target)
    proxies = [(f, f.read(table, "X")) for each in target.labellers for f in each.features]
    columns = [(f, f.read(table, "X")) for f in target.encoder.features] + proxies
    checks = _check(target, model, columns)
    unused = [name for name in target.sources if name not in target.used]
    assessment = Assessment(
        estimator=origin.estimator,
        about=describe_model(model, origin.seed, target.joined, unused),
        sample=sample,
        source_rows={name: scored.source.n_rows for name, scored in target.sources.items()},
        readings=_readings(target),
        relevance=judge_relevance(target, contributors),
        findings=tuple(finding for found in checks.values() for finding in found),
        checks=tuple(checks),
        samples=_describe_samples(target, [f for f, _ in proxies]),
        own_figures={} if sample.n_rows else _own_figures(target),
        joined=target.joined,
        absent=target.absent,
        time_columns=ageing.time_columns(target),
    )
    if can_measure(sample):
        refitter = target.refitter(cross_fitted=cross_fitted)
        assessment = _measure(assessment, target, model, refitter, contributors)
    if order := [(entry["name"], entry["kind"]) for entry in assessment.ranking]:
        contributors.sort(key=lambda one: order.index((one.name, one.kind)))
    assessment = replace(assessment, cells=draw_map(target, contributors))
    only_ranks = [] if any(each.is_stated for each in target.labellers) else ["proxy"]
    return with_summaries(assessment, columns, only_ranks)


def _describe_samples(target: TargetRows, proxies: list[Feature]) -> tuple[dict[str, Any], ...]:
    sample = target.sample
    sources = {name: scored.source for name, scored in target.sources.items()}
    found = [
        describe_sample(name, "source", read_by(each.encoder), each.outcome, each.levels)
        for name, each in sources.items()
    ]
    if are_enough(sample.people):
        levels = sample.average(sample.outcome.observed(sample.y))
        features = [*read_by(target.encoder), *proxies]
        found.insert(0, describe_sample("target", "target", features, sample.outcome, levels))
    return tuple(each for each in found if each["outcome"] or each["columns"])


def _own_figures(target: TargetRows) -> dict[str, Any]:
    """How well each source predicts its own held-out labels, if of the model's kind."""
    metrics = target.sample.outcome.metrics
    return {
        name: condense(name="", p=p, only_ranks=False)
        | {"rows": len(p.means), "leading": tuple(p.outcome.leading_metrics(p.sample))}
        for name, scored in target.sources.items()
        if (p := scored.held_out) and p.outcome.metrics is metrics and can_measure(p.sample)
    }


def _readings(target: TargetRows) -> tuple[dict[str, Any], ...]:
    """A source's labels are read before it is fitted, and their direction only after."""
    outcome = target.sample.outcome
    found = []
    for reading in target.source_readings:
        name = reading["name"]
        if name in target.used:
            theirs = target.sources[name].source.outcome
            reading = reading | target.conversions[name].describe(theirs, outcome)
        found.append(reading | {"kind": "source"})
    table = target.rows.table
    return (*found, *(each.reading(table) | {"kind": "proxy"} for each in target.labellers))


def _measure(
    assessment: Assessment,
    target: TargetRows,
    model: TransferModel,
    refitter: Refitter,
    contributors: Sequence[Contributor],
) -> Assessment:
    sample = target.sample
    forward = [] if target.time is None else ageing.forward_folds(sample, target.time)
    folds = forward or refitter.folds

    def hold_out(stage: Refitter) -> np.ndarray:
        return stage.forward(forward, is_nested=True) if forward else stage.at_random()

    means = hold_out(refitter)
    alone = hold_out(target.refitter(alone=True)) if contributors else means
    ours = Predictions(means, sample, FOLD_WIDENING)
    dated = [] if forward else [ageing.UNMEASURED]
    was_tried = False
    if target.time is None:
        dated, was_tried = ageing.about_ageing(target, refitter, ours)
    levels = NewLevels((), [], was_tried=False)
    if not forward and can_judge(sample):  # Later rows already have as many new levels as will.
        levels = about_new_levels(target, model, refitter, ours)
    held_out = {"model": means, "target_only": alone, "majority": constant(folds)}
    ranked = rank_contributors(target, contributors, folds, alone) if contributors[1:] else []
    assessment = replace(
        assessment,
        held_out=held_out | _source_baselines(target, folds) | _proxy_baseline(target),
        findings=(*assessment.findings, *dated, *levels.findings),
        checks=(*assessment.checks, *["time"] * was_tried, *["new levels"] * levels.was_tried),
        new_levels=levels.figures,
        is_forward=bool(forward),
        reliance=reliance(target, model),
        ranking=tuple(each.contributor.key | {"metrics": each.metrics} for each in ranked),
        gains=tuple(each.contributor.key | {"gain": each.gain} for each in ranked),
        importance=column_importance(target, model, refitter, folds, ours),
    )
    return _with_cheap_labels(assessment, target)


def _source_baselines(target: TargetRows, folds: Sequence[Fold]) -> dict[str, np.ndarray]:
    """The sources' mean, as it is and recalibrated."""
    outcome = target.sample.outcome
    opinions = {name: target.opinion(name) for name in target.used or target.sources}
    stated = {n: each.stated for n, each in opinions.items() if target.conversions[n].is_stated}

    def recalibrate(fold: Fold) -> np.ndarray:
        scores = [
            stated[name] if name in stated else translate(opinion, fold.rest)
            for name, opinion in opinions.items()
        ]
        return recalibrated([fold], np.mean(scores, axis=0))[fold.rows]

    found = {}
    if stated:
        found["source_only"] = outcome.confine(
            outcome.mean(np.mean([*stated.values()], axis=0))
        )
    if opinions:
        found["recalibrated_source"] = cross_fit(folds, recalibrate)
    return found


def _proxy_baseline(target: TargetRows) -> dict[str, np.ndarray]:
    """The vote of the proxies that state a prediction, or else of those that give an order."""
    outcome = target.sample.outcome
    labellers = [each for each in target.labellers if each.is_stated]
    labellers = labellers or [each for each in target.labellers if each.of is not None]
    if not labellers:
        return {}
    scores = outcome.pool(joint_opinion(labellers, target.rows.table).scores)
    return {"proxy": outcome.confine(outcome.mean(scores))}


def _with_cheap_labels(assessment: Assessment, target: TargetRows) -> Assessment:
    """Put the best cheap label of each kind among the baselines."""
    ours = assessment.predictions()
    held_out = dict(assessment.held_out)
    compared = [
        (comparison, label)
        for label in cheap_labels(target)
        if (comparison := compare(label, ours, assessment.measured_rows))
    ]
    compared.sort(key=lambda pair: pair[0]["label"] - pair[0]["model"])
    for _, label in compared:
        if label.baseline == "source_label" or len(target.labellers) > 1:
            filled = np.where(np.isnan(label.means), held_out["majority"], label.means)
            held_out.setdefault(label.baseline, filled)
    best = compared[0][0] if compared else None
    return replace(assessment, held_out=held_out, cheap_label=best)


def _check(
    target: TargetRows, model: TransferModel, columns: Columns
) -> dict[str, list[Finding]]:
    """The findings of each check that can be made."""
    sample = target.sample
    encoder = target.encoder
    sources = target.sources
    checks: dict[str, list[Finding]] = {}
    if can_judge(sample):
        texts = encoder.texts(target.rows)
        checks["leak"] = about_leaks({f.name: codes for f, codes in columns}, texts, sample)
    for name, scored in sources.items():
        if stated := about_stated_labels(scored):
            named = {finding.columns for finding in checks.setdefault("leak", [])}
            checks["leak"] += [finding for finding in stated if finding.columns not in named]
        parts = scored.audited and (scored.audited.checked, scored.audited.others)
        if parts and not np.ptp(sample.weights) and findings.can_compare(*parts):
            found = findings.about_audit(*parts)
            checks["unweighted audit"] = checks.get("unweighted audit") or found
        if not scored.source.is_informative:
            checks.setdefault("unpredictable source", []).append(findings.about_noise(name))
        if absent := [n for n in scored.source.blanked if n not in scored.rescaled]:
            checks.setdefault("missing column", []).append(findings.about_absent(name, absent))
    rescaled = sorted({name for scored in sources.values() for name in scored.rescaled})
    theirs = [
        feature
        for source in (scored.source for scored in sources.values())
        for feature in source.encoder.features
        if feature.profile and feature.name not in source.blanked
    ]
    if rescaled or (theirs and len(sample.y)):
        checks["units"] = findings.about_units(rescaled)
    if sample.n_rows and (unseen := findings.about_unseen(sample)):
        checks["unseen class"] = unseen
    checks["left out"] = findings.about_left_out(model.encoder)
    if len(sample.y):
        checks |= about_joins(target.joined)
    large = [f for f in theirs if f.profile and f.profile.size >= findings.FEWEST_TO_COVER]
    if large and len(sample.y):
        checks["uncovered"] = findings.about_coverage(
            target.rows.table, encoder.features, large, sample
        )
    return checks
