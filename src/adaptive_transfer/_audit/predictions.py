"""A prediction for every row, from models that have not seen that row's true label."""

import numpy as np

from .._inference.census import Census
from .._outcomes import N_FOLDS
from .._target.candidates import CandidateFitter
from .._target.refitting import Refitter, random_folds
from .evidence import Evidence
from .inputs import AuditInput

_MOST_AVERAGED_ROWS = 30_000  # In a larger table, five predictions of each row take too long.
_MANY_LABELS = 400
_FEW_FOLDS = 3  # Two thirds of so many labels teach nearly as much as four fifths.


def predict_each_row(
    evidence: Evidence, data: AuditInput, census: Census, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's levels.

    A sampled row is predicted by the fold model that went without it. Any other row gets the
    mean of those same models, or one of them at random. So the sample's errors are like
    those of the other rows.
    """
    encoder, rows, opinions, importance = evidence
    sampled = census.rows
    sample = data.truth.take(sampled).with_weights(census.weights[sampled]).renumbered()
    fitter = CandidateFitter(
        encoder=encoder,
        rows=rows.take(sampled),
        sample=sample,
        opinions=[opinion.take(sampled) for opinion in opinions],
        importance=importance,
        seed=seed,
    )
    folds = random_folds(sample, N_FOLDS if sample.information < _MANY_LABELS else _FEW_FOLDS)
    sizes = np.array([sample.weights[fold.rows].sum() for fold in folds])
    shares = np.tile(sizes / sizes.sum(), (census.n_rows, 1))  # of each model in each row
    if census.n_rows > _MOST_AVERAGED_ROWS:
        shares = np.random.default_rng(seed).multinomial(1, shares).astype(float)
    for fold, only in zip(folds, np.eye(len(folds)), strict=True):
        shares[sampled[fold.rows]] = only
    means = np.zeros((census.n_rows, data.outcome.n_heads))
    mixtures = Refitter(fitter, folds, n_jobs).mixtures(folds, is_nested=True)
    for share, mixture in zip(shares.T, mixtures, strict=True):
        some = np.flatnonzero(share)
        found = mixture.means(rows.take(some), [each.take(some) for each in opinions], n_jobs)
        means[some] += share[some, None] * found
    return data.outcome.expected(means)
