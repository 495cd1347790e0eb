"""Whether labels bear out that some rows are copies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._data.scaling import Scaler
from .._data.table import factorize, spelled
from .._inference.bins import midranks
from .places import Column

_SURE = 3.0  # standard errors
_MOST_GRADES = 10  # More distinct numbers are amounts.
_ALIKE = 0.4  # Copies' labels differ at most this much as those of the rows beside them,
_UNPREDICTABLE = 0.4  # and those at least this much as any two rows' do.
_RULED = 0.3  # A rule's errors are at most this share of those.
_MOST_ROWS_FITTED = 2_000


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


def follow_a_rule(
    columns: Sequence[Column], labels: Column, fitted: np.ndarray, judged: np.ndarray
) -> bool:
    """Whether a sum of the columns' effects gives the labels, as in a questionnaire."""
    judged, fitted = (each[:: len(each) // _MOST_ROWS_FITTED + 1] for each in (judged, fitted))
    rows = np.r_[judged, fitted]
    codes = np.column_stack([column.values[rows] for column in columns])
    scaler = Scaler.learn(codes, np.array([column.is_category for column in columns]))
    design = np.column_stack([np.ones(len(rows)), scaler.transform(codes)])
    values = labels.values[rows]
    classes = np.unique(values)
    response = 1.0 * (values[:, None] == classes) if labels.is_category else values
    n_judged = len(judged)
    guesses = design[:n_judged] @ np.linalg.lstsq(design[n_judged:], response[n_judged:])[0]
    guesses = classes[guesses.argmax(axis=1)] if labels.is_category else guesses
    misses = np.minimum(np.abs(guesses - values[:n_judged]), 1)
    return bool(misses.mean() < _RULED * _between_any(labels))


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
    savings = weights * (beside - within)
    return bool(
        savings.sum() > sure * np.sqrt(savings @ savings)
        and np.sum(weights * within) < _ALIKE * np.sum(weights * beside)
        and beside.mean() > _UNPREDICTABLE * _between_any(labels)
    )


def _between_any(labels: Column) -> float:
    shuffled = np.random.default_rng(0).permutation(len(labels.values))
    return float(differences(labels, slice(None), shuffled).mean())
