"""The links between copies: in a text, in a vector or in the plain columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._data.features import LARGEST_VALUE
from .._data.table import Table, factorize, kind_of
from .._inference.sampling import pairs_of
from .copies import find_copies
from .keys import as_numbers, digest, folded, row_keys, value_codes
from .link import COPIES, Link
from .places import Column
from .texts import as_sets, find_alike, tokens_of

_MOST_DIMENSIONS = 32  # of a vector, that are compared
_DENSE = 0.3  # the share of its cells from which a sparse matrix is read as vectors
# A text in more rows than both of these is a stock phrase, such as "no comment".
_STOCK_ROWS = 20
_STOCK_SHARE = 0.05


def by_copies(
    tables: Sequence[Table],
    names: list[str],
    prose: set[str],
    labels: Column | None,
    n_jobs: int | None,
) -> list[Link]:
    links = []
    plain = []
    for name in names:
        parts = [table.columns[name] for table in tables if table.n_rows]
        kinds = {kind_of(part) for part in parts}
        if kinds & {"vector", "sparse"}:
            if len({part.shape[1:] for part in parts}) == 1:
                links.append(Link(COPIES, name, _alike_vectors(parts, labels, n_jobs)))
                plain.append(Column(_vector_codes(tables, name), is_category=True))
        elif name in prose:
            texts, codes = folded(tables, name)
            links.append(Link(COPIES, name, _alike_sets(tokens_of(texts), codes)))
            # A text that no other row has is rarer than a level could be.
            is_stock = _are_stock(codes)
            values = np.where((codes < 0) | is_stock, np.nan, codes + 1)
            plain.append(Column(values, is_category=True, least_width=len(texts) ** -2.0))
        elif "category" in kinds:
            codes = value_codes(tables, name)
            plain.append(Column(np.where(codes < 0, np.nan, codes + 1), is_category=True))
        elif kinds != {None}:
            plain.append(Column(np.concatenate([_numbers(part) for part in parts])))
    return [*links, Link(COPIES, None, find_copies(plain, labels, n_jobs))] if plain else links


def _numbers(values: np.ndarray) -> np.ndarray:
    """The encoder will refuse infinity, and say where it is."""
    if kind_of(values) is None:
        return np.full(len(values), np.nan)
    numbers = as_numbers(values)
    is_huge = np.abs(numbers) > LARGEST_VALUE
    return np.where(is_huge, np.nan, numbers) if is_huge.any() else numbers


def _alike_vectors(parts: list[Any], labels: Column | None, n_jobs: int | None) -> np.ndarray:
    if not isinstance(parts[0], np.ndarray):
        from scipy.sparse import vstack

        matrix = vstack(parts, "csr")
        if matrix.nnz < _DENSE * matrix.shape[0] * matrix.shape[1]:
            rows, columns = matrix.nonzero()
            sets = as_sets(rows, columns, matrix.shape[0])
            hashes = sets @ np.random.default_rng(0).random(sets.shape[1])
            _, firsts, codes = np.unique(hashes, return_index=True, return_inverse=True)
            return _alike_sets(sets[firsts], codes)
        parts = [matrix.toarray()]
    step = -(-parts[0].shape[1] // _MOST_DIMENSIONS)
    vectors = np.vstack([part[:, ::step] for part in parts])
    columns = [Column(_numbers(values)) for values in vectors.T]
    pairs = find_copies(columns, labels, n_jobs)
    _, kinds = np.unique(row_keys(vectors.T, len(vectors)), return_inverse=True)
    return pairs[:, ~_are_stock(kinds)[pairs].any(axis=0)]


def _alike_sets(sets: Any, codes: np.ndarray) -> np.ndarray:
    """`codes` holds each row's number among the sets, or -1."""
    if not sets.shape[0]:
        return pairs_of(codes)
    keys = np.append(find_alike(sets), -1)[codes]
    return pairs_of(np.where(_are_stock(codes), -1, keys))


def _are_stock(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes + 1)[codes + 1] > max(_STOCK_ROWS, _STOCK_SHARE * len(codes))


def _vector_codes(tables: Sequence[Table], name: str) -> np.ndarray:
    digests = np.concatenate([digest(table, name) for table in tables if table.n_rows])
    return factorize(digests)[1] + 1.0
