"""What a model may keep of its rows: summaries that each stand for several people."""

from dataclasses import dataclass

import numpy as np

FEWEST_ROWS = 5  # behind any stored value, each from a group of its own

_QUANTILES = np.linspace(0, 1, 101)
_MOST_ROWS_READ = 50_000
_POWER_STEPS = 3  # A rough principal direction splits a cluster as well as the exact one.


@dataclass(frozen=True)
class Profile:
    """The distribution of one column."""

    size: float  # how many independent rows it rests on
    gap_share: float
    # Evenly spaced quantiles from 0 to 1 or, of a category, each code's share of the values.
    values: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, weights: np.ndarray, size: float, n_codes: int) -> "Profile":
        """`n_codes` is 0 unless the column is a category."""
        present = ~np.isnan(codes)
        gap_share = float(1 - weights @ present / weights.sum())
        codes = codes[present]
        weights = weights[present]
        if n_codes:
            shares = np.bincount(codes.astype(np.int64), weights, n_codes) / weights.sum()
            return cls(size, gap_share, shares)
        some = slice(None, None, len(codes) // _MOST_ROWS_READ + 1)
        return cls(size, gap_share, smooth_quantiles(codes[some], _QUANTILES, weights[some]))


def smooth_quantiles(
    values: np.ndarray, levels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Quantiles, each a value that several rows share or else the mean of several rows."""
    order = np.argsort(values, kind="stable")
    ranked = values[order]
    n_rows = len(values)
    totals = np.cumsum(np.ones(n_rows) if weights is None else weights[order])
    places = np.searchsorted(totals, levels * totals[-1]).clip(max=n_rows - 1)
    # Blocks, since overlapping means could be solved for their rows.
    starts = np.arange(max(n_rows // FEWEST_ROWS, 1)) * FEWEST_ROWS
    means = np.add.reduceat(ranked, starts) / np.diff(starts, append=n_rows)
    found = ranked[places]
    ties = np.searchsorted(ranked, found, "right") - np.searchsorted(ranked, found)
    blocks = (places // FEWEST_ROWS).clip(max=len(starts) - 1)
    return np.sort(np.where(ties >= FEWEST_ROWS, found, means[blocks]))


def count_groups(items: np.ndarray, groups: np.ndarray, n_items: int) -> np.ndarray:
    """How many groups each item occurs in, given the item and group of each occurrence."""
    n_groups = groups.max(initial=0) + 1
    pairs = np.sort(items.astype(np.int64) * n_groups + groups)  # np.unique is far slower.
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // n_groups, minlength=n_items)


def cluster_means(points: np.ndarray, groups: np.ndarray, n_clusters: int) -> np.ndarray:
    """The means of up to `n_clusters` sets of rows that are near each other.

    Each has at least FEWEST_ROWS rows, and no group gives more than one row in all.
    """
    rows = np.sort(np.unique(groups, return_index=True)[1])
    pending = [(rows, min(n_clusters, len(rows) // FEWEST_ROWS) if points.size else 0)]
    means = []
    while pending:
        rows, n_parts = pending.pop()
        if n_parts <= 1:
            means += [points[rows].mean(axis=0) for _ in range(n_parts)]
            continue
        rows = rows[np.argsort(_along_widest(points[rows]), kind="stable")]
        n_first = n_parts // 2
        cut = len(rows) * n_first // n_parts
        pending += [(rows[:cut], n_first), (rows[cut:], n_parts - n_first)]
    return np.array(means).reshape(len(means), points.shape[1])


def _along_widest(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    places = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_STEPS):
        places = centred @ (places @ centred)
        places /= np.abs(places).max() or 1
    return places
