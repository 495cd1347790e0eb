"""The exact order of neighbours: by float64 squared distance, and then by row."""

import numpy as np
from numba import uint64

from .jit import inlined
from .simd import prefetch
from .state import Workspace


@inlined
def squared_distance(X: np.ndarray, row: int, queries: np.ndarray, query: int) -> float:
    """The distance that defines the order: float64, summed in column order."""
    total = 0.0
    for column in range(X.shape[1]):
        difference = X[uint64(row), column] - queries[uint64(query), column]
        total += difference * difference
    return total


@inlined
def measure(
    X: np.ndarray, queries: np.ndarray, query: int, space: Workspace, at: int, end: int
) -> None:
    """Give `at:end` their exact keys, four at once: one sum waits on each addition."""
    keys, rows = space.sorted_keys, space.sorted_rows
    fetched = at
    for first in range(at, end, 4):
        while fetched < min(first + 12, end):
            for column in range(0, X.shape[1], 8):
                prefetch(X, rows[fetched], column)
            fetched += 1
        second, third = min(first + 1, end - 1), min(first + 2, end - 1)
        fourth = min(first + 3, end - 1)
        a = b = c = d = 0.0
        for column in range(X.shape[1]):
            centre = queries[uint64(query), column]
            a += (X[rows[uint64(first)], column] - centre) ** 2
            b += (X[rows[uint64(second)], column] - centre) ** 2
            c += (X[rows[uint64(third)], column] - centre) ** 2
            d += (X[rows[uint64(fourth)], column] - centre) ** 2
        keys[first], keys[second], keys[third], keys[fourth] = a, b, c, d


@inlined
def sort(keys: np.ndarray, rows: np.ndarray, start: int, fresh: int, end: int) -> None:
    """Shellsort `start:end` by key and then row, given that `start:fresh` is sorted."""
    gap = 1
    if end - fresh > 64:
        # Large shells are mostly ties, which arrive in row order.
        while fresh < end and (
            fresh == start or (keys[fresh - 1], rows[fresh - 1]) < (keys[fresh], rows[fresh])
        ):
            fresh += 1
        while 9 * gap < end - fresh:
            gap, fresh = 3 * gap + 1, start
    while gap:
        for item in range(max(fresh, start + gap), end):
            key, row = keys[uint64(item)], rows[uint64(item)]
            slot = item
            while slot >= start + gap:
                before = uint64(slot - gap)
                if keys[before] < key or (keys[before] == key and rows[before] < row):
                    break
                keys[uint64(slot)], rows[uint64(slot)] = keys[before], rows[before]
                slot -= gap
            keys[uint64(slot)], rows[uint64(slot)] = key, row
        gap //= 3
