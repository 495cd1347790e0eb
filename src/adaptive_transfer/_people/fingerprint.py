"""Recognising the rows that a model was fitted on, without keeping any.

Each digest is of five people together. It says nothing of one of them, unless all are known.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._data.table import Table
from .._inference.summaries import FEWEST_ROWS
from .._strings import fold
from .keys import digest, row_keys

_MOST_DIGESTS = 100  # in each order
_N_SORTED_ORDERS = 4
_DISTINCT = (
    0.95  # the share of people with a row like no other, below which strangers may match
)
_MOST_ROWS_READ = 5_000


@dataclass(frozen=True)
class Fingerprint:
    columns: tuple[str, ...]
    digests: np.ndarray

    @classmethod
    def of(cls, table: Table, columns: Collection[str], people: np.ndarray) -> "Fingerprint":
        some = slice(_MOST_ROWS_READ)
        names = tuple(sorted((name for name in columns if name in table.columns), key=fold))
        keys = _keys(table.take(some), names, people[some])
        runs = _runs(keys if len(np.unique(keys)) >= _DISTINCT * len(keys) else keys[:0])
        return cls(names, np.sort(runs[:, ::FEWEST_ROWS][:, :_MOST_DIGESTS], axis=None))

    def is_in(self, table: Table, people: np.ndarray) -> bool:
        """Whether five people who were next to each other still are."""
        table = table.respelled(self.columns)
        if not set(self.columns) <= table.columns.keys():
            return False
        return bool(np.isin(self.digests, _runs(_keys(table, self.columns, people))).any())


def _keys(table: Table, names: tuple[str, ...], people: np.ndarray) -> np.ndarray:
    """The least of each person's, which is the same in any order of the rows."""
    keys = row_keys((digest(table, name) for name in names), table.n_rows)
    order = np.argsort(keys)
    return keys[order[np.unique(people[order], return_index=True)[1]]]


def _runs(keys: np.ndarray) -> np.ndarray:
    """Of each five keys running: in the table's order, and in some that survive a shuffle."""
    distinct, firsts = np.unique(keys, return_index=True)
    if len(distinct) < FEWEST_ROWS:
        return np.zeros((0, 0), np.uint64)
    mixers = (
        np.random.default_rng(0).integers(2**64, size=_N_SORTED_ORDERS, dtype=np.uint64) | 1
    )
    orders = np.array([keys[np.sort(firsts)], *np.sort(distinct * mixers[:, None])])
    return sliding_window_view(orders, FEWEST_ROWS, axis=1).sum(axis=2)
