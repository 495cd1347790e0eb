"""Each row's likely neighbours, in linear time.

Rows are sorted along a few curves through their space, and compared with those beside them.
"""

from typing import NamedTuple

import numpy as np

from .._threads import map_threads
from .places import Places

MOST_BATCH_ROWS = 20_000  # whose neighbours are held at once

_ALL_PAIRS = 1_000  # rows, up to which each is compared with every other
_BATCH_PAIRS = 2**14  # whose differences stay in the processor's cache
_LEAST_REACH = 2  # rows that are tried on each side, in each order
_MOST_REACH = 32
_AFFORDABLE_PAIRS = 2_000_000


class Neighbors(NamedTuple):
    """For some rows, the others that may be their copies."""

    rows: np.ndarray
    others: np.ndarray  # (n_rows, any)
    evidence: np.ndarray  # 0 for the row itself, and for one that is listed twice
    nearness: np.ndarray


class Search:
    def __init__(self, places: Places, n_jobs: int | None) -> None:
        self.places = places
        self._n_jobs = n_jobs
        self.n_rows = places.n_rows
        self.is_exact = self.n_rows <= _ALL_PAIRS
        self._orders = [] if self.is_exact else places.orders(n_jobs)
        self._positions = [_inverse(order) for order in self._orders]

    def reach(self, n_tried: int, n_copies: int = 0) -> int:
        """How far each of so many rows can afford to look. It must see past its own copies."""
        affordable = _AFFORDABLE_PAIRS // (2 * len(self._orders) * n_tried + 1)
        return min(max(affordable, n_copies + _LEAST_REACH), _MOST_REACH)

    def best_evidence(self) -> np.ndarray:
        """That of each row with the rows right beside it."""

        def along(order: np.ndarray) -> np.ndarray:
            between = np.zeros(self.n_rows + 1, np.float32)
            for start in range(0, self.n_rows - 1, _BATCH_PAIRS):
                rows = order[start : start + _BATCH_PAIRS + 1]
                differences = np.diff(self.places.ranks.take(rows, axis=0), axis=0)[:, None]
                evidence = self.places.evidence(differences, rows[1:])[:, 0]
                between[start + 1 : start + len(rows)] = evidence
            best = np.empty(self.n_rows, np.float32)
            best[order] = np.maximum(between[1:], between[:-1])
            return best

        return np.max(
            [np.zeros(self.n_rows), *map_threads(along, self._orders, self._n_jobs)], axis=0
        )

    def neighbors(self, rows: np.ndarray, reach: int = _MOST_REACH) -> Neighbors:
        others = self._beside(rows, reach)
        ranks = self.places.ranks
        evidence = np.empty(others.shape, np.float32)
        nearness = np.empty(others.shape, np.float32)
        step = max(_BATCH_PAIRS // others.shape[1], 1)

        def compare(start: int) -> None:
            some = slice(start, start + step)
            differences = ranks.take(others[some], axis=0)
            differences -= ranks[rows[some], None]
            nearness[some] = self.places.nearness(differences, rows[some])
            evidence[some] = self.places.evidence(differences, rows[some])

        map_threads(compare, range(0, len(rows), step), self._n_jobs)
        is_idle = (others == rows[:, None]) | (np.diff(others, axis=1, prepend=-1) == 0)
        evidence[is_idle] = 0
        nearness[is_idle] = 0
        return Neighbors(rows, others, evidence=evidence, nearness=nearness)

    def _beside(self, rows: np.ndarray, reach: int) -> np.ndarray:
        if self.is_exact:
            return np.tile(np.arange(self.n_rows), (len(rows), 1))
        steps = np.r_[-reach:0, 1 : reach + 1]
        pairs = zip(self._orders, self._positions, strict=True)
        windows = [order.take(at[rows, None] + steps, mode="wrap") for order, at in pairs]
        return np.sort(np.hstack(windows), axis=1)


def _inverse(order: np.ndarray) -> np.ndarray:
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    return positions
