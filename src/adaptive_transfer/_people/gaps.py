"""The gap between a row's copies and its other neighbours.

Real columns depend on each other, so no formula says how close is too close. The rows around
a row do. Chance leaves no wide gap between its nearest neighbours and the next. Copies do.
"""

from typing import NamedTuple

import numpy as np

from .agreement import agree_better, differences
from .places import Column
from .search import Neighbors

MOST_COPIES = 50
# A gap counts from each size if that share of the rows has one. Real tables of unrelated
# rows stay under these shares (see `benchmarks/copies.py`).
_GAP_SHARES = {5.0: 0.65, 8.0: 0.35, 13.0: 0.12, 22.0: 0.0}

_UNLIKELY = 1.0  # in nats, past the evidence that the best of all rows has by chance
_MOST_COUNTED = 4  # Real tables are lumpy, so a gap after more rows than this says no more.
_SLIGHT_GAP = 2.0  # It counts only if the labels bear it out,
_SURE = 4.0  # by so many standard errors, of pairs that count twice.


class Gaps(NamedTuple):
    """Each row's widest, in units of what chance leaves."""

    sizes: np.ndarray
    are_above: np.ndarray  # of each neighbour
    first_below: np.ndarray  # as a place among the neighbours


def find_gaps(found: Neighbors, n_rows: int) -> list[Gaps]:
    """By each measure of closeness."""
    is_unlikely = found.evidence > np.log(n_rows) + _UNLIKELY
    return [_widest_gaps(each, is_unlikely) for each in (found.evidence, found.nearness)]


def least_gap(gaps: Gaps, found: Neighbors, labels: Column | None) -> float:
    """The size from which a gap counts, given those of some rows drawn at random."""
    if labels and _share_labels(gaps, found, labels):
        return _SLIGHT_GAP
    return next(
        size for size, share in _GAP_SHARES.items() if np.mean(gaps.sizes > size) >= share
    )


def _widest_gaps(closeness: np.ndarray, is_unlikely: np.ndarray) -> Gaps:
    """By chance, the gap after the k-th nearest is exponential, with a mean in 1 / k
    (Renyi, 1953). The neighbours beyond it show its scale, which dependence raises.
    """
    ranked = -np.sort(-closeness, axis=1)
    n_known = int(np.median((closeness != 0).sum(axis=1)))
    counts = np.arange(1, min(MOST_COPIES, max(n_known // 3, 1)) + 1)
    further = np.clip(4 * counts + 8, None, max(n_known - 1, 2))
    scales = np.median(ranked[:, counts] - ranked[:, further], axis=0)
    scales = np.maximum(scales / np.log((further + 1) / (counts + 1)), 1)
    gaps = ranked[:, counts - 1] - ranked[:, counts]
    gaps *= np.minimum(counts, _MOST_COUNTED) / scales
    rows = np.arange(len(ranked))
    widest = gaps.argmax(axis=1)
    is_above = closeness >= ranked[rows, widest, None]
    are_above = is_above & is_unlikely
    return Gaps(
        sizes=gaps[rows, widest] * are_above.any(axis=1),
        are_above=are_above,
        first_below=np.where(is_above, -1, closeness).argmax(axis=1),
    )


def _share_labels(gaps: Gaps, found: Neighbors, labels: Column) -> bool:
    """Whether labels agree above the gaps far better than nearness alone would make them."""
    owners = np.flatnonzero(gaps.sizes > _SLIGHT_GAP)
    rows, others, *_ = found
    if not len(owners):
        return False
    steps = differences(labels, others[owners], rows[owners, None])
    are_above = gaps.are_above[owners]
    above = (steps * are_above).sum(axis=1) / are_above.sum(axis=1)
    below = steps[np.arange(len(owners)), gaps.first_below[owners]]
    return agree_better(above, below, labels, _SURE)
