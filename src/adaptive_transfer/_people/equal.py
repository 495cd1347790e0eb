"""Which equal rows are copies, and which are equal only because the columns are coarse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from .agreement import agree_better, differences
from .gaps import MOST_COPIES
from .keys import row_keys
from .places import Column
from .search import MOST_BATCH_ROWS, Neighbors, Search

_FALSE_SHARE = 0.25  # at most, of the equal rows that are taken for copies
_FEW_COPIES = 6  # More of each row, all with one label, are the replicates of a design.
_MANY_COPIES = 7
_FAR_MORE = 5
_NEARLY_ALL = 0.85
_UNLIKELY = 0.01
_MORE_PAIRS = 1.3
_MANY_SETS = 20
_MOST_SETS_READ = 2_000
_N_NEAREST = 4
_N_AROUND = 12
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


def are_unlikely(search: Search, rows: np.ndarray, leeway: float = 1.0) -> np.ndarray:
    """Which of the `rows` that recur do so beyond chance. The more recur, the less it takes."""
    chances = search.n_rows * np.exp(-_rarity(search, rows))  # were the columns independent
    level = leeway * _FALSE_SHARE * len(rows) / search.n_rows
    doubted = np.flatnonzero(chances < level)
    reach = search.reach(len(doubted))
    for start in range(0, len(doubted), MOST_BATCH_ROWS):
        some = doubted[start : start + MOST_BATCH_ROWS]
        evidence = search.neighbors(rows[some], reach).evidence
        chances[some] = _crowding(evidence, _rarity(search, rows[some]))
    are_copied = chances < level
    return are_copied | (2 * are_copied.sum() > search.n_rows)


def stand_out(
    search: Search, rows: np.ndarray, distinct: Distinct, is_wary: bool
) -> np.ndarray:
    """Which of the `rows` recur far more often than their values, or the rows around, do.

    A survey's typical answers have rare ones beside them, but a common one too. If it
    `is_wary` of those, a row must stand out from every row around.
    """
    counts = distinct.counts
    shares = search.places.widths[rows] + 1 / search.n_rows
    expected = len(distinct.numbers) * shares.prod(axis=1, dtype=float)
    do_so = counts[rows] > np.maximum(_MANY_COPIES, _FAR_MORE * expected)
    if do_so.any():
        found = search.neighbors(rows[do_so])
        around = np.median(counts[_nearest(found)], axis=1)
        if is_wary:
            around = counts[_nearest(found, _N_AROUND)].max(axis=1)
        do_so[do_so] = counts[rows[do_so]] > _FAR_MORE * around
    return do_so


def share_labels(
    search: Search,
    rows: np.ndarray,
    distinct: Distinct,
    columns: Sequence[Column],
    labels: Column,
) -> bool:
    """Whether some `rows` agree with their equals far better than other rows can predict.

    In a full table that shows only that each cell has a rule of its own, unless the finest
    column is ordered and some cells have a single row.
    """
    if not (len(rows) and _exceed_chance(distinct, columns)):
        return False
    found = search.neighbors(rows[:: len(rows) // _MOST_SETS_READ + 1])
    rows = found.rows
    firsts = distinct.firsts
    rarity = _rarity(search, rows)
    crowding = np.maximum(_crowding(found.evidence, rarity), search.n_rows * np.exp(-rarity))
    has_singles = np.mean(distinct.counts == 1) > _SOME_SINGLES
    if np.mean(crowding < _FULL) < _ROOMY and (columns[0].is_category or not has_singles):
        return False
    steps = differences(labels, slice(None), firsts[distinct.numbers])
    within = np.bincount(distinct.numbers, steps)[rows] / (distinct.counts[rows] - 1)
    beside = differences(labels, firsts[rows, None], firsts[_nearest(found)]).mean(axis=1)
    weights = np.minimum(distinct.counts[rows] - 1, _MOST_COUNTED)
    return agree_better(within, beside, labels, weights=weights)


def have_one_label(distinct: Distinct, columns: Sequence[Column], labels: Column) -> np.ndarray:
    """Whether nearly all the rows that are equal to each one do, as strangers would not."""
    labelled = Distinct.of([*columns, labels])
    owners = distinct.numbers[labelled.firsts]
    sizes = distinct.counts[owners]
    alike = Distinct.of([labels])
    shares = alike.counts[alike.numbers[labelled.firsts]] / len(labels.values)
    is_unlikely = bdtrc(labelled.counts - 1, sizes, shares) < _UNLIKELY
    leads = is_unlikely & (labelled.counts >= _NEARLY_ALL * sizes)
    return np.isin(np.arange(len(distinct.firsts)), owners[leads])


def in_multiples(finest_first: Sequence[Column], labels: Column) -> np.ndarray:
    """Pairs of coarse rows, if their counts with a label, or with one class, have a divisor.

    Copies may differ in the finest of several columns, such as the time of their saving.
    """
    finest, *others = finest_first
    can_differ = len(others) > 1 and not finest.is_category
    for columns in (finest_first, *[others] * can_differ):
        labelled = Distinct.of([*columns, labels])
        counts = labelled.counts
        classes = labels.values[labelled.firsts] * labels.is_category
        for sets in (np.ones(len(counts), bool), *(classes == c for c in np.unique(classes))):
            n_copies = np.gcd.reduce(counts[sets])
            if n_copies == 1 or sets.sum() < _MANY_SETS:
                continue
            if n_copies <= _FEW_COPIES or len(counts) > len(Distinct.of(columns).firsts):
                rows = np.lexsort((finest.values, labelled.numbers))
                rows = rows[sets[labelled.numbers[rows]]]
                return np.array([rows, rows[::n_copies].repeat(n_copies)])
    return np.zeros((2, 0), np.int64)


def _exceed_chance(distinct: Distinct, columns: Sequence[Column]) -> bool:
    """Whether more pairs of rows are equal than would be if the columns were independent."""

    def chance(counts: np.ndarray) -> float:
        return float(counts @ (counts - 1) / (counts.sum() * (counts.sum() - 1)))

    expected = np.prod([chance(np.unique(c.values, return_counts=True)[1]) for c in columns])
    return bool(chance(distinct.counts) > _MORE_PAIRS * expected)


def _nearest(found: Neighbors, count: int = _N_NEAREST) -> np.ndarray:
    return np.take_along_axis(found.others, np.argsort(-found.evidence)[:, :count], axis=1)


def _rarity(search: Search, rows: np.ndarray) -> np.ndarray:
    return -np.log(search.places.widths[rows]).sum(axis=1, dtype=float)


def _crowding(evidence: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """The rows in a box around each, over the cells in that box, are the chance of one cell."""
    ranked = -np.sort(-evidence, axis=1)[:, :MOST_COPIES]
    densities = np.arange(2, ranked.shape[1] + 2) * np.exp(ranked - rarity[:, None])
    return densities.max(axis=1)
