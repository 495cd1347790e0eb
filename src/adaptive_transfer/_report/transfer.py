"""Assessing a transfer estimator, on rows that its target stage has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._inference.intervals import FOLD_WIDENING
from .._inference.metrics import Predictions
from .._outcomes import Number
from .._target.fitting import TargetRows
from .._target.model import TransferModel
from . import ageing, findings
from .assessment import Assessment, Finding, can_judge, can_measure
from .baselines import constant, recalibrated
from .drivers import column_importance, reliance
from .folds import Fold, cross_fit, forward_folds, random_folds, rows_of
from .held_out import Refitter
from .labellers import (
    Labeller,
    cheap_labels,
    compare,
    find_labellers,
    rank_labellers,
    translate,
)
from .leaks import about_leaks
from .readings import draw_map, judge_relevance
from .recording import Columns, describe_model, profiles_of, with_summaries


def assess_transfer(
    target: TargetRows, model: TransferModel, cross_fitted: np.ndarray | None, seed: int | None
) -> Assessment:
    """`cross_fitted` holds each candidate's means from the fit's own folds."""
    sample = target.sample
    labellers = find_labellers(target)
    proxies = [(p.feature, p.feature.read(target.rows.table, "X")) for p in target.proxies]
    columns = [(f, f.read(target.rows.table, "X")) for f in target.encoder.features] + proxies
    checks = _check(target, model, columns)
    about = describe_model(
        model,
        seed,
        proxies=tuple(feature.name for feature, _ in proxies),
        grouped_by=target.grouped_by or None,
        unused=tuple(name for name in target.sources if name not in target.used),
    )
    assessment = Assessment(
        "TransferRegressor" if isinstance(sample.outcome, Number) else "TransferClassifier",
        sample,
        {name: scored.source.n_rows for name, scored in target.sources.items()},
        {},
        {},
        (),
        tuple(finding for found in checks.values() for finding in found),
        about=about,
        checks=tuple(checks),
        relevance=judge_relevance(target, labellers),
        profiles=profiles_of(proxies, sample),
        time_columns=ageing.time_columns(target),
    )
    if can_measure(sample):
        refitter = Refitter(target.fitter(), sample, target.n_jobs, cross_fitted)
        assessment = _measure(assessment, target, model, refitter, labellers)
    order = [(entry["name"], entry["kind"]) for entry in assessment.labellers]
    ranked = sorted(labellers, key=lambda one: order.index(one[:2])) if order else labellers
    return with_summaries(replace(assessment, cells=draw_map(target, ranked)), columns)


def _measure(
    assessment: Assessment,
    target: TargetRows,
    model: TransferModel,
    refitter: Refitter,
    labellers: Sequence[Labeller],
) -> Assessment:
    sample = target.sample
    forward = [] if target.time is None else forward_folds(sample, target.time)
    folds = forward or random_folds(sample, target.seed)

    def hold_out(stage: Refitter) -> np.ndarray:
        return stage.forward(forward, is_nested=True) if forward else stage.at_random()

    means = alone = hold_out(refitter)
    if labellers:
        alone = hold_out(Refitter(target.fitter(alone=True), sample, target.n_jobs))
    ours = Predictions(means, sample, 0.5, FOLD_WIDENING)
    if target.time is None:
        dated, was_tried = ageing.about_ageing(target, refitter, ours)
    else:
        dated = [] if forward else [ageing.UNMEASURED]
        was_tried = False
    held_out = {"model": means, "target_only": alone, "majority": constant(folds)}
    assessment = replace(
        assessment,
        held_out=held_out | _plain_baselines(target, labellers, folds),
        findings=(*assessment.findings, *dated),
        checks=(*assessment.checks, *["time"] * was_tried),
        is_forward=bool(forward),
        reliance=reliance(target, model),
        labellers=rank_labellers(target, labellers, folds, alone) if labellers[1:] else (),
        importance=column_importance(target, model, refitter, folds, ours),
    )
    return _with_cheap_labels(assessment, target, labellers, rows_of(folds))


def _plain_baselines(
    target: TargetRows, labellers: Sequence[Labeller], folds: Sequence[Fold]
) -> dict[str, np.ndarray]:
    """The sources' mean as it is and recalibrated, and the proxies' vote."""
    outcome = target.sample.outcome
    found = {}
    names = target.used or list(target.sources)
    opinions = {name: target.opinion(name) for name in names}
    if stated := [opinions[n].stated for n in names if target.conversions[n].is_stated]:
        found["source_only"] = outcome.confine(outcome.mean(np.mean(stated, axis=0)))

    def recalibrate(fold: Fold) -> np.ndarray:
        scores = [
            opinion.stated
            if target.conversions[name].is_stated
            else translate(opinion, fold.rest)
            for name, opinion in opinions.items()
        ]
        return recalibrated([fold], np.mean(scores, axis=0))[fold.rows]

    if names:
        found["recalibrated_source"] = cross_fit(folds, recalibrate)
    if votes := [
        one.opinion.stated for one in labellers if one.kind == "proxy" and one.is_stated
    ]:
        # Votes for a class add up, less for erring alike. Guesses at a number are averaged.
        divisor = len(votes) if isinstance(outcome, Number) else np.sqrt(len(votes))
        found["proxy"] = outcome.confine(outcome.mean(np.sum(votes, axis=0) / divisor))
    return found


def _with_cheap_labels(
    assessment: Assessment, target: TargetRows, labellers: Sequence[Labeller], rows: np.ndarray
) -> Assessment:
    """Put the best cheap label of each kind among the baselines."""
    ours = assessment.predictions()
    held_out = dict(assessment.held_out)
    compared = [
        (c, label)
        for label in cheap_labels(target, labellers)
        if (c := compare(label, ours, rows))
    ]
    compared.sort(key=lambda pair: pair[0]["label"] - pair[0]["model"])
    for _, label in compared:
        if label.baseline == "source_label" or len(target.proxies) > 1:
            filled = np.where(np.isnan(label.means), held_out["majority"], label.means)
            held_out.setdefault(label.baseline, filled)
    return replace(
        assessment, held_out=held_out, cheap_label=compared[0][0] if compared else None
    )


def _check(
    target: TargetRows, model: TransferModel, columns: Columns
) -> dict[str, list[Finding]]:
    """The findings of each check that can be made."""
    sample = target.sample
    encoder = target.encoder
    sources = target.sources
    checks: dict[str, list[Finding]] = {}
    if can_judge(sample):
        blocks = zip(encoder.wide, target.rows.blocks, strict=True)
        texts = {feature.name: block for feature, block in blocks if feature.kind == "text"}
        checks["leak"] = about_leaks({f.name: codes for f, codes in columns}, texts, sample)
    for name, scored in sources.items():
        if scored.audit and not np.ptp(sample.weights) and findings.can_compare(*scored.audit):
            found = findings.about_audit(*scored.audit)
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
    checks["left out"] = findings.about_left_out(model.encoder)
    if target.grouped_by != "" and len(sample.y):
        checks["repeated id"] = findings.about_repeats(model.encoder, target.grouped_by)
    large = [f for f in theirs if f.profile and f.profile.size >= findings.FEWEST_TO_COVER]
    if large and len(sample.y):
        checks["uncovered"] = findings.about_coverage(columns, large)
    return checks
