"""Ridge logistic regression by Newton's method, with weights and an offset."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

_MOST_STEPS = 40
_TOLERANCE = 0.01  # of the log posterior
_BLOCK_ROWS = 2048

Solver = Callable[[np.ndarray], np.ndarray]


def fit_logistic(
    features: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray | float = 1.0,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The most probable coefficients under a standard normal prior.

    Scale a feature to change its prior. Each step is halved until it helps: full steps
    diverge on separable rows. The Hessian is most of the work, so it is kept for as long
    as the gains shrink quickly.
    """
    n_rows, n_features = features.shape
    gram = features @ features.T if n_rows < n_features else None
    coefficients, logits = np.zeros(n_features), np.zeros(n_rows) + offset

    def loss(coefficients: np.ndarray, logits: np.ndarray) -> float:
        misfit = counts * (np.logaddexp(0, logits) - y * logits)
        return float(misfit.sum() + coefficients @ coefficients / 2)

    current, gain, solve = loss(coefficients, logits), np.inf, None
    for _ in range(_MOST_STEPS if n_rows else 0):
        fitted = expit(logits)
        solve = solve or _invert_hessian(
            features, gram, np.sqrt(counts * fitted * (1 - fitted))
        )
        step = solve(features.T @ (counts * (y - fitted)) - coefficients)
        change, length = features @ step, 1.0
        while (new := loss(coefficients + step, logits + change)) > current and length > 1e-4:
            step, change, length = step / 2, change / 2, length / 2
        coefficients, logits = coefficients + step, logits + change
        if current - new > gain / 4 or length < 1:
            solve = None
        current, gain = new, current - new
        if gain < _TOLERANCE and (solve or gain < _TOLERANCE / 10):
            break
    return coefficients


def combine(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """`features @ coefficients`, but rounding the same way in a batch of any size."""
    return np.einsum("ij,j->i", np.ascontiguousarray(features), coefficients)


def _invert_hessian(features: np.ndarray, gram: np.ndarray | None, roots: np.ndarray) -> Solver:
    """Through the dual system if `gram` is given, because then that is the smaller."""
    if gram is not None:
        dual = _invert_shifted(roots[:, None] * gram * roots)
        return lambda vector: vector - (roots * dual(roots * (features @ vector))) @ features
    hessian = np.zeros((features.shape[1],) * 2)
    for start in range(0, len(features), _BLOCK_ROWS):  # Keeps temporaries small.
        rows = slice(start, start + _BLOCK_ROWS)
        scaled = features[rows] * roots[rows, None]
        hessian += scaled.T @ scaled
    return _invert_shifted(hessian)


def _invert_shifted(matrix: np.ndarray) -> Solver:
    """A solver of (matrix + I) x = vector. The matrix is overwritten."""
    matrix.flat[:: len(matrix) + 1] += 1
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return partial(cho_solve, factor, check_finite=False)
