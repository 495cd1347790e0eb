"""Smooth corrections: what the target rows say beyond a starting logit.

A correction is the mode of a Gaussian process, written as a ridge regression on a basis.
Its kernel is a sum of blocks, and a `Prior` gives each block's variance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from .._data.scaling import Scaler
from .._learners.logistic import fit_logistic
from .._sampling import Sample
from .._source.scores import Scores

_KNOTS = np.linspace(-2.5, 2.5, 9)
_BUMP_WIDTH = 0.5
_MOST_CURVED_COLUMNS = 60
_LENGTH_SCALE = 1.5
_QUANTILES = np.linspace(0, 1, 33)


class Prior(NamedTuple):
    """The variance, in logits, of each block of the basis."""

    level: float
    slope: float  # of each score
    dissent: float  # of each single source learner
    linear: float
    curved: float  # a smooth function of each column
    local: float  # a rough function of all columns together


@dataclass(frozen=True)
class Basis:
    """The functions of a row from which corrections are built."""

    scaler: Scaler
    quantiles: np.ndarray  # (n_numbers, len(_QUANTILES)) of the standardised numbers
    ranks: np.ndarray  # the standardised rank at each quantile
    stretch: np.ndarray  # of each design column: the root of its relevance
    landmarks: np.ndarray  # target rows, on which the local block is centred

    @classmethod
    def learn(
        cls, codes: np.ndarray, categorical: np.ndarray, relevance: np.ndarray, seed: int
    ) -> "Basis":
        scaler = Scaler.learn(codes, categorical)
        numbers = scaler.transform(codes, 3)[:, : len(scaler.centres)]
        quantiles = np.quantile(numbers, _QUANTILES, axis=0).T.reshape(-1, len(_QUANTILES))
        ties = quantiles[:, :, None] == quantiles[:, None, :]
        ranks = (ties * (_QUANTILES - 0.5)).sum(axis=2) / ties.sum(axis=2)
        ranks /= np.maximum(ranks.std(axis=1, keepdims=True), 0.15)
        stretch = np.sqrt(relevance[scaler.origins])
        bare = cls(scaler, quantiles, ranks, stretch, np.zeros(0))
        shuffled = np.random.default_rng(seed).permutation(len(codes))
        chosen = shuffled[: _count_landmarks(len(codes))]
        return cls(scaler, quantiles, ranks, stretch, bare._place(codes[chosen]) * stretch)

    def expand(self, codes: np.ndarray, scores: Scores) -> list[np.ndarray]:
        """The blocks, in the order of `Prior`."""
        design, n_numbers = self._place(codes), len(self.quantiles)
        points = design * self.stretch
        curved = np.argsort(-self.stretch[:n_numbers], kind="stable")[:_MOST_CURVED_COLUMNS]
        bumps = np.exp(np.square(design[:, curved, None] - _KNOTS) / (-2 * _BUMP_WIDTH**2))
        bumps *= self.stretch[curved, None] / np.sqrt(1.4)  # Gives each column variance 1.
        bumps = bumps.reshape(len(codes), len(curved) * len(_KNOTS))
        return [
            np.ones((len(codes), 1)),
            scores.main,
            scores.dissent,
            points,
            np.hstack([bumps, points[:, n_numbers:]]),
            _closeness(points, self.landmarks),
        ]

    def _place(self, codes: np.ndarray) -> np.ndarray:
        """The design, with each number moved halfway to its rank to tame skew."""
        design = self.scaler.transform(codes, 3)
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
        among = _closeness(basis.landmarks, basis.landmarks)
        self._root = cholesky(among + 1e-4 * np.eye(len(among)))
        blocks[-1] = solve_triangular(self._root, blocks[-1].T, trans="T").T
        self._whitened = np.hstack(blocks)
        self._centres = np.r_[0, self._whitened[:, 1:].mean(axis=0)]
        self._whitened -= self._centres

    def fit(self, prior: Prior, sample: Sample, offset: np.ndarray) -> np.ndarray:
        """Coefficients of `features` that correct the logits `offset`."""
        rows, scales = sample.rows, np.sqrt(np.repeat(prior, self._widths))
        scaled = self._whitened[rows]
        scaled *= scales
        found = scales * fit_logistic(scaled, sample.y[rows], sample.counts[rows], offset[rows])
        found[0] -= self._centres @ found
        local = slice(-len(self._root), None)
        found[local] = solve_triangular(self._root, found[local], check_finite=False)
        return found


def _count_landmarks(n_rows: int) -> int:
    """A fit takes time in the square of this."""
    return int(np.clip(10 * np.sqrt(n_rows), 100, 600))


def _closeness(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.exp(cdist(points, landmarks) / -_LENGTH_SCALE)
