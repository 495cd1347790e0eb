"""Spotting columns that are on different scales in two samples."""

from collections.abc import Mapping

import numpy as np

from .._data.table import kind_of
from .._strings import listed

_MOST_ROWS_READ = 5_000
_FEWEST_VALUES = 10


def mismatched_columns(
    target: Mapping[str, np.ndarray], source: Mapping[str, np.ndarray]
) -> list[str]:
    """The shared numeric columns that are further apart than populations ever are.

    Evenly spaced quantiles can stand in for the source's values.
    """
    pairs = {}
    for name in target.keys() & source.keys():
        both = [target[name], source[name]]
        if all(kind_of(column) == "number" for column in both):
            ours, theirs = map(_some, both)
            if _has_a_scale(ours) and _has_a_scale(theirs):
                pairs[name] = (ours, theirs)
    # A scaler leaves a mark on every column. If only X bears it, all are suspect.
    rescaled = all(_is_rescaled(ours) for ours, _ in pairs.values())
    if rescaled and 2 * sum(_differs(*pair) for pair in pairs.values()) > len(pairs):
        return sorted(pairs)
    return sorted(name for name, pair in pairs.items() if _is_far_apart(*pair))


def in_other_units(values: np.ndarray, quantiles: np.ndarray) -> bool:
    if len(values) < _FEWEST_VALUES:
        return False
    values = _some(values)
    return _has_a_scale(values) and _has_a_scale(quantiles) and _is_far_apart(values, quantiles)


def explain(names: list[str]) -> str:
    """What is wrong and why, for a warning or a report."""
    return (
        f"The source and the target are on very different scales in {listed(names)}. "
        "The likely "
        "cause is different units, or a pipeline that transforms X but not X_source."
    )


def _some(values: np.ndarray) -> np.ndarray:
    values = values[:: len(values) // _MOST_ROWS_READ + 1]
    return values[np.isfinite(values)]


def _has_a_scale(values: np.ndarray) -> bool:
    """A column of mostly one value tends to have wild tails, so it needs more to go on."""
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) >= _FEWEST_VALUES * (
        3 if counts.max(initial=0) > 0.8 * len(values) else 1
    )


def _is_rescaled(values: np.ndarray) -> bool:
    standardised = abs(values.mean()) < 0.05 and abs(values.std() - 1) < 0.05
    return bool(standardised or np.allclose([values.min(), values.max()], [0, 1], atol=1e-9))


def _differs(ours: np.ndarray, theirs: np.ndarray) -> bool:
    shift = abs(theirs.mean() - ours.mean()) / ours.std()
    return bool(shift > 3 or not 1 / 3 < theirs.std() / ours.std() < 3)


def _is_far_apart(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Populations differ in level or in spread. Units change both, by one factor."""
    # Distinct values, so that a column of mostly zeros still has a spread.
    ends = np.array(
        [np.quantile(np.unique(v), [0.05, 0.25, 0.5, 0.75, 0.95]) for v in (ours, theirs)]
    )
    spreads = ends[:, 3] - ends[:, 1]
    sizes = np.abs(ends[:, 1:4]).max(axis=1)
    gap = ends[:, 0].max() - ends[:, 4].min()
    stretch = spreads.max() / spreads.min()
    growth = sizes.max() / sizes.min()
    return bool(min(stretch, growth) > (4 if gap > 0 else 20))
