"""Fitting a blend. Rows that the learners have not seen set the weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy.optimize import minimize

from .._data.sample import N_FOLDS, Sample
from .._data.scaling import Scaler
from .._learners.boosting import Booster, binned, boost
from .._learners.glm import fit_glm
from .._outcomes import Outcome
from .._outcomes.base import LARGEST_SCORE
from .._threads import map_chunks, map_threads
from .blend import Blend, Learners
from .neighbors import NEIGHBOR_COUNTS, Neighbors
from .regressions import Ramps, Regressions, choose_penalty

MOST_ROUNDS = 500

_BAGGING_ROWS = 50_000  # Folds are fitted until they have used about this many rows.
_MOST_HELD_ROWS = 5_000
_MOST_FOLDS = 50
_SAMPLED_ROWS = 30_000  # for the learners other than the booster
_SAMPLED_VALUES = 600_000  # A narrow table gets more rows: there, neighbours gain most.
_CLIP = 4.0  # standard deviations
_IDLE_SHARE = 1e-3  # of the best column's gain, below which a column adds only noise
_LEAST_WEIGHT = 0.05  # Neighbours are slow, so they must earn their place.
_EVEN_PULL = 30  # Draws the weights together, as learners that are alike cannot be ranked.
_CHANCE_GAIN = 2.0  # in nats: about what fitting the weights yields from noise
_ENOUGH_TO_DISMISS = 200  # held-out rows, on which a real signal would have shown
_CLEAR_SIGNAL = 0.03  # the share of the loss from which the booster's gains are believed
_KNOTS = np.array([-15.0, -9, -6, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6, 9, 15])

Retrain = Callable[[Booster, np.ndarray], Booster]  # from a pilot and its held-out rows


class _Fold(NamedTuple):
    fitted: np.ndarray
    held: np.ndarray


def fit_blend(
    codes: np.ndarray,
    sample: Sample,
    categorical: np.ndarray,
    seed: int,
    n_jobs: int | None,
    n_siblings: int = 1,
    retrain: Retrain | None = None,
) -> Blend:
    """Fit on the rows of `sample`, which must hold at least two groups.

    Each learner is fitted on a few folds and averaged. `n_siblings` blends will be
    averaged in turn, so each needs fewer folds. `retrain` replaces the booster with one
    that has seen more rows than are here.
    """
    folds = _choose_folds(sample, seed, N_FOLDS if retrain else n_siblings)
    boosters = _boost(codes, sample, categorical, folds, seed, n_jobs)
    if retrain:
        boosters = [retrain(boosters[0], folds[0].held)]
    gains = sum(booster.gains for booster in boosters) + np.full(codes.shape[1], 1e-9)
    shares = gains / gains.sum()
    learners, scores, held = _fit_learners(
        codes, sample, categorical, folds, boosters, shares, seed, n_jobs
    )
    intercept, weights = _fit_weights(scores, held, sample.baseline)
    if weights[-len(NEIGHBOR_COUNTS) :].sum() <= _LEAST_WEIGHT * weights.sum():
        learners, scores = replace(learners, neighbors=None), scores[:, : -len(NEIGHBOR_COUNTS)]
        intercept, weights = _fit_weights(scores, held, sample.baseline)
    plain, blended = (
        _summed_loss(held, fitted) for fitted in (sample.baseline, intercept + weights @ scores)
    )
    if plain - blended < _CHANCE_GAIN and len(held.y) >= _ENOUGH_TO_DISMISS:
        # What was learnt is noise, which a target could only match by accident.
        intercept, weights, shares = sample.baseline, 0 * weights, 0 * shares
    belief = np.clip((1 - blended / plain) / _CLEAR_SIGNAL, 1e-9, 1)
    calibration = _calibrate(intercept, weights @ scores, held)
    return Blend(learners, weights, _KNOTS, calibration, shares * belief)


def booster_settings(outcome: Outcome, n_rows: int, seed: int) -> dict[str, Any]:
    """Small trees for a small source, and longer steps for a large one."""
    return outcome.booster_objective | {
        "num_leaves": int(np.clip(np.sqrt(n_rows) / 4, 4, 48)),
        "learning_rate": 0.1 if n_rows < 50_000 else 0.2,
        "min_data_in_leaf": 10,
        "min_data_per_group": 20,
        "cat_smooth": 20,
        "max_bin": 127,
        "bin_construct_sample_cnt": 20_000,
        "seed": seed,
    }


def _choose_folds(sample: Sample, seed: int, n_siblings: int) -> list[_Fold]:
    n_rows = len(sample.rows)
    n_fitted = max(1, min(N_FOLDS, _BAGGING_ROWS // n_rows) // n_siblings)
    folds = sample.folds(int(np.clip(n_rows // _MOST_HELD_ROWS, N_FOLDS, _MOST_FOLDS)), seed)
    return [_Fold(sample.without(held).rows, held) for held in folds[:n_fitted]]


def _boost(
    codes: np.ndarray,
    sample: Sample,
    categorical: np.ndarray,
    folds: list[_Fold],
    seed: int,
    n_jobs: int | None,
) -> list[Booster]:
    settings = booster_settings(sample.outcome, len(sample.rows), seed)
    settings["num_threads"] = effective_n_jobs(n_jobs) if len(folds) == 1 else 1
    data = binned(codes, sample.y, categorical, settings)
    subsets = [[data.subset(rows).construct() for rows in fold] for fold in folds]
    return map_threads(lambda s: boost(s[0], settings, MOST_ROUNDS, s[1]), subsets, n_jobs)


def _fit_learners(
    codes: np.ndarray,
    sample: Sample,
    categorical: np.ndarray,
    folds: list[_Fold],
    boosters: list[Booster],
    shares: np.ndarray,
    seed: int,
    n_jobs: int | None,
) -> tuple[Learners, np.ndarray, Sample]:
    """The learners averaged over the folds, and their scores of some held-out rows."""
    random = np.random.default_rng(seed)

    def some(rows: np.ndarray, most: int) -> np.ndarray:
        return random.choice(rows, min(len(rows), most), replace=False)

    kept = some(sample.rows, _affordable_rows(codes.shape[1]))
    scaler = Scaler.learn(codes[kept], categorical, _CLIP)
    kept = kept[: _affordable_rows(len(scaler.origins))]  # Categories have widened the table.
    design, relevance = scaler.transform(codes[kept]), shares[scaler.origins]
    ramps = Ramps.learn(design[:_MOST_HELD_ROWS], relevance[: len(scaler.centres)])
    stretch = np.where(relevance > _IDLE_SHARE * relevance.max(), relevance**0.25, 0.0)
    inside = [np.flatnonzero(~np.isin(kept, fold.held)) for fold in folds]
    checks = [some(fold.held, _MOST_HELD_ROWS) for fold in folds]
    first = design[inside[0]], sample.take(kept[inside[0]])
    penalty = choose_penalty(*first, scaler.transform(codes[checks[0]]), sample.y[checks[0]])

    def fit_fold(fold: int) -> Learners:
        rows, labels = design[inside[fold]], sample.take(kept[inside[fold]])
        regressions = Regressions.fit(ramps, rows, labels, penalty)
        neighbors = Neighbors.fit(rows, labels.y, stretch)
        return Learners(scaler, (boosters[fold],), regressions, neighbors, LARGEST_SCORE)

    fits = map_threads(fit_fold, range(len(folds)), n_jobs)
    scores = [_score(fit, codes[rows], n_jobs) for fit, rows in zip(fits, checks, strict=True)]
    regressions = Regressions.average([fit.regressions for fit in fits])
    neighbors = Neighbors.fit(design, sample.y[kept], stretch)
    averaged = Learners(scaler, tuple(boosters), regressions, neighbors, LARGEST_SCORE)
    return averaged, np.vstack(scores), sample.take(np.concatenate(checks))


def _score(learners: Learners, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
    return np.vstack(map_chunks(lambda rows: learners.scores(codes[rows]), len(codes), n_jobs))


def _affordable_rows(n_columns: int) -> int:
    return max(_SAMPLED_ROWS, _SAMPLED_VALUES // max(n_columns, 1))


def _summed_loss(held: Sample, scores: np.ndarray) -> float:
    return float(held.outcome.losses(held.outcome.mean(scores), held.y).sum())


def _fit_weights(
    scores: np.ndarray, held: Sample, baseline: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """An intercept for each head and non-negative weights, drawn towards an even blend."""
    outcome, response = held.outcome, held.outcome.response(held.y)
    centred, (n_learners, n_heads) = scores - baseline, scores.shape[1:]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        shift, weights = np.split(parameters, [n_heads])
        blended, drift = baseline + shift + weights @ centred, weights - 1 / n_learners
        errors = outcome.mean(blended) - response
        value = outcome.misfit(blended, response).sum() + _EVEN_PULL * drift @ drift
        slopes = np.einsum("ik,ijk->j", errors, centred) + 2 * _EVEN_PULL * drift
        return value + shift @ shift / 2, np.r_[errors.sum(axis=0) + shift, slopes]

    start = np.r_[np.zeros(n_heads), np.full(n_learners, 1 / n_learners)]
    bounds = [(None, None)] * n_heads + [(0, None)] * n_learners
    shift, weights = np.split(minimize(loss, start, jac=True, bounds=bounds).x, [n_heads])
    return shift + baseline * (1 - weights.sum()), weights


def _calibrate(intercept: np.ndarray, sums: np.ndarray, held: Sample) -> np.ndarray:
    """A gentle monotone bend, so that a threshold on the score means what it says.

    Where part of a source is certain, one slope makes the rest overconfident.
    """
    bumps = 0.5 * np.exp(-np.square((_KNOTS[:, None] - _KNOTS) / 2))
    basis = np.column_stack([np.interp(sums[:, 0], _KNOTS, bump) for bump in bumps])
    bend = fit_glm(held.outcome, basis, held.y, offset=intercept + sums).T @ bumps
    return np.maximum.accumulate(intercept[:, None] + _KNOTS + bend, axis=1)
