"""Rows that are equal, or far closer than chance makes them, in some columns."""

from collections.abc import Sequence

import numpy as np

from .equal import Distinct, are_unlikely, never_alone, share_labels
from .gaps import MOST_COPIES
from .near import near_pairs
from .places import Column, Places, by_fineness
from .search import Search

_FEWEST_ROWS = 15  # distinct ones. Fewer are the cells of a design.
_LARGE_SET = 20  # rows, from which they make their own values look common
_LARGEST_SHARE = 0.3  # of the rows, in such sets. More are the cells of a design.


def find_copies(
    columns: Sequence[Column], labels: Column | None, n_jobs: int | None
) -> np.ndarray:
    """Pairs of rows: (2, any). `labels` may confirm copies that are not far apart."""
    distinct = Distinct.of(columns)
    firsts = distinct.firsts
    if len(firsts) < _FEWEST_ROWS:
        return np.zeros((2, 0), np.int64)
    columns = by_fineness(columns, firsts)
    search = Search(Places.of(columns, firsts, n_jobs), n_jobs)
    near = near_pairs(search, labels and labels._replace(values=labels.values[firsts]))
    recurring = distinct.recurring(columns)
    is_copied = are_unlikely(search, recurring) | np.isin(recurring, near)
    if labels and share_labels(search, recurring, distinct, labels, not columns[0].is_category):
        is_copied |= distinct.counts[recurring] <= MOST_COPIES
    pairs = [firsts[near], distinct.pairs(recurring[is_copied])]
    pairs += [never_alone(columns, labels)] if labels else []
    return np.hstack([*pairs, _large_sets(columns[1:], n_jobs)] if columns[2:] else pairs)


def _large_sets(columns: Sequence[Column], n_jobs: int | None) -> np.ndarray:
    """Many rows that are equal in these columns, which are all but the finest."""
    distinct = Distinct.of(columns)
    large = distinct.recurring(columns, _LARGE_SET)
    share = distinct.counts[large].sum() / len(distinct.numbers)
    if not 0 < share < _LARGEST_SHARE or len(distinct.firsts) < _FEWEST_ROWS:
        return np.zeros((2, 0), np.int64)
    search = Search(Places.of(columns, distinct.firsts, n_jobs), n_jobs)
    return distinct.pairs(large[are_unlikely(search, large)])
