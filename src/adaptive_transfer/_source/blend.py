"""The source score: boosting, regressions and neighbours, blended on the logit scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy.optimize import minimize
from scipy.special import expit

from .._data.scaling import Scaler
from .._learners.boosting import Booster, binned, boost
from .._learners.logistic import combine, fit_logistic
from .._sampling import N_FOLDS, Sample, log_losses
from .._threads import map_chunks, map_threads
from .learners import NEIGHBOR_COUNTS, Neighbors, Ramps, Regressions, choose_penalty

LARGEST_LOGIT = 9.0
MOST_ROUNDS = 500

_BAGGING_ROWS = 50_000  # Folds are fitted until they have used about this many rows.
_MOST_HELD_ROWS = 5_000
_SAMPLED_ROWS = 30_000  # for the learners other than the booster
_SAMPLED_VALUES = 600_000  # A narrow table gets more rows: there, neighbours gain most.
_CHANCE_GAIN = 2.0  # in summed log loss: about what fitting the weights yields from noise
_KNOTS = np.array([-15.0, -9, -6, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6, 9, 15])
_CLIP = 4.0  # standard deviations

Split = tuple[np.ndarray, np.ndarray]  # rows to fit on, and rows held out
Retrain = Callable[[Booster, np.ndarray], Booster]  # from a pilot and its held-out rows


@dataclass(frozen=True)
class Blend:
    """A fitted source score."""

    scaler: Scaler
    boosters: tuple[Booster, ...]
    regressions: Regressions
    neighbors: Neighbors | None
    weights: np.ndarray  # of each learner's logit
    calibration: np.ndarray  # the score when the weighted logits are at each of _KNOTS
    importance: np.ndarray  # each column's share of the signal; sums to 0 if there is none

    def read(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """The score of each row, and then how far each learner is from it."""

        def read_chunk(rows: slice) -> np.ndarray:
            logits = self.logits(codes[rows])
            score = np.interp(combine(logits, self.weights), _KNOTS, self.calibration)
            score = score.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
            return np.column_stack([score, logits - score[:, None]])

        return np.vstack(map_chunks(read_chunk, len(codes), n_jobs))

    def logits(self, codes: np.ndarray) -> np.ndarray:
        """A column for each learner."""
        design = self.scaler.transform(codes, _CLIP)
        boosted = sum(booster.logits(codes) for booster in self.boosters)
        columns = [boosted / len(self.boosters), self.regressions.logits(design)]
        if self.neighbors:
            columns.append(self.neighbors.logits(design))
        return np.column_stack(columns).clip(-LARGEST_LOGIT, LARGEST_LOGIT)


def booster_settings(n_rows: int, seed: int) -> dict[str, Any]:
    """Small trees for a small source, and longer steps for a large one."""
    return {
        "num_leaves": int(np.clip(np.sqrt(n_rows) / 4, 4, 48)),
        "learning_rate": 0.1 if n_rows < 50_000 else 0.2,
        "min_data_in_leaf": 10,
        "min_data_per_group": 20,
        "cat_smooth": 20,
        "max_bin": 127,
        "bin_construct_sample_cnt": 20_000,
        "seed": seed,
    }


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

    Each learner is fitted on a few folds and averaged. The rows that each fold holds
    out stop the boosting and set the weights. `n_siblings` blends will be averaged in
    turn, so each needs fewer folds. `retrain` replaces the booster with one that
    has seen more rows than are here.
    """
    random = np.random.default_rng(seed)
    n_rows = len(sample.rows)
    n_fitted = 1 if retrain else max(1, min(N_FOLDS, _BAGGING_ROWS // n_rows) // n_siblings)
    folds = sample.folds(int(np.clip(n_rows // _MOST_HELD_ROWS, N_FOLDS, 50)), seed)
    splits = [(sample.without(held).rows, held) for held in folds[:n_fitted]]

    def some(rows: np.ndarray, most: int) -> np.ndarray:
        return random.choice(rows, min(len(rows), most), replace=False)

    boosters = _boost(codes, sample, categorical, splits, seed, n_jobs)
    if retrain:
        boosters = [retrain(boosters[0], splits[0][1])]
    gains = sum(booster.gains for booster in boosters) + np.full(codes.shape[1], 1e-9)
    shares = gains / gains.sum()

    def room(n_columns: int) -> int:
        return max(_SAMPLED_ROWS, _SAMPLED_VALUES // max(n_columns, 1))

    kept = some(sample.rows, room(codes.shape[1]))
    scaler = Scaler.learn(codes[kept], categorical)
    kept = kept[: room(len(scaler.origins))]  # Categories have widened the table.
    design, y = scaler.transform(codes[kept], _CLIP), sample.y[kept]
    relevance = shares[scaler.origins]
    ramps = Ramps.learn(design[:_MOST_HELD_ROWS], relevance[: len(scaler.centres)])
    stretch = np.where(relevance > 1e-3 * relevance.max(), relevance**0.25, 0.0)
    inside = [np.flatnonzero(~np.isin(kept, held)) for _, held in splits]
    checks = [some(held, _MOST_HELD_ROWS) for _, held in splits]
    rows, held_design = inside[0], scaler.transform(codes[checks[0]], _CLIP)
    penalty = choose_penalty(design[rows], y[rows], held_design, sample.y[checks[0]])

    def fit_fold(fold: int) -> Blend:
        rows = design[inside[fold]], y[inside[fold]]
        regressions = Regressions.fit(ramps, *rows, penalty)
        neighbors = Neighbors.fit(*rows, stretch)
        unset = np.zeros(0)
        return Blend(scaler, (boosters[fold],), regressions, neighbors, unset, unset, unset)

    fits = map_threads(fit_fold, range(len(splits)), n_jobs)
    pieces = [
        (fit, codes[rows])
        for fit, check in zip(fits, checks, strict=True)
        for rows in np.array_split(check, 2)
    ]
    logits = np.vstack(map_threads(lambda p: p[0].logits(p[1]), pieces, n_jobs))
    held_y = sample.y[np.concatenate(checks)]
    intercept, weights = _fit_weights(logits, held_y, sample.log_odds)
    # Neighbours are slow and store the rows, so they must earn their place.
    neighbors_help = weights[-len(NEIGHBOR_COUNTS) :].sum() > 0.05 * weights.sum()
    if not neighbors_help:
        logits = logits[:, : -len(NEIGHBOR_COUNTS)]
        intercept, weights = _fit_weights(logits, held_y, sample.log_odds)
    plain = log_losses(expit(sample.log_odds), held_y).sum()
    gain = plain - log_losses(expit(intercept + logits @ weights), held_y).sum()
    if gain < _CHANCE_GAIN and len(held_y) >= 200:
        # What was learnt is noise, which a target could only match by accident.
        intercept, weights = sample.log_odds, np.zeros_like(weights)
    return replace(
        fits[0],
        boosters=tuple(boosters),
        regressions=Regressions.average([fit.regressions for fit in fits]),
        neighbors=Neighbors.fit(design, y, stretch) if neighbors_help else None,
        weights=weights,
        calibration=_calibrate(intercept, logits @ weights, held_y),
        importance=shares * np.clip(gain / plain / 0.03, 0, 1),
    )


def _boost(
    codes: np.ndarray,
    sample: Sample,
    categorical: np.ndarray,
    splits: list[Split],
    seed: int,
    n_jobs: int | None,
) -> list[Booster]:
    n_threads = effective_n_jobs(n_jobs) if len(splits) == 1 else 1
    settings = booster_settings(len(sample.rows), seed) | {"num_threads": n_threads}
    data = binned(codes, sample.y, categorical, settings)
    subsets = [[data.subset(rows).construct() for rows in split] for split in splits]
    return map_threads(lambda s: boost(s[0], settings, MOST_ROUNDS, s[1]), subsets, n_jobs)


def _fit_weights(
    logits: np.ndarray, y: np.ndarray, log_odds: float
) -> tuple[float, np.ndarray]:
    """An intercept and non-negative weights, drawn towards an even blend."""
    centred, even = logits - log_odds, 1 / logits.shape[1]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        score = log_odds + parameters[0] + centred @ parameters[1:]
        errors, drift = expit(score) - y, parameters[1:] - even
        value = (np.logaddexp(0, score) - y * score).sum() + 30 * drift @ drift
        gradient = np.r_[errors.sum() + parameters[0], errors @ centred + 60 * drift]
        return value + parameters[0] ** 2 / 2, gradient

    start = np.r_[0, np.full(logits.shape[1], even)]
    bounds = [(None, None)] + [(0, None)] * logits.shape[1]
    best = minimize(loss, start, jac=True, bounds=bounds).x
    return float(best[0] + log_odds * (1 - best[1:].sum())), best[1:]


def _calibrate(intercept: float, blended: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A gentle monotone bend, so that a threshold on the score means what it says.

    Where part of a source is certain, one slope makes the rest overconfident.
    """
    smooth = 0.5 * np.exp(-np.square((_KNOTS[:, None] - _KNOTS) / 2))
    basis = np.column_stack([np.interp(blended, _KNOTS, bump) for bump in smooth])
    bent = intercept + _KNOTS + fit_logistic(basis, y, offset=intercept + blended) @ smooth
    return np.maximum.accumulate(bent)
