"""The arrays that a search reads and writes.

Residuals are integers, in units of 2^-30, so their sums are exact in any order.
"""

from typing import NamedTuple

import numpy as np

UNIT = 2**30
MOST_SHELLS = 8192
MOST_REACH = 8  # shells across which estimated keys can be out of order

_SHELL = np.dtype([("count", np.int64), ("sum", np.int64)])


class Residuals(NamedTuple):
    """Each row's y - h, laid out for one search structure."""

    by_row: np.ndarray
    by_place: np.ndarray  # so that neighbours share cache lines
    up: float  # no residual is above `up` or below `-down`, and both are positive
    down: float


class Search(NamedTuple):
    """What is asked of a batch of queries, and the arrays that take the answers."""

    queries: np.ndarray  # (n_queries, n_columns)
    residuals: Residuals
    bound: float  # (sigma * UNIT)^2
    limit: int  # stop here at the latest
    sign_suffices: bool  # if so, a query may stop late, with a sum of the right sign
    counts: np.ndarray  # (n_queries,) r so far
    sums: np.ndarray  # (n_queries,) S_r so far
    order: np.ndarray  # (n_queries, limit) to list the neighbours, else (n_queries, 0)


class Workspace(NamedTuple):
    """Scratch arrays of one thread. Pages that no query touches cost no memory."""

    keys: np.ndarray  # each candidate's squared distance, or an estimate of it
    places: np.ndarray  # each candidate's place in the search structure
    links: np.ndarray  # each candidate's shell; once linked, the next candidate in it
    shells: np.ndarray  # records of _SHELL, each with the totals up to its outer edge
    heads: np.ndarray  # the first candidate in each shell
    sorted_keys: np.ndarray
    sorted_rows: np.ndarray
    row_at: np.ndarray  # the row at each place

    @classmethod
    def allocate(cls, row_at: np.ndarray) -> "Workspace":
        size = max(len(row_at), 64)  # The tree measures whole leaves in `sorted_keys`.
        n_shells = MOST_SHELLS + 2 * MOST_REACH + 2
        return cls(
            keys=np.empty(size),
            places=np.empty(size, np.uint32),
            links=np.empty(size, np.int32),
            shells=np.empty(n_shells, _SHELL),
            heads=np.empty(n_shells, np.int32),
            sorted_keys=np.empty(size),
            sorted_rows=np.empty(size, np.uint32),
            row_at=row_at,
        )
