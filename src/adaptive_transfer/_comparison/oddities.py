"""The ways in which a row's value may be unlike those of the fit."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from .._data.table import Table
from .._inference.missing import MISSING_CODES
from .inputs import Gauge, Input
from .units import in_other_units

# One that may explain the others comes before them.
Kind = Literal["blank", "new level", "unfamiliar", "stuck", "units", "outside", "far", "code"]

_CODES_FOR_MISSING = (0, *MISSING_CODES)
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
    """Each with the rows that have it."""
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
    elif column.kind == "date" and column.is_typical:
        yield from _outside(codes, column.quantiles, unseen)
    elif column.kind == "number":
        yield from _of_numbers(column, codes, unseen)
    if feature.is_cheap_label:
        yield _stuck(column, unseen), codes == codes[:1]


def _of_numbers(
    column: Input, values: np.ndarray, unseen: float
) -> Iterator[tuple[Oddity, np.ndarray]]:
    quantiles = column.quantiles
    if all(in_other_units(values, each) for each in quantiles):
        yield Oddity("units", unseen, _MOSTLY), ~np.isnan(values)
    are_far = _are_far(column, values)
    yield Oddity("far", unseen, is_plain=True), are_far
    if not column.is_typical:
        return
    are_codes = (values < quantiles.min()) | (values > quantiles.max())
    if are_codes.any():
        are_codes &= np.isin(values, _CODES_FOR_MISSING)
    if is_fine := _is_fine(quantiles[-1]):
        yield Oddity("code", unseen), are_codes
        yield _stuck(column, unseen), values == 0
    are_explained = are_codes & (are_far | is_fine)
    yield from _outside(np.where(are_explained, np.nan, values), quantiles, unseen)


def _stuck(column: Input, unseen: float) -> Oddity:
    """A feed that has stopped gives one value in every row."""
    shares = column.summaries[-1].profile.values
    if column.kind != "category":
        shares = np.unique(shares, return_counts=True)[1] / len(shares)
    return Oddity("stuck", max(shares.max(), _STOCK) + np.sqrt(unseen), _NEARLY_ALL)


def _is_fine(quantiles: np.ndarray) -> bool:
    return len(np.unique(quantiles)) >= _FINE


def _of_likeness(
    column: Input, table: Table, codes: np.ndarray, unseen: float
) -> Iterator[tuple[Oddity, np.ndarray]]:
    lowest = column.quantiles.min(axis=0)
    highest = column.quantiles.max(axis=0)
    for percentile in (5, 20):
        oddity = Oddity("unfamiliar", percentile / 100 + unseen, _MOSTLY)
        yield oddity, codes < lowest[percentile]
        if column.kind == "vector":  # Those that are too short are near every plane.
            yield oddity._replace(side=1), codes > highest[-1 - percentile]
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
        doubt = 2 if profile.size < _SMALL_SAMPLE else 1
        reach = np.maximum(heaviness, _LEAST_REACH) * doubt
        is_past = (distances > np.maximum(reach * tails, highest - lowest)).any(axis=0)
        is_clear = (values < 0) & (lowest >= 0) | (values < 5 * min(lowest, 0))
        is_clear |= (values == 0) & (lowest > doubt * tails[0] / 2) | (
            values > 3 * max(highest, 1)
        )
        is_code = np.isin(values, _CODES_FOR_MISSING) & is_clear
        is_fine = _is_fine(profile.values)
        are_far &= is_past | (is_code & (is_fine | (np.abs(values) > 1)))
    return are_far
