"""Cheap labels of the source's rows, as what a source's own model learns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._data.features import Feature
from .._data.frames import as_table
from .._data.table import Table
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS
from .._outcomes import Numbers, Outcome, Sample, of_classes, of_numbers
from .._strings import as_text, listed
from .._warnings import warn
from .answers import Cheap, read_answers, speaks
from .features import ScoreFeature
from .labeller import Labeller, abstentions, joint_opinion, reading, warn_of_answers
from .labellers import read_labellers
from .outcome import warn_of_wild

CONSENSUS = "consensus"


@dataclass(frozen=True)
class SourceReader:
    """From a source's column to the `y` of its own outcome. Dask's workers get a copy."""

    feature: Feature
    outcome: Outcome
    numbers: np.ndarray | None = None  # of each level among the outcome's classes, or NaN

    def read(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a label, and their `y`."""
        rows = np.flatnonzero(speaks(self.feature, table))
        codes = self.feature.read(table, "y_source")[rows]
        y = codes if self.numbers is None else self.numbers[codes.astype(np.int64)]
        return rows[~np.isnan(y)], y[~np.isnan(y)]


class SourceLabels(NamedTuple):
    """One source's."""

    reader: SourceReader
    rows: np.ndarray
    y: np.ndarray
    reading: dict[str, Any]

    @property
    def can_teach(self) -> bool:
        counts = np.unique(self.y, return_counts=True)[1]
        return bool(len(self.y) - counts.max(initial=0) >= FEWEST_ROWS)


def as_cheap(values: np.ndarray, name: str, sampling: Sampling) -> Cheap:
    return Cheap(as_table({name: values}, "y_source", cheap=None), name, sampling)


def read_source(cheap: Cheap, target: Outcome) -> SourceLabels:
    """Labels that stand alone. They must give two answers, or name a class."""
    labels = _read(cheap, target)
    if labels is None:
        table, name, *_ = cheap
        answers = listed(map(as_text, table.factors(name)[0]), 5)
        raise ValueError(
            f"{name!r} can teach nothing: of its answers {answers}, "
            f"fewer than two name a class or are given by {FEWEST_ROWS} people."
        )
    return labels


def read_panel(
    table: Table, sampling: Sampling, target: Sample
) -> tuple[dict[str, SourceLabels], list[dict[str, Any]]]:
    """Each labeller that can teach alone, and their consensus; and how each was read.

    No true label is set beside a row, so each of these sources still stands alone.
    """
    outcome = target.outcome
    labellers = read_labellers(table, list(table.columns), sampling, target, rows=None)
    found = {}
    readings = []
    for labeller in labellers:
        cheap = Cheap(table, labeller.features[0].name, sampling, peers=list(table.columns))
        if len(labeller.columns) > 1:
            names, codes = labeller.answers(table, outcome)
            cheap = as_cheap(np.array([*names, None], object)[codes], labeller.name, sampling)
        labels = found[labeller.name] = _read(cheap, outcome)
        is_its_own = len(labeller.columns) == 1
        readings.append(labels.reading if labels and is_its_own else labeller.reading(table))
    if len(labellers) > 1:
        name = CONSENSUS + "*" * (CONSENSUS in found)
        found[name] = find_consensus(labellers, table, sampling, outcome)
    teachers = {name: labels for name, labels in found.items() if labels and labels.can_teach}
    if len(outcome.classes) and not target.n_rows:
        # Only true labels could turn a score into classes, so it counts in the consensus alone.
        teachers = {n: each for n, each in teachers.items() if len(each.reader.outcome.classes)}
    if not teachers:
        raise ValueError("The labellers in y_source give too few labels to learn from.")
    return teachers, readings


def find_consensus(
    labellers: Sequence[Labeller], table: Table, sampling: Sampling, target: Outcome
) -> SourceLabels | None:
    """Their vote or, if nothing says which way they point, their mean score."""
    scores = joint_opinion(labellers, table).scores
    rows = np.arange(table.n_rows)
    labels = scores[..., 0].mean(axis=1)
    if any(labeller.is_stated for labeller in labellers):
        rows, labels = target.consensus(scores)
    if not len(rows):
        return None
    found = _read(as_cheap(labels, CONSENSUS, sampling.take(rows)), target)
    return found._replace(rows=rows[found.rows]) if found else None


def _read(cheap: Cheap, target: Outcome) -> SourceLabels | None:
    table, name, *_ = cheap
    classes = target.classes.tolist()
    # Beside classes, a few whole numbers are likelier to be classes than amounts.
    has_grades = bool(classes) or table.types.get(name) is bool
    answers = read_answers(cheap, classes, has_grades)
    feature = answers.feature
    has_label = speaks(feature, table)
    codes = feature.read(table, "y_source")[has_label]
    silent = abstentions([feature], table)
    warn_of_answers(name, [feature], table)
    if not len(codes):
        return None
    if isinstance(feature, ScoreFeature):
        reader = SourceReader(
            feature, of_numbers(Numbers(codes, cheap.sampling.take(has_label)))
        )
        warn_of_wild(repr(name), codes[reader.outcome.are_wild(codes)])
        return SourceLabels(reader, *reader.read(table), reading(name, "numbers", silent))
    given = np.unique(codes).astype(np.int64)
    if not answers.words and (len(classes) == 2 or len(given) == 1):
        reader = SourceReader(feature, target, np.arange(len(classes), dtype=float))
    elif len(given) > 1:
        reader = _own_classes(feature, [answers.labels[level] for level in given], given)
    else:
        return None
    if answers.words and classes:
        warn(
            f"{name!r} has the answers {listed(answers.words)}, which are left out of the "
            f"classes {listed(classes)}. The true labels teach what they mean. If they are "
            "classes, list them all in classes (--classes)."
        )

    return SourceLabels(reader, *reader.read(table), reading(name, answers.meaning, silent))


def _own_classes(feature: Feature, labels: list[Any], levels: np.ndarray) -> SourceReader:
    is_text = any(isinstance(label, str) for label in labels)
    own = np.array(list(map(as_text, labels)), object) if is_text else np.array(labels)
    classes, places = np.unique(own, return_inverse=True)
    numbers = np.full(len(feature.levels), np.nan)
    numbers[levels] = places
    return SourceReader(feature, of_classes(classes), numbers)
