"""Distances from rows to a few thousand points, with nothing to compile."""

from collections.abc import Callable

import numpy as np

# Coordinates on so coarse a grid multiply and add without rounding, even in float32. So a
# fast matrix product gives a row the same distances in a batch of any size.
RESOLUTION = 2.0**-7

_BLOCK_VALUES = 2**18  # distances, which then stay in the processor's cache


Measure = Callable[[np.ndarray], np.ndarray]  # from points to their squared distances


def snap(points: np.ndarray, resolution: float) -> np.ndarray:
    """To the grid, in float32."""
    return (np.rint(points / resolution) * resolution).astype(np.float32)


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(n_points, n_others)"""
    return _measure_from(others)(points)


def nearest(
    points: np.ndarray, others: np.ndarray, count: int, measure: Measure | None = None
) -> np.ndarray:
    """Each point's nearest `count` others, in order. A tie goes to the earlier."""
    measure = measure or _measure_from(others)
    found = np.empty((len(points), count), np.int64)
    step = max(_BLOCK_VALUES // len(others), 16)
    for start in range(0, len(points), step):
        squares = measure(points[start : start + step])
        if count == 1:
            found[start : start + step, 0] = squares.argmin(axis=1)
            continue
        reach = np.partition(squares, count - 1, axis=1)[:, count - 1, None]
        rows, near = np.divmod(np.flatnonzero(squares <= reach), len(others))
        near = near[np.lexsort((squares[rows, near], rows))]
        firsts = np.searchsorted(rows, np.arange(len(squares)))
        found[start : start + step] = near[firsts[:, None] + np.arange(count)]
    return found


def _measure_from(others: np.ndarray) -> Measure:

    def lengths(rows: np.ndarray) -> list[np.ndarray]:
        return [np.einsum("ij,ij->i", rows, rows), np.ones(len(rows), rows.dtype)]

    right = np.vstack([-2 * others.T, *lengths(others)[::-1]])
    return lambda points: np.maximum(np.column_stack([points, *lengths(points)]) @ right, 0)
