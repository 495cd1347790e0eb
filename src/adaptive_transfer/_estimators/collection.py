"""How the data were collected: weights, groups and the sources' names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.labels import as_vector, number_values
from .._sampling import Sample
from .intake import Intake

MOST_SOURCES = 30


@dataclass(frozen=True)
class Collection:
    """Both samples, with groups numbered alike."""

    target: Sample
    sources: dict[str, Sample]  # each over all source rows, with the others held out
    ids: np.ndarray | None  # the target's groups, as given
    declared: bool  # whether groups say which source rows are target rows

    @classmethod
    def check(
        cls,
        intake: Intake,
        source_names: Any,
        sample_weight: Any,
        groups: Any,
        groups_source: Any,
    ) -> "Collection":
        n_target, n_source = len(intake.y), len(intake.y_source)
        ids, source_ids, names = (
            None if values is None else as_vector(values, role, n_rows, table)
            for values, role, n_rows, table in (
                (groups, "groups", n_target, "X"),
                (groups_source, "groups_source", n_source, "X_source"),
                (source_names, "source_names", n_source, "X_source"),
            )
        )
        _, (ours, theirs) = number_values(ids, source_ids)
        weights = _as_weights(sample_weight, n_target)
        target = Sample(intake.y, weights, np.arange(n_target) if ids is None else ours)
        theirs = np.arange(n_source) if source_ids is None else theirs
        labels, (members,) = number_values(names)
        if len(labels) > MOST_SOURCES:
            raise ValueError(
                f"source_names has {len(labels)} values; the limit is {MOST_SOURCES}."
            )
        if names is None:
            labels, members = ["source"] * bool(n_source), np.zeros(n_source)
        sources = {
            label: Sample(intake.y_source, 1.0 * (members == labels.index(label)), theirs)
            for label in sorted(labels)
        }
        return cls(target, sources, ids, ids is not None and source_ids is not None)


def _as_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Sampling weights, scaled so that the largest is 1."""
    if sample_weight is None or not n_rows:
        return np.ones(n_rows)
    if np.ndim(np.asarray(sample_weight)) != 1:
        raise ValueError("sample_weight must hold one number for each row.")
    weights = as_vector(sample_weight, "sample_weight", n_rows, "X").astype(float)
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight is negative at row {row}: {weights[row]}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    # Rounded, so that weights on another scale give the very same model.
    return (weights / weights.max()).astype(np.float32).astype(float)
