"""Candidates in many dimensions: a scan of the rows, rounded to a 16-bit grid.

Distances on the grid are exact integers, and by the triangle inequality they are
within the two rounding errors of the true ones. The grid covers a ball around the bulk
of the rows, so an outlier cannot coarsen it. Points off the grid are measured in float64.

A key is half a squared distance on the grid. The scan leaves out the query's own half
squared norm, so that queries can lie well beyond the rows and still fit in an int32.
"""

import math
import mmap
from typing import Any, NamedTuple

import numpy as np
from numba import int32, uint64

from .jit import inlined, kernel
from .ordering import squared_distance
from .rounding import ALWAYS, NEVER, STRIP_ROWS, Points, aligned_zeros, tile, to_grid
from .shells import walk
from .simd import STRIP, TILE_QUERIES, TILE_ROWS, lowest_bit, score_strip
from .state import Search, Workspace

_ROW_RADIUS, _QUERY_RADIUS = 28000.0, 60000.0
_BLOCK = 32  # queries that share one pass over the rows


class Scratch(NamedTuple):
    """Arrays of one thread's scan."""

    keys: np.ndarray  # (TILE_QUERIES, STRIP_ROWS)
    masks: np.ndarray  # (TILE_QUERIES, STRIP) a bit per key within the limit
    words: np.ndarray  # the masks, seen as uint64
    found: np.ndarray  # (_BLOCK, 2, n_rows) each candidate's key and row
    n_found: np.ndarray  # (_BLOCK,)

    @classmethod
    def allocate(cls, n_rows: int, n_queries: int) -> "Scratch":
        masks = np.empty((TILE_QUERIES, STRIP), np.uint16)
        # Little of this is touched. NumPy would ask for huge pages, which all get used.
        memory = mmap.mmap(
            -1, 8 * min(_BLOCK, max(n_queries, 1)) * n_rows, access=mmap.ACCESS_COPY
        )
        return cls(
            keys=aligned_zeros((TILE_QUERIES, STRIP_ROWS)),
            masks=masks,
            words=masks.view(np.uint64),
            found=np.frombuffer(memory, np.int32).reshape(-1, 2, n_rows),
            n_found=np.empty(_BLOCK, np.int64),
        )


class Grid(NamedTuple):
    """The rows in tiles, and one strip of them from which to estimate quantiles."""

    centre: np.ndarray
    step: float
    error: float
    tiles: np.ndarray
    sample: np.ndarray
    n_sampled: int
    rows: np.ndarray  # 0, 1, ...: unlike the tree, the grid keeps the rows in order

    @classmethod
    def build(cls, X: np.ndarray) -> "Grid":
        spaced = np.linspace(0, len(X) - 1, min(len(X), STRIP_ROWS)).astype(int)
        centre = np.median(X[spaced], axis=0)
        norms = np.linalg.norm(X[spaced] - centre, axis=1)
        radius = min(1.1 * norms.max(), 3 * np.quantile(norms, 0.99, method="higher"))
        # On a finer grid, float64 squares would underflow into ties that it cannot see.
        step = max(float(radius) / _ROW_RADIUS, 1e-140)
        # Flags and counts lie exactly on a binary grid, where ties need no second look.
        binary = 2.0 ** math.ceil(math.log2(step))
        aligned = np.rint(centre / binary) * binary
        if not to_grid(X[spaced], aligned, binary, _ROW_RADIUS).errors.any():
            centre, step = aligned, binary
        packed, errors = to_grid(X, centre, step, _ROW_RADIUS)
        sample = packed[spaced[packed[spaced, 0] != ALWAYS]]
        error, rows = float(errors.max()), np.arange(len(X), dtype=np.uint32)
        return cls(centre, step, error, tile(packed), tile(sample), len(sample), rows)

    def search(self, X: np.ndarray, search: Search, expected: float) -> None:
        """Answer each query, in passes that keep ever more rows as candidates."""
        n_rows, n_queries = len(X), len(search.queries)
        points = to_grid(search.queries, self.centre, self.step, _QUERY_RADIUS)
        probes = np.zeros((n_queries + TILE_QUERIES, points.packed.shape[1]), np.int32)
        probes[:n_queries].view(np.int16)[:] = -points.packed.view(np.int16)
        scratch = Scratch.allocate(n_rows, n_queries)
        space = Workspace.allocate(self.rows)

        if search.order.size == 0:
            # Keep enough rows that handling them costs a fair share of a pass.
            expected = max(expected, 400 + n_rows * (X.shape[1] + 4) / 3000)
        pending, tried = np.arange(n_queries), np.full(n_queries, ALWAYS)
        while len(pending):
            limits = self._limits(probes[pending], expected / n_rows, scratch.masks)
            further = limits > tried[pending]  # Among ties, a higher rank may add no row.
            asked, tried[pending] = pending[further], limits
            padded = probes[np.r_[asked, [n_queries] * TILE_QUERIES]]
            # Fewer queries share a pass that keeps very many rows, to bound the memory.
            affordable = max(X.size / 8, 2**16) / min(expected, n_rows)
            part = scratch._replace(
                found=scratch.found[: TILE_QUERIES * max(int(affordable / TILE_QUERIES), 1)]
            )
            _search(self, X, search, points, asked, padded, limits[further], part, space)
            pending = pending[search.counts[pending] == 0]
            expected *= 5

    def _limits(self, probes: np.ndarray, share: float, masks: np.ndarray) -> np.ndarray:
        """For each probe, a key below which lies a little more than `share` of the rows."""
        rank = int(share * self.n_sampled + np.sqrt(share * self.n_sampled))
        limits = np.full(len(probes), NEVER)
        if rank < self.n_sampled * 3 // 4:
            padded = np.pad(probes, [(0, TILE_QUERIES), (0, 0)])
            keys = np.empty((64, STRIP_ROWS), np.int32)  # Few enough to stay in the cache.
            for start in range(0, len(probes), len(keys)):
                some = keys[: len(probes) - start, : self.n_sampled]
                _score_sample(self.sample, padded[start:], len(some), keys, masks)
                some.partition(rank)
                limits[start : start + len(some)] = some[:, rank]
        return limits


@kernel
def _score_sample(
    sample: np.ndarray, probes: np.ndarray, n_probes: int, keys: np.ndarray, masks: np.ndarray
) -> None:
    for first in range(0, n_probes, TILE_QUERIES):
        score_strip(sample, 0, probes, first, keys[first:], masks)


@inlined
def _slack(key: float, error: float) -> float:
    """How far from the truth keys up to `key` can be, with room for all rounding."""
    return 1.001 * error * (np.sqrt(2 * max(key, 0.0) + 2) + error) + 2 if error else 0.0


@inlined
def _keep_marked(scratch: Scratch, lane: int, slot: int, strip: int) -> None:
    """Append to a query's candidates the rows of a strip that the scan has marked."""
    keys, _, words, found, counts = scratch
    n_found = uint64(counts[slot])
    for word in range(STRIP_ROWS // 64):
        bits = words[lane, word]
        while bits:
            item = uint64(64 * word) + lowest_bit(bits)
            found[slot, 0, n_found] = keys[lane, item]
            found[slot, 1, n_found] = uint64(strip * TILE_ROWS) + item
            n_found += uint64(1)
            bits &= bits - uint64(1)
    counts[slot] = n_found


@inlined
def _survey(found: np.ndarray, slot: int, n_candidates: int, certain: int) -> tuple[Any, ...]:
    """The least and greatest key, a divisor of their gaps, and how many are `certain`."""
    # In int32 throughout, which doubles the width of the vector code.
    lowest, highest, bar = int32(NEVER), int32(ALWAYS), int32(max(certain, ALWAYS))
    differing = n_certain = int32(0)
    for item in range(n_candidates):
        key = found[slot, 0, item]
        lowest, highest = min(lowest, key), max(highest, key)
        differing = int32(differing | (key ^ found[slot, 0, 0]))
        n_certain = int32(n_certain + (key <= bar))
    return lowest, highest, max(differing & -differing, 1), n_certain


@kernel
def _search(
    grid: Grid,
    X: np.ndarray,
    search: Search,
    points: Points,
    pending: np.ndarray,
    probes: np.ndarray,
    limits: np.ndarray,
    scratch: Scratch,
    space: Workspace,
) -> None:
    """One pass: try to answer each pending query from the rows within its limit."""
    tiles, queries = grid.tiles, search.queries
    keys, masks, _, found, n_found = scratch
    for place, query in enumerate(pending):
        # Rows within the limit are certain once all that could precede them are kept.
        offset, error = points.packed[query, 0], grid.error + points.errors[query]
        kept = limits[place] + 3 * _slack(1.1 * (limits[place] + offset), error)
        probes[place, 0] = NEVER if offset == ALWAYS else min(kept + 1, NEVER)

    for block in range(0, len(pending), len(found)):
        size = min(len(found), len(pending) - block)
        for slot in range(size):
            n_found[slot] = 0
        for strip in range(0, len(tiles), STRIP):
            for first in range(0, size, TILE_QUERIES):
                score_strip(tiles, strip, probes, block + first, keys, masks)
                for lane in range(min(TILE_QUERIES, size - first)):
                    _keep_marked(scratch, lane, first + lane, strip)

        for slot in range(size):
            query, n_candidates = pending[block + slot], n_found[slot]
            offset, error = points.packed[query, 0], grid.error + points.errors[query]
            exact = offset == ALWAYS
            edge = probes[block + slot, 0] + offset - 1.0
            certain = math.floor(edge - 2 * _slack(edge, error)) - offset
            lowest, highest, spacing, n_certain = _survey(found, slot, n_candidates, certain)
            # Exact keys tie in crowds. Spread by row, a crowd fills many small shells.
            per_row = 0.0 if error or lowest == ALWAYS else 0.999 * spacing / len(X)
            for item in range(n_candidates):
                space.places[item] = row = found[slot, 1, item]
                space.keys[item] = float(found[slot, 0, item]) + offset + per_row * row
            low, high = float(lowest + offset), highest + offset + per_row * len(X)
            if exact or lowest == ALWAYS:
                low, high, n_certain = np.inf, 0.0, 0
                for item in range(n_candidates):
                    on_grid = found[slot, 0, item] != ALWAYS
                    if exact or not on_grid:
                        true = squared_distance(X, space.places[item], queries, query)
                        scaled = min(true / (2 * grid.step**2), 2.0**40)
                        space.keys[item] = true if exact else scaled
                    low = min(low, space.keys[item])
                    high = max(high, space.keys[item] if on_grid else 0.0)
                    n_certain += space.keys[item] <= certain + offset
            if n_candidates == len(X):
                n_certain = n_candidates
            high = max(high, low)
            slack = 0.0 if exact else _slack(high, error)
            if n_certain and not walk(
                X, search, query, space, n_candidates, n_certain, low, high, slack
            ):
                search.counts[query] = search.sums[query] = 0  # The next pass starts over.
