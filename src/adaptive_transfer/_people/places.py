"""Rows as places, on scales where chance is easy to reckon.

A column becomes each row's rank from 0 to 1. So the distance between two rows is the share
of rows that lie between them, which is the chance that an unrelated row comes as close.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._threads import map_threads

_MOST_ROWS_READ = 4_096  # to learn a column's distribution
_MOST_COLUMNS = 32  # The finest are enough to tell copies,
_FEWEST_COLUMNS = 12  # and a large table can afford only so many
_AFFORDABLE_CELLS = 3_000_000
_N_KNOTS = 32
_LEAST_WIDTH = 1e-4  # Measured values agree this well by rounding, whatever their digits say.
_GAP = -2.0  # as far from every rank as can be
_GOLDEN = 0.618034  # Its multiples spread levels evenly.
_FAR = 0.5  # the distance between unrelated rows, which two levels are given
_FINE = 0.05  # a width
_SPARE_BITS = 4
_N_SHUFFLED_ORDERS = 3
_LARGEST_SHIFT = 0.2


class Column(NamedTuple):
    """Numbers or the codes of levels, with NaN for a gap."""

    values: np.ndarray
    is_category: bool = False
    least_width: float = 0.0  # of a level: the chance of one that no other row has, if known


class Places(NamedTuple):
    """Distinct rows. Both arrays are (n_rows, n_columns)."""

    ranks: np.ndarray  # Whole numbers are added to set levels and gaps apart.
    widths: np.ndarray  # the chance that another row has the very same value

    @classmethod
    def of(cls, columns: Sequence[Column], rows: np.ndarray, n_jobs: int | None) -> "Places":
        """The finest columns come first, and the `rows` are in order."""
        read = _some(rows)
        n_columns = np.clip(_AFFORDABLE_CELLS // len(rows), _FEWEST_COLUMNS, _MOST_COLUMNS)
        columns = columns[:n_columns]
        both = np.empty((2, len(columns), len(rows)), np.float32)

        def fill(place: int) -> None:
            both[0, place], both[1, place] = _place(columns[place], rows, read)

        map_threads(fill, range(len(columns)), n_jobs)
        return cls(*map_threads(lambda each: each.T.copy(), both, n_jobs))

    @property
    def n_rows(self) -> int:
        return len(self.ranks)

    def evidence(self, differences: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Minus the log of the chance that a row is as close in every column, were columns
        independent. `differences` is (n_rows, any, n_columns), and is overwritten.
        """
        np.abs(differences, out=differences)
        differences *= 2
        differences += self.widths.take(rows, axis=0)[:, None]
        np.log(np.minimum(differences, 1, out=differences), out=differences)
        return -np.einsum("ijk->ij", differences)

    def nearness(self, differences: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The same with a ball for the fine columns, for rows that differ a little in each."""
        is_fine = self.widths[rows] < _FINE
        steps = differences.clip(-_FAR, _FAR)
        squares = np.einsum("ijk,ik->ij", steps * steps, is_fine.astype(np.float32))
        radii = np.sqrt(squares / is_fine.sum(axis=1, keepdims=True, dtype=np.float32).clip(1))
        return self.evidence(np.where(is_fine[:, None], radii[..., None], steps), rows)

    def orders(self, n_jobs: int | None) -> list[np.ndarray]:
        """Some orders of the rows, in which copies tend to be next to each other."""
        random = np.random.default_rng(0)
        n_columns = self.ranks.shape[1]
        subsets = [random.permutation(n_columns) for _ in range(_N_SHUFFLED_ORDERS)]
        # Rows that differ freely in some columns are equal in the others, which so have ties.
        widths = self.widths[:_MOST_ROWS_READ]
        tied = np.flatnonzero(
            (np.ptp(widths, axis=0) > 0) & (np.median(widths, axis=0) < _FINE)
        )
        subsets += [tied[:1], tied][: min(len(tied), 2)]
        shifts = _LARGEST_SHIFT * (2 * random.random((len(subsets), n_columns), np.float32) - 1)
        curves = zip(subsets, shifts, strict=True)
        return map_threads(lambda each: np.argsort(self._curve(*each)), curves, n_jobs)

    def _curve(self, columns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Each row's place along a Z-order curve, whose cells are shifted so."""
        n_bits = min(int(np.log2(self.n_rows)) + _SPARE_BITS, 31)
        ranks = self.ranks.take(columns[:n_bits], axis=1)
        ranks -= np.floor(ranks)
        ranks += shifts[: ranks.shape[1]]
        depth = -(-n_bits // ranks.shape[1])
        cells = (ranks.clip(0, 1 - _LEAST_WIDTH, out=ranks) * 2**depth).astype(np.uint32)
        keys = np.zeros(self.n_rows, np.uint64)
        powers = 2 ** np.arange(ranks.shape[1], dtype=np.uint32)[::-1]
        for level in reversed(range(depth)):
            keys <<= np.uint64(ranks.shape[1])
            keys += np.einsum("ij,j->i", (cells >> level) & 1, powers)
        return keys


def by_fineness(columns: Sequence[Column], rows: np.ndarray) -> list[Column]:
    read = _some(rows)
    return sorted(columns, key=lambda column: -_entropy(column.values[read]))


def _some(rows: np.ndarray) -> np.ndarray:
    n_read = min(len(rows), _MOST_ROWS_READ)
    return np.random.default_rng(0).choice(rows, n_read, replace=False)


def _entropy(values: np.ndarray) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-shares @ np.log(shares))


def _place(column: Column, rows: np.ndarray, read: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranks and widths of some rows. A row's own value does not count towards its width."""
    values = column.values if len(rows) == len(column.values) else column.values[rows]
    is_gap = np.isnan(values)
    seen = column.values[read]
    if is_gap.all():
        return np.zeros(len(rows)), np.ones(len(rows))
    if column.is_category:
        codes = np.where(is_gap, 0, values).astype(np.int64)
        ranks = 2 * codes + codes * _GOLDEN % 1
        others = np.bincount(codes[~is_gap], minlength=1)[codes] - 1
        widths = np.maximum(others, column.least_width * len(rows) or 1) / len(rows)
    else:
        ranks, widths = _place_numbers(values, seen[~np.isnan(seen)], len(read))
    if is_gap.any():
        ranks[is_gap] = _GAP
        widths[is_gap] = max(np.isnan(column.values).mean(), _FINE)  # Gaps come in patterns.
    return ranks, widths


def _place_numbers(
    values: np.ndarray, seen: np.ndarray, n_read: int
) -> tuple[np.ndarray, np.ndarray]:
    ends = [np.nanmin(values), np.nanmax(values)]
    distinct, counts = np.unique(np.r_[seen, ends], return_counts=True)
    counts[[0, -1]] = np.maximum(counts[[0, -1]] - 1, 1)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    # Few knots, so that values which nearly agree get ranks which do.
    wanted = np.searchsorted(middles, np.linspace(0, 1, _N_KNOTS)).clip(max=len(counts) - 1)
    knots = np.unique([*wanted, *np.flatnonzero(counts * _N_KNOTS > n_read)])
    ranks = np.interp(values, distinct[knots], middles[knots])
    steps = np.diff(np.interp(distinct, distinct[knots], middles[knots]))
    # Values on a grid are seldom nearer than its step, and often that near.
    least = max(np.quantile(steps, 1 / _N_KNOTS) if len(steps) else 1, _LEAST_WIDTH)
    if counts.max() == 1:
        return ranks, np.full(len(values), least, np.float32)
    return ranks, np.interp(values, distinct, np.maximum((counts - 1) / n_read, least))
