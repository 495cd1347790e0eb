"""Smooth corrections: what the target rows say beyond a starting score.

A correction is the mode of a Gaussian process, written as a ridge regression on a basis.
Its kernel is a sum of blocks, and a `Prior` gives each block's variance.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from .._data.sample import Sample
from .._data.scaling import Scaler
from .._learners.glm import fit_glm
from .._source.model import Scores

_CLIP = 3.0  # standard deviations
_QUANTILES = np.linspace(0, 1, 33)
_LEAST_RANK_SPREAD = 0.15  # Keeps a column of mostly one value from being blown up.
_KNOTS = np.linspace(-2.5, 2.5, 9)
_BUMP_WIDTH = 0.5
_BUMP_HEIGHT = 1 / np.sqrt(1.4)  # Gives each column's bumps a total variance of 1.
_MOST_CURVED_COLUMNS = 60
_LENGTH_SCALE = 1.5
_JITTER = 1e-4


class Prior(NamedTuple):
    """The variance, in scores, of each block of the basis."""

    level: float
    slope: float  # of each source's score
    deviation: float  # of each single source learner
    linear: float
    curved: float  # a smooth function of each column
    local: float  # a rough function of all columns together


@dataclass(frozen=True)
class Basis:
    """The functions of a row from which corrections are built."""

    scaler: Scaler
    quantiles: np.ndarray  # (n_numbers, n_quantiles) of the standardised numbers
    ranks: np.ndarray  # the standardised rank at each quantile
    stretch: np.ndarray  # of each design column: the root of its relevance
    curved: np.ndarray  # the numbers that get bumps,
    knots: np.ndarray  # where those are,
    bump_width: float
    bump_height: float
    landmarks: np.ndarray  # the points on which the local block is centred
    length_scale: float

    @classmethod
    def learn(
        cls, codes: np.ndarray, categorical: np.ndarray, relevance: np.ndarray, seed: int
    ) -> "Basis":
        scaler = Scaler.learn(codes, categorical, _CLIP)
        numbers = scaler.transform(codes)[:, : len(scaler.centres)]
        quantiles = np.quantile(numbers, _QUANTILES, axis=0).T.reshape(-1, len(_QUANTILES))
        ties = quantiles[:, :, None] == quantiles[:, None, :]
        ranks = (ties * (_QUANTILES - 0.5)).sum(axis=2) / ties.sum(axis=2)
        ranks /= np.maximum(ranks.std(axis=1, keepdims=True), _LEAST_RANK_SPREAD)
        stretch = np.sqrt(relevance[scaler.origins])
        curved = np.argsort(-stretch[: len(quantiles)], kind="stable")[:_MOST_CURVED_COLUMNS]
        bumps = curved, _KNOTS, _BUMP_WIDTH, _BUMP_HEIGHT
        bare = cls(scaler, quantiles, ranks, stretch, *bumps, np.zeros(0), _LENGTH_SCALE)
        shuffled = np.random.default_rng(seed).permutation(len(codes))
        chosen = shuffled[: _count_landmarks(len(codes))]
        return replace(bare, landmarks=bare._place(codes[chosen]) * stretch)

    def expand(self, codes: np.ndarray, scores: Scores) -> list[np.ndarray]:
        """The blocks, in the order of `Prior`."""
        design = self._place(codes)
        points = design * self.stretch
        gaps = design[:, self.curved, None] - self.knots
        bumps = np.exp(np.square(gaps) / (-2 * self.bump_width**2))
        bumps *= self.bump_height * self.stretch[self.curved, None]
        return [
            np.ones((len(codes), 1)),
            flatten(scores.main),
            scores.deviations,
            points,
            np.hstack([flatten(bumps), points[:, len(self.quantiles) :]]),
            self.closeness(points),
        ]

    def closeness(self, points: np.ndarray) -> np.ndarray:
        return np.exp(cdist(points, self.landmarks) / -self.length_scale)

    def _place(self, codes: np.ndarray) -> np.ndarray:
        """The design, with each number moved halfway to its rank to tame skew."""
        design = self.scaler.transform(codes)
        for column, knots in enumerate(zip(self.quantiles, self.ranks, strict=True)):
            design[:, column] = (design[:, column] + np.interp(design[:, column], *knots)) / 2
        return design


class Corrector:
    """A basis evaluated on the labelled rows, ready to fit under any prior and fold."""

    def __init__(self, basis: Basis, codes: np.ndarray, scores: Scores) -> None:
        blocks = basis.expand(codes, scores)
        self.basis, self.features = basis, np.hstack(blocks)
        self._widths = [block.shape[1] for block in blocks]
        # Nystrom's method: whitened, the local block has the kernel as its covariance.
        among = basis.closeness(basis.landmarks)
        self._root = cholesky(among + _JITTER * np.eye(len(among)))
        blocks[-1] = solve_triangular(self._root, blocks[-1].T, trans="T").T
        self._whitened = np.hstack(blocks)
        self._centres = np.r_[0, self._whitened[:, 1:].mean(axis=0)]
        self._whitened -= self._centres

    def fit(self, prior: Prior, sample: Sample, offset: np.ndarray) -> np.ndarray:
        """Coefficients of `features` that correct the scores `offset`."""
        rows, scales = sample.rows, np.sqrt(np.repeat(prior, self._widths))
        scaled = self._whitened[rows]
        scaled *= scales
        found = fit_glm(
            sample.outcome, scaled, sample.y[rows], sample.counts[rows], offset[rows]
        )
        found *= scales[:, None]
        found[0] -= self._centres @ found
        local = slice(-len(self._root), None)
        found[local] = solve_triangular(self._root, found[local], check_finite=False)
        return found


def flatten(array: np.ndarray) -> np.ndarray:
    """One row for each row, also where there are none."""
    return array.reshape(len(array), array.shape[1] * array.shape[2])


def _count_landmarks(n_rows: int) -> int:
    """A fit takes time in the square of this."""
    return int(np.clip(10 * np.sqrt(n_rows), 100, 600))
