"""Rows that are equal, or far closer than chance makes them, in some columns."""

from collections.abc import Sequence

import numpy as np

from .agreement import follow_a_rule
from .equal import Distinct, are_unlikely, have_one_label, in_multiples, share_labels, stand_out
from .gaps import MOST_COPIES
from .near import near_pairs
from .places import Column, Places, by_fineness
from .search import Search

_FEWEST_ROWS = 15  # distinct ones. Fewer are the cells of a design.
_USUAL_MODES = 3  # So many rows may stand out by being typical.
_LARGE_SET = 20  # rows, from which they make their own values look common
_LARGEST_SHARE = 0.3  # of the rows, in such sets. More are the cells of a design.


def find_copies(
    columns: Sequence[Column], labels: Column | None, n_jobs: int | None
) -> np.ndarray:
    """Pairs of rows: (2, any). `labels` may confirm copies that are not far apart."""
    distinct = Distinct.of(columns)
    firsts = distinct.firsts
    if len(firsts) < _FEWEST_ROWS:
        return distinct.pairs(np.arange(len(firsts) * _are_measured(columns, firsts)))
    columns = by_fineness(columns, firsts)
    search = Search(Places.of(columns, firsts, n_jobs), n_jobs)
    near = near_pairs(search, labels and labels._replace(values=labels.values[firsts]))
    recurring = distinct.recurring(columns)
    is_copied = are_unlikely(search, recurring) | np.isin(recurring, near)
    pairs = [firsts[near], distinct.pairs(recurring[is_copied])]
    if labels:
        pairs.append(_shown_by_labels(search, recurring, distinct, columns, labels))
    else:
        pairs.append(distinct.pairs(recurring[stand_out(search, recurring, distinct)]))
    return np.hstack([*pairs, _large_sets(columns[1:], n_jobs)] if columns[2:] else pairs)


def _shown_by_labels(
    search: Search,
    rows: np.ndarray,
    distinct: Distinct,
    columns: Sequence[Column],
    labels: Column,
) -> np.ndarray:
    """Pairs of coarse rows. Where a rule gives the labels, strangers agree too."""
    pairs = in_multiples(columns, labels)
    if pairs.shape[1] == len(distinct.numbers) or not len(rows):
        return pairs
    is_copied = stand_out(search, rows, distinct)
    is_copied &= have_one_label(distinct, columns, labels)[rows]
    is_copied &= is_copied.sum() > _USUAL_MODES
    if share_labels(search, rows, distinct, columns, labels):
        is_copied |= distinct.counts[rows] <= MOST_COPIES
    firsts = distinct.firsts
    if not is_copied.any() or follow_a_rule(columns, labels, firsts, firsts[rows]):
        return pairs
    return np.hstack([pairs, distinct.pairs(rows[is_copied])])


def _are_measured(columns: Sequence[Column], rows: np.ndarray) -> bool:
    """Whether two columns have a fraction of its own for each row, as no design has."""
    values = [column.values[rows] for column in columns]
    return len([v for v in values if np.any(v % 1 > 0) and len(np.unique(v)) == len(v)]) > 1


def _large_sets(columns: Sequence[Column], n_jobs: int | None) -> np.ndarray:
    """Many rows that are equal in these columns, which are all but the finest."""
    distinct = Distinct.of(columns)
    large = distinct.recurring(columns, _LARGE_SET)
    share = distinct.counts[large].sum() / len(distinct.numbers)
    if not 0 < share < _LARGEST_SHARE or len(distinct.firsts) < _FEWEST_ROWS:
        return np.zeros((2, 0), np.int64)
    search = Search(Places.of(columns, distinct.firsts, n_jobs), n_jobs)
    return distinct.pairs(large[are_unlikely(search, large)])
