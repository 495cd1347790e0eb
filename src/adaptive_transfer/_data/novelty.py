"""Noticing new rows that are unlike any that a model was fitted on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from .._inference.summaries import Profile
from .features import Feature
from .table import Table

_CODES_FOR_MISSING = (-99999, -9999, -999, -99, -9, 999, 9999, 99999, 999999)
_LEAST_REACH = 3  # past a column's end, in lengths of that tail
_MOST_REACH = 100
_SMALL_SAMPLE = 500  # rows, whose tails have shown so little that they get twice the reach
_MOSTLY = 0.8  # the share of rows that shows a change of scale,
_FEWEST_TO_TELL = 10  # and their count
_UNLIKELY = 1e-4


class Novelty(NamedTuple):
    column: str
    n_rows: int
    what: str
    advice: str = ""

    def message(self, extent: str | None = None) -> str:
        extent = extent or f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        return f"{self.column!r} {self.what} in {extent}.{self.advice}"


class NoveltyTally:
    """Counts, over one batch or many, the values that none of a model's samples had."""

    def __init__(self, features: Iterable[Feature]) -> None:
        self._features: dict[str, list[tuple[Feature, Profile]]] = defaultdict(list)
        for feature in features:
            # Later dates are only to be expected.
            if feature.profile and feature.kind != "date":
                self._features[feature.name].append((feature, feature.profile))
        self._counts = {name: np.zeros(3, np.int64) for name in self._features}

    def add(self, table: Table) -> None:
        for name in self._features.keys() & table.columns.keys():
            profiled = self._features[name]
            count = _count_levels if profiled[0][0].kind == "category" else _count_numbers
            self._counts[name] += count(
                [r for r in profiled if r[0].kind == profiled[0][0].kind], table
            )

    def novelties(self) -> list[Novelty]:
        found = []
        for name, counts in self._counts.items():
            n_rows, n_outside, n_far = counts.tolist()
            profiled = self._features[name]
            if profiled[0][0].kind == "category":
                if _too_many_new(n_outside, n_rows, [profile for _, profile in profiled]):
                    found.append(
                        Novelty(name, n_outside, "has a level that is new to the model")
                    )
            elif n_outside >= max(_MOSTLY * n_rows, _FEWEST_TO_TELL):
                advice = " Check that its units are those of the fit."
                found.append(Novelty(name, n_outside, "is outside its usual range", advice))
            elif n_far:
                advice = " Check its units, and leave a missing value blank."
                found.append(Novelty(name, n_far, "is far from every value of the fit", advice))
        return found


def _too_many_new(n_new: int, n_rows: int, profiles: list[Profile]) -> bool:
    """New rows should be like the target's, whose profile is the last."""
    rare_share = profiles[-1].values[-1]  # of rows whose level was too rare to keep
    # A level that no row had may yet have three rows' share of the largest sample.
    usual = rare_share + 3 / max(profile.size for profile in profiles)
    if n_new == n_rows and usual < 0.01:
        return n_new > 0
    return bool(bdtrc(n_new - 1, n_rows, min(2 * usual, (1 + usual) / 2, 1)) < _UNLIKELY)


def _count_levels(profiled: list[tuple[Feature, Profile]], table: Table) -> list[int]:
    codes = [(feature.read(table, "X"), len(feature.levels)) for feature, _ in profiled]
    unknown = np.all([found == n_levels for found, n_levels in codes], axis=0)
    return [int((~np.isnan(codes[0][0])).sum()), int(unknown.sum()), 0]


def _count_numbers(profiled: list[tuple[Feature, Profile]], table: Table) -> list[int]:
    values = profiled[0][0].read(table, "X")
    ranges = np.array([_ranges(profile) for _, profile in profiled])
    low, seen_low, far_low = ranges[:, 0].min(axis=0)
    high, seen_high, far_high = ranges[:, 1].max(axis=0)
    # A zero is the same in any units.
    telling = values[~np.isnan(values) & (values != 0)]
    outside = telling[(telling < low) | (telling > high)]
    if not len(outside):
        return [len(telling), 0, 0]
    is_code = np.isin(outside, _CODES_FOR_MISSING) & (
        (outside < 5 * min(seen_low, 0)) | (outside > 3 * seen_high)
    )
    far = (outside < far_low) | (outside > far_high) | is_code
    return [len(telling), len(outside), int(far.sum())]


def _ranges(profile: Profile) -> np.ndarray:
    """The lower and upper ends of the usual values, of all values and of plausible ones."""
    quantiles = profile.values
    others = quantiles[quantiles != 0]
    trim = len(others) // 50
    usual = others[[trim, -1 - trim]] if len(others) > _FEWEST_TO_TELL else [-np.inf, np.inf]
    lowest, lower, middle, upper, highest = quantiles[:: len(quantiles) // 4]
    ends = np.array([lowest, highest])
    tails = np.array([middle - lowest, highest - middle])
    # The heavier a tail is for the body beside it, the further it may go on.
    heaviness = tails / np.maximum(
        [middle - lower, upper - middle], tails / _MOST_REACH + 1e-300
    )
    reach = np.maximum(heaviness, _LEAST_REACH) * (1 + (profile.size < _SMALL_SAMPLE))
    plausible = ends + np.array([-1, 1]) * np.maximum(reach * tails, highest - lowest)
    return np.column_stack([np.clip(usual, *plausible), ends, plausible])
