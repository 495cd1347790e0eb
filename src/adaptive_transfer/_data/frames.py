"""Dataframes, mappings, arrays and sparse matrices, read as tables."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import compress
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from .._strings import fold
from .encoder import Encoder
from .features import LARGEST_VALUE
from .table import Kind, Table, gaps, is_missing, kind_of, spelled

SPARSE_NAME = "x"


def as_table(X: Any, role: str = "X", cheap: Collection[str] | None = ()) -> Table:
    """Read a dataframe, a mapping from names to columns, or a 2-D array.

    Columns of `cheap` labels, or all if that is None, may mix numbers with text.
    """
    if isinstance(X, Table):
        return X
    if issparse(X):
        return _sparse_table(X, role)
    X = _as_frame(X)
    keys, columns, declared = _columns(X, role)
    if not columns:
        raise ValueError(f"{role} has no columns.")
    named = not all(isinstance(k, Integral) and 0 <= int(k) < len(keys) for k in keys)
    names = [str(key) if named else f"x{key}" for key in keys]
    _refuse_repeats(names, role)
    may_mix = set(map(fold, names if cheap is None else cheap))
    table = {}
    types: dict[str, type] = {}
    for name, values, is_declared in zip(names, columns, declared, strict=True):
        if values.ndim not in (1, 2) or values.shape[:1] != columns[0].shape[:1]:
            raise ValueError(f"Column {name!r} of {role} differs in length or shape.")
        first = _first(values)
        if is_declared and not isinstance(first, bool | np.bool_):
            table[name] = spelled(values)
            types |= {name: float} if isinstance(first, Real) else {}
        elif fold(name) in may_mix and _is_mixed(values):
            table[name] = spelled(values)
        else:
            table[name] = _normalize(values, f"Column {name!r} of {role}")
            types |= {name: bool} if isinstance(first, bool | np.bool_) else {}
    if not named:  # A frame's numbered columns may have been reordered.
        table = {f"x{position}": table[f"x{position}"] for position in range(len(keys))}
    return Table(
        table,
        n_rows=len(columns[0]),
        named=named,
        categorical=frozenset(n for n in compress(names, declared) if types.get(n) is not bool),
        original=X,
        origins={name: place for place, name in enumerate(names)},
        types=types,
    )


def as_new_rows(
    X: Any, encoder: Encoder, used: Collection[str], cheap: Collection[str], owner: str
) -> Table:
    """A table with the names that were learnt: by position, if either side has none."""
    table = as_table(X, cheap=cheap)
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


def _sparse_table(X: Any, role: str) -> Table:
    checked = check_array(
        X, "csr", ensure_all_finite=False, ensure_min_samples=0, input_name=role
    )
    matrix = csr_array(checked, dtype=float, copy=True)  # SciPy sorts the indices in place.
    matrix.data[np.isnan(matrix.data)] = 0  # A gap is read as the usual value.
    if (too_large := np.abs(matrix.data) > LARGEST_VALUE).any():
        raise ValueError(
            f"{role} holds {matrix.data[too_large][0]} in column "
            f"{matrix.indices[too_large][0]}. "
            f"Infinity and values past {LARGEST_VALUE} are not supported."
        )
    return Table(
        {SPARSE_NAME: matrix},
        matrix.shape[0],
        named=False,
        original=X,
        origins={SPARSE_NAME: 0},
    )


def _as_frame(X: Any) -> Any:
    """Other containers that have names, in a form whose names are found."""
    if nw.dependencies.is_polars_lazyframe(X):
        return X.collect()
    if isinstance(X, np.ndarray) and X.dtype.names:
        return {name: X[name] for name in X.dtype.names}
    if hasattr(X, "__arrow_c_stream__") and not nw.dependencies.is_into_dataframe(X):
        is_column = nw.dependencies.is_into_series(X)
        return X if is_column else nw.from_arrow(X, backend="pyarrow").to_native()
    return X


def _columns(X: Any, role: str) -> tuple[list[Any], list[np.ndarray], list[bool]]:
    """The names, the values, and which columns are categorical."""
    if nw.dependencies.is_into_dataframe(X):
        names = X.column_names if nw.dependencies.is_pyarrow_table(X) else X.columns
        _refuse_repeats(list(names), role)
        series = list(nw.from_native(X, eager_only=True).iter_columns())
        declared = [each.dtype in (nw.Categorical, nw.Enum) for each in series]
        return [each.name for each in series], list(map(_from_series, series)), declared
    if isinstance(X, Mapping):
        return list(X), [_keep_types(values) for values in X.values()], [False] * len(X)
    plain = isinstance(X, list | tuple | np.ma.MaskedArray) or _is_text_array(X)
    array = check_array(
        _keep_types(X) if plain else X,
        dtype=None,
        ensure_all_finite=False,
        ensure_min_samples=0,
        input_name=role,
    )
    return list(range(array.shape[1])), list(array.T), [False] * array.shape[1]


def _first(values: np.ndarray) -> Any:
    """A value that is no gap, where the array's type does not say what it is."""
    if values.ndim > 1 or values.dtype.kind not in "bO":
        return None
    return next((value for value in values if not is_missing(value)), None)


def _is_mixed(values: np.ndarray) -> bool:
    types = set(map(type, values)) if values.dtype == object else set()
    return dict in types or (str in types and not types <= {str, type(None)})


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
    if (dtype.is_integer() or dtype == nw.Boolean) and not series.null_count():
        return series.to_numpy()  # Arrow refuses to round a large one to a float.
    if dtype.is_numeric() and not dtype.is_integer():
        return series.cast(nw.Float64).to_numpy()
    if dtype.is_integer():
        return np.where(series.is_null().to_numpy(), np.nan, series.fill_null(0).to_numpy())
    if dtype == nw.Datetime and dtype.time_zone:
        return series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    if dtype in (nw.Datetime, nw.Duration):
        return series.to_numpy()
    values = np.fromiter(series.to_list(), object, len(series))
    values[series.is_null().to_numpy()] = None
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
    if isinstance(examples.get("number"), time):
        return np.array([_seconds(value) for value in values], float)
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
    if isinstance(value, Real | Decimal | np.bool_ | timedelta | time):
        return "number"
    if isinstance(value, date | np.datetime64):
        return "date"
    if isinstance(value, list | tuple | np.ndarray):
        return "vector"
    raise TypeError(
        f"{where} holds {value!r}, but each argument must be a string, a date or a number."
    )


def _seconds(clock: time | None) -> float:
    if clock is None:
        return np.nan
    return (datetime.combine(date.min, clock, None) - datetime.min).total_seconds()


def _in_utc(value: Any) -> Any:
    aware = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if aware else value


def align(target: Table, source: Table) -> tuple[Table, Table]:
    """The source under the target's names: by position, if either has none."""
    if not (source.named and target.named) and n_columns(source) != n_columns(target):
        raise ValueError(
            f"X has {n_columns(target)} columns and X_source has {n_columns(source)}. "
            "Without names they are matched by position."
        )
    if is_sparse(source) or is_sparse(target):
        return as_sparse(target), as_sparse(source)
    named = source.named and target.named
    source = source.respelled(target.columns) if named else source.renamed(target.columns)
    if not set(source.columns) & set(target.columns):
        raise ValueError(
            f"X_source shares no column with X: it has {list(source.columns)[:5]}, "
            f"and X has {list(target.columns)[:5]}."
        )
    return target, replace(source, named=target.named)


def refuse_other_kinds(name: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    kind = kind_of(ours)
    other = kind_of(theirs)
    if kind is None or other is None or (kind, ours.shape[1:]) == (other, theirs.shape[1:]):
        return
    if kind == "category":
        texts = ours[~gaps(ours)]
        stray = next((text for text in texts if not text[:1].isdigit()), texts[0])
        raise ValueError(
            f"Column {name!r} holds {other}s in X_source, but text in X, such as {stray!r}."
        )
    wanted = f"lists of {ours.shape[1]} numbers" if kind == "vector" else f"{kind}s"
    example = theirs[0] if theirs.ndim > 1 else theirs[~gaps(theirs)][:1].tolist()[0]
    raise ValueError(
        f"Column {name!r} of X_source should hold {wanted}, but holds {example!r:.60}."
    )
