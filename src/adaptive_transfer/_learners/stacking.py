"""A weighted sum of several scores, with the same weights for every head."""

import numpy as np

from .._outcomes import Outcome

_SHIFT_VARIANCE = 9.0  # of the mean score from the baseline, so wide that labels decide


def fit_stack(
    outcome: Outcome,
    scores: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    usual: np.ndarray,
    precision: np.ndarray,
    lowest: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """An intercept for each head, and a weight for each of `scores` (n_rows, n, n_heads).

    The weights have a normal prior around `usual`.
    """
    from scipy.optimize import minimize  # Prediction need not wait for it.

    baseline = outcome.baseline(y, counts)
    centres = np.tensordot(counts, scores, 1) / counts.sum()
    centred = np.ascontiguousarray((scores - centres).transpose(1, 0, 2))
    n_heads = len(baseline)
    flat = centred.reshape(len(usual), -1)

    def blend(shift: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return baseline + shift + (weights @ flat).reshape(len(y), n_heads)

    tried = (
        blend(0 * baseline, weights) for weights in (usual, 0 * usual, *np.eye(len(usual)))
    )
    counts = counts / min(
        outcome.dispersion(counts @ outcome.misfit(s, y) / counts.sum()) for s in tried
    )

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        shift, weights = np.split(parameters, [n_heads])
        blended = blend(shift, weights)
        pull = precision @ (weights - usual)
        errors = counts[:, None] * outcome.gradient(blended, y)
        penalty = (pull @ (weights - usual) + shift @ shift / _SHIFT_VARIANCE) / 2
        gradient = np.r_[
            errors.sum(axis=0) + shift / _SHIFT_VARIANCE, flat @ errors.ravel() + pull
        ]
        return counts @ outcome.misfit(blended, y) + penalty, gradient

    bounds = [(None, None)] * n_heads + [(lowest, None)] * len(usual)
    best = minimize(loss, np.r_[0 * baseline, usual], jac=True, bounds=bounds, tol=1e-7).x
    shift, weights = np.split(best, [n_heads])
    return baseline + shift - weights @ centres, weights
