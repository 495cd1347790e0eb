"""Learning what an opinion means, where its names and units do not say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._data.sample import Sample
from .._learners.glm import combine, fit_glm
from .._learners.stacking import fit_stack
from .._source.opinions import Opinion

# Priors on the weights of several voters, in units of an even vote.
_USUAL_WEIGHT, _COMMON_DEVIATION, _OWN_DEVIATION = 0.8, 0.5, 0.6
_LEVEL_DEVIATION = 1.0


@dataclass(frozen=True)
class Translation:
    """A score of the target's outcome, as a linear function of an opinion."""

    level: np.ndarray
    weights: np.ndarray  # of each voter
    coefficients: np.ndarray  # of the predictors

    @classmethod
    def fit(cls, opinion: Opinion, sample: Sample) -> "Translation | None":
        """None for one plain score, which the transfer tree can read as it is."""
        outcome, rows = sample.outcome, sample.rows
        (votes, predictors, _), y, counts = (
            opinion.take(rows),
            sample.y[rows],
            sample.counts[rows],
        )
        n_voters = votes.shape[1]
        if n_voters == outcome.n_heads == 1 and not predictors.size:
            return None
        level, weights = np.zeros(outcome.n_heads), np.ones(1)
        if n_voters > 1:
            usual = np.full(n_voters, _USUAL_WEIGHT / np.sqrt(n_voters))
            covariance = (
                _COMMON_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(n_voters)
            ) / n_voters
            level, weights = fit_stack(
                outcome, votes, y, counts, usual, np.linalg.inv(covariance)
            )
        elif not votes.any():
            level = sample.baseline
        centres = (
            np.average(predictors, axis=0, weights=counts) if predictors.size else np.zeros(0)
        )
        features = np.column_stack([np.full(len(y), _LEVEL_DEVIATION), predictors - centres])
        found = fit_glm(outcome, features, y, counts, level + weights @ votes)
        return cls(
            level + _LEVEL_DEVIATION * found[0] - centres @ found[1:], weights, found[1:]
        )

    def scores(self, opinion: Opinion) -> np.ndarray:
        voted = (opinion.votes * self.weights[:, None]).sum(axis=1)
        return self.level + voted + combine(opinion.predictors, self.coefficients)


def directions(scores: Sequence[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """What a transfer function may read: each score, and last their mean if they are several.

    With no score it reads zeros, and a transfer tree is a plain tree.
    """
    mean = sum(scores, np.zeros(shape)) / max(len(scores), 1)
    return np.stack([*scores, mean] if len(scores) != 1 else scores, axis=1)
