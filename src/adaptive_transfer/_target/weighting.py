"""Weighting the candidates by their cross-fitted loss."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from .._outcomes import Sample
from .candidates import SPECIFICATIONS, CandidateFitter
from .mixture import Mixture

_FITTING_LUCK = 1.0  # in nats: how two fits to the same rows differ beyond what the rows show
_HANDFUL = 20
_NEGLIGIBLE = 0.01


def weigh(fitter: CandidateFitter, sample: Sample, held_out: np.ndarray | None) -> np.ndarray:
    """Each candidate's prior odds, times the normal density of its shortfall from the best.

    The shortfall in held-out loss is measured in its own standard errors. So near-ties are
    averaged and clear losers vanish, however many rows there are and however rare a class is.
    """
    shortfalls = np.zeros(len(fitter.specifications))
    if held_out is not None:
        losses = sample.outcome.losses(held_out, sample.y)
        totals = losses @ sample.counts
        dispersion = sample.outcome.dispersion(totals.min() / sample.size)
        excess = (losses - losses[totals.argmin()]) / dispersion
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
    return replace(
        mixture,
        candidates=tuple(kept),
        weights=weights[weights > 0],
        tree=mixture.tree if any(each.adds_tree for each in kept) else None,
        basis=mixture.basis if any(each.coefficients is not None for each in kept) else None,
    )
