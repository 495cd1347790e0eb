"""Points rounded to a 16-bit grid, and laid out for the scan."""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel
from .simd import STRIP, TILE_ROWS

ALWAYS, NEVER = -(2**31), 2**31 - 1  # offsets of rows off the grid, and of padding
STRIP_ROWS = STRIP * TILE_ROWS


class Points(NamedTuple):
    """Points rounded to the grid."""

    packed: np.ndarray  # (n, 1 + n_pairs) int32: half the squared norm, then the pairs
    errors: np.ndarray  # (n,) distance moved by rounding; 0 only if keys are exact


def to_grid(X: np.ndarray, centre: np.ndarray, step: float, radius: float) -> Points:
    packed = np.zeros((len(X), 1 + (X.shape[1] + 1) // 2), np.int32)
    points = Points(packed, np.zeros(len(X)))
    _fill_points(X, centre, step, radius, points, packed.view(np.int16))
    return points


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, np.int32)
    return memory[-memory.ctypes.data // 4 % 16 :][:size].reshape(shape)


def tile(packed: np.ndarray) -> np.ndarray:
    """Transpose each TILE_ROWS rows, and pad to whole strips."""
    n_whole, n_left = divmod(len(packed), TILE_ROWS)
    n_tiles = -(-len(packed) // STRIP_ROWS) * STRIP
    tiles = aligned_zeros((n_tiles, packed.shape[1], TILE_ROWS))
    tiles[n_whole:, 0] = NEVER
    whole = packed[: n_whole * TILE_ROWS].reshape(n_whole, TILE_ROWS, packed.shape[1])
    tiles[:n_whole] = whole.transpose(0, 2, 1)
    if n_left:
        tiles[n_whole, :, :n_left] = packed[-n_left:].T
    return tiles


@kernel
def _fill_points(
    X: np.ndarray,
    centre: np.ndarray,
    step: float,
    radius: float,
    points: Points,
    halves: np.ndarray,
) -> None:
    binary = math.frexp(step)[0] == 0.5
    for row in range(len(X)):
        norm = error = largest = 0.0
        moved = not binary
        for column in range(len(centre)):
            exact = (X[row, column] - centre[column]) / step
            rounded = np.rint(exact)
            halves[row, 2 + column] = max(min(rounded, 32767.0), -32767.0)
            norm += rounded * rounded
            error += (exact - rounded) ** 2
            largest = max(largest, abs(rounded))
            offset, value = rounded * step, X[row, column]
            moved |= (centre[column] + offset != value) | (value - centre[column] != offset)
        points.errors[row] = 1e-3 if moved or norm % 2 else 0.0  # Covers float64 too.
        if norm <= radius * radius and largest <= 32767:
            points.packed[row, 0] = norm // 2
            points.errors[row] += np.sqrt(error)
        else:
            points.packed[row, 0], points.errors[row] = ALWAYS, 1e-3
            for entry in range(1, points.packed.shape[1]):
                points.packed[row, entry] = 0
