"""Rows that are equal, or far closer than chance makes them, in some columns."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from .agreement import follow_a_rule
from .equal import Distinct, are_unlikely, have_one_label, in_multiples, share_labels, stand_out
from .gaps import MOST_COPIES
from .keys import row_keys
from .near import near_pairs
from .places import Column, Places, by_fineness
from .search import Search

_FEWEST_ROWS = 15  # distinct ones. Fewer are the cells of a design.
_USUAL_MODES = 3  # So many rows may stand out by being typical.
_LARGE_SET = 20  # rows, from which they make their own values look common
_LARGEST_SHARE = 0.3  # of the rows, in such sets. More are the cells of a design.
_MOST_ROWS_READ = 2_000
_MOST_OCCASIONS = 12
_MOST_COLUMNS_TRIED = 30
_FAR_FEWER = 0.7  # distinct rows without the column of occasions, for each one with it
_LEEWAY = 2.0  # So sharp a fall is itself unlikely, so each set has less to show.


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
        pairs.append(
            distinct.pairs(recurring[stand_out(search, recurring, distinct, is_wary=True)])
        )
    if columns[2:]:
        pairs += [_large_sets(columns[1:], n_jobs), _on_several_occasions(columns, n_jobs)]
    return np.hstack(pairs)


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
    is_copied = stand_out(search, rows, distinct, is_wary=False)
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
    if share >= _LARGEST_SHARE:
        return np.zeros((2, 0), np.int64)
    return _beyond_chance(columns, distinct, large, n_jobs)


def _on_several_occasions(finest_first: Sequence[Column], n_jobs: int | None) -> np.ndarray:
    """Rows that are equal but for a coarse column, such as the eye, and any that it sets."""
    finest = finest_first[0].values
    # Rows that are alike in one column, so that those of one person are all among them.
    rows = np.argpartition(finest, min(_MOST_ROWS_READ, len(finest) - 1))[:_MOST_ROWS_READ]
    keys = np.array([row_keys([column.values[rows]], len(rows)) for column in finest_first])
    # Each column is mixed in a way of its own, so that any of them can be summed.
    keys *= np.random.default_rng(0).integers(2**63, size=(len(keys), 1), dtype=np.uint64) | 1

    def n_distinct(are_read: np.ndarray) -> int:
        return len(np.unique(keys[are_read].sum(axis=0)))

    everything = np.ones(len(keys), bool)
    choices = [everything]
    for occasions in keys[:_MOST_COLUMNS_TRIED]:
        _, firsts, numbers = np.unique(occasions, return_index=True, return_inverse=True)
        if len(firsts) <= _MOST_OCCASIONS:
            choices.append((keys != keys[:, firsts[numbers]]).any(axis=1))
    are_read = min((c for c in choices if c.sum() > 1), key=n_distinct)
    if n_distinct(are_read) > _FAR_FEWER * n_distinct(everything):
        return np.zeros((2, 0), np.int64)
    columns = list(compress(finest_first, are_read))
    distinct = Distinct.of(columns)
    return _beyond_chance(columns, distinct, distinct.recurring(columns), n_jobs, _LEEWAY)


def _beyond_chance(
    columns: Sequence[Column],
    distinct: Distinct,
    recurring: np.ndarray,
    n_jobs: int | None,
    leeway: float = 1.0,
) -> np.ndarray:
    if not len(recurring) or len(distinct.firsts) < _FEWEST_ROWS:
        return np.zeros((2, 0), np.int64)
    search = Search(Places.of(columns, distinct.firsts, n_jobs), n_jobs)
    return distinct.pairs(recurring[are_unlikely(search, recurring, leeway)])
