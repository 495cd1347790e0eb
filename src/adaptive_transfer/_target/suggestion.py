"""Which rows to label next."""

import numpy as np


def draw_informative(
    spread: np.ndarray, count: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` distinct rows, and give each its sampling weight.

    Chances follow the `spread` of a row's label, as in Neyman's allocation,
    with a floor that bounds the weights. A uniformly drawn row would have weight 1.
    """
    n_rows = len(spread)
    if not 1 <= count <= n_rows:
        raise ValueError(f"The count must be from 1 to the {n_rows} rows given, not {count}.")
    interest = spread + spread.mean() / 4
    certain = np.zeros(n_rows, bool)
    while True:
        scale = (count - certain.sum()) / (interest[~certain].sum() or 1)
        chances = np.where(certain, 1.0, interest * scale)
        if chances.max() <= 1:
            break
        certain |= chances >= 1
    # Systematic sampling in a random order meets those chances exactly.
    order = random.permutation(n_rows)
    marks = np.arange(count) + random.uniform(1e-6, 1 - 1e-6)
    rows = np.sort(order[np.searchsorted(np.cumsum(chances[order]), marks)])
    return rows, count / (n_rows * chances[rows])
