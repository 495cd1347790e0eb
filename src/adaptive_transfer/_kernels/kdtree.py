"""Candidates in few dimensions: a KD-tree, searched in growing rings.

The search skips levels. A *fan* holds the boxes of the nodes four levels below one node,
side by side, so that vector code tests them all with no branch to mispredict.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from .jit import inlined, kernel
from .nodes import END, LEAF_SIZE, LEFT, START, Nodes
from .shells import walk
from .simd import lowest_bit
from .state import Search, Workspace

_FAN_LEVELS = 4
_FAN_SIZE = 2**_FAN_LEVELS
_PAST_EVERY_ROW = 1e305  # Shells need a finite radius.


class KDTree(NamedTuple):
    """The nodes, and the fans through which they are searched."""

    nodes: Nodes
    members: np.ndarray  # (n_fans, _FAN_SIZE) the number of a fan, or ~node for a leaf
    boxes: np.ndarray  # (n_fans, n_columns, 2, _FAN_SIZE), infinitely far if unused

    @classmethod
    def build(cls, X: np.ndarray) -> "KDTree":
        nodes = Nodes.grow(X)
        return cls(nodes, *_fan_out(nodes))

    @property
    def rows(self) -> np.ndarray:
        return self.nodes.rows

    def search(self, X: np.ndarray, search: Search, expected: float) -> None:
        """Answer each query, starting with a ball of about `expected` rows."""
        leaves = self.nodes.find_leaves(search.queries)
        # Queries in tree order reuse each other's cache lines.
        by_place = np.argsort(self.nodes.links[leaves, START])
        visits = np.empty((2, len(self.nodes.links) + 1), np.uint32)
        space = Workspace.allocate(self.rows)
        # A tuple's length is known to the compiler, which unrolls the loops over it.
        axes = (0,) * X.shape[1]
        _search(self, X, axes, search, by_place, leaves, expected, space, visits)


def _fan_out(nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
    """The members and boxes of every fan, breadth first."""
    lefts = np.append(nodes.links[:, LEFT], 0)  # Node -1 fills the unused places.
    tops, levels = np.zeros(1, np.int32), []
    while len(tops):
        for _ in range(_FAN_LEVELS):
            left = lefts[tops]
            tops = np.where(left, [left, left + 1], [tops, np.full_like(tops, -1)]).T.ravel()
        levels.append(tops)
        tops = tops[lefts[tops] > 0]
    below = np.concatenate(levels)
    members = np.where(lefts[below], np.cumsum(lefts[below] > 0), ~below).astype(np.int32)
    boxes = np.where(below[:, None, None] < 0, np.inf, nodes.boxes[below])
    boxes = boxes.reshape(-1, _FAN_SIZE, *boxes.shape[1:]).transpose(0, 2, 3, 1)
    return members.reshape(-1, _FAN_SIZE), np.ascontiguousarray(boxes)


@inlined
def _box_range(
    boxes: np.ndarray, fan: int, member: int, n_columns: int, queries: np.ndarray, query: int
) -> tuple[float, float]:
    """The least and the greatest squared distance to a box.

    Rounding is monotone, so these bounds hold for the float64 distances too.
    """
    nearest = farthest = 0.0
    for column in range(n_columns):
        below = boxes[fan, column, 0, member] - queries[query, column]
        above = queries[query, column] - boxes[fan, column, 1, member]
        nearest += max(below, above, 0.0) ** 2
        farthest += min(below, above) ** 2
    return nearest, farthest


@inlined
def _key(
    columns: np.ndarray, place: int, n_columns: int, queries: np.ndarray, query: int
) -> float:
    key = 0.0
    for column in range(n_columns):
        key += (columns[column, uint64(place)] - queries[query, column]) ** 2
    return key


@inlined
def _visit(
    tree: KDTree,
    n_columns: int,
    queries: np.ndarray,
    query: int,
    inner: float,
    outer: float,
    visits: np.ndarray,
) -> tuple[int, int]:
    """List the fans, in `visits[0]`, and the leaves that meet a ring. Count both."""
    visits[0, 0] = n_done = n_leaves = 0
    n_fans = 1
    while n_done < n_fans:
        fan, marks = visits[0, uint64(n_done)], uint64(0)
        for member in range(tree.members.shape[1]):
            nearest, farthest = _box_range(tree.boxes, fan, member, n_columns, queries, query)
            marks |= uint64((nearest <= outer) & (farthest > inner)) << uint64(member)
        while marks:
            member = tree.members[fan, lowest_bit(marks)]
            visits[0, uint64(n_fans)], visits[1, uint64(n_leaves)] = member, ~member
            n_fans, n_leaves = n_fans + (member >= 0), n_leaves + (member < 0)
            marks &= marks - uint64(1)
        n_done += 1
    return n_fans, n_leaves


@inlined
def _gather(
    tree: Nodes,
    n_columns: int,
    queries: np.ndarray,
    query: int,
    inner: float,
    outer: float,
    leaves: np.ndarray,
    space: Workspace,
) -> int:
    """Collect the leaves' rows with inner < squared distance <= outer, and count them."""
    keys, places, distances = space.keys, space.places, space.sorted_keys
    found = 0
    for leaf in leaves:
        start, end = uint64(tree.links[leaf, START]), uint64(tree.links[leaf, END])
        while start < end:
            # A fixed length, past the leaf's end if need be, makes vector code.
            marks = uint64(0)
            for item in range(LEAF_SIZE):
                key = _key(tree.columns, start + uint64(item), n_columns, queries, query)
                distances[item] = key
                marks |= uint64((key > inner) & (key <= outer)) << uint64(item)
            marks &= ~uint64(0) >> uint64(64 - min(end - start, uint64(LEAF_SIZE)))
            while marks:
                item = lowest_bit(marks)
                keys[uint64(found)], places[uint64(found)] = distances[item], start + item
                found += 1
                marks &= marks - uint64(1)
            start += uint64(LEAF_SIZE)
    return found


@inlined
def _beyond(
    tree: KDTree,
    n_columns: int,
    queries: np.ndarray,
    query: int,
    outer: float,
    fans: np.ndarray,
    leaves: np.ndarray,
) -> float:
    """A squared distance past `outer` within which there is no further row."""
    columns, _, links, _ = tree.nodes
    least = np.inf
    for fan in fans:
        for member in range(_FAN_SIZE):
            nearest, _ = _box_range(tree.boxes, fan, member, n_columns, queries, query)
            least = min(least, nearest) if nearest > outer else least
    for leaf in leaves:
        for place in range(links[leaf, START], links[leaf, END]):
            key = _key(columns, place, n_columns, queries, query)
            least = min(least, key) if key > outer else least
    return least


@kernel
def _search(
    tree: KDTree,
    X: np.ndarray,
    axes: tuple[int, ...],
    search: Search,
    by_place: np.ndarray,
    homes: np.ndarray,
    expected: float,
    space: Workspace,
    visits: np.ndarray,
) -> None:
    _, _, links, boxes = tree.nodes
    queries, n_columns = search.queries, len(axes)
    # A ring's fixed costs matter less as it grows, and the rows past the stop matter more.
    quadrupled, doubled = 4.0 ** (2 / n_columns), 2.0 ** (2 / n_columns)
    for query in by_place:
        home, diagonal = homes[query], 0.0
        for column in range(n_columns):
            diagonal += (boxes[home, column, 1] - boxes[home, column, 0]) ** 2
        share = expected / (links[home, END] - links[home, START])
        width = diagonal * 0.15 * share ** (2 / n_columns)
        inner, outer, origin, low = -1.0, width, 0.0, 0.0
        while True:
            outer = min(outer, _PAST_EVERY_ROW)
            n_fans, n_leaves = _visit(tree, n_columns, queries, query, inner, outer, visits)
            fans, leaves = visits[0, :n_fans], visits[1, :n_leaves]
            found = _gather(tree.nodes, n_columns, queries, query, inner, outer, leaves, space)
            if not found:
                low = _beyond(tree, n_columns, queries, query, outer, fans, leaves)
            elif walk(X, search, query, space, found, found, low, outer, 0.0):
                break
            else:
                low = outer
            if search.counts[query] == 0:
                origin = low  # Rings grow from where the rows begin.
            growth = quadrupled if search.counts[query] < 500 else doubled
            width = max(width * growth, low - origin, 1e-6 * outer)
            inner, outer = outer, max(origin + width, low)
