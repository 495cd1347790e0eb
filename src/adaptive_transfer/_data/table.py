"""One form for every table that a user may pass: named NumPy columns."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

Kind = Literal["number", "date", "category"]

_KINDS: dict[str, Kind] = {"f": "number", "M": "date", "O": "category"}


@dataclass(frozen=True)
class Table:
    """Columns of float64, datetime64 or str objects, with NaN, NaT or None for gaps."""

    columns: dict[str, np.ndarray]
    n_rows: int
    named: bool  # False if the names are only positions
    original: Any = None  # as the user gave it, for the user's own estimator

    def take(self, rows: np.ndarray | slice) -> "Table":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Table(columns, len(next(iter(columns.values()))), self.named)

    def without(self, names: Collection[str]) -> "Table":
        kept = {name: values for name, values in self.columns.items() if name not in names}
        return Table(kept, self.n_rows, self.named)

    def renamed(self, names: tuple[str, ...]) -> "Table":
        columns = dict(zip(names, self.columns.values(), strict=True))
        return replace(self, columns=columns)


def as_table(X: Any, role: str = "X") -> Table:
    """Read a dataframe, a mapping from names to columns, or a 2-D array."""
    if isinstance(X, Table):
        return X
    if nw.dependencies.is_into_dataframe(X):
        names = list(getattr(X, "column_names", None) or X.columns)
        if repeated := [name for name, n in Counter(names).items() if n > 1]:
            raise ValueError(f"{role} has two columns named {repeated[0]!r}.")
        columns = [_from_series(s) for s in nw.from_native(X).iter_columns()]
    elif isinstance(X, Mapping) and not issparse(X):
        names, columns = list(X), [_keep_types(values) for values in X.values()]
    else:
        array = check_array(
            _keep_types(X) if isinstance(X, list | tuple) else X,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=0,
            input_name=role,
        )
        names, columns = list(range(array.shape[1])), list(array.T)
    if not columns:
        raise ValueError(f"{role} has no columns.")
    named = all(isinstance(name, str) for name in names)
    names = names if named else [f"x{position}" for position in range(len(names))]
    table = {}
    for name, values in zip(names, columns, strict=True):
        if values.shape != columns[0].shape[:1]:
            raise ValueError(f"Column {name!r} of {role} differs in length or shape.")
        table[name] = _normalize(values, f"Column {name!r} of {role}")
    return Table(table, len(columns[0]), named, X)


def kind_of(values: np.ndarray) -> Kind | None:
    """A column's kind, or None if it is all gaps and so could be of any."""
    if gaps(values[:64]).all() and gaps(values).all():
        return None
    return _KINDS[values.dtype.kind]


def gaps(values: np.ndarray) -> np.ndarray:
    """Which values of a table's column are missing."""
    return np.equal(values, np.array(None)) if values.dtype == object else values != values


def as_text(value: Any) -> str:
    """One spelling for a value that may arrive as 7, 7.0 or "7"."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if whole else value)


def is_missing(value: Any) -> bool:
    """Whether a single value is None, NaN, NaT or pandas' NA."""
    same = value == value  # For NA this is NA, which has no truth value.
    return value is None or not (same is True or same is np.True_ or np.ndim(same))


def _keep_types(values: Any) -> np.ndarray:
    """As an array, without turning the numbers of a mixed list into text."""
    array = np.asarray(values)
    return np.asarray(values, object) if array.dtype.kind in "US" else array


def _from_series(series: Any) -> np.ndarray:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return series.cast(nw.Float64).to_numpy()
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
    if values.dtype.kind in "US":
        values = values.astype(str).astype(object)
    if values.dtype == object:
        values = _from_objects(values, where)
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    if values.dtype.kind not in _KINDS:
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
            f"{where} mixes kinds of value, such as {one!r} and {other!r}. "
            "Correct the stray values, or make the whole column text."
        )
    values = np.where(present, values, np.array(None))
    if "date" in examples:
        return np.array([_in_utc(value) for value in values], "datetime64[us]")
    return values if "category" in examples else values.astype(float)


def _kind_of_object(value: Any, where: str) -> Kind:
    if isinstance(value, str):
        return "category"
    if isinstance(value, Real | Decimal | np.bool_):
        return "number"
    if isinstance(value, date | np.datetime64):
        return "date"
    raise TypeError(
        f"{where} holds {value!r}, but each argument must be a string, a date or a number."
    )


def _in_utc(value: Any) -> Any:
    aware = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if aware else value
