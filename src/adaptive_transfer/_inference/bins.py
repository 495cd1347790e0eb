"""Rows in order of some value: their ranks, and bins of them."""

import numpy as np

from .sampling import Sampling
from .summaries import FEWEST_ROWS, are_enough, count_groups


def midranks(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """From 0 to 1, with a mean of one half. Ties share a rank, and gaps come last."""
    places = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(places, weights)
    return (np.cumsum(counts) - counts / 2)[places] / counts.sum()


def even_bins(x: np.ndarray, n_bins: int) -> np.ndarray:
    """Each row's number among bins of about equal size. Ties stay together."""
    edges = np.quantile(x, np.arange(1, n_bins) / n_bins)
    return np.unique(np.searchsorted(edges, x), return_inverse=True)[1]


def merge_small(bins: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Join each bin of too few groups to the one before it, or the first to the next."""
    while bins.any():
        sizes = count_groups(bins, groups, bins.max() + 1)
        if sizes.min() >= FEWEST_ROWS:
            break
        bins = bins - (bins >= max(sizes.argmin(), 1))
    return bins


def bin_means(bins: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(bins, weights * values) / np.bincount(bins, weights)


def weighted_bins(x: np.ndarray, y: np.ndarray, sample: Sampling, n_bins: int) -> np.ndarray:
    """Mean x, mean y and row count in bins of x, each of enough people to be stored."""
    if not are_enough(sample.people):
        return np.zeros((3, 0))
    bins = merge_small(even_bins(x, n_bins), sample.people)
    means = [bin_means(bins, values, sample.weights) for values in (x, y)]
    return np.array([*means, np.bincount(bins)])


def blur(values: np.ndarray, scale: float) -> np.ndarray:
    """To about four digits of `scale`. An exact mean could be solved for the rows behind it."""
    return np.round(values, 4 - int(np.floor(np.log10(scale or 1))))
