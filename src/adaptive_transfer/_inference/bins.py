"""Labels against predictions, in bins."""

import numpy as np


def weighted_bins(x: np.ndarray, y: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    """Mean x, mean y and row count in bins of x that are of about equal size."""
    edges = np.quantile(x, np.arange(1, n_bins) / n_bins)
    _, bins = np.unique(np.searchsorted(edges, x), return_inverse=True)
    means = [np.bincount(bins, weights * v) / np.bincount(bins, weights) for v in (x, y)]
    return np.array([*means, np.bincount(bins)])
