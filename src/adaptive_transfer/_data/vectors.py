"""Values that come one to a row beside a table: labels, weights, groups and times."""

from decimal import Decimal
from typing import Any

import numpy as np

from .table import as_whole, gaps, is_missing


def as_vector(values: Any, role: str, n_rows: int, table_role: str) -> np.ndarray:
    """One value for each row of a table. Beside a gap, which is None or NaN, types are kept."""
    from sklearn.utils import column_or_1d  # The command's prediction need not wait for it.

    if values is None:
        raise ValueError(f"fit requires {role} to be passed, but the target {role} is None.")
    if np.ma.isMaskedArray(values):
        values = np.where(
            np.ma.getmaskarray(values), np.array(None), values.data.astype(object)
        )
    array = np.asarray(values)
    if isinstance(values, list | tuple) and array.dtype.kind == "U":
        # NumPy would spell a gap or a number among text as text.
        array = array if set(map(type, values)) == {str} else np.array(values, object)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{role} should be a 1d array, with one value for each row.")
    vector = column_or_1d(array.astype(object) if array.dtype.kind == "T" else array, warn=True)
    if len(vector) != n_rows:
        raise ValueError(
            f"{table_role} has {n_rows} rows, but {role} has {len(vector)} values."
        )
    if vector.dtype != object or set(map(type, vector)) <= {str, type(None)}:
        return vector
    absent = np.array([is_missing(value) for value in vector], bool)
    return np.where(absent, np.array(None), vector) if absent.any() else present(vector)


def present(vector: np.ndarray) -> np.ndarray:
    """The values that are no gap, as an array of their own type."""
    found = vector[~gaps(vector)]
    types = set(map(type, found)) if found.dtype == object else set()
    if not types or any(issubclass(kind, str) for kind in types):
        return found
    return as_whole(found.astype(float)) if Decimal in types else np.array(found.tolist())


def refuse_gaps(vector: np.ndarray, role: str, among: np.ndarray | bool = True) -> np.ndarray:
    absent = ~np.isfinite(vector) if vector.dtype.kind == "f" else gaps(vector)
    absent &= among
    if absent.any():
        row = absent.argmax()
        raise ValueError(f"{role} has no usable value at row {row}: {vector[row]}.")
    return vector


def refuse_other_order(values: Any, role: str, X: Any, table_role: str) -> None:
    """Rows are paired by position, which would scramble a reordered pandas object."""
    ours: Any = getattr(X, "index", None)
    theirs: Any = getattr(values, "index", None)
    if not (hasattr(ours, "equals") and hasattr(theirs, "equals")) or ours.equals(theirs):
        return
    if len(ours) == len(theirs) and ours.isin(theirs).all():
        raise ValueError(
            f"{role} has the index of {table_role} in another order. Pass "
            f"{role}.loc[{table_role}.index], or {role}.to_numpy() to pair rows by position."
        )


def as_weights(values: Any, role: str, n_rows: int, table_role: str) -> np.ndarray:
    """Sampling weights, scaled so that the largest is 1."""
    if values is None or not n_rows:
        return np.ones(n_rows)
    weights = check_weights(values, role, n_rows, table_role)
    if not weights.any():
        raise ValueError(f"Every {role} is zero; at least one must be positive.")
    return rescaled(weights)


def rescaled(weights: np.ndarray) -> np.ndarray:
    """Rounded too, so that weights on another scale give the very same figures."""
    return (weights / weights.max(initial=1e-300)).astype(np.float32).astype(float)


def check_weights(
    values: Any, role: str, n_rows: int, table_role: str, among: np.ndarray | bool = True
) -> np.ndarray:
    """Only the rows `among` some must have one."""
    if np.ndim(np.asarray(values)) != 1:
        raise ValueError(f"{role} must hold one number for each row.")
    vector = refuse_gaps(as_vector(values, role, n_rows, table_role), role, among)
    if vector.dtype.kind in "Mm":
        raise ValueError(f"{role} must hold numbers, not times.")
    try:
        weights = vector.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must hold numbers. {error}") from None
    if (weights < 0).any():
        row = np.argmax(weights < 0)
        raise ValueError(f"{role} is negative at row {row}: {weights[row]}.")
    return weights
