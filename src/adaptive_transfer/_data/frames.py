"""Dataframes, mappings, arrays and sparse matrices, read as tables."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from .encoder import Encoder
from .table import Kind, Table, as_text, is_missing, kind_of

SPARSE_NAME = "x"


def as_table(X: Any, role: str = "X") -> Table:
    """Read a dataframe, a mapping from names to columns, or a 2-D array."""
    if isinstance(X, Table):
        return X
    if issparse(X):
        matrix = csr_array(
            check_array(X, "csr", ensure_min_samples=0, input_name=role), dtype=float
        )
        return Table(
            {SPARSE_NAME: matrix}, matrix.shape[0], False, original=X, origins={SPARSE_NAME: 0}
        )
    X = X.collect() if nw.dependencies.is_polars_lazyframe(X) else X
    keys, columns, declared = _columns(X, role)
    if not columns:
        raise ValueError(f"{role} has no columns.")
    named = not all(isinstance(k, Integral) and 0 <= int(k) < len(keys) for k in keys)
    names = [str(key) if named else f"x{key}" for key in keys]
    _refuse_repeats(names, role)
    table = {}
    for name, values in zip(names, columns, strict=True):
        if values.ndim not in (1, 2) or values.shape[:1] != columns[0].shape[:1]:
            raise ValueError(f"Column {name!r} of {role} differs in length or shape.")
        table[name] = _normalize(values, f"Column {name!r} of {role}")
    if not named:  # A frame's numbered columns may have been reordered.
        table = {f"x{position}": table[f"x{position}"] for position in range(len(keys))}
    categorical = frozenset(names[position] for position in declared)
    origins = {name: place for place, name in enumerate(names)}
    return Table(table, len(columns[0]), named, categorical, X, origins)


def as_new_rows(X: Any, encoder: Encoder, used: Collection[str], owner: str) -> Table:
    """A table with the names that were learnt: by position, if either side has none."""
    table = as_table(X)
    if table.named and (encoder.named or set(used) <= set(table.columns)):
        return table.respelled(encoder.names)
    if (width := n_columns(table)) != encoder.n_columns:
        raise ValueError(
            f"X has {width} features, but {owner} is expecting "
            f"{encoder.n_columns} features as input."
        )
    if encoder.sparse_width:
        return as_sparse(table)
    return (as_table(X.toarray()) if is_sparse(table) else table).renamed(encoder.names)


def is_sparse(table: Table) -> bool:
    return SPARSE_NAME in table.columns and kind_of(table.columns[SPARSE_NAME]) == "sparse"


def as_sparse(table: Table) -> Table:
    if is_sparse(table):
        return table
    return as_table(csr_array(np.column_stack(list(table.columns.values())).astype(float)))


def n_columns(table: Table) -> int:
    return table.columns[SPARSE_NAME].shape[1] if is_sparse(table) else len(table.columns)


def _columns(X: Any, role: str) -> tuple[list[Any], list[np.ndarray], list[int]]:
    """The names, the values, and the positions of the categorical columns."""
    if nw.dependencies.is_into_dataframe(X):
        _refuse_repeats(
            list(X.column_names if nw.dependencies.is_pyarrow_table(X) else X.columns), role
        )
        series = list(nw.from_native(X, eager_only=True).iter_columns())
        declared = [i for i, s in enumerate(series) if s.dtype in (nw.Categorical, nw.Enum)]
        return [s.name for s in series], list(map(_from_series, series)), declared
    if isinstance(X, Mapping):
        return list(X), [_keep_types(values) for values in X.values()], []
    plain = isinstance(X, list | tuple | np.ma.MaskedArray) or _is_text_array(X)
    array = check_array(
        _keep_types(X) if plain else X,
        dtype=None,
        ensure_all_finite=False,
        ensure_min_samples=0,
        input_name=role,
    )
    return list(range(array.shape[1])), list(array.T), []


def _refuse_repeats(names: list[Any], role: str) -> None:
    if repeated := [name for name, n in Counter(names).items() if n > 1]:
        raise ValueError(f"{role} has two columns named {repeated[0]!r}.")


def _is_text_array(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "UT"


def _keep_types(values: Any) -> np.ndarray:
    """As an array, keeping masks as gaps and the numbers of a mixed list as numbers."""
    if np.ma.isMaskedArray(values):
        numeric = values.dtype.kind in "biuf"
        unmasked = values.data.astype(float if numeric else object)
        return np.where(
            np.ma.getmaskarray(values), np.array(np.nan if numeric else None), unmasked
        )
    try:
        array = np.asarray(values)
    except ValueError:  # Vectors with gaps among them.
        return np.fromiter(values, object, len(values))
    return np.asarray(values, object) if array.dtype.kind in "UST" else array


def _from_series(series: Any) -> np.ndarray:
    dtype = series.dtype
    if dtype.is_integer() and not series.null_count():
        return series.to_numpy()  # Arrow refuses to round a large one to a float.
    if (dtype.is_numeric() and not dtype.is_integer()) or dtype == nw.Boolean:
        return series.cast(nw.Float64).to_numpy()
    if dtype.is_integer():
        return np.where(series.is_null().to_numpy(), np.nan, series.fill_null(0).to_numpy())
    if dtype == nw.Datetime and dtype.time_zone:
        return series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    if dtype in (nw.Datetime, nw.Duration):
        return series.to_numpy()
    values = np.fromiter(series.to_list(), object, len(series))
    values[series.is_null().to_numpy()] = None
    if dtype in (nw.Categorical, nw.Enum):
        spelling = {value: as_text(value) for value in set(values) - {None}}
        return np.fromiter(map(spelling.get, values), object, len(values))
    return values


def _normalize(values: np.ndarray, where: str) -> np.ndarray:
    if values.ndim == 2:
        return _as_vectors(values, where)
    if values.dtype.kind in "US":
        values = values.astype(str).astype(object)
    if values.dtype == object:
        values = _from_objects(values, where)
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    if values.dtype.kind not in "MO":
        raise TypeError(f"{where} has the type {values.dtype}, which is not supported.")
    return values


def _from_objects(values: np.ndarray, where: str) -> np.ndarray:
    if set(map(type, values)) <= {str, type(None)}:
        return values
    present = np.array([not is_missing(value) for value in values], bool)
    examples = {_kind_of_object(value, where): value for value in values[present]}
    if len(examples) > 1:
        one, other = list(examples.values())[:2]
        raise ValueError(
            f"{where} mixes kinds of value, such as {one!r:.60} and {other!r:.60}. "
            "Correct the stray values, or make the whole column text."
        )
    if "vector" in examples:
        vectors = np.full((len(values), len(examples["vector"])), np.nan)
        vectors[present] = _as_vectors(values[present].tolist(), where)
        return vectors
    values = np.where(present, values, np.array(None))
    if "date" in examples:
        return np.array([_in_utc(value) for value in values], "datetime64[us]")
    if isinstance(examples.get("number"), timedelta | np.timedelta64):
        return values.astype("timedelta64[us]")
    return values if "category" in examples else values.astype(float)


def _as_vectors(rows: Any, where: str) -> np.ndarray:
    try:
        return np.asarray(rows, float).reshape(len(rows), -1 if len(rows) else rows.shape[1])
    except (TypeError, ValueError):
        raise ValueError(f"{where} holds lists that are not numbers of one length.") from None


def _kind_of_object(value: Any, where: str) -> Kind:
    if isinstance(value, str):
        return "category"
    if isinstance(value, Real | Decimal | np.bool_ | timedelta):
        return "number"
    if isinstance(value, date | np.datetime64):
        return "date"
    if isinstance(value, list | tuple | np.ndarray):
        return "vector"
    raise TypeError(
        f"{where} holds {value!r}, but each argument must be a string, a date or a number."
    )


def _in_utc(value: Any) -> Any:
    aware = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if aware else value
