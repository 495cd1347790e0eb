"""Learning what an opinion means, where its names and units do not say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from .._inference.glm import combine, fit_glm
from .._learners.stacking import fit_stack
from .._outcomes import Opinion, Outcome, Sample

# Priors on the weights of several labellers, in units of an even share.
_USUAL_WEIGHT = 0.8
_COMMON_DEVIATION = 0.5
_OWN_DEVIATION = 0.6
_ONE_LEADS = 0.6  # the prior probability that one is far better than the rest,
_FOLLOWER_DEVIATION = 0.25  # and the deviation of their weights if so
_MOST_LEADERS = 3  # that are tried
_LEVEL_DEVIATION = 1.0


@dataclass(frozen=True)
class Translation:
    """A score of the target's outcome, as a linear function of an opinion."""

    level: np.ndarray
    weights: np.ndarray  # of each labeller
    coefficients: np.ndarray  # of the predictors
    is_needed: bool

    @classmethod
    def fit(cls, opinion: Opinion, sample: Sample) -> "Translation | None":
        """None for one plain score, which the transfer tree can read as it is."""
        outcome = sample.outcome
        rows = sample.rows
        scores, predictors, _ = opinion.take(rows)
        y = sample.y[rows]
        counts = sample.counts[rows]
        n_labellers = scores.shape[1]
        if n_labellers == outcome.n_heads == 1 and not predictors.size:
            return None
        level = np.zeros(outcome.n_heads)
        weights = np.ones(1)
        if n_labellers > 1:
            level, weights = _weigh_labellers(outcome, scores, y, counts)
        elif not scores.any():
            level = sample.baseline
        centres = (
            np.average(predictors, axis=0, weights=counts) if predictors.size else np.zeros(0)
        )
        features = np.column_stack([np.full(len(y), _LEVEL_DEVIATION), predictors - centres])
        found = fit_glm(outcome, features, y, counts, level + weights @ scores)
        level = level + _LEVEL_DEVIATION * found[0] - centres @ found[1:]
        return cls(level, weights, found[1:], is_needed=n_labellers > 1 or not scores.any())

    def scores(self, opinion: Opinion) -> np.ndarray:
        weighted = (opinion.scores * self.weights[:, None]).sum(axis=1)
        return self.level + weighted + combine(opinion.predictors, self.coefficients)


def _weigh_labellers(
    outcome: Outcome, scores: np.ndarray, y: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A level and weights, averaged over two beliefs: the labellers are alike, or one leads.

    One labeller is often far better than the rest, who tend to err together. Under the
    first belief alone, it would take hundreds of labels to find that out.
    """
    n_labellers = scores.shape[1]
    response = outcome.response(y)
    centred = scores - np.average(scores, axis=0, weights=counts)
    agreement = np.einsum("i,ijk,ik->j", counts, centred, response)
    sizes = np.sqrt(np.einsum("i,ijk->j", counts, centred**2))
    leaders = np.argsort(-agreement / (sizes + 1e-12), kind="stable")[:_MOST_LEADERS]
    beliefs = [(np.full(n_labellers, n_labellers**-0.5), _OWN_DEVIATION, 1 - _ONE_LEADS)]
    beliefs += [
        (np.eye(n_labellers)[j], _FOLLOWER_DEVIATION, _ONE_LEADS / n_labellers) for j in leaders
    ]
    fits = []
    variances = []
    for shape, deviation, _ in beliefs:
        variances.append(
            _COMMON_DEVIATION**2 * np.outer(shape, shape)
            + deviation**2 / n_labellers * np.eye(n_labellers)
        )
        fits.append(
            fit_stack(
                outcome, scores, y, counts, _USUAL_WEIGHT * shape, np.linalg.inv(variances[-1])
            )
        )
    means = [outcome.mean(level + weights @ scores) for level, weights in fits]
    losses = np.array([outcome.losses(each, y) @ counts for each in means])
    dispersion = outcome.dispersion(losses.min() / counts.sum())
    log_odds = -losses / dispersion
    for i, ((shape, _, prior), (_, weights)) in enumerate(zip(beliefs, fits, strict=True)):
        # Laplace's approximation to the evidence.
        precision = counts * outcome.curvature(means[i]) / dispersion
        information = np.einsum("i,ijk,ilk->jl", precision, centred, centred, optimize=True)
        drift = weights - _USUAL_WEIGHT * shape
        complexity = np.linalg.slogdet(np.eye(n_labellers) + variances[i] @ information)[1]
        log_odds[i] += (
            np.log(prior) - (drift @ np.linalg.solve(variances[i], drift) + complexity) / 2
        )
    levels, weights = map(np.array, zip(*fits, strict=True))
    return softmax(log_odds) @ levels, softmax(log_odds) @ weights


def directions(scores: Sequence[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """What a transfer function may read: each score, and last their mean if they are several.

    With no score it reads zeros, and a transfer tree is a plain tree.
    """
    mean = sum(scores, np.zeros(shape)) / max(len(scores), 1)
    return np.stack([*scores, mean] if len(scores) != 1 else scores, axis=1)
