"""Finding the source rows that are also target rows, or belong to the same patient.

A source model must not score a target row that it has seen: the cheap label that it
memorised would pass for skill. Rows are linked by a *key*: their group if both samples
have groups, and otherwise a hash of their features.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .._data.encoder import Rows
from .._data.table import Table
from .._inference.glm import combine
from .._outcomes import N_FOLDS
from .._strings import as_text, fold

_LOST_SHARE = 0.1  # of the source, that one scorer may go without
_MOST_COPIES = 10


def feature_keys(codes: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """A hash of each row's columns, in float32, so that a narrower copy still matches."""
    keys = np.zeros(n_rows, np.uint64)
    for values in codes:
        with np.errstate(over="ignore"):
            narrow = np.where(np.isnan(values), np.nan, values + 0.0).astype(np.float32)
        keys ^= narrow.view(np.uint32)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def row_keys(rows: Rows, others: Iterable[str]) -> np.ndarray:
    """A hash of each row's codes, and of its values in some other columns."""
    digests = (_digest(rows.table, name) for name in others)
    return feature_keys(chain(rows.codes.T, digests), len(rows.codes))


def _digest(table: Table, name: str) -> np.ndarray:
    """A number for each value, which is the same in every process."""
    values = table.columns[name]
    if values.ndim == 2:
        signs = np.sign(np.cos(np.arange(values.shape[1]) ** 2))[:, None]
        return combine(values.astype(np.float32).astype(float), signs)[:, 0]
    distinct, numbers = table.factors(name)
    texts = (fold(as_text(value)).encode(errors="replace") for value in distinct)
    return np.array([*map(zlib.crc32, texts), np.nan])[numbers]


def count_matches(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """How many of `keys` equal each of the sorted `known`."""
    return np.bincount(_find(keys, known) + 1, minlength=len(known) + 1)[1:]


@dataclass(frozen=True)
class Overlap:
    """The target's keys, split into parts for one scorer to go without each."""

    known: np.ndarray
    parts: np.ndarray  # of each known key, or -1 if it links no rows
    n_parts: int

    @classmethod
    def find(
        cls,
        target_keys: np.ndarray,
        count_in_source: Callable[[np.ndarray], np.ndarray],
        n_source: int,
        by_group: bool,
    ) -> "Overlap":
        known, in_target = np.unique(target_keys, return_counts=True)
        in_source = count_in_source(known)
        # Features that many source rows share are only coarse. One label among so many
        # cannot be memorised, and holding them all out would discard the source.
        few = in_source <= _MOST_COPIES + 2 * in_target
        links = (in_source > 0) & (by_group | few)
        wanted = np.ceil(in_source[links].sum() / n_source / _LOST_SHARE)
        n_parts = int(np.clip(min(wanted, links.sum()), 1, N_FOLDS))
        return cls(known, np.where(links, np.cumsum(links) % n_parts, -1), n_parts)

    def part_of(self, keys: np.ndarray) -> np.ndarray:
        """The part of each row, or -1."""
        return np.append(self.parts, -1)[_find(keys, self.known)]


def _find(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    if not len(known):
        return np.full(len(keys), -1)
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)
