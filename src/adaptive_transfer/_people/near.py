"""Distinct rows that are far closer than chance makes them."""

import numpy as np

from .._inference.sampling import components
from .gaps import find_gaps, least_gap
from .places import Column
from .search import MOST_BATCH_ROWS, Neighbors, Search

_BATCH_ROWS = 500
_WORTH_GOING_ON = 0.1  # the share of a batch that has copies
_ROUNDING = 5e-4  # the most that it moves a rank
_TRIED_GAPS = (2.5, 3.0, 4.0, 6.0, 8.0, 13.0)  # to part a chain of several people


def near_pairs(search: Search, labels: Column | None) -> np.ndarray:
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
        n_batch = min(2 * n_batch, MOST_BATCH_ROWS)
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
