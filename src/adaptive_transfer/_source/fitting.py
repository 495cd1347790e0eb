"""Fitting a source so that no scorer has seen a target row that it will score."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.roles import Labelled, Roles
from .._data.sample import Sample
from .._data.samples import Samples
from .._data.table import Table
from .._learners.screening import useless_text
from .blending import fit_blend
from .folds import Folds
from .model import Scorer, Source
from .overlap import Overlap, count_matches, row_keys

_FEWEST_TO_COMPARE = 5  # rows of each class, below which a column may equal y by chance
_MOSTLY = 0.8  # of the target's rows are in the source, if it is an audit of the source


class SourceRows(NamedTuple):
    """One source, as a learner gets it."""

    labelled: Labelled
    hidden: dict[str, str]  # the columns that no scorer may read, and why
    roles: Roles
    seed: int
    n_jobs: int | None


class Learner:
    """The built-in learner, on rows in memory. Others replace some of these steps."""

    def __init__(self, data: SourceRows) -> None:
        self.data = data
        table, self.sample = data.labelled
        unread = data.roles.ids | data.hidden
        encoder = Encoder.learn(table, self.sample, unread, data.roles.prose, "X_source")
        rows = encoder.encode(table, "X_source")
        self.encoder = encoder.without(useless_text(encoder, rows, self.sample, data.seed))
        blocks = zip(encoder.wide, rows.blocks, strict=True)
        self.rows = rows._replace(
            blocks=tuple(b for f, b in blocks if f.name in self.encoder.used)
        )

    @property
    def n_rows(self) -> int:
        return len(self.sample.y)

    @property
    def can_learn(self) -> bool:
        return bool(self.encoder.used)

    @property
    def uncoded(self) -> list[str]:
        """The columns that its scorers read other than through their codes."""
        return [feature.name for feature in self.encoder.wide]

    def keys(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """For the target's rows and the source's: values that are equal if they are linked."""
        if samples.linked_by_group:
            return samples.target.sample.groups, self.sample.groups
        return self.feature_keys(samples.target.table)

    def feature_keys(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        target = self.encoder.encode_plain(table)
        return row_keys(target, self.uncoded), row_keys(self.rows, self.uncoded)

    def count_matches(self, known: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """How many rows of the whole source have each known key."""
        return count_matches(known, keys)

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> Scorer:
        """Learn from `sample`, which holds out one `part` of the overlap."""
        seed = self.data.seed + part
        folds = Folds.split(sample, overlap.n_parts, seed, self.data.n_jobs)
        return fit_blend(self.encoder, self.rows, folds, seed)


@dataclass(frozen=True)
class ScoredSource:
    """A source, and how it meets the target's rows."""

    source: Source
    scores: np.ndarray  # of each target row, by a scorer that has not seen it
    rescaled: tuple[str, ...] = ()  # columns that seem to be in other units
    audit: tuple[Sample, Sample] | None = None  # its labels of the target's rows, and of others
    audit_labels: np.ndarray | None = None  # its label of each target row, or NaN


def fit_source(name: str, learner: Learner, samples: Samples) -> ScoredSource:
    sample = learner.sample
    _refuse_copies_of_the_label(learner.encoder, learner.rows, sample)
    target_keys, keys = learner.keys(samples)
    count = partial(learner.count_matches, keys=keys)
    overlap = Overlap.find(target_keys, count, learner.n_rows, samples.linked_by_group)
    target_parts = overlap.part_of(target_keys)
    parts = overlap.part_of(keys)
    scorers = []
    for part in range(overlap.n_parts):
        rest = sample.without(parts == part)
        if not len(rest.rows) or not np.ptp(rest.groups[rest.rows]):
            raise ValueError(
                f"The source {name!r} is too small. It needs at least two rows, of "
                "different groups, that are not also target rows."
            )
        scorers.append(learner.fit(rest, overlap, part))
    source = Source(name, sample.outcome, learner.encoder, tuple(scorers), learner.n_rows)
    scores = source.scores(samples.target.table, learner.data.n_jobs, target_parts)
    if not len(target_parts) or np.mean(target_parts >= 0) <= _MOSTLY:
        return ScoredSource(source, scores)
    audit = sample.take(parts >= 0), sample.take(parts < 0)
    labels = _labels_of_copies(learner, samples.target.table, parts >= 0)
    return ScoredSource(source, scores, audit=audit, audit_labels=labels)


def _labels_of_copies(learner: Learner, table: Table, linked: np.ndarray) -> np.ndarray:
    """For each target row, the label of the source rows with its features, if they agree."""
    ours, theirs = learner.feature_keys(table)
    found: dict[int, float] = {}
    for key, label in zip(theirs[linked].tolist(), learner.sample.y[linked], strict=True):
        found[key] = label if found.get(key, label) == label else np.nan
    return np.array([found.get(key, np.nan) for key in ours.tolist()])


def _refuse_copies_of_the_label(encoder: Encoder, rows: Rows, sample: Sample) -> None:
    labels, firsts, numbers = np.unique(sample.y, return_index=True, return_inverse=True)
    if len(numbers) - np.bincount(numbers).max() < _FEWEST_TO_COMPARE:
        return
    for feature, values in zip(encoder.features, rows.codes.T, strict=True):
        examples = values[firsts] if len(sample.outcome.classes) else labels
        copies = (np.array_equal(values[:n], examples[numbers[:n]]) for n in (64, None))
        if all(copies) and len(set(examples)) == len(labels):
            raise ValueError(
                f"Column {feature.name!r} of X_source equals y_source, so the source model "
                "would learn nothing else. If it is known at prediction, name it in "
                "proxy_feature (--proxy-feature); otherwise remove it."
            )
