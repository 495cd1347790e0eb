"""Fitting a blend. Rows that the learners have not seen set the weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs

from .._data.encoder import Encoder, Rows
from .._data.sample import N_FOLDS, Sample
from .._data.scaling import MOST_INDICATORS, Scaler
from .._learners.boosting import Booster, binned, boost
from .._learners.glm import fit_glm
from .._learners.stacking import fit_stack
from .._threads import map_chunks, map_threads
from .blend import Blend, Learners
from .local import LocalFitter
from .regressions import Ramps, Regressions, choose_penalty
from .wide import WideRegression, expand, fit_wide

MOST_ROUNDS = 500

_BAGGING_ROWS = 50_000  # Folds are fitted until they have used about this many rows.
_MOST_HELD_ROWS = 5_000
_MOST_FOLDS = 50
_SAMPLED_ROWS = 30_000  # for the learners other than the booster
_SAMPLED_VALUES = 600_000  # A narrow table gets more rows: there, neighbours gain most.
_LOCAL, _LOCAL_ROWS, _STRETCH, _EXTRA, _BEND, _LONG_STEP_VALUES = (
    True,
    15_000,
    0.25,
    {},
    0.5,
    50_000,
)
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
    encoder: Encoder,
    rows: Rows,
    sample: Sample,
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
    boosters = _boost(encoder, rows.codes, sample, folds, seed, n_jobs)
    if retrain and boosters:
        boosters = [retrain(boosters[0], folds[0].held)]
    gains = sum(booster.gains for booster in boosters) + np.full(len(encoder.features), 1e-9)
    shares, boosters = gains / gains.sum(), [booster.published() for booster in boosters]
    learners, scores, held = _fit_learners(
        encoder, rows, sample, folds, boosters, shares, seed, n_jobs
    )
    intercept, weights = _fit_weights(scores, held)
    if learners.local and weights[-1] <= _LEAST_WEIGHT * weights.sum():
        learners, scores = replace(learners, local=None), scores[:, :-1]
        intercept, weights = _fit_weights(scores, held)
    plain, blended = (
        _mean_loss(held, s)
        for s in (sample.baseline + 0 * scores[:, 0], intercept + weights @ scores)
    )
    gain = len(held.y) * (plain - blended) / sample.outcome.dispersion(blended)
    belief = np.clip((1 - blended / (plain or 1)) / _CLEAR_SIGNAL, 1e-9, 1)
    if (
        gain < _CHANCE_GAIN + (sample.outcome.n_heads - 1) / 2
        and len(held.y) >= _ENOUGH_TO_DISMISS
    ):
        # What was learnt is noise, which a target could only match by accident.
        intercept, weights, belief = sample.baseline, 0 * weights, 0
    importance = belief * np.r_[shares, np.full(len(encoder.wide), 1e-9)]
    return Blend(
        learners, weights, _KNOTS, _calibrate(intercept, weights @ scores, held), importance
    )


def booster_settings(sample: Sample, n_rows: int, seed: int) -> dict[str, Any]:
    """Small trees where there is little to learn from, and longer steps for a large source."""
    information = n_rows * sample.information / sample.size
    n_values = n_rows * sample.outcome.n_heads
    return (
        sample.outcome.booster_objective
        | {
            "num_leaves": int(
                np.clip(np.sqrt(information / max(sample.outcome.n_heads / 2, 1)) / 4, 4, 48)
            ),
            "learning_rate": 0.1 if n_values < _LONG_STEP_VALUES else 0.2,
            "min_data_in_leaf": 10,
            "min_data_per_group": 20,
            "cat_smooth": 20,
            "max_bin": 127,
            "seed": seed,
        }
        | _EXTRA
    )


def _choose_folds(sample: Sample, seed: int, n_siblings: int) -> list[_Fold]:
    n_rows = len(sample.rows)
    affordable = _BAGGING_ROWS // (n_rows * sample.outcome.n_heads)
    n_fitted = max(1, min(N_FOLDS, affordable) // n_siblings)
    folds = sample.folds(int(np.clip(n_rows // _MOST_HELD_ROWS, N_FOLDS, _MOST_FOLDS)), seed)
    return [_Fold(sample.without(held).rows, held) for held in folds[:n_fitted]]


def _boost(
    encoder: Encoder,
    codes: np.ndarray,
    sample: Sample,
    folds: list[_Fold],
    seed: int,
    n_jobs: int | None,
) -> list[Booster]:
    if not encoder.features:
        return []
    settings = booster_settings(sample, len(sample.rows), seed)
    settings["num_threads"] = effective_n_jobs(n_jobs) if len(folds) == 1 else 1
    data = binned(codes, sample.outcome.booster_labels(sample.y), encoder.categorical, settings)
    subsets = [[data.subset(rows).construct() for rows in fold] for fold in folds]
    return map_threads(lambda s: boost(s[0], settings, MOST_ROUNDS, s[1]), subsets, n_jobs)


def _fit_learners(
    encoder: Encoder,
    rows: Rows,
    sample: Sample,
    folds: list[_Fold],
    boosters: list[Booster],
    shares: np.ndarray,
    seed: int,
    n_jobs: int | None,
) -> tuple[Learners, np.ndarray, Sample]:
    """The learners averaged over the folds, and their scores of some held-out rows."""
    random, codes = np.random.default_rng(seed), rows.codes

    def some(rows: np.ndarray, most: int) -> np.ndarray:
        return random.choice(rows, min(len(rows), most), replace=False)

    kept = some(sample.rows, _SAMPLED_ROWS)
    scaler = Scaler.learn(codes[kept], encoder.categorical, _CLIP)
    design, relevance = scaler.transform(codes[kept]), shares[scaler.origins]
    ramps = Ramps.learn(design[:_MOST_HELD_ROWS], relevance[: len(scaler.centres)])
    inside = [np.flatnonzero(~np.isin(kept, fold.held)) for fold in folds]
    checks = [some(fold.held, _MOST_HELD_ROWS) for fold in folds]
    first = design[inside[0]], sample.take(kept[inside[0]])
    penalty = choose_penalty(*first, scaler.transform(codes[checks[0]]), sample.y[checks[0]])
    wide = _fit_wide(encoder, rows, sample, scaler, folds, checks, random)
    local = None
    if design.size and _LOCAL:
        stretch = np.where(relevance > _IDLE_SHARE * relevance.max(), relevance**_STRETCH, 0.0)
        local = LocalFitter(design[:_LOCAL_ROWS], sample.groups[kept[:_LOCAL_ROWS]], stretch)

    def fit_fold(fold: int) -> Learners:
        points, labels = design[inside[fold]], sample.take(kept[inside[fold]])
        regressions = Regressions.fit(ramps, points, labels, penalty)
        few = np.flatnonzero(inside[fold] < _LOCAL_ROWS)
        found = local and local.fit(
            inside[fold][few], labels.take(few), regressions.scores(points[few])[1]
        )
        return Learners(
            sample.outcome,
            scaler,
            tuple(boosters[fold : fold + 1]),
            regressions,
            None,
            found,
            wide and wide[fold],
        )

    fits = map_threads(fit_fold, range(len(folds)), n_jobs)
    scores = [
        _score(fit, rows.take(held), n_jobs) for fit, held in zip(fits, checks, strict=True)
    ]
    averaged = replace(
        fits[0],
        boosters=tuple(boosters),
        regressions=Regressions.average([fit.regressions for fit in fits]),
        local=_average([fit.local for fit in fits]),
        wide=_average([fit.wide for fit in fits]),
    )
    return averaged, np.vstack(scores), sample.take(np.concatenate(checks))


def _fit_wide(
    encoder: Encoder,
    rows: Rows,
    sample: Sample,
    scaler: Scaler,
    folds: list[_Fold],
    checks: list[np.ndarray],
    random: np.random.Generator,
) -> list[WideRegression] | None:
    n_levels = np.array(
        [len(f.levels) * (len(f.levels) > MOST_INDICATORS) for f in encoder.features], np.int64
    )
    if not (encoder.wide or n_levels.any()):
        return None
    features = expand(scaler.transform(rows.codes), rows, n_levels)
    pairs = [(fold.fitted, held) for fold, held in zip(folds, checks, strict=True)]
    return [
        WideRegression(n_levels, c)
        for c in fit_wide(features, len(scaler.origins), sample, pairs)
    ]


def _average(fits: list[Any]) -> Any:
    return fits[0] and replace(
        fits[0], coefficients=np.mean([f.coefficients for f in fits], axis=0)
    )


def _score(learners: Learners, rows: Rows, n_jobs: int | None) -> np.ndarray:
    return np.vstack(
        map_chunks(lambda some: learners.scores(rows.take(some)), len(rows.codes), n_jobs)
    )


def _mean_loss(held: Sample, scores: np.ndarray) -> float:
    return float(held.outcome.losses(held.outcome.mean(scores), held.y).mean())


def _fit_weights(scores: np.ndarray, held: Sample) -> tuple[np.ndarray, np.ndarray]:
    """An intercept for each head and non-negative weights, drawn towards an even blend."""
    even, pull = (
        np.full(scores.shape[1], 1 / scores.shape[1]),
        2 * _EVEN_PULL * np.eye(scores.shape[1]),
    )
    return fit_stack(held.outcome, scores, held.y, held.weights, even, pull, lowest=0)


def _calibrate(intercept: np.ndarray, sums: np.ndarray, held: Sample) -> np.ndarray:
    """A gentle monotone bend, so that a threshold on the score means what it says.

    Where part of a source is certain, one slope makes the rest overconfident.
    """
    straight = intercept[:, None] + _KNOTS
    if held.outcome.n_heads > 1:  # Their scores count only against each other.
        return straight
    bumps = _BEND * np.exp(-np.square((_KNOTS[:, None] - _KNOTS) / 2))
    basis = np.column_stack([np.interp(sums[:, 0], _KNOTS, bump) for bump in bumps])
    bend = fit_glm(held.outcome, basis, held.y, offset=intercept + sums).T @ bumps
    return np.maximum.accumulate(straight + bend, axis=1)
