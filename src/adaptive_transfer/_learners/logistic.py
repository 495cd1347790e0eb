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
    diverge on separable rows. The Hessian is most of the work, so it is kept, with BFGS
    updates, for as long as the gains shrink quickly.
    """
    n_rows, n_features = features.shape
    if not n_rows:
        return np.zeros(n_features)
    gram = features @ features.T if n_rows < n_features else None
    coefficients, logits = np.zeros(n_features), np.zeros(n_rows) + offset

    def loss(coefficients: np.ndarray, logits: np.ndarray) -> float:
        misfit = counts * (np.logaddexp(0, logits) - y * logits)
        return float(misfit.sum() + coefficients @ coefficients / 2)

    def slope(coefficients: np.ndarray, logits: np.ndarray) -> np.ndarray:
        return features.T @ (counts * (expit(logits) - y)) + coefficients

    def curvatures(logits: np.ndarray) -> np.ndarray:
        return counts * expit(logits) * expit(-logits)

    current, gradient = loss(coefficients, logits), slope(coefficients, logits)
    # A sample of rows does for the first Hessian. It may miss rare columns, so no other.
    gain, n_sampled = np.inf, max(_BLOCK_ROWS, 4 * n_features)
    solve = _invert_hessian(features, gram, _thin(curvatures(logits), n_sampled))
    for _ in range(_MOST_STEPS):
        step = -solve(gradient)
        change, length = features @ step, 1.0
        while (new := loss(coefficients + step, logits + change)) > current and length > 1e-4:
            step, change, length = step / 2, change / 2, length / 2
        coefficients, logits = coefficients + step, logits + change
        brisk = current - new < gain / 2 and length == 1
        current, gain = new, current - new
        if gain < _TOLERANCE * (1 if brisk else 0.1):
            break
        previous, gradient = gradient, slope(coefficients, logits)
        if brisk:
            solve = _update(solve, step, gradient - previous)
        else:
            solve = _invert_hessian(features, gram, curvatures(logits))
    return coefficients


def combine(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """`features @ coefficients`, but rounding the same way in a batch of any size."""
    return np.einsum("ij,j->i", np.ascontiguousarray(features), coefficients)


def _invert_hessian(
    features: np.ndarray, gram: np.ndarray | None, weights: np.ndarray
) -> Solver:
    """Through the dual system if `gram` is given, because then that is the smaller."""
    if gram is not None:
        roots = np.sqrt(weights)
        dual = _invert_shifted(roots[:, None] * gram * roots)
        return lambda vector: vector - (roots * dual(roots * (features @ vector))) @ features
    hessian = np.zeros((features.shape[1],) * 2)
    used = np.flatnonzero(weights)
    for start in range(0, len(used), _BLOCK_ROWS):  # Keeps temporaries small.
        rows = used[start : start + _BLOCK_ROWS]
        scaled = features[rows]
        scaled *= np.sqrt(weights[rows, None])
        hessian += scaled.T @ scaled
    return _invert_shifted(hessian)


def _thin(weights: np.ndarray, n_kept: int) -> np.ndarray:
    """A systematic sample of the rows, as weights with the same total."""
    if len(weights) <= n_kept:
        return weights
    each = weights.sum() / n_kept
    return each * np.diff(np.floor(np.cumsum(weights) / each + 0.5), prepend=0)


def _update(solve: Solver, step: np.ndarray, response: np.ndarray) -> Solver:
    """BFGS: a solver that also knows the gradient's `response` to a step."""
    curvature = step @ response

    def updated(vector: np.ndarray) -> np.ndarray:
        along = step @ vector / curvature
        rest = solve(vector - along * response)
        return rest + (along - response @ rest / curvature) * step

    return updated


def _invert_shifted(matrix: np.ndarray) -> Solver:
    """A solver of (matrix + I) x = vector. The matrix is overwritten."""
    matrix.flat[:: len(matrix) + 1] += 1
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return partial(cho_solve, factor, check_finite=False)
