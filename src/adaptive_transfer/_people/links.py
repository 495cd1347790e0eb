"""Each reason that some tables give for joining their rows: an id, or copies."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.features import LARGEST_VALUE
from .._data.ids import ManyValued, agreements_of, many_valued
from .._data.own_columns import own_columns
from .._data.prose import is_prose
from .._data.table import Table, factorize, kind_of
from .._inference.sampling import pairs_of
from .._strings import fold, id_key
from .agreement import as_labels, value_sets_label
from .copies import find_copies
from .keys import as_numbers, digest, row_keys
from .places import Column
from .texts import as_sets, find_alike, tokens_of

GROUPS = "groups"
SITES = "sites"
SPLIT_SITES = "split sites"
ID = "id"
COPIES = "copies"

_MOST_DIMENSIONS = 32  # of a vector, that are compared
_DENSE = 0.3  # the share of its cells from which a sparse matrix is read as vectors
# A text in more rows than both of these is a stock phrase, such as "no comment".
_STOCK_ROWS = 20
_STOCK_SHARE = 0.05


class Link(NamedTuple):
    reason: str
    column: str | None  # None for the plain columns together
    pairs: np.ndarray  # (2, any) rows of the tables, one below the other


def find_links(
    tables: Sequence[Table],
    labels: np.ndarray | None,
    unread: Collection[str],
    is_grouped: bool,
    n_jobs: int | None,
) -> Iterator[Link]:
    """The surest first. If declared groups already repeat, fainter signs are not heeded."""
    filled = [table for table in tables if table.n_rows]
    names = {name for table in filled for name in table.columns} - set(unread)
    names -= set(own_columns([name for table in filled for name in table.columns]))
    ordered = sorted(names, key=lambda name: (fold(name), name))
    largest = {
        name: max((t for t in filled if name in t.columns), key=lambda t: t.n_rows)
        for name in ordered
    }
    prose = {name for name in ordered if is_prose(largest[name], name)}
    described = [many_valued(largest[name], name) for name in ordered if name not in prose]
    many = [column for column in described if column]
    marks = [each for each in many if each.marks_people and (each.is_sure_id or not is_grouped)]
    known = None if labels is None else as_labels(labels)
    marks = [each for each in marks if _is_borne_out(each, tables[0], known)]
    links = _by_ids(tables, marks)
    if is_grouped or any((link.pairs < tables[0].n_rows).all(axis=0).any() for link in links):
        known = None  # They would only show those people again.
    # A copy of a row often gets an id of its own.
    ids = {column.name for column in many if column.may_be_id}
    ids |= {name for table in tables for name in table.ignored}
    compared = [name for name in ordered if name not in ids]
    shared = [name for name in compared if all(name in table.columns for table in filled)]
    if tables[0].n_rows:
        ours = [name for name in compared if name in tables[0].columns]
        # Alone, since other rows would fill the gaps that show its copies.
        links += _by_copies(tables[:1], ours, prose, known, n_jobs)
    if any(table.n_rows for table in tables[1:]):
        links += _by_copies(tables, shared, prose, labels=None, n_jobs=n_jobs)
    links.sort(key=lambda link: link.reason == ID and link.column not in ids)
    for key in dict.fromkeys(link[:2] for link in links):
        pairs = np.hstack([link.pairs for link in links if link[:2] == key])
        if pairs.size:
            yield Link(*key, pairs)


def _is_borne_out(column: ManyValued, table: Table, labels: Column | None) -> bool:
    """Other columns are constant within the values of a fraction if they are made from it."""
    if column.values is None or column.is_whole or not (labels and table.n_rows):
        return True
    return column.name in table.columns and value_sets_label(
        table.factors(column.name)[1], labels
    )


def _by_ids(tables: Sequence[Table], columns: list[ManyValued]) -> list[Link]:
    """The column that most else agrees with is the person. Others join only if as fine."""
    columns = sorted(
        columns,
        key=lambda c: (not c.may_be_id, -c.agreements.sum(), not c.is_named, c.rows_each),
    )
    person = next((column for column in columns if column.repeats), None)
    links = []
    for column in columns:
        if person and column.rows_each > person.rows_each:
            continue
        keys = _codes(tables, column.name)
        # A measurement is something that strangers share.
        if not column.may_be_id or _are_numbered_apart(tables, column.name, keys):
            places = np.repeat(np.arange(len(tables)), [table.n_rows for table in tables])
            keys = np.where(keys < 0, -1, keys * len(tables) + places)
        links.append(Link(ID, column.name, pairs_of(keys)))
    return links


def _are_numbered_apart(tables: Sequence[Table], name: str, keys: np.ndarray) -> bool:
    """Whether each table counts from the same start, and rows of one number are not alike."""
    described = [many_valued(table, name) for table in tables]
    starts = [c.values[0] for c in described if c and c.values is not None and c.is_in_turn]
    if len(set(starts)) == len(starts):
        return False
    ours, theirs = tables[:2]
    our_keys, their_keys, _ = np.split(keys, np.cumsum([ours.n_rows, theirs.n_rows]))
    shared, *rows = np.intersect1d(our_keys, their_keys, return_indices=True)
    columns = {
        other: np.concatenate([values[rows[0]], theirs.columns[other][rows[1]]])
        for other, values in ours.columns.items()
        if values.ndim == 1
        and other in theirs.columns
        and values.dtype == theirs.columns[other].dtype
    }
    return not len(agreements_of(Table(columns, 2 * len(shared)), name, np.tile(shared, 2)))


def _by_copies(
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
            texts, codes = _folded(tables, name)
            links.append(Link(COPIES, name, _alike_sets(tokens_of(texts), codes)))
            # A text that no other row has is rarer than a level could be.
            is_stock = _are_stock(codes)
            values = np.where((codes < 0) | is_stock, np.nan, codes + 1)
            plain.append(Column(values, is_category=True, least_width=len(texts) ** -2.0))
        elif "category" in kinds:
            codes = _codes(tables, name)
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


def _codes(tables: Sequence[Table], name: str) -> np.ndarray:
    """A number for each value that is the same in every table, or -1."""
    parts = [t.columns.get(name, np.full(t.n_rows, np.nan)) for t in tables]
    if all(part.dtype.kind == "f" for part in parts):
        return factorize(np.concatenate(parts))[1]
    return _folded(tables, name)[1]


def _folded(tables: Sequence[Table], name: str) -> tuple[list[str], np.ndarray]:
    known: dict[str, int] = {}
    parts = []
    for table in tables:
        has_it = table.n_rows and name in table.columns
        distinct, numbers = table.factors(name) if has_it else ([], np.full(table.n_rows, -1))
        texts = map(id_key, distinct)
        places = [known.setdefault(text, len(known)) if text else -1 for text in texts]
        parts.append(np.array([*places, -1])[numbers])
    return list(known), np.concatenate(parts)
