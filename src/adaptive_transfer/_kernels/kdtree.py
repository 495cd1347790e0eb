"""Candidates in few dimensions: a KD-tree, searched in growing rings."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from .jit import inlined, kernel
from .shells import Search, Workspace, walk
from .simd import lowest_bit

_LEAF_SIZE = 64  # one bit each in a word
_MOST_DEPTH = 96
_PAST_EVERY_ROW = 1e305  # Shells need a finite radius.
_START, _END, _LEFT, _COLUMN, _PARENT = range(5)


class KDTree(NamedTuple):
    """Rows in tree order. A node's right child follows its left one."""

    columns: np.ndarray  # (n_columns, n_rows + _LEAF_SIZE)
    rows: np.ndarray  # (n_rows,) original row numbers, ascending within a leaf
    nodes: np.ndarray  # (n_nodes, 5) start, end, left child or 0, split column, parent
    boxes: np.ndarray  # (n_nodes, n_columns, 2) lowest and highest values

    @classmethod
    def build(cls, X: np.ndarray) -> "KDTree":
        n_rows, n_columns = X.shape
        most_nodes = n_rows // 4 + 1
        tree = cls(
            np.pad(np.ascontiguousarray(X.T), [(0, 0), (0, _LEAF_SIZE)]),
            np.arange(n_rows, dtype=np.uint32),
            np.zeros((most_nodes, 5), np.int32),
            np.empty((most_nodes, n_columns, 2)),
        )
        n_nodes = _grow(tree, np.empty((n_columns + 1, n_rows)), np.zeros(most_nodes))
        return tree._replace(nodes=tree.nodes[:n_nodes], boxes=tree.boxes[:n_nodes])

    def search(self, X: np.ndarray, search: Search, expected: float) -> None:
        """Answer each query, starting with a ball of about `expected` rows."""
        leaves = np.empty(len(search.queries), np.int64)
        _find_leaves(self, search.queries, leaves)
        # Queries in tree order reuse each other's cache lines.
        by_place = np.argsort(self.nodes[leaves, _START])
        stack = np.empty(_MOST_DEPTH + 2, np.int64)
        space = Workspace.allocate(self.rows)
        # A tuple's length is known to the compiler, which unrolls the loops over it.
        axes = (0,) * X.shape[1]
        _search(self, X, axes, search, by_place, leaves, expected, space, stack)


@kernel
def _grow(tree: KDTree, spare: np.ndarray, depths: np.ndarray) -> int:
    """Split each node's widest column at its mean, which keeps equal rows together."""
    columns, rows, nodes, boxes = tree
    n_columns = len(columns)
    nodes[0, _END] = len(rows)
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        start, end = nodes[node, _START], nodes[node, _END]
        widest, split = 0.0, 0.0
        for column in range(n_columns):
            low, high, total = np.inf, -np.inf, 0.0
            for item in range(start, end):
                value = columns[column, item]
                low, high, total = min(low, value), max(high, value), total + value
            boxes[node, column, 0], boxes[node, column, 1] = low, high
            if high - low > widest:
                widest, nodes[node, _COLUMN] = high - low, column
                mean = total / (end - start)
                split = mean if low < mean <= high else high
        full = n_nodes + 2 > len(nodes) or depths[node] == _MOST_DEPTH
        if end - start <= _LEAF_SIZE or widest == 0 or full:
            continue
        middle, n_right = start, 0
        for item in range(start, end):
            goes_left = columns[nodes[node, _COLUMN], item] < split
            for column in range(n_columns):
                spare[column, n_right] = columns[column, middle] = columns[column, item]
            spare[n_columns, n_right] = rows[middle] = rows[item]
            middle += goes_left
            n_right += 1 - goes_left
        for item in range(n_right):
            for column in range(n_columns):
                columns[column, middle + item] = spare[column, item]
            rows[middle + item] = spare[n_columns, item]
        nodes[node, _LEFT] = n_nodes
        nodes[n_nodes, _START], nodes[n_nodes, _END] = start, middle
        nodes[n_nodes + 1, _START], nodes[n_nodes + 1, _END] = middle, end
        depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
        nodes[n_nodes, _PARENT] = nodes[n_nodes + 1, _PARENT] = node
        n_nodes += 2
    return n_nodes


@kernel
def _find_leaves(tree: KDTree, queries: np.ndarray, leaves: np.ndarray) -> None:
    _, _, nodes, boxes = tree
    for query in range(len(queries)):
        node = 0
        while nodes[node, _LEFT]:
            left, column = nodes[node, _LEFT], nodes[node, _COLUMN]
            node = left + (queries[query, column] > boxes[left, column, 1])
        leaves[query] = node


@inlined
def _gather(
    tree: KDTree,
    n_columns: int,
    queries: np.ndarray,
    query: int,
    top: int,
    inner: float,
    outer: float,
    space: Workspace,
    stack: np.ndarray,
) -> tuple[int, float]:
    """Collect the rows with inner < squared distance <= outer.

    Return their number, and a lower bound on the distance of the boxes not entered.
    Rounding is monotone, so a box's bounds hold for the float64 distances too.
    """
    columns, _, nodes, boxes = tree
    keys, places, distances = space.keys, space.places, space.sorted_keys
    found, beyond = 0, outer if top else np.inf
    stack[0], depth = top, 1
    while depth:
        depth -= 1
        node = uint64(stack[uint64(depth)])
        nearest = farthest = 0.0
        for column in range(n_columns):
            below = boxes[node, column, 0] - queries[query, column]
            above = queries[query, column] - boxes[node, column, 1]
            gap, span = max(below, above, 0.0), min(below, above)
            nearest += gap * gap
            farthest += span * span
        if nearest > outer:
            beyond = min(beyond, nearest)
        elif farthest <= inner:
            continue
        elif nodes[node, _LEFT]:
            stack[uint64(depth)] = nodes[node, _LEFT] + 1
            stack[uint64(depth + 1)] = nodes[node, _LEFT]
            depth += 2
        else:
            end = nodes[node, _END]
            for start in range(nodes[node, _START], end, _LEAF_SIZE):
                # A fixed length, past the leaf's end if need be, makes vector code.
                marks = uint64(0)
                for item in range(_LEAF_SIZE):
                    key = 0.0
                    for column in range(n_columns):
                        value = columns[column, uint64(start + item)]
                        key += (value - queries[query, column]) ** 2
                    distances[item] = key
                    marks |= uint64((key > inner) & (key <= outer)) << uint64(item)
                marks &= ~uint64(0) >> uint64(64 - min(end - start, _LEAF_SIZE))
                while marks:
                    place = lowest_bit(marks)
                    keys[uint64(found)] = distances[place]
                    places[uint64(found)] = uint64(start) + place
                    found += 1
                    marks &= marks - uint64(1)
            if farthest > outer:
                beyond = outer
    return found, beyond


@kernel
def _search(
    tree: KDTree,
    X: np.ndarray,
    axes: tuple[int, ...],
    search: Search,
    by_place: np.ndarray,
    leaves: np.ndarray,
    expected: float,
    space: Workspace,
    stack: np.ndarray,
) -> None:
    _, _, nodes, boxes = tree
    n_columns = len(axes)
    growth = 3.0 ** (2 / n_columns)  # Each ball holds about three times the last.
    for query in by_place:
        leaf = leaves[query]
        diagonal = 0.0
        for column in range(n_columns):
            diagonal += (boxes[leaf, column, 1] - boxes[leaf, column, 0]) ** 2
        share = expected / (nodes[leaf, _END] - nodes[leaf, _START])
        width = diagonal * 0.15 * share ** (2 / n_columns)
        top, inner, outer, origin = leaf, -1.0, width, 0.0
        while True:
            outer = min(outer, _PAST_EVERY_ROW)
            while top:  # Climb to a box that holds the whole ball.
                room = np.inf
                for column in range(n_columns):
                    centre = search.queries[query, column]
                    room = min(room, centre - boxes[top, column, 0])
                    room = min(room, boxes[top, column, 1] - centre)
                if room > 0 and room * room > outer:
                    break
                top = nodes[top, _PARENT]
            found, beyond = _gather(
                tree, n_columns, search.queries, query, top, inner, outer, space, stack
            )
            low = max(inner, 0.0)
            if walk(X, search, query, space, found, found, low, outer, 0.0):
                break
            if search.counts[query] == 0 and beyond > outer:
                origin = beyond  # Rings grow from where the rows begin.
            width = max(width * growth, beyond - origin, 1e-6 * outer)
            if beyond == outer:
                width = max(width, 1e-300)
            inner, outer = outer, max(origin + width, beyond)
