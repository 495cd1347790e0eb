"""Boosted trees as flat arrays, from which NumPy predicts.

No row walks down a tree. Each split that sends a row to the right rules out the leaves on
its left, and the row's leaf is the leftmost that remains. So one table for each column
gives, for any value, a mask of the leaves that remain in every tree (QuickScorer: Lucchese
and others, 2015). That is faster than LightGBM's own prediction, and needs no import.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

_BLOCK_TREES = 256
_SHORT_LIST = 128  # To compare with every value of one is faster than to search it.
_CHUNK_VALUES = 2**16  # masks, which then stay in the processor's cache


LeafTest = Callable[[int, int, int], bool]  # of a tree's number, a leaf's, and its rows


class _Decision(IntEnum):
    """The bits of LightGBM's decision_type."""

    BY_LEVELS = 1
    GAPS_LEFT = 2
    KNOWS_GAPS = 8


class _Split(NamedTuple):
    column: int
    threshold: float
    gaps_left: bool
    levels: list[int]  # that go left


class _ColumnTable(NamedTuple):
    column: int
    values: np.ndarray  # thresholds, or levels
    is_category: bool
    masks: np.ndarray  # a row for each interval or level, then for the rest, then for gaps

    def places(self, codes: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(codes[:, self.column])
        n_known = len(self.values)
        if n_known <= _SHORT_LIST:
            below = (values > self.values[:, None]).view(np.uint8)
            places = below.sum(axis=0, dtype=np.uint8).astype(np.intp)
        else:
            places = np.searchsorted(self.values, values)
        if self.is_category:
            places[self.values.take(places, mode="clip") != values] = n_known
        places[np.isnan(values)] = n_known + 1
        return places


@dataclass(frozen=True)
class Booster:
    """Trees of up to 64 leaves, which take turns over the heads."""

    n_heads: int
    leaves: np.ndarray  # (n_trees, any) values, from left to right
    trees: np.ndarray  # of each split, in increasing order
    columns: np.ndarray
    thresholds: np.ndarray  # up to which a number goes left; NaN if the split is by levels
    gaps_left: np.ndarray
    left_leaves: np.ndarray  # as a mask
    left_levels: np.ndarray  # (2, any): a split, and a level that it sends left

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Without the tables, which are many times the size of the trees."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """(n_rows, n_heads)"""
        total = np.zeros((len(codes), self.n_heads))
        for leaves, tables in self._blocks:
            places = [table.places(codes) for table in tables]
            n_trees, width = leaves.shape
            firsts = width * np.arange(n_trees) - 1
            step = max(_CHUNK_VALUES // n_trees, 1)
            for rows in (slice(at, at + step) for at in range(0, len(codes), step)):
                remaining = ~np.zeros((len(total[rows]), n_trees), self.left_leaves.dtype)
                for table, found in zip(tables, places, strict=True):
                    remaining &= table.masks.take(found[rows], axis=0)
                values = leaves.take(firsts + np.bitwise_count(remaining ^ (remaining - 1)))
                total[rows] += values.reshape(len(values), self.n_heads, -1).sum(axis=2)
        return total

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, list[_ColumnTable]]]:
        """Some whole rounds at a time, with each head's trees side by side."""
        blocks = []
        size = max(_BLOCK_TREES // self.n_heads, 1) * self.n_heads
        for start in range(0, len(self.leaves), size):
            numbers = np.arange(start, min(start + size, len(self.leaves)))
            order = numbers.reshape(-1, self.n_heads).T.ravel()
            splits = np.arange(*np.searchsorted(self.trees, [start, start + size]))
            places = np.argsort(order)[self.trees[splits] - start]
            tables = [
                self._table(splits[here], places[here], len(order))
                for here in _runs(self.columns[splits])
            ]
            blocks.append((self.leaves[order], tables))
        return blocks

    def _table(self, splits: np.ndarray, trees: np.ndarray, n_trees: int) -> _ColumnTable:
        thresholds = self.thresholds[splits]
        ruled = ~self.left_leaves[splits]
        is_category = bool(np.isnan(thresholds[0]))
        if is_category:
            owners, levels = self.left_levels[:, np.isin(self.left_levels[0], splits)]
            values, rows = np.unique(levels.astype(float), return_inverse=True)
            goes_right = np.ones((len(values) + 1, len(splits)), bool)
            goes_right[rows, np.searchsorted(splits, owners)] = False
            rows, which = np.nonzero(goes_right)
        else:
            values, rows = np.unique(thresholds, return_inverse=True)
            rows = rows + 1
            which = np.arange(len(splits))
        masks = ~np.zeros((len(values) + 2, n_trees), ruled.dtype)
        np.bitwise_and.at(masks, (rows, trees[which]), ruled[which])
        if not is_category:  # Past a threshold, a number is past all smaller ones too.
            masks[:-1] = np.bitwise_and.accumulate(masks[:-1])
        right = ~self.gaps_left[splits]
        np.bitwise_and.at(masks[-1], trees[right], ruled[right])
        return _ColumnTable(int(self.columns[splits[0]]), values, is_category, masks)


def parse_booster(text: str, is_safe: LeafTest = lambda *_: True) -> Booster:
    """From LightGBM's text, without the leaves that are not safe to keep."""
    header, *trees = text.partition("end of trees")[0].split("\nTree=")
    parsed = [dict(line.split("=") for line in t.splitlines()[1:] if line) for t in trees]
    width = max((int(tree["num_leaves"]) for tree in parsed), default=1)
    leaves = np.zeros((len(trees), width))
    owners: list[int] = []
    splits: list[_Split] = []
    masks: list[int] = []
    for number, tree in enumerate(parsed):
        counts = map(int, tree["leaf_count"].split())
        kept = [is_safe(number, leaf, n_rows) for leaf, n_rows in enumerate(counts)]
        values, own_masks = _leaves_in_order(tree, kept)
        leaves[number, : len(values)] = values
        owners += [number] * len(own_masks)
        splits += [split for node, split in enumerate(_splits(tree)) if node in own_masks]
        masks += [own_masks[node] for node in sorted(own_masks)]
    levels = [(place, level) for place, split in enumerate(splits) for level in split.levels]
    return Booster(
        n_heads=int(header.partition("num_tree_per_iteration=")[2].split()[0]),
        leaves=leaves,
        trees=np.array(owners, np.int32),
        columns=np.array([split.column for split in splits], np.int32),
        thresholds=np.array([split.threshold for split in splits], float),
        gaps_left=np.array([split.gaps_left for split in splits], bool),
        left_leaves=np.array(masks, np.min_scalar_type(2**width - 1)),
        left_levels=np.array(levels, np.int32).reshape(-1, 2).T,
    )


def _runs(keys: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _leaves_in_order(
    tree: dict[str, str], kept: list[bool]
) -> tuple[list[float], dict[int, int]]:
    """The leaves' values from left to right, and for each split the mask of its left leaves.

    A split with no kept leaf on one side is skipped, so that its threshold is gone too.
    """
    own = list(map(float, tree["leaf_value"].split()))
    left, right = (list(map(int, tree[n].split())) for n in ("left_child", "right_child"))
    values: list[float] = []
    masks: dict[int, int] = {}

    def visit(node: int) -> None:
        if node < 0:
            values.extend([own[~node]] * kept[~node])
            return
        first = len(values)
        visit(left[node])
        middle = len(values)
        visit(right[node])
        if first < middle < len(values):
            masks[node] = 2**middle - 2**first

    if not left:
        return own[:1], masks
    visit(0)
    return values or [float(tree["internal_value"].split()[0])], masks


def _splits(tree: dict[str, str]) -> Iterator[_Split]:
    bounds, words = (
        list(map(int, tree.get(n, "").split())) for n in ("cat_boundaries", "cat_threshold")
    )
    parts = (tree[name].split() for name in ("split_feature", "threshold", "decision_type"))
    for column, text, decision in zip(*parts, strict=True):
        threshold = float(text)
        flags = int(decision)
        if flags & _Decision.BY_LEVELS:
            bitset = np.array(words[bounds[int(text)] : bounds[int(text) + 1]], "<u4")
            levels = np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little"))
            yield _Split(int(column), np.nan, gaps_left=False, levels=levels.tolist())
        else:  # A column that had no gap in training reads one as 0.
            knows_gaps = flags & _Decision.KNOWS_GAPS
            gaps_left = flags & _Decision.GAPS_LEFT if knows_gaps else threshold >= 0
            yield _Split(int(column), threshold, bool(gaps_left), levels=[])
