"""Numbers that stand for values and for rows. The hashes are the same in every process."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from .._data.table import Table, factorize
from .._inference.glm import combine
from .._strings import as_text, fold, id_key


def row_keys(columns: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """Of numbers to the digits of a float32, so that a narrower copy still matches."""
    keys = np.zeros(n_rows, np.uint64)
    for values in columns:
        with np.errstate(over="ignore"):
            narrow = values.astype(np.float32) + 0  # The sum makes -0 into 0.
        narrow[np.isnan(narrow)] = np.nan
        keys ^= narrow.view(np.uint32)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def digest(table: Table, name: str) -> np.ndarray:
    """A number for each value of any column."""
    values = table.columns[name]
    if values.ndim == 2:
        signs = np.sign(np.cos(np.arange(values.shape[1]) ** 2))[:, None]
        return combine(values.astype(np.float32).astype(float), signs)[:, 0]
    if values.dtype != object:
        return as_numbers(values)
    distinct, numbers = table.factors(name)
    texts = (fold(as_text(value)).encode(errors="replace") for value in distinct)
    return np.array([*map(zlib.crc32, texts), np.nan])[numbers]


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Dates become days, counted from a recent one to keep their hours in a float32."""
    if values.dtype.kind == "M":
        return (values - np.datetime64("2020", "D")) / np.timedelta64(1, "D")
    return values


def value_codes(tables: Sequence[Table], name: str) -> np.ndarray:
    """A number for each value that is the same in every table, or -1."""
    parts = [t.columns.get(name, np.full(t.n_rows, np.nan)) for t in tables]
    if all(part.dtype.kind == "f" for part in parts):
        return factorize(np.concatenate(parts))[1]
    return folded(tables, name)[1]


def folded(tables: Sequence[Table], name: str) -> tuple[list[str], np.ndarray]:
    known: dict[str, int] = {}
    parts = []
    for table in tables:
        has_it = table.n_rows and name in table.columns
        distinct, numbers = table.factors(name) if has_it else ([], np.full(table.n_rows, -1))
        texts = map(id_key, distinct)
        places = [known.setdefault(text, len(known)) if text else -1 for text in texts]
        parts.append(np.array([*places, -1])[numbers])
    return list(known), np.concatenate(parts)
