"""Whether labels bear out that some rows are copies."""

from typing import Any

import numpy as np

from .._data.table import factorize, spelled
from .._inference.bins import midranks
from .places import Column

_SURE = 3.0  # standard errors
_MOST_GRADES = 10  # More distinct numbers are amounts.
_ALIKE = 0.4  # Copies' labels differ at most this much as those of the rows beside them,
_UNPREDICTABLE = 0.4  # and those at least this much as any two rows' do.


def as_labels(labels: np.ndarray) -> Column:
    """The number of each row's class, or else its rank. A gap is a label like any other."""
    distinct, numbers = factorize(labels if labels.dtype.kind in "iuf" else spelled(labels))
    if labels.dtype.kind in "iuf" and len(distinct) > _MOST_GRADES:
        return Column(midranks(numbers))
    return Column(numbers.astype(float), is_category=True)


def differences(labels: Column, ones: Any, others: Any) -> np.ndarray:
    return np.minimum(np.abs(labels.values[ones] - labels.values[others]), 1)


def value_sets_label(numbers: np.ndarray, labels: Column) -> bool:
    """Whether rows of one value agree far better than those of adjacent ones.

    `numbers` are the ranks of the values, or -1.
    """
    rows = np.flatnonzero(numbers >= 0)
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    steps = differences(labels, rows[1:], rows[:-1])
    is_within = np.diff(numbers[rows]) == 0
    lasts = np.flatnonzero(is_within[:-1] & ~is_within[1:])
    return bool(len(lasts)) and agree_better(steps[lasts], steps[lasts + 1], labels)


def agree_better(
    within: np.ndarray,
    beside: np.ndarray,
    labels: Column,
    sure: float = _SURE,
    weights: Any = 1,
) -> bool:
    """Given how some rows' labels differ from their supposed copies', and from the next rows'.

    The gain must be `sure` standard errors.
    """
    shuffled = np.random.default_rng(0).permutation(len(labels.values))
    anyone = differences(labels, slice(None), shuffled).mean()
    savings = weights * (beside - within)
    return bool(
        savings.sum() > sure * np.sqrt(savings @ savings)
        and np.sum(weights * within) < _ALIKE * np.sum(weights * beside)
        and beside.mean() > _UNPREDICTABLE * anyone
    )
