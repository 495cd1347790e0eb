"""A KD-tree's nodes: rows split again and again into boxes."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from .jit import kernel

LEAF_SIZE = 64  # one bit each in a word
START, END, LEFT, _COLUMN = range(4)

_MOST_DEPTH = 96


class Nodes(NamedTuple):
    """A binary tree over the rows, in tree order. A right child follows its left one."""

    columns: np.ndarray  # (n_columns, n_rows + LEAF_SIZE)
    rows: np.ndarray  # (n_rows,) original row numbers, ascending within a leaf
    links: np.ndarray  # (n_nodes, 4) start, end, left child or 0, split column
    boxes: np.ndarray  # (n_nodes, n_columns, 2) lowest and highest values

    @classmethod
    def grow(cls, X: np.ndarray) -> "Nodes":
        n_rows, n_columns = X.shape
        most_nodes = n_rows // 4 + 1
        nodes = cls(
            np.zeros((n_columns, n_rows + LEAF_SIZE)),
            np.arange(n_rows, dtype=np.uint32),
            np.zeros((most_nodes, 4), np.int32),
            np.empty((most_nodes, n_columns, 2)),
        )
        nodes.columns[:, :n_rows] = X.T
        n_nodes = _grow(nodes, np.empty((n_columns + 1, n_rows)), np.zeros(most_nodes))
        return nodes._replace(links=nodes.links[:n_nodes], boxes=nodes.boxes[:n_nodes])

    def find_leaves(self, queries: np.ndarray) -> np.ndarray:
        """The leaf in which each query would be."""
        leaves = np.zeros(len(queries), np.int64)
        _find_leaves(self, queries, leaves)
        return leaves


@kernel
def _grow(tree: Nodes, spare: np.ndarray, depths: np.ndarray) -> int:
    """Split each node's widest column at its mean, which keeps equal rows together."""
    columns, rows, nodes, boxes = tree
    n_columns = len(columns)
    nodes[0, END] = len(rows)
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        start, end = nodes[node, START], nodes[node, END]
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
        if end - start <= LEAF_SIZE or widest == 0 or full:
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
        nodes[node, LEFT] = n_nodes
        nodes[n_nodes, START], nodes[n_nodes, END] = start, middle
        nodes[n_nodes + 1, START], nodes[n_nodes + 1, END] = middle, end
        depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
        n_nodes += 2
    return n_nodes


@kernel
def _find_leaves(tree: Nodes, queries: np.ndarray, leaves: np.ndarray) -> None:
    """Move all queries down a level at a time, so that their loads overlap."""
    _, _, nodes, boxes = tree
    moved = True
    while moved:
        moved = False
        for query in range(len(queries)):
            node = uint64(leaves[query])
            left, column = nodes[node, LEFT], uint64(nodes[node, _COLUMN])
            child = left + (queries[query, column] > boxes[uint64(left), column, 1])
            leaves[query] = child if left else leaves[query]
            moved |= left != 0
