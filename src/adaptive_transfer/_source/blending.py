"""Fitting a blend. Rows that the learners have not seen set the weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from .._data.encoder import Encoder, Rows
from .._data.scaling import Scaler
from .._inference.glm import fit_glm
from .._inference.intervals import FOLD_WIDENING
from .._learners.boosting import Boosted, binned, boost
from .._learners.stacking import fit_stack
from .._learners.trees import Booster
from .._outcomes import Predictions, Sample
from .._threads import map_chunks, map_threads
from .blend import Blend, Learners
from .folds import Folds, average, mean_loss
from .neighbors import fit_neighbors
from .regressions import fit_regressions
from .wide import fit_wide

MOST_ROUNDS = 500

_MANY_VALUES = 50_000  # rows times heads, from which boosting takes longer steps
_SAMPLED_ROWS = 30_000  # for the regressions
_CLIP = 4.0  # standard deviations
_LEAST_GAIN = 0.002  # as a share of the loss
_EVEN_PULL = 30  # Draws the weights together, as learners that are alike cannot be ranked.
_CHANCE_GAIN = 1.5  # in nats, and half a nat for each head: what noise yields to the weights
_ENOUGH_TO_DISMISS = 200  # held-out rows, on which a real signal would have shown
_CLEAR_SIGNAL = 0.03  # the share of the loss from which the booster's gains are believed
_KNOTS = np.array([-15.0, -9, -6, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6, 9, 15])
_BEND_HEIGHT = 0.4
_BEND_WIDTH = 2.0

Retrain = Callable[[Boosted, np.ndarray], Boosted]  # from a pilot and its held-out rows


def fit_blend(
    encoder: Encoder, rows: Rows, folds: Folds, seed: int, retrain: Retrain | None = None
) -> tuple[Blend, Predictions]:
    """Each learner is fitted on each fold, and averaged. Also gives the held-out predictions.

    `retrain` replaces the booster with one that has seen more rows than are here.
    """
    boosted = _boost(encoder, rows.codes, folds, seed)
    if retrain and boosted:
        boosted = [retrain(boosted[0], folds.held[0])]
    gains = sum(found.gains for found in boosted) + np.full(len(encoder.features), 1e-9)
    shares = gains / gains.sum()
    boosters = [found.booster for found in boosted]
    learners, scores, held = _fit_learners(encoder, rows, folds, boosters, shares, seed)
    intercept, weights = _fit_weights(scores, held)
    belief = _belief(held, intercept + weights @ scores)
    if not belief:  # What was learnt is noise, which a target could only match by accident.
        intercept = folds.sample.baseline
        weights = 0 * weights
    importance = belief * np.r_[shares, np.full(len(encoder.wide), 1e-9)]
    calibration = _calibrate(intercept, weights @ scores, held)
    blend = Blend(
        learners, weights, knots=_KNOTS, calibration=calibration, importance=importance
    )
    means = held.outcome.confine(held.outcome.mean(intercept + weights @ scores))
    return blend, Predictions(means, held, FOLD_WIDENING)


def booster_settings(sample: Sample, n_rows: int, seed: int) -> dict[str, Any]:
    """Small trees where there is little to learn from, and longer steps for a large source."""
    n_heads = sample.outcome.n_heads
    worth = n_rows * sample.weights[sample.rows].mean()
    information = worth * sample.information / sample.size / max(n_heads / 2, 1)
    return sample.outcome.booster_objective | {
        "num_leaves": int(np.clip(np.sqrt(information) / 4, 4, 48)),
        "learning_rate": 0.1 if n_rows * n_heads < _MANY_VALUES else 0.2,
        "min_data_in_leaf": 10,
        "min_data_per_group": 20,
        "cat_smooth": 20,
        "max_bin": 127,
        "seed": seed,
    }


def _boost(encoder: Encoder, codes: np.ndarray, folds: Folds, seed: int) -> list[Boosted]:
    if not encoder.features:
        return []
    sample = folds.sample
    settings = booster_settings(sample, len(sample.rows), seed)
    settings["num_threads"] = effective_n_jobs(folds.n_jobs) if len(folds.held) == 1 else 1
    data = binned(codes, sample, encoder.categorical, settings)
    pairs = zip(folds.fitted, folds.held, strict=True)
    subsets = [(data.take(fitted), data.take(held)) for fitted, held in pairs]
    return map_threads(
        lambda s: boost(s[0], settings, MOST_ROUNDS, s[1]), subsets, folds.n_jobs
    )


def _fit_learners(
    encoder: Encoder,
    rows: Rows,
    folds: Folds,
    boosters: list[Booster],
    shares: np.ndarray,
    seed: int,
) -> tuple[Learners, np.ndarray, Sample]:
    """The learners averaged over the folds, and their scores of some held-out rows."""
    kept, few = folds.thinned(_SAMPLED_ROWS, seed)
    scaler = Scaler.learn(rows.codes[kept], encoder.categorical, _CLIP, few.sample.people)
    design = scaler.transform(rows.codes[kept])
    relevance = shares[scaler.origins]
    regressions = fit_regressions(design, relevance[: len(scaler.centres)], few)
    wide = fit_wide(encoder, rows, scaler, folds, seed)
    learners = Learners(
        outcome=folds.sample.outcome,
        scaler=scaler,
        boosters=tuple(boosters),
        regressions=average(regressions, "linear", "additive"),
        wide=average(wide, "ridge", "marginal") if wide else None,
    )

    def held_out_scores(fold: int) -> np.ndarray:
        own = replace(
            learners,
            boosters=tuple(boosters[fold : fold + 1]),
            regressions=regressions[fold],
            wide=wide[fold] if wide else None,
        )
        held = rows.take(kept[few.held[fold]])
        return np.vstack(
            map_chunks(lambda c: own.scores(held.take(c)), len(held.codes), folds.n_jobs)
        )

    scores = np.vstack([held_out_scores(fold) for fold in range(len(few.held))])
    held = few.sample.take(np.concatenate(few.held))
    others = _blended(scores, held)
    outcome = held.outcome
    first_means = outcome.mean(others[: len(few.held[0])])
    if neighbors := fit_neighbors(design, relevance, few, first_means):
        pairs = zip(neighbors, few.held, strict=False)
        more = np.vstack(
            [np.stack(fit.scores(design[rows], outcome), axis=1) for fit, rows in pairs]
        )
        more = np.hstack([scores, outcome.bound(more)])
        # Neighbours are slow to predict, so they must earn their place.
        if mean_loss(held, _blended(more, held)) < (1 - _LEAST_GAIN) * mean_loss(held, others):
            return replace(learners, neighbors=neighbors[-1]), more, held
    return learners, scores, held


def _blended(scores: np.ndarray, held: Sample) -> np.ndarray:
    intercept, weights = _fit_weights(scores, held)
    return intercept + weights @ scores


def _fit_weights(scores: np.ndarray, held: Sample) -> tuple[np.ndarray, np.ndarray]:
    """An intercept for each head and non-negative weights, drawn towards an even blend."""
    n_learners = scores.shape[1]
    even = np.full(n_learners, 1 / n_learners)
    pull = _EVEN_PULL * np.eye(n_learners)
    return fit_stack(held.outcome, scores, held.y, held.weights, even, pull, lowest=0)


def _belief(held: Sample, scores: np.ndarray) -> float:
    """From 0, if the scores do no better than chance, to 1 for a clear signal."""
    plain = mean_loss(held, held.baseline + 0 * scores)
    blended = mean_loss(held, scores)
    gain = held.weights.sum() * (plain - blended) / held.outcome.dispersion(blended)
    if gain < _CHANCE_GAIN + held.outcome.n_heads / 2 and len(held.y) >= _ENOUGH_TO_DISMISS:
        return 0.0
    return float(np.clip((1 - blended / (plain or 1)) / _CLEAR_SIGNAL, 1e-9, 1))


def _calibrate(intercept: np.ndarray, sums: np.ndarray, held: Sample) -> np.ndarray:
    """A gentle monotone bend, so that a threshold on the score means what it says.

    Where part of a source is certain, one slope makes the rest overconfident.
    """
    straight = intercept[:, None] + _KNOTS
    if held.outcome.n_heads > 1:  # Their scores count only against each other.
        return straight
    bumps = _BEND_HEIGHT * np.exp(-np.square((_KNOTS[:, None] - _KNOTS) / _BEND_WIDTH))
    basis = np.column_stack([np.interp(sums[:, 0], _KNOTS, bump) for bump in bumps])
    bend = fit_glm(held.outcome, basis, held.y, held.weights, offset=intercept + sums).T @ bumps
    return np.maximum.accumulate(straight + bend, axis=1)
