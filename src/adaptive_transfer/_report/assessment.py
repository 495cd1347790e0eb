"""All that a report is computed from. It is saved with a model, and holds no features."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .._inference.intervals import FOLD_WIDENING
from .._inference.summaries import Profile, are_enough
from .._outcomes import N_FOLDS, Outcome, Predictions, Sample

SLIGHT_LOSS = 0.02  # Losses that differ by less than this share are as good as the same.

_FEWEST_GROUPS = 2  # such as centres, each of which is left out in turn

Relation = Literal["follows", "reversed", "useless", "unclear"]


@dataclass(frozen=True, kw_only=True)
class MapCell:
    """One cell, in the user's names and units. Probabilities are of the second class."""

    conditions: tuple[dict[str, Any], ...]
    n_rows: int
    source: str | None  # the score that the cell reads
    relation: Relation
    # (2, n) what the source says, increasing, and the target's mean
    curve: np.ndarray = field(default_factory=lambda: np.zeros((2, 0)))
    # (3, n) bins of target rows: what the source says, mean label, rows
    points: np.ndarray = field(default_factory=lambda: np.zeros((3, 0)))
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


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """Held-out means are absent if labels are too few, and NaN for a row not measured."""

    estimator: str
    about: dict[str, Any]  # columns, version and seed
    sample: Sample
    source_rows: dict[str, int]
    files: tuple[str, ...] = ()  # the names of those that the command read
    readings: tuple[dict[str, Any], ...] = ()  # of each column of cheap labels
    held_out: dict[str, np.ndarray] = field(default_factory=dict)  # of "model" and baselines
    is_forward: bool = False  # whether rows were measured after those that were fitted
    condensed: dict[str, Any] = field(default_factory=dict)  # of baselines that read a source
    relevance: str = "unclear"
    reliance: float | None = None
    cells: tuple[MapCell, ...] = ()
    findings: tuple[Finding, ...] = ()
    checks: tuple[str, ...] = ()  # the kinds of finding that were looked for
    notes: tuple[str, ...] = ()
    ranking: tuple[dict[str, Any], ...] = ()  # of several sources and proxies, each alone,
    gains: tuple[dict[str, Any], ...] = ()  # and what each adds to the others
    cheap_label: dict[str, Any] | None = None  # the best, beside the model on the same rows
    importance: tuple[dict[str, Any], ...] = ()
    subgroups: dict[str, Any] = field(default_factory=dict)  # of each column
    profiles: dict[str, Profile] = field(default_factory=dict)  # where the encoder's won't do
    samples: tuple[dict[str, Any], ...] = ()  # the target's and each source's, described
    own_figures: dict[str, Any] = field(
        default_factory=dict
    )  # of each source, on its own labels
    joined: tuple[dict[str, Any], ...] = ()  # why rows belong together, beside their groups
    new_levels: tuple[dict[str, Any], ...] = ()  # the metrics for a column's, where worse
    absent: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # rows of weight 0
    time_columns: tuple[str, ...] = ()  # numbers that only say when a row was observed

    @property
    def outcome(self) -> Outcome:
        return self.sample.outcome

    def facing(self, positive: int | None, threshold: float | None) -> "Assessment":
        outcome = self.outcome.facing(positive, threshold)
        return replace(self, sample=replace(self.sample, outcome=outcome))

    def published(self) -> "Assessment":
        """What a file or a pickle may hold.

        Anyone with a person's features can work out the source's score for them, and so
        would find that person's label beside it.
        """
        kept = {name: p for name, p in self.held_out.items() if name not in self.condensed}
        return replace(self, held_out=kept)

    @property
    def measured_rows(self) -> np.ndarray:
        rows = self.sample.rows
        return rows[~np.isnan(self.held_out["model"][rows, 0])]

    def predictions(self, name: str = "model") -> Predictions:
        """Held-out means, for the rows that were measured."""
        everyone = Predictions(self.held_out[name], self.sample, FOLD_WIDENING)
        return everyone.take(self.measured_rows)


def has_labels(sample: Sample, n_each: int) -> bool:
    """Whether two sorts of label have `n_each` people, and all are worth 4 * `n_each` rows."""
    people = sample.people[sample.rows]
    n_groups = len(np.unique(sample.groups[sample.rows]))
    if sample.size < 4 * n_each or n_groups < _FEWEST_GROUPS or not are_enough(people, N_FOLDS):
        return False
    return sample.outcome.is_varied(sample.y[sample.rows], people, n_each)


def can_measure(sample: Sample) -> bool:
    return has_labels(sample, 2)


def can_judge(sample: Sample) -> bool:
    """A verdict and a map need more labels than an error rate does."""
    return has_labels(sample, 5)
