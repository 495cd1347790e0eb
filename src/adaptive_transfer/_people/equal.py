"""Which equal rows are copies, and which are equal only because the columns are coarse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._inference.sampling import pairs_of
from .agreement import agree_better, differences
from .gaps import MOST_COPIES
from .keys import row_keys
from .places import Column
from .search import MOST_BATCH_ROWS, Search

_FALSE_SHARE = 0.25  # at most, of the equal rows that are taken for copies
_FEW_COPIES = 6  # More of each row are the replicates of a design.
_MANY_SETS = 20
_MOST_SETS_READ = 2_000
_N_NEAREST = 4
_MOST_COUNTED = 3  # of a row's copies, so that one large set cannot decide
_FULL = 0.95  # the share of the cells around a row that have one too
_ROOMY = 1 / 3  # the share of rows with less, from which a table is not full
_SOME_SINGLES = 0.05


class Distinct(NamedTuple):
    """Numbers follow the table's order, so that a change of units changes nothing."""

    firsts: np.ndarray  # the first row with each key
    numbers: np.ndarray  # of each row, among those

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Distinct":
        rows = np.arange(len(columns[0].values))
        keys = row_keys((column.values for column in columns), len(rows))
        if np.diff(np.sort(keys)).all():
            return cls(rows, rows)
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return cls(firsts[order], np.argsort(order)[numbers])

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.numbers)

    def recurring(self, columns: Sequence[Column], fewest: int = 2) -> np.ndarray:
        """An empty row is nobody's."""
        found = np.flatnonzero(self.counts >= fewest)
        values = np.array([column.values[self.firsts[found]] for column in columns])
        return found[np.nan_to_num(values).any(axis=0)]

    def pairs(self, copied: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(np.isin(self.numbers, copied))
        return np.array([rows, self.firsts[self.numbers[rows]]])


def are_unlikely(search: Search, rows: np.ndarray) -> np.ndarray:
    """Which of the `rows` that recur do so beyond chance. The more recur, the less it takes."""
    chances = search.n_rows * np.exp(-_rarity(search, rows))  # were the columns independent
    level = _FALSE_SHARE * len(rows) / search.n_rows
    doubted = np.flatnonzero(chances < level)
    reach = search.reach(len(doubted))
    for start in range(0, len(doubted), MOST_BATCH_ROWS):
        some = doubted[start : start + MOST_BATCH_ROWS]
        evidence = search.neighbors(rows[some], reach).evidence
        chances[some] = _crowding(evidence, _rarity(search, rows[some]))
    are_copied = chances < level
    return are_copied | (2 * are_copied.sum() > search.n_rows)


def share_labels(
    search: Search, rows: np.ndarray, distinct: Distinct, labels: Column, is_ordered: bool
) -> bool:
    """Whether some `rows` agree with their equals far better than with the nearest others.

    In a full table that shows only that each cell has a rule of its own, unless the finest
    column `is_ordered` and some cells have a single row.
    """
    if not len(rows):
        return False
    found = search.neighbors(rows[:: len(rows) // _MOST_SETS_READ + 1])
    rows = found.rows
    firsts = distinct.firsts
    n_others = distinct.counts[rows] - 1
    steps = differences(labels, slice(None), firsts[distinct.numbers])
    within = np.bincount(distinct.numbers, steps)[rows] / n_others
    nearest = np.take_along_axis(found.others, np.argsort(-found.evidence)[:, :_N_NEAREST], 1)
    beside = differences(labels, firsts[rows, None], firsts[nearest]).mean(axis=1)
    weights = np.minimum(n_others, _MOST_COUNTED)
    rarity = _rarity(search, rows)
    crowding = np.maximum(_crowding(found.evidence, rarity), search.n_rows * np.exp(-rarity))
    has_room = np.mean(crowding < _FULL) > _ROOMY
    has_room |= is_ordered and np.mean(distinct.counts == 1) > _SOME_SINGLES
    return bool(has_room) and agree_better(within, beside, labels, weights=weights)


def never_alone(finest_first: Sequence[Column], labels: Column) -> np.ndarray:
    """Pairs of coarse rows, if none is alone with its label, or none of one class is.

    Chance leaves singles beside so many pairs. Copies may differ in the finest of several
    columns, such as the time at which they were saved.
    """
    can_differ = len(finest_first) > 2 and not finest_first[0].is_category
    for columns in (finest_first, *[finest_first[1:]] * can_differ):
        labelled = Distinct.of([*columns, labels])
        counts = labelled.counts
        classes = labels.values[labelled.firsts] * labels.is_category
        for sets in (np.ones(len(counts), bool), *(classes == c for c in np.unique(classes))):
            fewest = counts[sets].min()
            if 1 < fewest <= _FEW_COPIES and (counts[sets] == fewest).sum() >= _MANY_SETS:
                numbers = Distinct.of(columns).numbers
                is_copied = np.isin(numbers, numbers[labelled.firsts[sets]])
                return pairs_of(np.where(is_copied, numbers, -1))
    return np.zeros((2, 0), np.int64)


def _rarity(search: Search, rows: np.ndarray) -> np.ndarray:
    return -np.log(search.places.widths[rows]).sum(axis=1, dtype=float)


def _crowding(evidence: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """The rows in a box around each, over the cells in that box, are the chance of one cell."""
    ranked = -np.sort(-evidence, axis=1)[:, :MOST_COPIES]
    densities = np.arange(2, ranked.shape[1] + 2) * np.exp(ranked - rarity[:, None])
    return densities.max(axis=1)
