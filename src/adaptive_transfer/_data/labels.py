"""The two classes, and other values that come one to a row."""

from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from .table import as_text, is_missing


def as_vector(values: Any, role: str, n_rows: int, table_role: str) -> np.ndarray:
    """Check that there is one value for each row of a table, and no gap."""
    if values is None:
        raise ValueError(f"fit requires {role} to be passed, but the target {role} is None.")
    if hasattr(values, "to_numpy"):
        values = values.to_numpy()
    vector = column_or_1d(values, warn=True)
    if len(vector) != n_rows:
        raise ValueError(
            f"{table_role} has {n_rows} rows, but {role} has {len(vector)} values."
        )
    if vector.dtype == object and set(map(type, vector)) - {str}:
        absent = np.array([is_missing(value) for value in vector], bool)
        if not absent.any() and not any(isinstance(value, str) for value in vector):
            vector = np.array(vector.tolist())
    else:
        absent = ~np.isfinite(vector) if vector.dtype.kind == "f" else vector != vector
    if absent.any():
        row = absent.argmax()
        raise ValueError(f"{role} has no usable value at row {row}: {vector[row]}.")
    return vector


def find_classes(y: np.ndarray, y_source: np.ndarray) -> np.ndarray:
    """The two labels, sorted. Either sample may be empty or have only one of them."""
    ours, theirs = _distinct(y, "y"), _distinct(y_source, "y_source")
    both = ours + [label for label in theirs if label not in ours]
    typed = y if len(y) else y_source
    if not both:
        raise ValueError("There are no rows to fit: found 0 samples.")
    if set(both) <= {0, 1}:
        return np.array([0, 1], typed.dtype)
    if len(both) > 2 or (ours and theirs and not set(ours) & set(theirs)):
        raise ValueError(
            f"The source's labels {theirs} are named unlike the target's {ours}. "
            "Give both samples the same two labels."
        )
    if len(both) == 1:
        raise ValueError(f"Every label is {both[0]!r}. With one class, the other has no name.")
    if len({isinstance(label, str) for label in both}) > 1:
        raise ValueError(f"The labels {both} mix text and numbers.")
    return np.array(sorted(both), object if typed.dtype == object else None)


def positive_index(classes: np.ndarray, label: Any) -> int:
    """Which of the two classes `label` is."""
    if label not in classes.tolist():
        raise ValueError(f"{label!r} is not one of the labels {classes.tolist()}.")
    return int(classes.tolist().index(label))


def number_values(*vectors: np.ndarray | None) -> tuple[list[str], list[np.ndarray]]:
    """The distinct ids or names in some vectors, and each value's number among them.

    Numbers follow first appearance, so they say nothing of the values themselves.
    """
    known: dict[str, int] = {}
    numbered = []
    for vector in vectors:
        values = [] if vector is None else vector.tolist()
        numbers = {
            value: known.setdefault(as_text(value), len(known))
            for value in dict.fromkeys(values)
        }
        numbered.append(np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)))
    return list(known), numbered


def _distinct(labels: np.ndarray, role: str) -> list[Any]:
    unique = labels if labels.dtype == object else np.unique(labels)
    found = list(dict.fromkeys(unique.tolist()))
    if len(found) > 2:
        fractions = any(isinstance(value, float) and value % 1 for value in found)
        raise ValueError(
            f"Only binary classification is supported. {role} has {len(found)} "
            f"{'continuous values' if fractions else 'classes'}, such as {found[:5]}."
        )
    return found
