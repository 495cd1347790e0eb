"""How like the rest a fit's texts or vectors are, for new ones to be set against."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._inference.sampling import Sampling
from .._inference.summaries import Profile, are_enough
from .table import Table, gaps, kind_of

MOST_GAUGED = 2_000  # rows


def gauged(feature: Any, table: Table, people: np.ndarray, rows: np.ndarray) -> Any:
    """With the profile of its likeness in some rows."""
    rows = rows[:: len(rows) // MOST_GAUGED + 1]
    values = feature.likeness(table.only([feature.name]).take(rows), "X")
    if not are_enough(people[rows][~np.isnan(values)]):
        return feature
    sampling = Sampling(weights=np.ones(len(rows)), groups=people[rows])
    gap_share = float(np.isnan(values).mean() or _has_gaps(table, feature.name) / table.n_rows)
    return replace(
        feature, profile=replace(Profile.of(values, sampling, 0), gap_share=gap_share)
    )


def _has_gaps(table: Table, name: str) -> bool:
    values = table.columns[name]
    return kind_of(values) != "sparse" and bool(gaps(values).any())
