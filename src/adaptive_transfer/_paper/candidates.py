"""The paper's candidates, and the labelled samples in which they look for neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._data.scaling import Scaler
from .._kernels.index import NeighborIndex
from .._threads import map_chunks
from .lepski import LepskiRule
from .thresholds import HALF, ThresholdTree

_DEFAULT_SIGMA = 1.0
_SHORTEST_LIST = 1024
_LISTED_IN_ALL = 1_000_000  # Few target rows can afford long lists, which suit a large sigma.


@dataclass(frozen=True)
class NeighborCandidate:
    """Lepski's rule on one sample, with the thresholds of one tree."""

    sample: str  # "source" or "target"
    tree: ThresholdTree
    rule: LepskiRule
    scaler: Scaler

    def probability(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.rule.probability(self.scaler.transform(codes), n_jobs)

    def says_one(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.rule.says_one(self.scaler.transform(codes), n_jobs)


class Listed(NamedTuple):
    """Neighbour lists, numbered among only the rows that are in some list."""

    lists: np.ndarray
    codes: np.ndarray
    y: np.ndarray
    n_rows: int  # of the whole sample


@dataclass
class Neighborhood:
    """Codes are read where they lie, a few at a time: a source may fill much of memory."""

    columns: list[np.ndarray]  # of codes
    order: np.ndarray  # the rows in use; ties in distance go to the earlier
    y: np.ndarray  # in that order
    scaler: Scaler

    @classmethod
    def of(cls, codes: np.ndarray, y: np.ndarray, scaler: Scaler) -> "Neighborhood":
        return cls(list(codes.T), np.arange(len(y)), y, scaler)

    @cached_property
    def index(self) -> NeighborIndex:
        design = np.empty((len(self.y), len(self.scaler.origins)))

        def fill(rows: slice) -> None:
            design[rows] = self.scaler.transform(self.codes(rows))

        map_chunks(fill, len(design), None)
        return NeighborIndex(design)

    def codes(self, rows: np.ndarray | slice, only: set[int] | None = None) -> np.ndarray:
        return gather(self.columns, self.order[rows], only)

    def detach(self) -> None:
        """Copy the columns, which the caller of `fit` is free to change afterwards."""
        for place, column in enumerate(self.columns):
            self.columns[place] = column.copy()

    def list_neighbors(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Each row's neighbours, as far as the search looks."""
        n_rows = len(self.y)
        if not n_rows:
            return np.empty((len(codes), 0), np.int32)
        share = _LISTED_IN_ALL // max(len(codes), 1)
        length = min(n_rows, max(_SHORTEST_LIST, int(4 * np.sqrt(n_rows)), share))
        return self.index.nearest(self.scaler.transform(codes), length, n_jobs)

    def listed(self, lists: np.ndarray) -> Listed:
        marked = np.zeros(len(self.y), bool)
        marked[lists] = True
        numbers = np.cumsum(marked, dtype=np.int32) - 1
        return Listed(numbers[lists], self.codes(marked), self.y[marked], len(self.y))

    def rule(self, tree: ThresholdTree, sigma: float) -> LepskiRule:
        used = {condition.column for cell in tree.cells for condition in cell}

        def residuals(rows: slice) -> np.ndarray:
            return tree.residuals(self.codes(rows, used), self.y[rows])

        parts = map_chunks(residuals, len(self.y), None)
        return LepskiRule(self.index, np.concatenate(parts), sigma)

    def as_it_is(self, name: str) -> NeighborCandidate:
        """The rule with nothing fitted: thresholds of 1/2 and the default sigma."""
        return NeighborCandidate(name, HALF, self.rule(HALF, _DEFAULT_SIGMA), self.scaler)

    def without(self, marked: np.ndarray) -> "Neighborhood":
        return replace(self, order=self.order[~marked], y=self.y[~marked])


def gather(
    columns: list[np.ndarray], rows: np.ndarray, only: set[int] | None = None
) -> np.ndarray:
    """Some rows of the columns, as one array of codes. Columns not in `only` are left 0."""
    codes = np.zeros((len(rows), len(columns)), order="F")
    for place in range(len(columns)) if only is None else only:
        codes[:, place] = columns[place][rows]
    return codes
