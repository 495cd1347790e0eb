"""A prediction for every row, from models that have not seen that row's true label."""

import numpy as np

from .._data.sample import N_FOLDS
from .._target.candidates import CandidateFitter
from .._target.mixture import Mixture
from .._target.weighting import fit_mixture
from .._threads import map_threads
from .design import Design
from .evidence import Evidence
from .inputs import AuditInput

_FOLD_ROWS = 2_000  # Folds times true labels: with many labels, half of them teach enough.


def cross_fit(
    evidence: Evidence, data: AuditInput, design: Design, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's probabilities, or its value as one column.

    A sampled row is predicted by the fold model that went without it, and any other row by
    the mean of those same models. So the sample's errors are those of the other rows.
    """
    encoder, rows, opinions, importance = evidence
    sample, sampled = design.sample(data), design.rows
    heard = [opinion.take(sampled) for opinion in opinions]
    fitter = CandidateFitter(encoder, rows.take(sampled), sample, heard, importance, seed)
    folds = sample.folds(int(np.clip(_FOLD_ROWS // len(sampled), 2, N_FOLDS)), seed)

    def fit_without(fold: np.ndarray) -> Mixture:
        return fit_mixture(fitter, sample.without(fold), 1)[0]

    means, held_out = (np.zeros((n, data.outcome.n_heads)) for n in (len(data.y), len(sampled)))
    for fold, mixture in zip(folds, map_threads(fit_without, folds, n_jobs), strict=True):
        found = mixture.means(rows, opinions, n_jobs)
        means += found * len(fold) / len(sampled)
        held_out[fold] = found[sampled[fold]]
    means[sampled] = held_out
    return data.outcome.decode(means).reshape(len(means), -1)
