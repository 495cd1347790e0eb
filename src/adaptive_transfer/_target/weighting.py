"""Weighting the candidates by their cross-fitted loss."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import softmax

from .._data.sample import N_FOLDS, Sample
from .._threads import map_threads
from .candidates import SPECIFICATIONS, CandidateFit, CandidateFitter
from .mixture import Mixture

_FITTING_LUCK = 1.0  # in nats: how two fits to the same rows differ beyond what the rows show
_HANDFUL = 20
_NEGLIGIBLE = 0.01


def fit_mixture(
    fitter: CandidateFitter, sample: Sample, n_jobs: int | None
) -> tuple[Mixture, np.ndarray]:
    """Cross-fit every candidate, and keep those fitted on all rows that have weight.

    Also gives each candidate's cross-fitted means: (n_candidates, n_rows, n_heads).
    """
    folds = sample.folds(N_FOLDS, fitter.seed)
    samples = [sample, *(sample.without(fold) for fold in folds)]
    whole, *parts = map_threads(fitter.fit, samples, n_jobs)
    held_out = collect(whole.means, folds, parts)
    weights = weigh(fitter, sample, held_out if folds else None)
    return keep(whole.mixture, weights), held_out


def fit_fold_mixtures(
    fitter: CandidateFitter, sample: Sample, folds: list[np.ndarray], n_jobs: int | None
) -> list[Mixture]:
    """For each fold, a mixture that was both fitted and weighted without it.

    This is nested cross-validation. The inner folds are the other outer ones, so the
    fit that goes without two folds serves them both.
    """
    pairs = list(combinations_with_replacement(range(len(folds)), 2))
    rests = [sample.without(np.r_[folds[first], folds[second]]) for first, second in pairs]
    fits = dict(zip(map(frozenset, pairs), map_threads(fitter.fit, rests, n_jobs), strict=True))
    mixtures = []
    for outer, fold in enumerate(folds):
        mixture, means = fits[frozenset([outer])]
        inner_fits = [fits[frozenset((outer, inner))] for inner in range(len(folds))]
        held_out = collect(means, folds, inner_fits)
        mixtures.append(keep(mixture, weigh(fitter, sample.without(fold), held_out)))
    return mixtures


def collect(
    default: np.ndarray, folds: Sequence[np.ndarray], fits: Sequence[CandidateFit]
) -> np.ndarray:
    """Each fold's means from the fit that went without it."""
    held_out = default.copy()
    for fold, fit in zip(folds, fits, strict=True):
        held_out[:, fold] = fit.means[:, fold]
    return held_out


def weigh(fitter: CandidateFitter, sample: Sample, held_out: np.ndarray | None) -> np.ndarray:
    """Each candidate's prior odds, times the normal density of its shortfall from the best.

    The shortfall in held-out loss is measured in its own standard errors. So near-ties are
    averaged and clear losers vanish, however many rows there are and however rare a class is.
    """
    shortfalls = np.zeros(len(fitter.specifications))
    if held_out is not None:
        losses = sample.outcome.losses(held_out, sample.y)
        totals = losses @ sample.counts
        excess = (losses - losses[totals.argmin()]) / sample.outcome.dispersion(
            totals.min() / sample.size
        )
        means = excess @ sample.counts / sample.size
        errors = np.sqrt(np.square(excess - means[:, None]) @ sample.counts)
        shortfalls = sample.size * means / (errors + _FITTING_LUCK)
    # A handful of labels cannot say that the source needs correcting.
    caution = 1 + (_HANDFUL / sample.information) ** 2
    odds = [s.odds * (caution if s is SPECIFICATIONS[0] else 1) for s in fitter.specifications]
    weights = softmax(np.log(odds) - np.square(shortfalls) / 2)
    weights[weights < _NEGLIGIBLE] = 0
    return weights / weights.sum()


def keep(mixture: Mixture, weights: np.ndarray) -> Mixture:
    """The candidates that have weight, and only the parts that they read."""
    kept = [mixture.candidates[number] for number in np.flatnonzero(weights)]
    used = sorted({candidate.basis for candidate in kept if candidate.basis is not None})
    return replace(
        mixture,
        candidates=tuple(
            c if c.basis is None else replace(c, basis=used.index(c.basis)) for c in kept
        ),
        weights=weights[weights > 0],
        tree=mixture.tree if any(candidate.adds_tree for candidate in kept) else None,
        bases=tuple(mixture.bases[number] for number in used),
    )
