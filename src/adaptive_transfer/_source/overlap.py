"""Finding the source rows that a scorer of some target rows must go without.

A source model must not score a target row whose person it has seen: the cheap label that it
memorised would pass for skill. Nor one whose very features it has seen in a few rows, which
may be that person's even where that cannot be shown.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._data.encoder import Rows
from .._inference.sampling import Sampling, merged
from .._outcomes import N_FOLDS
from .._people.keys import digest, row_keys

_LOST_SHARE = 0.1  # of the source, that one scorer may go without
_MOST_TWINS = 10
_MANY_KEYS = 20
_SHARP = 0.2


class Match(NamedTuple):
    """One way to link rows: by keys that are equal."""

    ours: np.ndarray  # of each target row
    n_theirs: np.ndarray  # how many source rows have each one's key

    @classmethod
    def of(cls, ours: np.ndarray, theirs: np.ndarray) -> "Match":
        return cls(ours, count_matches(ours, theirs))

    def unless_coarse(self) -> "Match":
        """One label among many is not memorised, and to hold out all would lose too much."""
        _, firsts = np.unique(self.ours, return_index=True)
        counts = self.n_theirs[firsts][self.n_theirs[firsts] > 0]
        # Chance gives no sharp least count. A source that repeats these rows does.
        n_least = np.sum(counts == counts.min()) if len(counts) else 0
        n_copies = counts.min() if n_least >= max(_MANY_KEYS, _SHARP * len(counts)) else 1
        most = n_copies * _MOST_TWINS + 2 * count_matches(self.ours, self.ours)
        are_few = self.n_theirs <= most
        return self._replace(n_theirs=self.n_theirs * are_few)


@dataclass(frozen=True)
class Overlap:
    """The linked target rows, split into parts for one scorer to go without each."""

    parts: np.ndarray  # of each target row, or -1
    n_parts: int
    keys: tuple[np.ndarray, ...]  # for each way to link: the sorted keys that do,
    key_parts: tuple[np.ndarray, ...]  # and the part of each

    @classmethod
    def find(cls, matches: Sequence[Match], target: Sampling, n_source: int) -> "Overlap":
        linking = [np.flatnonzero(match.n_theirs) for match in matches]
        keys = []
        firsts = []
        shared = []
        n_lost = 0
        for (ours, n_theirs), rows in zip(matches, linking, strict=True):
            distinct, places, numbers = np.unique(
                ours[rows], return_index=True, return_inverse=True
            )
            keys.append(distinct)
            firsts.append(rows[places])
            shared.append(np.full(target.n_rows, -1))
            shared[-1][rows] = numbers
            n_lost = max(n_lost, n_theirs[rows[places]].sum())
        units = merged(target.people, *shared)
        if target.within_sites is not None and units.max() + 1 < len(np.unique(target.groups)):
            units = target.groups  # Sites must not be run together.
        linked = np.unique(units[np.concatenate(linking)])
        wanted = np.ceil(n_lost / n_source / _LOST_SHARE)
        n_parts = int(np.clip(min(wanted, len(linked)), 1, N_FOLDS))
        places = _find(units, linked)
        parts = np.where(places < 0, -1, (places + 1) % n_parts)
        return cls(parts, n_parts, tuple(keys), tuple(parts[rows] for rows in firsts))

    def part_of(self, keys: Sequence[np.ndarray | None]) -> np.ndarray:
        """The part of each source row or -1, given its keys for each way to link, if known."""
        found = [
            np.append(parts, -1)[_find(theirs, known)]
            for theirs, known, parts in zip(keys, self.keys, self.key_parts, strict=True)
            if theirs is not None
        ]
        return np.max(found, axis=0)


def feature_keys(rows: Rows, others: Sequence[str]) -> np.ndarray:
    """A hash of each row's codes, and of its values in some other columns."""
    digests = (digest(rows.table, name) for name in others)
    return row_keys(chain(rows.codes.T, digests), len(rows.codes))


def count_matches(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """How many of `theirs` equal each of `ours`."""
    known, places = np.unique(ours, return_inverse=True)
    return np.bincount(_find(theirs, known) + 1, minlength=len(known) + 1)[1:][places]


def _find(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    if not len(known):
        return np.full(len(keys), -1)
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)
