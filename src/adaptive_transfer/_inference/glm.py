"""Ridge regression for any outcome, by Newton's method, with weights and an offset."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np

_MOST_STEPS = 60
_MEMORY = 10  # steps
_TOLERANCE = 0.01  # of the log posterior
_ROUGH_TOLERANCE = 1e-3  # as a share of it, where steps are many
_SHORTEST_STEP = 1e-4
_BLOCK_ROWS = 2048

Solver = Callable[[np.ndarray], np.ndarray]


class Likelihood(Protocol):
    """What a fit asks of an outcome. Only the outcome looks inside `y`."""

    precision: ClassVar[float]

    @property
    def n_heads(self) -> int: ...

    def misfit(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray: ...

    def gradient(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray: ...

    def hessian(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray: ...

    def dispersion(self, mean_loss: float) -> float: ...


def fit_glm(
    outcome: Likelihood,
    features: Any,
    y: np.ndarray,
    counts: np.ndarray | float = 1.0,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The most probable coefficients under a standard normal prior: (n_features, n_heads).

    Scale a feature to change its prior. Each step is halved until it helps: full steps
    diverge on separable rows. The Hessian is most of the work, so it is kept, with BFGS
    updates, for as long as the gains shrink quickly. Several heads share one Hessian, and
    sparse features have only its diagonal. Those are rough anyway, so they are kept.
    """
    n_rows, n_features = features.shape
    coefficients = np.zeros((n_features, outcome.n_heads))
    if not n_rows:
        return coefficients
    is_dense = isinstance(features, np.ndarray)
    is_exact = is_dense and outcome.n_heads == 1
    gram = features @ features.T if is_dense and n_rows < n_features else None

    counts = np.full(n_rows, counts) * outcome.precision
    scores = np.zeros((n_rows, outcome.n_heads)) + offset

    def loss(coefficients: np.ndarray, scores: np.ndarray) -> float:
        misfit = counts @ outcome.misfit(scores, y)
        return float(misfit + np.vdot(coefficients, coefficients) / 2)

    def slope(coefficients: np.ndarray, scores: np.ndarray) -> np.ndarray:
        errors = counts[:, None] * outcome.gradient(scores, y)
        return features.T @ errors.astype(features.dtype) + coefficients

    def curvatures(scores: np.ndarray) -> np.ndarray:
        return counts * outcome.hessian(scores, y)

    current = loss(coefficients, scores)
    gradient = slope(coefficients, scores)
    # A sample of rows does for the first Hessian. It may miss rare columns, so no other.
    gain = np.inf
    n_sampled = max(_BLOCK_ROWS, 4 * n_features) if is_exact else n_rows
    solve = _invert_hessian(features, gram, _thin(curvatures(scores), n_sampled))
    history: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(_MOST_STEPS):
        step = -_with_history(solve, history, gradient, rescale=not is_exact)
        change = features @ step.astype(features.dtype)
        length = 1.0
        while (new := loss(coefficients + step, scores + change)) > current:
            if length <= _SHORTEST_STEP:
                return coefficients
            step = step / 2
            change = change / 2
            length = length / 2
        coefficients = coefficients + step
        scores = scores + change
        brisk = current - new < gain / 2 and length == 1
        gain = current - new
        current = new
        enough = max(
            _TOLERANCE * outcome.dispersion(current / (counts.sum() or 1)),
            0 if is_exact else _ROUGH_TOLERANCE * current,
        )
        if gain < enough * (1 if brisk else 0.1):
            break
        previous = gradient
        gradient = slope(coefficients, scores)
        history = [*history[-_MEMORY:], (step, gradient - previous)]
        if is_exact and not brisk:
            solve = _invert_hessian(features, gram, curvatures(scores))
            history = []
    return coefficients


def fit_scaled(
    outcome: Likelihood,
    features: Any,
    deviations: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    baseline: np.ndarray,
) -> np.ndarray:
    """Under a prior with these deviations, in which the first feature is an intercept.

    Dense features are overwritten.
    """
    if isinstance(features, np.ndarray):
        features *= deviations
    else:
        features = (features * deviations).tocsr()
    found = deviations[:, None] * fit_glm(outcome, features, y, counts, offset=baseline)
    found[0] += baseline
    return found


def combine(features: Any, coefficients: np.ndarray) -> np.ndarray:
    """`features @ coefficients`, but rounding the same way in a batch of any size."""
    if not isinstance(features, np.ndarray):
        return features @ coefficients
    rows = np.ascontiguousarray(features)
    heads = np.ascontiguousarray(coefficients.T)
    return np.einsum("ij,kj->ik", rows, heads)


def _invert_hessian(features: Any, gram: np.ndarray | None, weights: np.ndarray) -> Solver:
    """Through the dual system if `gram` is given, because then that is the smaller."""
    if not isinstance(features, np.ndarray):
        diagonal = 1 + features.power(2).T @ weights[:, None]
        return lambda vector: vector / diagonal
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


def _with_history(
    solve: Solver,
    history: list[tuple[np.ndarray, np.ndarray]],
    vector: np.ndarray,
    rescale: bool,
) -> np.ndarray:
    """L-BFGS: a solve that also knows how the gradient responded to each past step."""
    alongs = []
    for step, response in reversed(history):
        alongs.append(np.vdot(step, vector) / np.vdot(step, response))
        vector = vector - alongs[-1] * response
    vector = solve(vector)
    if rescale and history:
        step, response = history[-1]
        vector = vector * (np.vdot(step, response) / np.vdot(response, solve(response)))
    for (step, response), along in zip(history, reversed(alongs), strict=True):
        vector = vector + (along - np.vdot(response, vector) / np.vdot(step, response)) * step
    return vector


def _invert_shifted(matrix: np.ndarray) -> Solver:
    """A solver of (matrix + I) x = vector. The matrix is overwritten."""
    from scipy.linalg import cho_factor, cho_solve  # Prediction need not wait for it.

    matrix.flat[:: len(matrix) + 1] += 1
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return partial(cho_solve, factor, check_finite=False)
