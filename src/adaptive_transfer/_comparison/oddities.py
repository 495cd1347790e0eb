"""The ways in which a row's value may be unlike those of the fit."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from .._data.table import Table
from .inputs import Gauge, Input
from .units import in_other_units

Kind = Literal["blank", "new level", "unfamiliar", "stuck", "units", "outside", "far"]

_CODES_FOR_MISSING = (-99999, -9999, -999, -99, -9, -1, 0, 99, 999, 9999, 99999, 999999)
_FINE = 15  # distinct quantiles. With fewer, a code may be the next value in turn.
_LEAST_REACH = 3  # past a column's end, in lengths of that tail
_MOST_REACH = 100
_SMALL_SAMPLE = 500  # rows, whose tails have shown so little that they get twice the reach
_PAST_AN_END = 0.1  # of the rows,
_PAST_A_PERCENTILE = 0.3  # or where the fit has one row in a hundred
_MOSTLY = 0.5
_SOME = 0.05
_STOCK = 0.4  # of ordinary rows may have one text, such as "no comment"
_NEARLY_ALL = 0.95
_ROUNDING = 1e-6  # as to a float32
_UNLIKELY = 1e-4


class Oddity(NamedTuple):
    kind: Kind
    usual: float  # the share of ordinary rows that may have it
    least: float = 0.0  # the share from which it is worth naming
    is_plain: bool = False  # whether it is wrong however few the rows are
    side: int = 0  # of the edge,
    edge: float = 0.0  # past which values lie

    def is_beyond_chance(self, count: int, n_rows: int) -> bool:
        allowed = min(2 * self.usual, (1 + self.usual) / 2, 1)
        return count >= self.least * n_rows and bdtrc(count - 1, n_rows, allowed) < _UNLIKELY


def find_oddities(column: Input, table: Table) -> Iterator[tuple[Oddity, np.ndarray]]:
    """Each with the rows that have it. One that may explain the others comes before them."""
    feature = column.summaries[-1].feature
    codes = feature.read(table, "X")
    unseen = 3 / column.size  # What no row had may yet have three rows' share.
    gap_share = max(column.gap_share, *(profile.gap_share for _, profile in column.summaries))
    yield Oddity("blank", gap_share + unseen, is_plain=not gap_share), np.isnan(codes)
    if isinstance(feature, Gauge):
        yield from _of_likeness(column, table, codes, unseen)
    elif column.kind == "category" and column.is_typical:
        usual = column.summaries[-1].profile.values[-1] + unseen  # Rare levels were not kept.
        are_new = _are_new(column, table)
        yield Oddity("new level", usual), are_new
        yield Oddity("new level", usual, least=1.0, is_plain=bool(usual < 0.01)), are_new
    elif column.kind == "number":  # Later dates are only to be expected.
        quantiles = np.array([profile.values for _, profile in column.summaries])
        if all(in_other_units(codes, each) for each in quantiles):
            yield Oddity("units", unseen, _MOSTLY), ~np.isnan(codes)
        are_far = _are_far(column, codes)
        are_codes = are_far & np.isin(codes, _CODES_FOR_MISSING) if are_far.any() else are_far
        if column.is_typical:
            yield from _outside(np.where(are_codes, np.nan, codes), quantiles, unseen)
        yield Oddity("far", unseen, is_plain=True), are_far


def date_oddities(column: Input, table: Table) -> Iterator[tuple[Oddity, np.ndarray]]:
    """For rows that should be of the same time as the fit's."""
    codes = column.summaries[-1].feature.read(table, "X")
    quantiles = np.array([profile.values for _, profile in column.summaries])
    return _outside(codes, quantiles, 3 / column.size)


def _of_likeness(
    column: Input, table: Table, codes: np.ndarray, unseen: float
) -> Iterator[tuple[Oddity, np.ndarray]]:
    quantiles = np.array([profile.values for _, profile in column.summaries])
    lowest = quantiles.min(axis=0)
    for percentile in (5, 20):
        oddity = Oddity("unfamiliar", percentile / 100 + unseen, _MOSTLY)
        yield oddity, codes < lowest[percentile]
    if column.kind == "text":
        yield Oddity("unfamiliar", unseen, _SOME, is_plain=True), codes < lowest[0] / 4
        numbers = table.factors(column.name)[1]
        commonest = np.bincount(numbers + 1, minlength=2)[1:].argmax()
        yield Oddity("stuck", _STOCK, _NEARLY_ALL), (numbers == commonest) & (codes >= 0)


def _outside(
    codes: np.ndarray, quantiles: np.ndarray, unseen: float
) -> Iterator[tuple[Oddity, np.ndarray]]:
    """Past the ends or, since a few wild rows stretch those, far into the tails."""
    for side in (-1, 1):
        end, percentile = (side * quantiles)[:, ::-side][:, :2].max(axis=0)
        for edge, usual, least in (
            (percentile, 0.01 + unseen, _PAST_A_PERCENTILE),
            (end, unseen, _PAST_AN_END),
        ):
            yield (
                Oddity("outside", usual, least, side=side, edge=side * edge),
                side * codes > edge + _ROUNDING * abs(edge),
            )


def _are_new(column: Input, table: Table) -> np.ndarray:
    are_new = np.ones(table.n_rows, bool)
    for feature, profile in column.summaries:
        is_unknown = np.r_[profile.values[:-1] == 0, True, False]
        are_new &= is_unknown[np.nan_to_num(feature.read(table, "X"), nan=-1).astype(np.int64)]
    return are_new


def _are_far(column: Input, values: np.ndarray) -> np.ndarray:
    """Further out than a tail may go on, or a code such as -1 that lies clear of all values."""
    are_far = np.ones(len(values), bool)
    for _, profile in column.summaries:
        lowest, lower, middle, upper, highest = profile.values[:: len(profile.values) // 4]
        distances = np.array([lowest - values, values - highest])
        if not (distances > 0).any():
            return np.zeros(len(values), bool)
        tails = np.array([[middle - lowest], [highest - middle]])
        bodies = np.array([[middle - lower], [upper - middle]])
        # The heavier a tail is for the body beside it, the further it may go on.
        heaviness = tails / np.maximum(bodies, tails / _MOST_REACH + 1e-300)
        reach = np.maximum(heaviness, _LEAST_REACH) * (1 + (profile.size < _SMALL_SAMPLE))
        is_past = (distances > np.maximum(reach * tails, highest - lowest)).any(axis=0)
        is_clear = (values < 0) & (lowest >= 0) | (values < 5 * min(lowest, 0))
        is_clear |= (values == 0) & (lowest > tails[0]) | (values > 3 * max(highest, 1))
        is_code = np.isin(values, _CODES_FOR_MISSING) & is_clear
        is_fine = len(np.unique(profile.values)) >= _FINE
        are_far &= is_past | (is_code & (is_fine | (np.abs(values) > 1)))
    return are_far
