"""All that a report is computed from. It is saved with a model, and holds no features."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._data.sample import N_FOLDS, Sample

Relation = Literal["follows", "reversed", "useless", "unclear"]


@dataclass(frozen=True)
class MapCell:
    """One cell, in the user's names and units. Probabilities are of the second class."""

    conditions: tuple[dict[str, Any], ...]
    n_rows: int
    source: str | None  # the score that the cell reads
    relation: Relation
    curve: np.ndarray  # (2, n) source probabilities, increasing, and target probabilities
    points: np.ndarray  # (3, n) bins of target rows: source probability, label rate, rows


@dataclass(frozen=True)
class Finding:
    """Something about the data that the user should look at."""

    kind: str
    columns: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Assessment:
    """Held-out means are absent if labels are too few."""

    estimator: str
    sample: Sample
    source_rows: dict[str, int]
    held_out: dict[str, np.ndarray]  # of "model", and of each baseline
    without: dict[str, np.ndarray]  # of the model less one of several sources
    cells: tuple[MapCell, ...]
    findings: tuple[Finding, ...]
    files: tuple[str, ...] = ()  # the names of those that the command read

    def published(self) -> "Assessment":
        """What a file or a pickle may hold."""
        return self


def has_labels(sample: Sample, n_each: int) -> bool:
    """Whether each class has `n_each` groups, and the sample is worth 4 * `n_each` rows."""
    groups, y = sample.groups[sample.rows], sample.y[sample.rows]
    fewest = min(len(np.unique(groups[y == label])) for label in (0, 1))
    return fewest >= n_each and sample.size >= 4 * n_each and len(np.unique(groups)) >= N_FOLDS


def can_measure(sample: Sample) -> bool:
    return has_labels(sample, 2)


def can_judge(sample: Sample) -> bool:
    """A verdict and a map need more labels than an error rate does."""
    return has_labels(sample, 5)
