"""Tables to *codes*: one float column per feature, still in the user's units.

A number is itself, a date is days since 1970, a category is its rank by frequency and
a gap is NaN. Trees split codes directly, so their rules can be read back.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._strings import fold
from .table import Kind, Table, as_table, as_text, gaps, kind_of

LARGEST_VALUE = 1e150  # Beyond this, squared distances overflow.
MOST_COLUMNS = 10_000
MOST_LEVELS = 250  # Rarer categories share one code, with those first seen later.

ID_LIKE = "looks like an id or free text"
REPEATED_ID = "looks like an id that repeats"
CONSTANT = "is constant"
SOURCE_ONLY = "is only in the source"

_EPOCH, _DAY = np.datetime64(0, "us"), np.timedelta64(1, "D")
_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|mrn)$|[a-z](Id|ID)$|^Unnamed: \d"
    r"|^(?i:(patient|subject|participant|person|customer|user)[\W_]?(id|no|number)?)$"
)
_MOST_ROWS_READ = 200_000


@dataclass(frozen=True)
class Feature:
    """One column that the model uses."""

    name: str
    kind: Kind
    has_gaps: bool = False
    levels: tuple[str, ...] = ()

    def encode(self, values: np.ndarray, role: str) -> np.ndarray:
        kind = kind_of(values)
        if kind is None:
            return np.full(len(values), np.nan)
        if self.kind == "category":
            return self._encode_category(values, kind)
        if kind != self.kind:
            example = values[~gaps(values)][:1].tolist()[0]
            raise ValueError(
                f"Column {self.name!r} of {role} should hold {self.kind}s, "
                f"but holds {example!r}."
            )
        if kind == "date":
            return (values.astype("datetime64[us]") - _EPOCH) / _DAY
        if (too_large := np.abs(values) > LARGEST_VALUE).any():
            raise ValueError(
                f"Column {self.name!r} of {role} holds {values[too_large][0]} at row "
                f"{too_large.argmax()}. Infinity and values past {LARGEST_VALUE} are "
                "not supported; use NaN for a missing value."
            )
        return values

    def decode(self, code: float) -> Any:
        """The value that a code stands for, as JSON data."""
        if self.kind == "category":
            return self.levels[int(code)]
        if self.kind == "date":
            moment = np.datetime64(round(code * 86400), "s")
            return str(np.datetime_as_string(moment, unit="auto"))
        return float(code)

    def _encode_category(self, values: np.ndarray, kind: Kind) -> np.ndarray:
        cells = values.tolist()
        # A level first seen in another spelling, such as "YES" or 7 for "007", is known.
        respell = _as_number if kind == "number" else fold
        exact = {level: float(code) for code, level in enumerate(self.levels)}
        loose = {respell(level): code for level, code in reversed(exact.items())}
        texts = {cell: as_text(cell) for cell in set(values[~gaps(values)].tolist())}
        codes = {
            cell: exact.get(text, loose.get(respell(text), len(exact)))
            for cell, text in texts.items()
        }
        return np.array(list(map(codes.get, cells)), float)


class Rows(NamedTuple):
    """A table, and its codes under some encoder."""

    table: Table
    codes: np.ndarray  # (n_rows, n_features)


@dataclass(frozen=True)
class Encoder:
    """The columns of a table, and how each is read."""

    names: tuple[str, ...]  # every column of X, in the order given
    named: bool
    features: tuple[Feature, ...]
    left_out: dict[str, str]  # each unused column, with the reason

    @classmethod
    def learn(cls, target: Table, source: Table | None) -> "Encoder":
        """Describe the columns of a target, and of a source aligned with it."""
        names = tuple(target.columns)
        if len(names) > MOST_COLUMNS:
            raise ValueError(f"X has {len(names)} columns; the limit is {MOST_COLUMNS}.")
        theirs = {} if source is None else source.columns
        left_out = {name: SOURCE_ONLY for name in sorted(theirs) if name not in names}
        shared: list[Feature] = []
        own: list[Feature] = []
        # Sorted, so that the order of a table's columns changes nothing.
        for name in sorted(names) if target.named else names:
            in_source = name in theirs and kind_of(theirs[name]) is not None
            samples = [target.columns[name], *([theirs[name]] if in_source else [])]
            feature, reason = _describe(name, samples)
            if reason == ID_LIKE and _repeats(samples[0]):
                reason = REPEATED_ID
            if reason:
                left_out[name] = reason
            else:
                (shared if in_source else own).append(feature)
        return cls(names, target.named, (*shared, *own), left_out)

    @property
    def categorical(self) -> np.ndarray:
        return np.array([feature.kind == "category" for feature in self.features], bool)

    def select(self, X: Any, owner: str) -> Table:
        """New rows as a table with the names that were learnt."""
        table = as_table(X)
        used = {feature.name for feature in self.features}
        if table.named and (self.named or used <= set(table.columns)):
            return table
        if len(table.columns) != len(self.names):
            raise ValueError(
                f"X has {len(table.columns)} features, but {owner} is expecting "
                f"{len(self.names)} features as input."
            )
        return table.renamed(self.names)

    def encode(self, table: Table, role: str = "X") -> Rows:
        codes = np.empty((table.n_rows, len(self.features)), order="F")
        for column, values in enumerate(encode_columns(self.features, table, role)):
            codes[:, column] = values
        return Rows(table, codes)


def encode_columns(
    features: tuple[Feature, ...], table: Table, role: str
) -> Iterator[np.ndarray]:
    """The codes of some features, found by name. Numbers are not copied."""
    if absent := [f.name for f in features if f.name not in table.columns]:
        raise ValueError(f"{role} lacks the column {', '.join(map(repr, absent))}.")
    return (feature.encode(table.columns[feature.name], role) for feature in features)


def align(source: Table, target: Table) -> Table:
    """The source under the target's names: by position, if either has none."""
    if source.named and target.named:
        if not set(source.columns) & set(target.columns):
            raise ValueError(
                f"X_source shares no column with X: it has {list(source.columns)[:5]}, "
                f"and X has {list(target.columns)[:5]}."
            )
        return source
    if len(source.columns) != len(target.columns):
        raise ValueError(
            f"X has {len(target.columns)} columns and X_source has "
            f"{len(source.columns)}. Without names they are matched by position."
        )
    return source.renamed(tuple(target.columns))


def _describe(name: str, samples: list[np.ndarray]) -> tuple[Feature, str | None]:
    """A column's feature, and any reason to leave it out."""
    kinds = [kind for values in samples if (kind := kind_of(values))]
    if not kinds:
        return Feature(name, "number"), CONSTANT
    if kinds[0] != "category":
        feature = Feature(name, kinds[0])
        codes = [
            feature.encode(values, role)
            for values, role in zip(samples, ("X", "X_source"), strict=False)
        ]
        pooled = np.concatenate(codes)
        feature = Feature(name, kinds[0], bool(np.isnan(pooled).any()))
        if np.all(pooled == pooled[0]):
            return feature, CONSTANT
        largest = max(codes, key=len)
        return feature, numeric_id(name, largest) if kinds[0] == "number" else None
    if kinds[-1] != "category":
        raise ValueError(
            f"Column {name!r} holds {kinds[-1]}s in X_source, but text in X, such as "
            f"{_stray_text(samples[0])!r}."
        )
    tallies = [Counter(v[:: len(v) // _MOST_ROWS_READ + 1].tolist()) for v in samples]
    counts = sum(tallies, Counter())
    has_gaps = counts.pop(None, 0) > 0
    # A value seen once teaches nothing, and may be private text.
    ranked = sorted((-n, level) for level, n in counts.items() if n > 1)
    levels = tuple(str(level) for _, level in ranked[:MOST_LEVELS])
    feature = Feature(name, "category", has_gaps, levels)
    if len(counts) + has_gaps == 1:
        return feature, CONSTANT
    largest_tally = max(tallies, key=Counter.total)
    largest_tally.pop(None, 0)
    return feature, _text_id(name, np.array(list(largest_tally.values())))


def numeric_id(name: str, values: np.ndarray) -> str | None:
    """Why a column of numbers is an id: it is named so, or counts the rows one by one."""
    if len(values) < 30 or any(np.any(v != np.floor(v)) for v in (values[:64], values)):
        return None
    if _ID_NAME.search(name):
        return _text_id(name, np.unique(values, return_counts=True)[1])
    counts_rows = (
        values.max() < values.min() + 1.5 * len(values) and len(set(values[:64])) >= 30
    )
    return ID_LIKE if counts_rows and len(np.unique(values)) == len(values) else None


def _text_id(name: str, counts: np.ndarray) -> str | None:
    """Text is an id if it has many values and none of them is common."""
    if len(counts) < 20:
        return None
    rows_each = counts.mean()
    if rows_each < 1.5 and counts.max() < 0.1 * counts.sum():
        return ID_LIKE
    declared = _ID_NAME.search(name) and rows_each <= 25
    return REPEATED_ID if declared or (len(counts) > 60 and counts.max() <= 20) else None


def _repeats(values: np.ndarray) -> bool:
    present = values[~gaps(values)].tolist()
    return len(present) > 1.2 * len(set(present))


def _as_number(text: str) -> str:
    try:
        return as_text(float(text))
    except ValueError:
        return text


def _stray_text(values: np.ndarray) -> str:
    texts = values[~gaps(values)]
    return next((text for text in texts if not text[:1].isdigit()), texts[0])
