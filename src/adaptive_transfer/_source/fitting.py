"""Fitting a source so that no scorer has seen a target row that it will score."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.roles import Labelled, Roles
from .._data.table import Table
from .._inference.summaries import FEWEST_ROWS, count_groups
from .._labels.outcome import Received
from .._labels.sources import SourceReader
from .._learners.screening import useless_text
from .._outcomes import N_FOLDS, Predictions, Sample
from .._samples import Samples
from .blending import fit_blend
from .folds import Folds
from .model import Scorer, Source
from .overlap import Match, Overlap, feature_keys

_FEWEST_TO_COMPARE = 5  # rows of each class, below which a column may equal y by chance
_EXCERPT_ROWS = 2_000
_MOSTLY = 0.8  # of the target's rows are in the source, if it is an audit of the source,
_FEW_MORE = 1.5  # and at most so many of the source's people match each


@dataclass(frozen=True, kw_only=True)
class SourceRows:
    """One source, as a learner gets it."""

    labelled: Labelled
    roles: Roles
    hidden: dict[str, str] = field(default_factory=dict)  # columns that no scorer may read
    reader: SourceReader | None = None  # of labels that are not in memory,
    ids: tuple[str, ...] = ()  # and the columns that say whose those rows are
    seed: int
    n_jobs: int | None


class Learner:
    """The built-in learner, on rows in memory. Others replace some of these steps."""

    def __init__(self, data: SourceRows) -> None:
        self.data = data
        table, sample = data.labelled
        self.sample = _without_rare_classes(sample).calibrated()
        unread = data.roles.unread | data.hidden
        encoder = Encoder.learn(table, self.sample, unread, data.roles.prose, "X_source")
        rows = encoder.encode(table, "X_source")
        useless = useless_text(encoder, rows, self.sample, data.seed)
        self.encoder, self.rows = encoder.narrowed(rows, useless)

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

    def links(self, samples: Samples) -> tuple[list[Match], list[np.ndarray]]:
        """Each way in which target rows may be linked to the source's, and its rows' keys."""
        table, target = samples.target
        ours, theirs = self.feature_keys(table)
        matches = [
            Match.of(ours, theirs).unless_coarse(),
            Match.of(target.groups, self.sample.groups),
            Match.of(target.people, self.sample.people),
        ]
        return matches, [theirs, self.sample.groups, self.sample.people]

    def feature_keys(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        target = self.encoder.encode_plain(table)
        return feature_keys(target, self.uncoded), feature_keys(self.rows, self.uncoded)

    def fit(
        self, sample: Sample, overlap: Overlap, part: int
    ) -> tuple[Scorer, Predictions | None]:
        """Learn from `sample`, which holds out one `part` of the overlap.

        Also gives predictions of rows that it held out, if it did.
        """
        seed = self.data.seed + part
        folds = Folds.split(sample, overlap.n_parts, seed, self.data.n_jobs)
        return fit_blend(self.encoder, self.rows, folds, seed)


class Audited(NamedTuple):
    """A source's labels, where the target is an audit of its rows."""

    checked: Sample  # of the rows that are in the target,
    others: Sample  # and of the rest
    responses: np.ndarray  # to each target row, or NaN


@dataclass(frozen=True)
class ScoredSource:
    """A source, and how it meets the target's rows."""

    source: Source
    scores: np.ndarray  # of each target row, by a scorer that has not seen it
    parts: np.ndarray  # which scorer that is, or -1 where none has
    rescaled: tuple[str, ...] = ()  # columns that seem to be in other units
    audited: Audited | None = None
    excerpt: tuple[Rows, Sample] | None = None  # some of its rows, for the report's checks
    held_out: Predictions | None = None  # of its own labels

    @classmethod
    def apart(
        cls, source: Source, scores: np.ndarray, rescaled: tuple[str, ...] = ()
    ) -> "ScoredSource":
        """One that has seen no target row."""
        return cls(source, scores, np.full(len(scores), -1), rescaled)

    @property
    def as_received(self) -> Received:
        outcome = self.source.outcome
        return Received(outcome, outcome.expected(outcome.mean(self.scores[:, 0])))


def fit_source(name: str, learner: Learner, samples: Samples) -> ScoredSource:
    sample = learner.sample
    _refuse_copies_of_the_label(learner.encoder, learner.rows, sample)
    matches, keys = learner.links(samples)
    overlap = Overlap.find(matches, samples.target.sample, learner.n_rows)
    target_parts = overlap.parts
    parts = overlap.part_of(keys)
    scorers = []
    for part in range(overlap.n_parts):
        rest = sample.without(parts == part)
        if len(np.unique(rest.groups[rest.rows])) < 2:  # One site is split by its people.
            rest = replace(rest, groups=rest.people)
        if not len(rest.rows) or not np.ptp(rest.groups[rest.rows]):
            raise ValueError(
                f"The source {name!r} is too small. It needs at least two rows, of "
                "different groups, that are not also target rows."
            )
        scorer, held_out = learner.fit(rest, overlap, part)
        scorers.append(scorer)
    levels = sample.average(sample.outcome.observed(sample.y))
    source = Source(
        name, sample.outcome, learner.encoder, tuple(scorers), learner.n_rows, levels=levels
    )
    scores = source.scores(samples.target.table, learner.data.n_jobs, target_parts)
    scored = ScoredSource(
        source, scores, target_parts, excerpt=_excerpt(learner), held_out=held_out
    )
    # In a coarse table every row has equals, and they are several strangers.
    n_linked = len(np.unique(sample.people[parts >= 0]))
    n_rows = len(target_parts)
    if np.sum(target_parts >= 0) <= _MOSTLY * n_rows or n_linked > _FEW_MORE * n_rows:
        return scored
    audited = Audited(
        checked=sample.take(parts >= 0),
        others=sample.take(parts < 0),
        responses=_responses_of_copies(learner, samples.target.table, parts >= 0),
    )
    return replace(scored, audited=audited)


def cross_score(learner: Learner, n_parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Its own rows' scores by blends that have not seen their groups; and the importances."""
    sample = learner.sample
    seed = learner.data.seed
    n_jobs = learner.data.n_jobs
    parts = np.random.default_rng(seed).permutation(sample.groups.max() + 1) % n_parts
    scores = np.zeros((sample.n_rows, sample.outcome.n_heads))
    importances = []
    for part in range(n_parts):
        held = np.flatnonzero(parts[sample.groups] == part)
        folds = Folds.split(sample.without(held), N_FOLDS, seed + part, n_jobs)  # One will do.
        blend, _ = fit_blend(learner.encoder, learner.rows, folds, seed + part)
        scores[held] = blend.scores(learner.rows.take(held), n_jobs)[:, 0]
        importances.append(blend.importance)
    return scores, np.mean(importances, axis=0)


def _without_rare_classes(sample: Sample) -> Sample:
    """What a model learnt of a class that too few people have would describe them."""
    n_classes = len(sample.outcome.classes)
    if not n_classes:
        return sample
    classes = sample.outcome.estimator_labels(sample.y[sample.rows])
    sizes = count_groups(classes, sample.people[sample.rows], n_classes)
    rare = sample.rows[sizes[classes] < FEWEST_ROWS]
    return sample.without(rare) if len(rare) < len(sample.rows) else sample


def _excerpt(learner: Learner) -> tuple[Rows, Sample]:
    sample = learner.sample
    rows = sample.rows[:: len(sample.rows) // _EXCERPT_ROWS + 1]
    return learner.rows.take(rows), sample.take(rows)


def _responses_of_copies(learner: Learner, table: Table, linked: np.ndarray) -> np.ndarray:
    """For each target row, that of the source rows with its features, if they agree."""
    ours, theirs = learner.feature_keys(table)
    unknown = [np.nan] * learner.sample.outcome.n_heads
    responses = learner.sample.take(linked).response.tolist()
    found: dict[int, list[float]] = {}
    for key, response in zip(theirs[linked].tolist(), responses, strict=True):
        found[key] = response if found.get(key, response) == response else unknown
    return np.array([found.get(key, unknown) for key in ours.tolist()])


def _refuse_copies_of_the_label(encoder: Encoder, rows: Rows, sample: Sample) -> None:
    commonest = np.unique(sample.y, return_counts=True)[1].max()
    if sample.n_rows - commonest < _FEWEST_TO_COMPARE:
        return
    for feature, values in zip(encoder.features, rows.codes.T, strict=True):
        if sample.outcome.is_copy(values, sample.y):
            raise ValueError(
                f"Column {feature.name!r} of X_source equals y_source, so the source model "
                "would learn nothing else. If it is known at prediction, name it in "
                "proxy_feature (--proxy-feature); otherwise remove it."
            )
