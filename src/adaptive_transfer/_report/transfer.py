"""Assessing a transfer estimator, by refitting its target stage on folds."""

from functools import cache

import numpy as np

from .._target.fitting import TargetRows
from .._target.weighting import held_out_means
from . import findings
from .assessment import Assessment, Finding, MapCell, can_judge, can_measure
from .baselines import plain_baselines
from .mapping import blank_map, map_from_evidence


def assess_transfer(target: TargetRows) -> Assessment:
    held_out, without = _hold_out(target) if can_measure(target.sample) else ({}, {})
    sizes = {name: scored.n_rows for name, scored in target.sources.items()}
    return Assessment(
        "TransferClassifier",
        target.sample,
        sizes,
        held_out,
        without,
        _map(target),
        _check(target),
    )


def _hold_out(target: TargetRows) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Held-out means of the model and baselines, and without each source."""

    @cache
    def using(*names: str) -> np.ndarray:
        return held_out_means(target.fitter(list(names)), target.sample, target.n_jobs)

    scores = [scored.scores.main[:, 0] for scored in target.sources.values()]
    held_out = {"model": using(*target.used), "target_only": using()}
    held_out |= plain_baselines(
        target.sample, target.seed, np.mean(scores, axis=0) if scores else None
    )
    if target.proxy:
        held_out["proxy"] = target.sample.outcome.mean(target.scores([]).main[:, 0])
    several = target.sources if len(target.sources) > 1 else ()
    return held_out, {name: using(*(n for n in target.used if n != name)) for name in several}


def _proxy_names(target: TargetRows) -> list[str]:
    return [target.encoder.features[target.proxy.column].name] if target.proxy else []


def _map(target: TargetRows) -> tuple[MapCell, ...]:
    sample, names = target.sample, target.used or _proxy_names(target)
    if target.sources and not target.used:
        return blank_map(len(sample.rows), "useless")
    if not (can_judge(sample) and names):
        return blank_map(len(sample.rows))
    scores = target.scores(target.used).main[:, : len(names)]
    return map_from_evidence(target.codes, scores, names, sample, target.encoder.features)


def _check(target: TargetRows) -> tuple[Finding, ...]:
    sample, features = target.sample, target.encoder.features
    leaks = findings.about_leaks(target.codes, sample, features)
    found = [leak for leak in leaks if list(leak.columns) != _proxy_names(target)]
    for name, scored in target.sources.items():
        if scored.audit and np.ptp(sample.weights) == 0:
            found += findings.about_audit(*scored.audit)
        if not scored.source.is_informative:
            found.append(findings.about_noise(name))
    found += findings.about_columns(target.encoder, target.rescaled, target.has_groups)
    if kept := [scored.codes for scored in target.sources.values() if scored.codes is not None]:
        found += findings.about_coverage(target.codes, np.vstack(kept), features)
    return tuple(found)
