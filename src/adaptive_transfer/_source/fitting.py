"""Fitting a source so that no scorer has seen a target row that it will score."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.sample import Sample
from .._data.samples import Samples
from .._data.table import Table
from .blending import fit_blend
from .model import Scorer, Scores, Source
from .overlap import Overlap, count_matches, feature_keys

_KEPT_ROWS = 10_000
_FEWEST_TO_COMPARE = 5  # rows of each class, below which a column may equal y by chance


@dataclass(frozen=True)
class SourceRows:
    """One source's rows, as a learner gets them."""

    encoder: Encoder
    table: Table
    sample: Sample
    visible: tuple[str, ...]  # the columns that a scorer may read
    seed: int
    n_jobs: int | None

    @cached_property
    def rows(self) -> Rows:
        return self.encoder.encode(self.table, "X_source")


class Learner:
    """The built-in learner, on rows in memory. Others replace some of these steps."""

    def __init__(self, data: SourceRows) -> None:
        self.data = data

    @property
    def n_rows(self) -> int:
        return len(self.data.sample.rows)

    def keys(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """For the target's rows and the source's: values that are equal if they are linked."""
        if samples.linked_by_group:
            return samples.target.groups, self.data.sample.groups
        target = self.data.encoder.encode(samples.table)
        return feature_keys(target.codes), feature_keys(self.data.rows.codes)

    def count_matches(self, known: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """How many rows of the whole source have each known key."""
        return count_matches(known, keys[self.data.sample.rows])

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> Scorer:
        """Learn from `sample`, which holds out one `part` of the overlap."""
        data = self.data
        codes, categorical = data.rows.codes, data.encoder.categorical
        return fit_blend(
            codes, sample, categorical, data.seed + part, data.n_jobs, overlap.n_parts
        )


class ScoredSource(NamedTuple):
    """A source, and how it meets the target's rows."""

    source: Source
    n_rows: int
    scores: Scores  # of each target row, by a scorer that has not seen it
    codes: np.ndarray | None = None  # of a few thousand of its rows
    audit: tuple[np.ndarray, np.ndarray] | None = None  # its labels of target rows, and others


def fit_source(name: str, learner: Learner, samples: Samples) -> ScoredSource:
    data, sample = learner.data, learner.data.sample
    _refuse_copies_of_the_label(data)
    target_keys, keys = learner.keys(samples)
    count = partial(learner.count_matches, keys=keys)
    overlap = Overlap.find(target_keys, count, learner.n_rows, samples.linked_by_group)
    target_parts, parts = overlap.part_of(target_keys), overlap.part_of(keys)
    scorers = []
    for part in range(overlap.n_parts):
        rest = sample.without(parts == part)
        if not len(rest.rows) or not np.ptp(rest.groups[rest.rows]):
            raise ValueError(
                f"The source {name!r} is too small. It needs at least two rows, of "
                "different groups, that are not also target rows."
            )
        scorers.append(learner.fit(rest, overlap, part))
    source = Source(name, sample.outcome, data.encoder, tuple(scorers))
    scores = source.scores(samples.table, data.n_jobs, target_parts)
    y, audited = sample.y[sample.rows], parts[sample.rows] >= 0
    is_audit = len(target_parts) and np.mean(target_parts >= 0) > 0.8
    codes = data.rows.codes[sample.rows[:: len(sample.rows) // _KEPT_ROWS + 1]]
    audit = (y[audited], y[~audited]) if is_audit else None
    return ScoredSource(source, learner.n_rows, scores, codes, audit)


def _refuse_copies_of_the_label(data: SourceRows) -> None:
    y, codes = data.sample.y.astype(np.int8), data.rows.codes
    if min(y.sum(), (1 - y).sum()) < _FEWEST_TO_COMPARE:
        return
    examples = codes[[y.argmin(), y.argmax()]]
    for feature, values, pair in zip(data.encoder.features, codes.T, examples.T, strict=True):
        copies = (np.array_equal(values[:n], pair[y[:n]]) for n in (64, None))
        if pair[0] != pair[1] and all(copies):
            raise ValueError(
                f"Column {feature.name!r} of X_source equals y_source, so the source model "
                "would learn nothing else. If it is known at prediction, name it in "
                "proxy_feature (--proxy-feature); otherwise remove it."
            )
