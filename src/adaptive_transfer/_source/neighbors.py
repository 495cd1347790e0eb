"""Label means over a row's neighbours, which are clusters so that no row is kept."""

from dataclasses import dataclass, replace

import numpy as np

from .._inference.summaries import FEWEST_ROWS, cluster_means, count_groups, means_of_people
from .._learners.distances import RESOLUTION, nearest, snap
from .._outcomes import Outcome
from .folds import Folds

_COUNTS = (1, 3, 10)  # of clusters
_IDLE_SHARE = 1e-3  # of the best column's relevance, below which a column adds only noise
_STRETCH_POWER = 0.25  # Relevance is noisy, so distances follow it only in part.
_TRIAL_ROWS = 1500
_TRIAL_NEIGHBORS = 8
_CHANCE = 3.0  # standard errors


@dataclass(frozen=True)
class Neighbors:
    """Label means over several numbers of the nearest clusters, in a weighted metric."""

    stretch: np.ndarray  # of each design column; 0 leaves it out
    resolution: float
    centres: np.ndarray
    sizes: np.ndarray  # in rows, as weighted
    totals: np.ndarray  # of the responses
    prior: np.ndarray  # a mean, which counts as one row
    counts: np.ndarray

    def place(self, design: np.ndarray) -> np.ndarray:
        return snap((design * self.stretch)[:, self.stretch > 0], self.resolution)

    def find(self, design: np.ndarray) -> np.ndarray:
        return nearest(self.place(design), self.centres, self.counts[-1])

    def scores(self, design: np.ndarray, outcome: Outcome) -> list[np.ndarray]:
        found = self.find(design)
        totals = self.totals[found].cumsum(axis=1, dtype=float)
        sizes = self.sizes[found, None].cumsum(axis=1, dtype=float)
        return [
            outcome.link((totals[:, n - 1] + self.prior) / (sizes[:, n - 1] + 1))
            for n in self.counts
        ]


def fit_neighbors(
    design: np.ndarray, relevance: np.ndarray, folds: Folds, means: np.ndarray
) -> list[Neighbors]:
    """For each fold and then for all rows, or none if a trial shows that they would not help.

    `means` are what the other learners say of the first fold's held-out rows.
    """
    sample = folds.sample
    response = sample.response
    stretch = np.where(
        relevance > _IDLE_SHARE * relevance.max(initial=0), relevance**_STRETCH_POWER, 0
    )
    stretch /= np.sqrt(design.var(axis=0) @ stretch**2) or 1
    none = np.zeros(0)
    prior = sample.outcome.mean(sample.baseline)
    bare = Neighbors(
        stretch=stretch,
        resolution=RESOLUTION,
        prior=prior,
        centres=none,
        sizes=none,
        totals=none,
        counts=none,
    )
    points = bare.place(design)
    if not points.size or not _would_help(points, response, folds, means):
        return []
    centres, members = _cluster(points, sample.people)

    def summarize(rows: np.ndarray) -> Neighbors:
        rows = rows[members[rows] >= 0]
        weights = sample.weights[rows]
        sizes = np.bincount(members[rows], weights, len(centres)).astype(np.float32)
        totals = _sums(members[rows], weights[:, None] * response[rows], len(centres)).astype(
            np.float32
        )
        counts = np.minimum(_COUNTS, len(centres))
        return replace(bare, centres=centres, sizes=sizes, totals=totals, counts=counts)

    return [summarize(rows) for rows in (*folds.fitted, sample.rows)] if len(centres) else []


def _would_help(
    points: np.ndarray, response: np.ndarray, folds: Folds, means: np.ndarray
) -> bool:
    """Whether single rows as neighbours point the way that the other learners err."""
    fitted = folds.fitted[0]
    held = folds.held[0][:_TRIAL_ROWS]
    means = means[:_TRIAL_ROWS]
    found = nearest(points[held], points[fitted], min(_TRIAL_NEIGHBORS, len(fitted)))
    weights = folds.sample.weights
    near = weights[fitted][found][..., None]
    pulls = (near * response[fitted][found]).sum(axis=1) / near.sum(axis=1) - means
    terms = weights[held] * (pulls * (response[held] - means)).sum(axis=1)
    return bool(terms.sum() > _CHANCE * np.sqrt(terms @ terms))


def _cluster(points: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and each row's cluster or -1.

    A step of k-means tightens the clusters. Those that it leaves too small are dropped.
    """
    rough = snap(cluster_means(points, people, len(points)), RESOLUTION)
    if not len(rough):
        return rough, np.full(len(points), -1)
    members = nearest(points, rough, 1)[:, 0]
    large = count_groups(members, people, len(rough)) >= FEWEST_ROWS
    means = means_of_people(points, members, people)
    centres = snap(means[large[: len(means)]], RESOLUTION)
    numbers = np.where(large, np.cumsum(large) - 1, -1)[members]
    return centres, numbers


def _sums(members: np.ndarray, values: np.ndarray, n_clusters: int) -> np.ndarray:
    return np.column_stack([np.bincount(members, column, n_clusters) for column in values.T])
