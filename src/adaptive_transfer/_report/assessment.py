"""All that a report is computed from. It is saved with a model, and holds no features."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .._data.sample import N_FOLDS, Sample
from .._data.summaries import Profile
from .._inference.intervals import FOLD_WIDENING
from .._inference.metrics import Predictions
from .._outcomes import Number

Relation = Literal["follows", "reversed", "useless", "unclear"]


@dataclass(frozen=True)
class MapCell:
    """One cell, in the user's names and units. Probabilities are of the second class."""

    conditions: tuple[dict[str, Any], ...]
    n_rows: int
    source: str | None  # the score that the cell reads
    relation: Relation
    curve: np.ndarray  # (2, n) what the source says, increasing, and the target's mean
    points: np.ndarray  # (3, n) bins of target rows: what the source says, mean label, rows
    # What the source's axis holds, where the curve spans only what rows reach. Otherwise
    # the curve runs over all probabilities.
    reads: Literal["probability", "value", "score", "classes", ""] = ""
    confusions: tuple[dict[str, Any], ...] = ()  # in place of a curve, for several classes


@dataclass(frozen=True)
class Finding:
    """Something about the data that the user should look at."""

    kind: str
    columns: tuple[str, ...]
    message: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "columns": list(self.columns), "message": self.message}


@dataclass(frozen=True)
class Assessment:
    """Held-out means are absent if labels are too few, and NaN for a row not measured.

    Files of version 1 have the fields up to `findings`.
    """

    estimator: str
    sample: Sample
    source_rows: dict[str, int]
    held_out: dict[str, np.ndarray]  # of "model", and of each baseline
    without: dict[str, np.ndarray]  # in version 1, of the model less one of several sources
    cells: tuple[MapCell, ...]
    findings: tuple[Finding, ...]
    files: tuple[str, ...] = ()  # the names of those that the command read
    about: dict[str, Any] = field(default_factory=dict)  # columns, version and seed
    checks: tuple[str, ...] = ()  # the kinds of finding that were looked for
    is_forward: bool = False  # whether rows were measured after those that were fitted
    condensed: dict[str, Any] = field(default_factory=dict)  # of baselines that read a source
    relevance: str = "unclear"
    reliance: float | None = None
    labellers: tuple[dict[str, Any], ...] = ()  # each source and proxy
    cheap_label: dict[str, Any] | None = None  # the best, beside the model on the same rows
    importance: tuple[dict[str, Any], ...] = ()
    subgroups: dict[str, Any] = field(default_factory=dict)  # of each column
    profiles: dict[str, Profile] = field(
        default_factory=dict
    )  # where the encoder's will not do
    time_columns: tuple[str, ...] = ()  # numbers that only say when a row was observed

    @property
    def is_version_1(self) -> bool:
        return not self.about

    def published(self) -> "Assessment":
        """What a file or a pickle may hold.

        Anyone with a person's features can work out the source's score for them, and so
        would find that person's label beside it.
        """
        kept = {name: p for name, p in self.held_out.items() if name not in self.condensed}
        return replace(self, held_out=kept)

    def predictions(self, name: str = "model", threshold: float = 0.5) -> Predictions:
        """Held-out means, for the rows that were measured."""
        means = (self.held_out | {f"without {n}": p for n, p in self.without.items()})[name]
        rows = measured_rows(self.sample, self.held_out["model"])
        return Predictions(means, self.sample, threshold, FOLD_WIDENING).take(rows)


def measured_rows(sample: Sample, means: np.ndarray) -> np.ndarray:
    return sample.rows[~np.isnan(means[sample.rows, 0])]


def has_labels(sample: Sample, n_each: int) -> bool:
    """Whether two classes have `n_each` groups, and the sample is worth 4 * `n_each` rows."""
    groups = sample.groups[sample.rows]
    y = sample.y[sample.rows]
    if sample.size < 4 * n_each or len(np.unique(groups)) < N_FOLDS:
        return False
    if isinstance(sample.outcome, Number):
        return len(np.unique(groups[y != np.median(y)])) >= n_each
    return sum(len(np.unique(groups[y == label])) >= n_each for label in np.unique(y)) >= 2


def can_measure(sample: Sample) -> bool:
    return has_labels(sample, 2)


def can_judge(sample: Sample) -> bool:
    """A verdict and a map need more labels than an error rate does."""
    return has_labels(sample, 5)
