"""A prediction for every row, from models that have not seen that row's true label."""

import numpy as np

from .._data.sample import N_FOLDS
from .._target.candidates import CandidateFitter
from .._target.weighting import fit_fold_mixtures
from .design import Design
from .evidence import Evidence
from .inputs import AuditInput

_MOST_AVERAGED_ROWS = 30_000  # In a larger table, five predictions of each row take too long.
_MANY_LABELS = 400
_FEW_FOLDS = 3  # Two thirds of so many teach nearly as much as four fifths.


def cross_fit(
    evidence: Evidence, data: AuditInput, design: Design, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's probabilities, or its value as one column.

    A sampled row is predicted by the fold model that went without it. Any other row gets the
    mean of those same models, or one of them at random. So the sample's errors are like
    those of the other rows.
    """
    encoder, rows, opinions, importance = evidence
    sample = design.sample(data)
    sampled = design.rows
    n_rows = len(data.y)
    heard = [opinion.take(sampled) for opinion in opinions]
    fitter = CandidateFitter(encoder, rows.take(sampled), sample, heard, importance, seed)
    folds = sample.folds(N_FOLDS if sample.information < _MANY_LABELS else _FEW_FOLDS, seed)
    sizes = np.array([sample.weights[fold].sum() for fold in folds])
    shares = np.tile(sizes / sizes.sum(), (n_rows, 1))  # of each model in each row's prediction
    if n_rows > _MOST_AVERAGED_ROWS:
        shares = np.random.default_rng(seed).multinomial(1, shares).astype(float)
    for fold, only in zip(folds, np.eye(len(folds)), strict=True):
        shares[sampled[fold]] = only
    means = np.zeros((n_rows, data.outcome.n_heads))
    mixtures = fit_fold_mixtures(fitter, sample, folds, n_jobs)
    for share, mixture in zip(shares.T, mixtures, strict=True):
        some = np.flatnonzero(share)
        found = mixture.means(rows.take(some), [each.take(some) for each in opinions], n_jobs)
        means[some] += share[some, None] * found
    return data.outcome.decode(means).reshape(n_rows, -1)
