"""Assessing a transfer estimator, by refitting its target stage on folds."""

import numpy as np

from .._target.fitting import TargetRows
from .._target.model import TransferModel
from .._target.weighting import held_out_means
from . import findings
from .assessment import Assessment, Finding, MapCell, can_judge, can_measure
from .baselines import plain_baselines
from .mapping import blank_map, map_from_evidence


def assess_transfer(
    target: TargetRows, model: TransferModel, cross_fitted: np.ndarray | None, seed: int | None
) -> Assessment:
    held_out = _hold_out(target) if can_measure(target.sample) else {}
    sizes = {name: scored.source.n_rows for name, scored in target.sources.items()}
    return Assessment(
        "TransferClassifier",
        target.sample,
        sizes,
        held_out,
        {},
        _map(target),
        _check(target, model),
    )


def _hold_out(target: TargetRows) -> dict[str, np.ndarray]:
    """Held-out means of the model and the baselines."""
    sample = target.sample
    held_out = {"model": held_out_means(target.fitter(), sample, target.n_jobs)}
    held_out["target_only"] = (
        held_out_means(target.fitter(alone=True), sample, target.n_jobs)
        if target.opinions
        else held_out["model"]
    )
    scores = [target.opinion(name).stated for name in target.sources]
    held_out |= plain_baselines(
        sample, target.seed, np.mean(scores, axis=0) if scores else None
    )
    if target.proxies:
        held_out["proxy"] = sample.outcome.mean(target.opinions[-1].stated)
    return held_out


def _map(target: TargetRows) -> tuple[MapCell, ...]:
    sample, names = target.sample, target.used or [p.feature.name for p in target.proxies[:1]]
    if target.sources and not target.used:
        return blank_map(len(sample.rows), "useless")
    if not (can_judge(sample) and names):
        return blank_map(len(sample.rows))
    scores = np.stack([opinion.stated for opinion in target.opinions[: len(names)]], axis=1)
    return map_from_evidence(target.rows.codes, scores, names, sample, target.encoder.features)


def _check(target: TargetRows, model: TransferModel) -> tuple[Finding, ...]:
    sample, features = target.sample, target.encoder.features
    found = findings.about_leaks(target.rows.codes, sample, features)
    for name, scored in target.sources.items():
        if scored.audit and np.ptp(sample.weights) == 0:
            found += findings.about_audit(*(part.y for part in scored.audit))
        if not scored.source.is_informative:
            found.append(findings.about_noise(name))
    rescaled = sorted({name for scored in target.sources.values() for name in scored.rescaled})
    found += findings.about_columns(model.encoder, rescaled, target.grouped_by == "")
    return tuple(found)
