"""A uniform sample of a stream of rows, in bounded memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np


class Reservoir:
    """Keeps the rows with the lowest random keys, so the size of batches changes nothing."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._random = np.random.default_rng(0)
        self._parts: list[tuple[np.ndarray, dict[str, Any]]] = []
        self._cutoff = 1.0
        self.n_seen = 0

    def add(self, columns: Mapping[str, Any], n_rows: int) -> None:
        keys = self._random.random(n_rows)
        rows = np.flatnonzero(keys <= min(self._cutoff, self._lowest(keys)))
        self._parts.append((keys[rows], {name: v[rows] for name, v in columns.items()}))
        self.n_seen += n_rows
        if sum(len(keys) for keys, _ in self._parts) > 2 * self.size:
            self.sample()

    def sample(self) -> dict[str, Any]:
        """The rows that are kept, in their order."""
        keys = np.concatenate([keys for keys, _ in self._parts])
        self._cutoff = min(self._cutoff, self._lowest(keys))
        rows = np.flatnonzero(keys <= self._cutoff)
        columns = {
            name: _join([part[name] for _, part in self._parts])[rows]
            for name in self._parts[0][1]
        }
        self._parts = [(keys[rows], columns)]
        return columns

    def _lowest(self, keys: np.ndarray) -> float:
        """The key up to which rows fill the sample."""
        return (
            np.partition(keys, self.size - 1)[self.size - 1] if len(keys) > self.size else 1.0
        )


def _join(parts: list[Any]) -> Any:
    """A sparse matrix comes in one batch, and so is never joined."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
