"""Checking the two samples that `fit` is given."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._data.encoder import align
from .._data.labels import as_vector, find_classes, to_binary
from .._data.table import Table, as_table
from .._data.units import explain, mismatched_columns


@dataclass(frozen=True)
class Intake:
    """Both samples as tables under the target's names, with labels of 0.0 and 1.0."""

    target: Table
    y: np.ndarray
    source: Table | None
    y_source: np.ndarray
    classes: np.ndarray
    rescaled: list[str]  # columns that seem to be in other units in the source

    @classmethod
    def check(
        cls, X: Any, y: Any, X_source: Any, y_source: Any, known_labels: Any = ()
    ) -> "Intake":
        """`known_labels` name the classes of a source that has no rows."""
        if (X_source is None) != (y_source is None):
            raise ValueError("X_source and y_source must be given together.")
        source, theirs = None, np.array(known_labels)
        if X_source is not None:
            source = as_table(X_source, "X_source")
            theirs = as_vector(y_source, "y_source", source.n_rows, "X_source")
            if X is None and y is None:
                X, y = source.take(slice(0)), theirs[:0]
        target = as_table(X)
        ours = as_vector(y, "y", target.n_rows, "X")
        classes = find_classes(ours, theirs)
        if source is None or not source.n_rows:
            return cls(target, to_binary(ours, classes), None, np.zeros(0), classes, [])
        source = align(source, target)
        if rescaled := mismatched_columns(target, source):
            warnings.warn(explain(rescaled), stacklevel=3)
        y, y_source = to_binary(ours, classes), to_binary(theirs, classes)
        return cls(target, y, source, y_source, classes, rescaled)


def draw_seed(random_state: Any) -> int:
    """One integer from which all of a fit's randomness follows."""
    return int(check_random_state(random_state).randint(2**31 - 1))
