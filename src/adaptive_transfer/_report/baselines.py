"""The plain models that a fit is compared with."""

from collections.abc import Callable

import numpy as np

from .._data.sample import N_FOLDS, Sample
from .._learners.glm import fit_glm

_WIDE_PRIOR = 3.0  # the standard deviation of an intercept or a slope


def cross_fit(
    sample: Sample, seed: int, fit: Callable[[Sample, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Collect the means that `fit(rest, fold)` predicts for each fold."""
    held_out = np.full((len(sample.y), sample.outcome.n_heads), np.nan)
    for fold in sample.folds(N_FOLDS, seed):
        held_out[fold] = fit(sample.without(fold), fold)
    return held_out


def plain_baselines(
    sample: Sample, seed: int, source_score: np.ndarray | None
) -> dict[str, np.ndarray]:
    """A constant and, given its scores, the source as it is and recalibrated."""
    outcome = sample.outcome
    majority = cross_fit(sample, seed, lambda rest, _: outcome.mean(rest.baseline[None]))
    if source_score is None:
        return {"majority": majority}
    line = _WIDE_PRIOR * np.column_stack([np.ones(len(source_score)), source_score])

    def recalibrate(rest: Sample, fold: np.ndarray) -> np.ndarray:
        return outcome.mean(line[fold] @ fit_glm(outcome, line, rest.y, rest.counts))

    return {
        "source_only": outcome.mean(source_score),
        "recalibrated_source": cross_fit(sample, seed, recalibrate),
        "majority": majority,
    }
