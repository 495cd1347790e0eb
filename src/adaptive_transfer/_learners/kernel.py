"""Closeness to a few landmarks: the basis of a Gaussian process, by Nystrom's method."""

import numpy as np

# Coordinates on so coarse a grid multiply and add without rounding, even in float32. So a
# fast matrix product gives a row the same distances in a batch of any size.
RESOLUTION = 2.0**-7

_JITTER = 1e-4


def snap(points: np.ndarray, resolution: float) -> np.ndarray:
    return (np.rint(points / resolution) * resolution).astype(np.float32)


def squared_distances(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(n_points, n_landmarks), in one matrix product."""

    def lengths(rows: np.ndarray) -> list[np.ndarray]:
        return [np.einsum("ij,ij->i", rows, rows), np.ones(len(rows), rows.dtype)]

    left = np.column_stack([points, *lengths(points)])
    return left @ np.column_stack([-2 * landmarks, *lengths(landmarks)[::-1]]).T


def whitening(among: np.ndarray) -> np.ndarray:
    """The matrix that gives closenesses the kernel as their covariance."""
    from scipy.linalg import cholesky, solve_triangular

    identity = np.eye(len(among))
    return (
        solve_triangular(cholesky(among + _JITTER * identity), identity)
        if len(among)
        else identity
    )
