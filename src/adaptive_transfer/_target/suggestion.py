"""Which rows to label next."""

from collections.abc import Sequence

import numpy as np


def draw_informative(
    spread: np.ndarray, units: Sequence[np.ndarray], count: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` rows, and give each its sampling weight.

    Each of `units` numbers some sets of rows. The first that has enough sets gives at most one
    row from each. Chances follow the `spread` of a row's label, as in Neyman's allocation,
    with a floor that bounds the weights. A uniformly drawn row would have weight 1.
    """
    n_rows = len(spread)
    for each in units:
        distinct, sets = np.unique(each, return_inverse=True)
        if count <= len(distinct):
            break
    if not 1 <= count <= len(distinct):
        which = "given" if len(distinct) == n_rows else "that are no copies of each other"
        raise ValueError(
            f"The count must be from 1 to the {len(distinct)} rows {which}, not {count}."
        )
    interest = spread + (spread.mean() or 1) / 4
    totals = np.bincount(sets, interest)
    chances = (_chances(totals, count) / totals)[sets] * interest
    # Systematic sampling meets those chances exactly. With each set's rows side by side, it
    # never draws two of them.
    order = np.argsort(random.permutation(len(distinct)).argsort()[sets], kind="stable")
    marks = np.arange(count) + random.uniform(1e-6, 1 - 1e-6)
    rows = np.sort(order[np.searchsorted(np.cumsum(chances[order]), marks)])
    return rows, count / (n_rows * chances[rows])


def _chances(interest: np.ndarray, count: int) -> np.ndarray:
    """In proportion, but for those that would pass 1."""
    certain = np.zeros(len(interest), bool)
    while True:
        scale = (count - certain.sum()) / (interest[~certain].sum() or 1)
        chances = np.where(certain, 1.0, interest * scale)
        if chances.max() <= 1:
            return chances
        certain |= chances >= 1
