"""Lepski's rule along neighbour lists that are already sorted.

`lists` is (n_queries, k), nearest first. `residuals` are in units of 1 / UNIT. A query
that has not stopped by the end of its list is decided there.
"""

import numpy as np

from .jit import inlined, kernel
from .state import UNIT


def predict_along(lists: np.ndarray, residuals: np.ndarray, sigma: float) -> np.ndarray:
    """Whether the rule predicts 1 for each query."""
    predictions = np.empty(len(lists), bool)
    _predict(lists, residuals, np.zeros(len(residuals), np.uint8), sigma, predictions)
    return predictions


def critical_steps(
    lists: np.ndarray, residuals: np.ndarray, members: np.ndarray, sigma: float, n_steps: int
) -> np.ndarray:
    """For each query, the last j in -1..n_steps at which the rule still predicts 1,
    when j / n_steps is taken from the residual of each row in `members`.

    The prediction is monotone in j, so this is an exact line search for a threshold.
    """
    steps = np.empty(len(lists), np.int64)
    margins = sigma * UNIT * np.sqrt(np.arange(1.0, lists.shape[1] + 1))
    marks = members.view(np.uint8)
    _critical_steps(lists, residuals, marks, sigma, margins, n_steps, steps)
    return steps


@inlined
def _says_one(
    rows: np.ndarray, residuals: np.ndarray, members: np.ndarray, shift: int, sigma: float
) -> bool:
    bound, total = sigma * sigma * UNIT * UNIT, 0
    for rank in range(len(rows)):
        row = np.uint32(rows[rank])
        total += residuals[row] - shift * np.int64(members[row])
        if float(total) * float(total) > bound * (rank + 1):
            break
    return total >= 0


@kernel
def _predict(
    lists: np.ndarray,
    residuals: np.ndarray,
    members: np.ndarray,
    sigma: float,
    predictions: np.ndarray,
) -> None:
    for query in range(len(lists)):
        predictions[query] = _says_one(lists[query], residuals, members, 0, sigma)


@kernel
def _critical_steps(
    lists: np.ndarray,
    residuals: np.ndarray,
    members: np.ndarray,
    sigma: float,
    margins: np.ndarray,
    n_steps: int,
    steps: np.ndarray,
) -> None:
    for query in range(len(lists)):
        # Shifts below `lower` have crossed upwards, and those above `upper` downwards.
        lower, upper, total, count = -1.0 * UNIT, 2.0 * UNIT, 0, 0
        for rank in range(lists.shape[1]):
            row = np.uint32(lists[query, rank])
            total += residuals[row]
            count += members[row]
            low, high = total - margins[rank], total + margins[rank]
            if low > upper * count or high < lower * count:
                break
            if low > lower * count:
                lower = low / count
            if high < upper * count:
                upper = high / count
        mean = total / count if count else (upper if total >= 0 else lower)
        critical = min(max(mean, lower), upper) / UNIT
        # Sums often land on the boundary, where only the literal rule can say.
        step = min(max(round(critical * n_steps), 0), n_steps)
        shift = int(np.rint(step / n_steps * UNIT))
        says_one = _says_one(lists[query], residuals, members, shift, sigma)
        steps[query] = step if says_one else step - 1
