"""Assessing the paper's procedure, by running it again on folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.encoder import Rows
from .._data.features import Feature, profile_of
from .._data.table import Table
from .._inference.intervals import FOLD_WIDENING
from .._outcomes import Predictions, Sample
from .._paper.candidates import NeighborCandidate
from .._paper.model import PaperFit
from .._people.keys import row_keys
from .._source.overlap import Match
from .._target.refitting import Fold, random_folds
from . import findings
from .assessment import Assessment, Finding, can_judge, can_measure
from .association import find_relevance
from .baselines import constant, recalibrated
from .importance import MOST_ROWS, likeliest_columns, shuffle_columns
from .joins import about_joins
from .leaks import about_leaks
from .mapping import blank_map, map_from_thresholds, relevance_splits
from .recording import Columns, describe_model, with_summaries
from .samples import describe_sample


def assess_paper(fit: PaperFit, seed: int | None) -> Assessment:
    sample = fit.sample
    n_source = len(fit.source.y)
    columns = list(zip(fit.features, fit.codes.T, strict=True))
    ours = _with_profiles(columns, sample)
    lent = list(zip(fit.features, fit.source.codes(slice(None)).T, strict=True))
    lender = Sample.simple(sample.outcome, fit.source.y)
    theirs = _with_profiles(lent, lender)
    samples = [
        describe_sample(
            kind, kind, features, each.outcome, each.average(each.outcome.observed(each.y))
        )
        for kind, features, each in (("target", ours, sample), ("source", theirs, lender))
        if features
    ]
    checks = _check(fit, columns, theirs)
    assessment = Assessment(
        estimator="ATLClassifier",
        about=describe_model(fit.model, seed, fit.joined),
        joined=fit.joined,
        sample=sample,
        source_rows={"source": n_source} if n_source else {},
        readings=tuple(fit.readings),
        cells=blank_map(len(fit.codes)),
        findings=tuple(finding for found in checks.values() for finding in found),
        checks=tuple(checks),
        reliance=float(fit.model.chosen.sample == "source"),
        samples=tuple(samples),
        profiles={
            f.name: f.profile for f in ours if f.profile
        },  # The encoder's describe both samples.
    )
    if not can_measure(sample):
        return assessment
    return with_summaries(_measure(assessment, fit), columns)


def _measure(assessment: Assessment, fit: PaperFit) -> Assessment:
    codes = fit.codes
    sample = fit.sample
    source = fit.source
    chosen = fit.model.chosen
    folds = random_folds(sample)
    everyone = np.arange(len(codes))
    nobody = source.without(np.ones(len(source.y), bool))
    predict = _hold_out(fit, folds, lambda rest: fit.choose(rest, nobody))
    alone = predict(codes, everyone)
    held_out = {"model": alone, "target_only": alone, "majority": constant(folds)}
    if len(source.y):
        predict = _hold_out(fit, folds, lambda rest: fit.choose(rest, source))
        stated = _hold_out(fit, folds, lambda _: source.as_it_is("source"))(codes, everyone)
        score = sample.outcome.link(stated)
        held_out |= {"model": predict(codes, everyone), "source_only": stated}
        held_out["recalibrated_source"] = recalibrated(folds, score)
        if can_judge(sample):
            passes = relevance_splits(codes, fit.features)
            assessment = replace(
                assessment, relevance=find_relevance([score], sample, passes, fit.seed)
            )
        if can_judge(sample) and chosen.sample == "source":
            cells = map_from_thresholds(chosen.tree, codes, score[:, 0], sample, fit.features)
            assessment = replace(assessment, cells=cells)
    return replace(
        assessment, held_out=held_out, importance=_importance(fit, held_out["model"], predict)
    )


def _hold_out(
    fit: PaperFit, folds: Sequence[Fold], choose: Callable[[Sample], NeighborCandidate]
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from codes, and the target row that each stands for, to held-out means.

    A row that is also in the source must not be its own neighbour.
    """
    ours, theirs = (
        row_keys(codes.T, len(codes)) for codes in (fit.codes, fit.source.codes(slice(None)))
    )
    linked = np.isin(theirs, ours[Match.of(ours, theirs).unless_coarse().n_theirs > 0])
    candidates = []
    for rows, rest in folds:
        chosen = choose(rest)
        seen = linked & np.isin(theirs, ours[rows])
        if chosen.sample == "source" and seen.any() and not seen.all():
            rule = fit.source.without(seen).rule(chosen.tree, chosen.rule.sigma)
            chosen = replace(chosen, rule=rule)
        candidates.append(chosen)

    def predict(codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
        means = np.empty((len(codes), 1))
        for fold, candidate in zip(folds, candidates, strict=True):
            if (some := np.isin(origins, fold.rows)).any():
                means[some, 0] = candidate.probability(codes[some], fit.n_jobs)
        return means

    return predict


def _importance(
    fit: PaperFit, means: np.ndarray, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> tuple[dict[str, Any], ...]:
    encoder = fit.model.encoder
    sample = fit.sample
    table = Table(dict(zip(encoder.used, fit.codes.T, strict=True)), len(fit.codes))
    if not table.columns:
        return ()
    return shuffle_columns(
        table,
        likeliest_columns(
            list(table.columns), encoder, Rows(table, fit.codes), means, sample.rows
        ),
        np.random.default_rng(fit.seed).permutation(sample.rows)[:MOST_ROWS],
        Predictions(means, sample, FOLD_WIDENING),
        lambda altered, origins: predict(np.column_stack([*altered.columns.values()]), origins),
        fit.seed,
    )


def _with_profiles(columns: Columns, sample: Sample) -> list[Feature]:
    found = [replace(f, profile=profile_of(f, codes, sample)) for f, codes in columns]
    return [feature for feature in found if feature.profile]


def _check(fit: PaperFit, columns: Columns, theirs: list[Feature]) -> dict[str, list[Finding]]:
    checks = {}
    encoder = fit.model.encoder
    n_source = len(fit.source.y)
    if can_judge(fit.sample):
        checks["leak"] = about_leaks({f.name: codes for f, codes in columns}, {}, fit.sample)
    if n_source and len(fit.codes):
        checks["units"] = findings.about_units(fit.rescaled)
    checks["left out"] = findings.about_left_out(encoder)
    checks |= about_joins(fit.joined)
    if n_source >= findings.FEWEST_TO_COVER and len(fit.codes):
        checks["uncovered"] = findings.about_coverage(
            fit.table, fit.features, theirs, fit.sample
        )
    return checks
