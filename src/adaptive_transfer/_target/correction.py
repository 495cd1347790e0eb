"""Smooth corrections: what the target rows say beyond a starting score.

A correction is the mode of a Gaussian process, written as a ridge regression on a basis.
Its kernel is a sum of blocks, and a `Prior` gives each block's variance.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._data.encoder import Rows
from .._data.scaling import Scaler
from .._data.wide import side_by_side
from .._inference.glm import fit_glm
from .._inference.summaries import cluster_means, smooth_quantiles
from .._learners.distances import RESOLUTION, snap, squared_distances
from .._outcomes import Sample

_CLIP = 3.0  # standard deviations
_QUANTILES = np.linspace(0, 1, 33)
_LEAST_RANK_SPREAD = 0.15  # Keeps a column of mostly one value from being blown up.
_KNOTS = np.linspace(-2.5, 2.5, 9)
_BUMP_WIDTH = 0.5
_BUMP_HEIGHT = 1 / np.sqrt(1.4)  # Gives each column's bumps a total variance of 1.
_MOST_CURVED_COLUMNS = 60
_LENGTH_SCALE = 1.5
_SPANNING_ROWS = 800  # Wide columns are read in the span of so many rows.
_JITTER = 1e-4
_MOST_LANDMARKS = 400  # A fit takes time in the square of this.


class Prior(NamedTuple):
    """The variance, in scores, of each block of the basis."""

    level: float
    slope: float = 0  # of each source's score
    deviation: float = 0  # of each single source learner
    linear: float = 0
    curved: float = 0  # a smooth function of each column
    local: float = 0  # a rough function of all columns together
    wide: float = 0  # of text and vectors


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
    landmarks: np.ndarray  # the means of clusters, on which the local block is centred
    length_scale: float
    resolution: float

    @classmethod
    def learn(
        cls,
        codes: np.ndarray,
        people: np.ndarray,
        categorical: np.ndarray,
        relevance: np.ndarray,
    ) -> "Basis":
        scaler = Scaler.learn(codes, categorical, _CLIP, people)
        numbers = scaler.transform(codes)[:, : len(scaler.centres)]
        quantiles = np.array(
            [smooth_quantiles(v, _QUANTILES, people) for v in numbers.T]
        ).reshape(-1, len(_QUANTILES))
        ties = quantiles[:, :, None] == quantiles[:, None, :]
        ranks = (ties * (_QUANTILES - 0.5)).sum(axis=2) / ties.sum(axis=2)
        ranks /= np.maximum(ranks.std(axis=1, keepdims=True), _LEAST_RANK_SPREAD)
        stretch = np.sqrt(relevance[scaler.origins])
        curved = np.argsort(-stretch[: len(quantiles)], kind="stable")[:_MOST_CURVED_COLUMNS]
        bare = cls(
            scaler=scaler,
            quantiles=quantiles,
            ranks=ranks,
            stretch=stretch,
            curved=curved,
            knots=_KNOTS,
            bump_width=_BUMP_WIDTH,
            bump_height=_BUMP_HEIGHT,
            landmarks=np.zeros(0),
            length_scale=_LENGTH_SCALE,
            resolution=RESOLUTION,
        )
        points = bare._place(codes) * stretch
        return replace(
            bare, landmarks=snap(cluster_means(points, people, _MOST_LANDMARKS), RESOLUTION)
        )

    def expand(
        self, codes: np.ndarray, scores: np.ndarray, deviations: np.ndarray
    ) -> list[np.ndarray]:
        """The blocks, in the order of `Prior`, but for the last."""
        design = self._place(codes)
        points = design * self.stretch
        # In the landmarks' precision, and in place: this is most of a prediction's work.
        curved = design.T[self.curved]
        kind = self.landmarks.dtype
        bumps = curved.astype(kind)[:, None] - self.knots.astype(kind)[:, None]
        bumps *= bumps
        bumps *= -0.5 / self.bump_width**2
        np.exp(bumps, out=bumps)
        bumps *= (self.bump_height * self.stretch[self.curved, None, None]).astype(kind)
        return [
            np.ones((len(codes), 1)),
            flatten(scores),
            deviations,
            points,
            np.hstack(
                [flatten(np.moveaxis(bumps, 2, 0)), points[:, len(self.quantiles) :]],
                dtype=kind,
            ),
            self.closeness(points),
        ]

    def closeness(self, points: np.ndarray) -> np.ndarray:
        return np.exp(np.sqrt(self.squared_distances(points)) / -self.length_scale)

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        return squared_distances(snap(points, self.resolution), self.landmarks)

    def _place(self, codes: np.ndarray) -> np.ndarray:
        """The design, with each number moved halfway to its rank to tame skew."""
        design = self.scaler.transform(codes)
        for column, knots in enumerate(zip(self.quantiles, self.ranks, strict=True)):
            design[:, column] = (design[:, column] + np.interp(design[:, column], *knots)) / 2
        return design


class WideSpan(NamedTuple):
    """The wide columns in few coordinates. A ridge fit never leaves the span of its rows."""

    coordinates: np.ndarray  # of each row
    spanning: Any  # some rows, and
    axes: np.ndarray  # the combination of them that each coordinate stands for

    @classmethod
    def of(cls, rows: Rows) -> "WideSpan":
        wide = side_by_side([np.zeros((len(rows.codes), 0)), *rows.blocks])
        spanning = wide[:: len(rows.codes) // (_SPANNING_ROWS + 1) + 1]
        if not rows.blocks:
            return cls(wide, spanning, np.zeros((len(spanning), 0)))
        products = wide @ spanning.T
        products = products if isinstance(products, np.ndarray) else products.toarray()
        values, vectors = np.linalg.eigh(
            products[:: len(rows.codes) // (_SPANNING_ROWS + 1) + 1]
        )
        kept = values > 1e-6 * values[-1]
        axes = vectors[:, kept] / np.sqrt(values[kept])
        return cls(products @ axes, spanning, axes)


class Corrector:
    """A basis evaluated on the labelled rows, ready to fit under any prior and fold."""

    def __init__(
        self, basis: Basis, blocks: list[np.ndarray], span: WideSpan, n_heads: int
    ) -> None:
        self.basis = basis
        self.features = np.hstack(blocks)
        self._span = span
        self._root = _whitening(basis.closeness(basis.landmarks).astype(float))
        self._n_heads = n_heads
        whitened = [*blocks[:-1], blocks[-1] @ self._root, span.coordinates]
        self._widths = [block.shape[1] for block in whitened]
        self._whitened = np.hstack(whitened)
        self._centres = np.r_[0, self._whitened[:, 1:].mean(axis=0)]
        self._whitened -= self._centres

    def fit(
        self, prior: Prior, sample: Sample, offset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients of `features`, and of the wide columns, that correct `offset`."""
        # Every head reads every head's score, so each of those slopes must be smaller.
        prior = prior._replace(slope=prior.slope / self._n_heads)
        rows = sample.rows
        scales = np.sqrt(np.repeat(prior, self._widths))
        active = scales > 0
        found = np.zeros((len(scales), self._n_heads))
        scaled = self._whitened[rows][:, active] * scales[active]
        labels = sample.y[rows], sample.counts[rows]
        found[active] = scales[active, None] * fit_glm(
            sample.outcome, scaled, *labels, offset[rows]
        )
        found[0] -= self._centres @ found
        plain, local, wide = np.split(found, np.cumsum(self._widths)[-3:-1])
        wide = self._span.spanning.T @ (self._span.axes @ wide)
        return np.vstack([plain, self._root @ local]), wide


def flatten(array: np.ndarray) -> np.ndarray:
    """One row for each row, also where there are none."""
    return array.reshape(len(array), array.shape[1] * array.shape[2])


def _whitening(among: np.ndarray) -> np.ndarray:
    """Nystrom's method: times this, closenesses have the kernel as their covariance."""
    from scipy.linalg import cholesky, solve_triangular

    identity = np.eye(len(among))
    return (
        solve_triangular(cholesky(among + _JITTER * identity), identity)
        if len(among)
        else identity
    )
