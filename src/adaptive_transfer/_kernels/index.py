"""Exact neighbour searches: the Python face of the kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._threads import map_chunks
from .grid import Grid
from .kdtree import KDTree
from .state import UNIT, Residuals, Search

_MOST_TREE_COLUMNS = 6


def to_residuals(y: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    """y - thresholds, as whole multiples of 1 / UNIT."""
    rounded = np.rint(np.asarray(thresholds, float) * UNIT).astype(np.int32)
    return y.astype(np.int32) * np.int32(UNIT) - rounded


@dataclass(frozen=True)
class NeighborIndex:
    """Rows ordered by float64 squared distance from a query, ties by row number."""

    X: np.ndarray

    def __post_init__(self) -> None:
        # With no columns every row is equally near, as it is with one constant column.
        object.__setattr__(self, "X", _frozen(_with_a_column(self.X), float))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return type(self), (self.X,)

    @cached_property
    def _finder(self) -> KDTree | Grid:
        return (KDTree if self.X.shape[1] <= _MOST_TREE_COLUMNS else Grid).build(self.X)

    @cached_property
    def _no_residuals(self) -> Residuals:
        return self.lay_out(np.zeros(len(self.X), np.int32))

    def lay_out(self, residuals: np.ndarray) -> Residuals:
        """Prepare the output of `to_residuals` for searches of this index."""
        by_row, by_place = (
            _frozen(r, np.int32) for r in (residuals, residuals[self._finder.rows])
        )
        up, down = max(float(by_row.max()), 1.0), max(-float(by_row.min()), 1.0)
        return Residuals(by_row, by_place, up, down)

    def lepski(
        self, queries: np.ndarray, residuals: Residuals, sigma: float, n_jobs: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the k at which Lepski's rule stops, and S_k."""
        search = self._search(queries, residuals, sigma, n_jobs)
        return search.counts, search.sums / UNIT

    def says_one(
        self, queries: np.ndarray, residuals: Residuals, sigma: float, n_jobs: int | None = None
    ) -> np.ndarray:
        """Whether S_k >= 0 for each query, which takes less work than finding k."""
        return self._search(queries, residuals, sigma, n_jobs, sign_suffices=True).sums >= 0

    def nearest(self, queries: np.ndarray, k: int, n_jobs: int | None = None) -> np.ndarray:
        """The numbers of each query's k nearest rows, nearest first: (n_queries, k)."""
        return self._search(queries, self._no_residuals, np.inf, n_jobs, n_listed=k).order

    def _search(
        self,
        queries: np.ndarray,
        residuals: Residuals,
        sigma: float,
        n_jobs: int | None,
        sign_suffices: bool = False,
        n_listed: int = 0,
    ) -> Search:
        distinct, copies = _distinct(_with_a_column(np.asarray(queries, float)))
        if distinct.shape[1] != self.X.shape[1]:  # The kernels check no bounds.
            raise ValueError("Queries must have the same columns as the rows.")
        search = Search(
            queries=_frozen(distinct, float),
            residuals=residuals,
            bound=float(sigma) * float(sigma) * UNIT**2,
            limit=n_listed or len(self.X),
            sign_suffices=sign_suffices,
            counts=np.zeros(len(distinct), np.int64),
            sums=np.zeros(len(distinct), np.int64),
            order=np.empty((len(distinct), n_listed), np.int32),
        )

        expected = 1.2 * n_listed or 16 * min(max(sigma, 1), 1e6) ** 2

        def select(rows: slice | np.ndarray) -> Search:
            per_query = ("queries", "counts", "sums", "order")
            return search._replace(**{f: getattr(search, f)[rows] for f in per_query})

        def answer(rows: slice) -> None:
            self._finder.search(self.X, select(rows), float(expected))

        most = 2**16 if isinstance(self._finder, KDTree) else 2**10
        map_chunks(answer, len(distinct), n_jobs, most)
        return select(copies)


def _with_a_column(X: np.ndarray) -> np.ndarray:
    return X if X.shape[1] else np.zeros((len(X), 1))


def _frozen(array: np.ndarray, dtype: type) -> np.ndarray:
    """A read-only contiguous view, so that each kernel is compiled for one type."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def _distinct(queries: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
    """Drop repeated queries, which are the costly ones: coarse columns make ties."""
    hashes = np.einsum("ij,j->i", queries, np.cos(np.arange(queries.shape[1])))
    if np.diff(np.sort(hashes)).all():
        return queries, slice(None)
    _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
    if np.array_equal(queries[firsts][copies], queries):
        return queries[firsts], copies
    return queries, slice(None)
