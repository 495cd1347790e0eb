"""Ridge regression for any outcome, by Newton's method, with weights and an offset."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._outcomes import Outcome

_MOST_STEPS = 40
_TOLERANCE = 0.01  # of the log posterior
_SHORTEST_STEP = 1e-4
_BLOCK_ROWS = 2048

Solver = Callable[[np.ndarray], np.ndarray]


def fit_glm(
    outcome: Outcome,
    features: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray | float = 1.0,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The most probable coefficients under a standard normal prior: (n_features, n_heads).

    Scale a feature to change its prior. Each step is halved until it helps: full steps
    diverge on separable rows. The Hessian is most of the work, so it is kept, with BFGS
    updates, for as long as the gains shrink quickly.
    """
    n_rows, n_features = features.shape
    coefficients = np.zeros((n_features, outcome.n_heads))
    if not n_rows:
        return coefficients
    gram = features @ features.T if n_rows < n_features else None
    response, counts = outcome.response(y), np.full(n_rows, counts)
    scores = np.zeros(response.shape) + offset

    def loss(coefficients: np.ndarray, scores: np.ndarray) -> float:
        misfit = counts @ outcome.misfit(scores, response)
        return float(misfit + np.vdot(coefficients, coefficients) / 2)

    def slope(coefficients: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return features.T @ (counts[:, None] * (outcome.mean(scores) - response)) + coefficients

    def curvatures(scores: np.ndarray) -> np.ndarray:
        return counts * outcome.curvature(outcome.mean(scores))

    current, gradient = loss(coefficients, scores), slope(coefficients, scores)
    # A sample of rows does for the first Hessian. It may miss rare columns, so no other.
    gain, n_sampled = np.inf, max(_BLOCK_ROWS, 4 * n_features)
    solve = _invert_hessian(features, gram, _thin(curvatures(scores), n_sampled))
    for _ in range(_MOST_STEPS):
        step = -solve(gradient)
        change, length = features @ step, 1.0
        while (new := loss(coefficients + step, scores + change)) > current:
            if length <= _SHORTEST_STEP:
                break
            step, change, length = step / 2, change / 2, length / 2
        coefficients, scores = coefficients + step, scores + change
        brisk = current - new < gain / 2 and length == 1
        current, gain = new, current - new
        if gain < _TOLERANCE * (1 if brisk else 0.1):
            break
        previous, gradient = gradient, slope(coefficients, scores)
        if brisk:
            solve = _update(solve, step, gradient - previous)
        else:
            solve = _invert_hessian(features, gram, curvatures(scores))
    return coefficients


def combine(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """`features @ coefficients`, but rounding the same way in a batch of any size."""
    rows, heads = np.ascontiguousarray(features), np.ascontiguousarray(coefficients.T)
    return np.einsum("ij,kj->ik", rows, heads)


def _invert_hessian(
    features: np.ndarray, gram: np.ndarray | None, weights: np.ndarray
) -> Solver:
    """Through the dual system if `gram` is given, because then that is the smaller."""
    if gram is not None:
        roots = np.sqrt(weights)[:, None]
        dual = _invert_shifted(roots * gram * roots.T)
        return lambda vector: vector - features.T @ (roots * dual(roots * (features @ vector)))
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
    curvature = np.vdot(step, response)

    def updated(vector: np.ndarray) -> np.ndarray:
        along = np.vdot(step, vector) / curvature
        rest = solve(vector - along * response)
        return rest + (along - np.vdot(response, rest) / curvature) * step

    return updated


def _invert_shifted(matrix: np.ndarray) -> Solver:
    """A solver of (matrix + I) x = vector. The matrix is overwritten."""
    from scipy.linalg import cho_factor, cho_solve  # Prediction need not wait for it.

    matrix.flat[:: len(matrix) + 1] += 1
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return partial(cho_solve, factor, check_finite=False)
