"""Rows that are equal, or far closer than chance makes them, in some columns."""

from collections.abc import Sequence

import numpy as np

from .._inference.sampling import components, pairs_of
from .gaps import MOST_COPIES, find_gaps, least_gap
from .keys import row_keys
from .places import Column, Places
from .search import Neighbors, Search

_FEWEST_ROWS = 15  # distinct ones. Fewer are the cells of a design.
_FALSE_SHARE = 0.25  # at most, of the equal rows that are taken for copies
_FEW_COPIES = 6  # More of each row are the replicates of a design.
_MANY_SETS = 20
_BATCH_ROWS = 500
_MOST_BATCH_ROWS = 20_000
_WORTH_GOING_ON = 0.1  # the share of a batch that has copies
_ROUNDING = 5e-4  # the most that it moves a rank
_TRIED_GAPS = (2.5, 3.0, 4.0, 6.0, 8.0, 13.0)  # to part a chain of several people


def find_copies(
    columns: Sequence[Column], labels: Column | None, n_jobs: int | None
) -> np.ndarray:
    """Pairs of rows: (2, any). `labels` may confirm copies that are not far apart."""
    keys = row_keys((column.values for column in columns), len(columns[0].values))
    firsts, kinds = _distinct(keys)
    if len(firsts) < _FEWEST_ROWS:
        return np.zeros((2, 0), np.int64)
    search = Search(Places.of(columns, firsts, n_jobs), n_jobs)
    near = _near_pairs(search, labels and labels._replace(values=labels.values[firsts]))
    recurring = np.flatnonzero(np.bincount(kinds) > 1)
    values = np.array([column.values[firsts[recurring]] for column in columns])
    recurring = recurring[np.nan_to_num(values).any(axis=0)]  # An empty row is nobody's.
    is_copied = np.zeros(len(firsts), bool)
    is_copied[recurring] = _are_copied(search, recurring) | np.isin(recurring, near)
    equal = np.flatnonzero(is_copied[kinds])
    pairs = [firsts[near], np.array([equal, firsts[kinds[equal]]])]
    return np.hstack([*pairs, _all_repeated(columns, labels)] if labels else pairs)


def _all_repeated(columns: Sequence[Column], labels: Column) -> np.ndarray:
    """Coarse rows, if none is alone with its label. Chance leaves singles beside so many pairs.

    Copies may differ in one column, such as the time at which they were saved.
    """
    n_rows = len(labels.values)
    by_fineness = sorted((c.values for c in columns), key=lambda values: len(np.unique(values)))
    for values in (by_fineness, by_fineness[:-1]):
        counts = np.bincount(_distinct(row_keys([*values, labels.values], n_rows))[1])
        if 1 < counts.min() <= _FEW_COPIES and (counts == counts.min()).sum() >= _MANY_SETS:
            return pairs_of(_distinct(row_keys(values, n_rows))[1])
    return np.zeros((2, 0), np.int64)


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row with each key, and each row's number among those."""
    rows = np.arange(len(keys))
    if np.diff(np.sort(keys)).all():
        return rows, rows
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # The table's, so that a change of units changes nothing.
    return firsts[order], np.argsort(order)[kinds]


def _are_copied(search: Search, rows: np.ndarray) -> np.ndarray:
    """Which of the `rows` that recur do so beyond chance. The more recur, the less it takes."""
    own = -np.log(search.places.widths[rows]).sum(axis=1, dtype=float)
    chances = search.n_rows * np.exp(-own)  # were the columns independent
    level = _FALSE_SHARE * len(rows) / search.n_rows
    doubted = np.flatnonzero(chances < level)
    reach = search.reach(len(doubted))
    for start in range(0, len(doubted), _MOST_BATCH_ROWS):
        some = doubted[start : start + _MOST_BATCH_ROWS]
        ranked = -np.sort(-search.neighbors(rows[some], reach).evidence, axis=1)[
            :, :MOST_COPIES
        ]
        # The rows in a box around it, over the cells in that box, are the chance of one cell.
        densities = np.arange(2, ranked.shape[1] + 2) * np.exp(ranked - own[some, None])
        chances[some] = densities.max(axis=1)
    are_copied = chances < level
    return are_copied | (2 * are_copied.sum() > search.n_rows)


def _near_pairs(search: Search, labels: Column | None) -> np.ndarray:
    """Some rows at random, and then the likeliest for as long as copies turn up."""
    n_rows = search.n_rows
    n_batch = n_rows if search.is_exact else _BATCH_ROWS
    random = np.random.default_rng(0)
    found = search.neighbors(random.choice(n_rows, n_batch, replace=False))
    least = [least_gap(gaps, found, labels) for gaps in find_gaps(found, n_rows)]
    links = [_links(search, found, least)]
    is_tried = np.zeros(n_rows, bool)
    is_tried[found.rows] = True
    is_joined = np.zeros(n_rows, bool)
    # Jittered, since both rows of a pair would otherwise be tried in one batch.
    waiting = np.argsort(random.random(n_rows) - search.best_evidence())
    waiting = waiting[~is_tried[waiting]]
    reach = search.reach(n_batch)
    while len(waiting):
        rows, waiting = np.split(waiting, [n_batch])
        links.append(_links(search, search.neighbors(rows, reach), least))
        is_tried[rows] = True
        owners, copies = links[-1][0]
        counts = np.unique(owners, return_counts=True)[1]
        if len(counts) < _WORTH_GOING_ON * len(rows):
            break
        is_joined[copies] = True
        waiting = waiting[~is_joined[waiting]]
        reach = search.reach(len(waiting), n_copies=int(np.quantile(counts, 0.9)))
        n_batch = min(2 * n_batch, _MOST_BATCH_ROWS)
    pairs, sizes = map(np.hstack, zip(*links, strict=True))
    is_mutual = _are_mutual(pairs, is_tried)
    return _without_chains(pairs[:, is_mutual], sizes[is_mutual], n_rows)


def _links(
    search: Search, found: Neighbors, least: list[float]
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a row and its copy, and the size of the gap behind each."""
    sizes = np.zeros(found.others.shape, np.float32)
    for gaps, size in zip(find_gaps(found, search.n_rows), least, strict=True):
        counted = np.where(gaps.sizes > size, gaps.sizes, 0)
        np.maximum(sizes, counted[:, None] * gaps.are_above, out=sizes)
    # A row that was saved with fewer digits needs no gap.
    nearest = np.arange(len(sizes)), found.evidence.argmax(axis=1)
    ranks = search.places.ranks
    steps = np.abs(ranks[found.others[nearest]] - ranks[found.rows]).max(axis=1)
    is_rounded = (steps < _ROUNDING) & (found.evidence[nearest] > 2 * np.log(search.n_rows))
    sizes[nearest] = np.where(is_rounded, np.inf, sizes[nearest])
    owners, places = np.nonzero(sizes)
    return np.array([found.rows[owners], found.others[owners, places]]), sizes[owners, places]


def _are_mutual(pairs: np.ndarray, is_tried: np.ndarray) -> np.ndarray:
    """A lone row may have a whole cluster above its gap. That cluster does not have it."""
    forth, back = (ends[0] * len(is_tried) + ends[1] for ends in (pairs, pairs[::-1]))
    asked = np.flatnonzero(is_tried[pairs[1]])
    are_mutual = np.ones(len(forth), bool)
    are_mutual[asked] = np.isin(back[asked], forth[asked])
    return are_mutual


def _without_chains(pairs: np.ndarray, sizes: np.ndarray, n_rows: int) -> np.ndarray:
    """Where a set has grown far past the usual one, its narrowest gaps are let go."""
    if not len(sizes):
        return pairs
    most = 2 * (np.median(np.unique(pairs[0], return_counts=True)[1]) + 1)
    for size in _TRIED_GAPS:
        if sizes.min(initial=size) < size:
            sets = components(pairs, n_rows)
            is_kept = (sizes >= size) | (np.bincount(sets)[sets[pairs[0]]] <= most)
            pairs = pairs[:, is_kept]
            sizes = sizes[is_kept]
    return pairs
