"""One form for every table that a user may pass: named NumPy columns."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .._strings import as_text, fold, id_key

Kind = Literal["number", "date", "category", "text", "vector", "sparse"]

EXACT_FLOATS = 2**53
_KINDS: dict[str, Kind] = {"f": "number", "M": "date", "O": "category"}


@dataclass(frozen=True)
class Table:
    """Columns of float64, datetime64 or str objects, with NaN, NaT or None for gaps.

    A column of vectors has two dimensions. A sparse matrix is one such column.
    """

    columns: dict[str, Any]
    n_rows: int
    named: bool = True  # False if the names are only positions
    categorical: frozenset[str] = frozenset()  # the columns that the user declared so,
    ignored: frozenset[str] = frozenset()  # and those that may only say whose a row is
    original: Any = None  # as the user gave it, for the user's own estimator,
    origins: dict[str, int] = field(default_factory=dict)  # each column's place in that,
    positions: np.ndarray | None = None  # and which of its rows these are
    types: dict[str, type] = field(default_factory=dict)  # bool or float, where that was lost
    _known: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: np.ndarray | slice) -> "Table":
        columns = {name: values[rows] for name, values in self.columns.items()}
        positions = (np.arange(self.n_rows) if self.positions is None else self.positions)[rows]
        return replace(self, columns=columns, n_rows=len(positions), positions=positions)

    def copied(self) -> "Table":
        """For a report that may come later, as the caller is free to change its table."""
        return replace(self, columns={name: v.copy() for name, v in self.columns.items()})

    def only(self, names: Collection[str]) -> "Table":
        return replace(self, columns={n: v for n, v in self.columns.items() if n in names})

    def blanked(self, names: Collection[str]) -> "Table":
        """With nothing but gaps under these names."""
        blanks = dict.fromkeys(names, np.full(self.n_rows, np.nan))
        return replace(self, columns=self.columns | blanks) if names else self

    def renamed(self, names: Iterable[str]) -> "Table":
        new = dict(zip(self.columns, names, strict=True))
        if all(old == name for old, name in new.items()):
            return self
        columns = {new[old]: values for old, values in self.columns.items()}
        declared = frozenset(new[old] for old in self.categorical if old in new)
        ignored = frozenset(new[old] for old in self.ignored if old in new)
        origins = {new[old]: place for old, place in self.origins.items() if old in new}
        types = {new[old]: kind for old, kind in self.types.items() if old in new}
        return replace(
            self,
            columns=columns,
            categorical=declared,
            ignored=ignored,
            origins=origins,
            types=types,
        )

    def respelled(self, names: Collection[str]) -> "Table":
        """With any of `names` in place of a name that differs only in case or padding."""
        wanted = {fold(name): name for name in names if name not in self.columns}
        return self.renamed(n if n in names else wanted.pop(fold(n), n) for n in self.columns)

    def factors(self, name: str) -> tuple[list[Any], np.ndarray]:
        """A column's distinct values, and each row's number among them; -1 for a gap."""
        return self.once(name, lambda: factorize(self.columns[name]))

    def once(self, key: Any, work: Callable[[], Any]) -> Any:
        """Each source's encoder, the target's and the report will ask the same of a column."""
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def typed(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Values that are no gaps, in the user's type: a table holds only floats and text."""
        values = self.columns[name][rows]
        if name in self.types:
            values = values.astype(self.types[name])
        return as_whole(values) if values.dtype.kind == "f" else values


def factorize(values: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The distinct values, and each row's number among them; -1 for a gap."""
    if values.dtype != object:
        present = ~gaps(values)
        numbers = np.full(len(values), -1)
        distinct, numbers[present] = np.unique(values[present], return_inverse=True)
        return distinct.tolist(), numbers
    cells = values.tolist()
    found = [cell for cell in dict.fromkeys(cells) if cell is not None]
    number_of = {None: -1} | {cell: number for number, cell in enumerate(found)}
    return found, np.fromiter(map(number_of.__getitem__, cells), np.int64, len(cells))


def spelled(values: np.ndarray) -> np.ndarray:
    """Any column as text, with None for a gap."""
    cells = values.tolist()
    if values.dtype == object and set(map(type, cells)) <= {str, type(None)}:
        return values
    return np.fromiter(
        (None if is_missing(v) else as_text(v) for v in cells), object, len(cells)
    )


def as_whole(values: np.ndarray) -> np.ndarray:
    """Floats as integers, if all are. Gaps make floats of a column of whole numbers."""
    is_whole = np.all(values == np.trunc(values)) and np.all(np.abs(values) < EXACT_FLOATS)
    return values.astype(np.int64) if is_whole else values


def number_values(
    *vectors: np.ndarray | None, spell: Callable[[Any], str] = as_text
) -> tuple[list[str], list[np.ndarray]]:
    """The distinct ids or names in some vectors, and each value's number among them.

    Numbers follow first appearance, so they say nothing of the values themselves.
    """
    known: dict[str, int] = {}
    numbered = []
    for vector in vectors:
        values = [] if vector is None else vector.tolist()
        numbers = {
            value: known.setdefault(spell(value), len(known)) for value in dict.fromkeys(values)
        }
        numbered.append(np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)))
    return list(known), numbered


def groups_of(table: Table, name: str) -> np.ndarray:
    """Numbers for the groups that a column names. A row with a gap is a group of its own."""
    distinct, numbers = table.factors(name)
    (keys,) = number_values(np.array(distinct, object), spell=id_key)[1]
    return np.where(numbers < 0, -1 - np.arange(table.n_rows), np.append(keys, -1)[numbers])


def kind_of(values: Any) -> Kind | None:
    """A column's kind by its type, or None if it is all gaps and so could be of any."""
    if values.ndim == 2:
        return "vector" if isinstance(values, np.ndarray) else "sparse"
    if gaps(values[:64]).all() and gaps(values).all():
        return None
    return _KINDS[values.dtype.kind]


def gaps(values: np.ndarray) -> np.ndarray:
    """Which values of a table's column are missing."""
    return np.equal(values, np.array(None)) if values.dtype == object else values != values


def is_missing(value: Any) -> bool:
    """Whether a single value is None, NaN, NaT or pandas' NA."""
    same = value == value  # For NA this is NA, which has no truth value.
    return value is None or not (same is True or same is np.True_ or np.ndim(same))
