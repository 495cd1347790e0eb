"""Assessing the paper's procedure, by running it again on folds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._data.sample import Sample
from .._paper.candidates import Candidate
from .._paper.model import PaperFit
from .._source.overlap import Overlap, count_matches, feature_keys
from . import findings
from .assessment import Assessment, can_judge, can_measure
from .baselines import cross_fit, plain_baselines
from .mapping import blank_map, map_from_thresholds


def assess_paper(fit: PaperFit) -> Assessment:
    codes, sample, source, chosen = fit.codes, fit.sample, fit.source, fit.model.chosen
    held_out, cells = {}, blank_map(len(codes))
    if can_measure(sample):
        nobody = source.without(np.ones(len(source.y), bool))
        alone = _hold_out(fit, lambda rest: fit.choose(rest, nobody))
        held_out, score = {"model": alone, "target_only": alone}, None
        if len(source.y):
            held_out["model"] = _hold_out(fit, lambda rest: fit.choose(rest, source))
            score = sample.outcome.link(_hold_out(fit, lambda _: source.as_it_is("source")))
            if chosen.sample == "source" and can_judge(sample):
                cells = map_from_thresholds(
                    chosen.tree, codes, score[:, 0], sample, fit.features
                )
        held_out |= plain_baselines(sample, fit.seed, score)
    found = (
        *findings.about_leaks(codes, sample, fit.features),
        *findings.about_columns(fit.model.encoder, fit.rescaled, has_groups=False),
        *findings.about_coverage(codes, source.codes(slice(None)), fit.features),
    )
    sizes = {"source": len(source.y)} if len(source.y) else {}
    return Assessment("ATLClassifier", sample, sizes, held_out, {}, cells, found)


def _hold_out(fit: PaperFit, choose: Callable[[Sample], Candidate]) -> np.ndarray:
    """Cross-fit. A row that is also in the source must not be its own neighbour."""
    ours, theirs = (
        feature_keys(codes.T, len(codes))
        for codes in (fit.codes, fit.source.codes(slice(None)))
    )
    overlap = Overlap.find(ours, partial(count_matches, keys=theirs), len(theirs) or 1, False)
    linked = overlap.part_of(theirs) >= 0

    def predict(rest: Sample, fold: np.ndarray) -> np.ndarray:
        chosen, seen = choose(rest), linked & np.isin(theirs, ours[fold])
        if chosen.sample == "source" and seen.any() and not seen.all():
            rule = fit.source.without(seen).rule(chosen.tree, chosen.rule.sigma)
            chosen = replace(chosen, rule=rule)
        return chosen.probability(fit.codes[fold], fit.n_jobs)[:, None]

    return cross_fit(fit.sample, fit.seed, predict)
