"""The paper's transfer tree: one threshold per cell, with the fewest target errors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._data.features import Feature
from .._data.partition import Cell, contains, halves, locate, propose_splits
from .._kernels.index import to_residuals
from .._kernels.lists import critical_steps, predict_along

_SPLITS_PER_COLUMN = 31
_PROPOSALS = 3  # splits tried against the true objective at each size


@dataclass(frozen=True)
class ThresholdTree:
    """A partition, and the source probability that means even odds in each cell."""

    cells: tuple[Cell, ...]
    thresholds: tuple[float, ...]

    def residuals(self, codes: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each row's label minus the threshold of its own cell."""
        return _residuals(y, np.array(self.thresholds), locate(self.cells, codes))


HALF = ThresholdTree(((),), (0.5,))


class TreeSearch:
    """Grows trees greedily, for target rows whose source neighbours are listed.

    Splits are proposed cheaply, as if a query's neighbours all shared its cell. Exact
    line searches then set the thresholds, with each neighbour in its own cell.
    """

    def __init__(
        self,
        codes: np.ndarray,
        y: np.ndarray,
        lists: np.ndarray,
        source_codes: np.ndarray,
        source_y: np.ndarray,
        n_steps: int,
        features: tuple[Feature, ...],
    ) -> None:
        """Thresholds are multiples of 1 / `n_steps`."""
        self.codes = codes
        self.y = y
        self.lists = lists
        self.n_steps = n_steps
        self.source_codes = source_codes
        self.source_y = source_y
        self.splits, self.passes = propose_splits(codes, features, _SPLITS_PER_COLUMN)

    def grow(self, sigma: float, most_cells: int) -> Iterator[tuple[ThresholdTree, int]]:
        """Yield HALF, then trees of 1, 2, ... cells, each with its count of errors."""
        residuals = to_residuals(self.source_y, 0.5)
        yield HALF, int((predict_along(self.lists, residuals, sigma) != self.y).sum())
        everyone = np.ones(len(self.source_y), bool)
        labels = to_residuals(self.source_y, 0.0)
        scores = critical_steps(self.lists, labels, everyone, sigma, self.n_steps)
        step, errors = best_step(scores, self.y, self.n_steps)
        tree = ThresholdTree(HALF.cells, (step / self.n_steps,))
        yield tree, errors
        while errors and len(tree.cells) < most_cells:
            grown = [
                self._polish(proposal, sigma, range(-2, 0))
                for proposal in self._propose(tree, scores)
            ]
            if not grown:
                return
            larger, _ = min(grown, key=lambda pair: pair[1])
            larger, fewer = self._polish(larger, sigma, range(len(larger.cells)))
            if fewer >= errors:
                return
            tree = larger
            errors = fewer
            yield tree, errors

    def _polish(
        self, tree: ThresholdTree, sigma: float, leaves: range
    ) -> tuple[ThresholdTree, int]:
        """Give each of `leaves` in turn its best threshold, the others being fixed."""
        places = locate(tree.cells, self.source_codes)
        thresholds = np.array(tree.thresholds)
        for leaf in leaves:
            thresholds[leaf] = 0
            residuals = _residuals(self.source_y, thresholds, places)
            members = places == leaf % len(thresholds)
            steps = critical_steps(self.lists, residuals, members, sigma, self.n_steps)
            step, errors = best_step(steps, self.y, self.n_steps)
            thresholds[leaf] = step / self.n_steps
        return ThresholdTree(tree.cells, tuple(thresholds.tolist())), errors

    def _propose(self, tree: ThresholdTree, scores: np.ndarray) -> list[ThresholdTree]:
        """The most promising splits of one cell, with the two new cells last."""
        options = []
        for leaf, cell in enumerate(tree.cells):
            rows = np.flatnonzero(contains(cell, self.codes))
            rows = rows[np.argsort(scores[rows], kind="stable")]
            passes = self.passes[:, rows]
            usable = np.flatnonzero(passes.any(axis=1) & ~passes.all(axis=1))
            if not len(usable):
                continue
            sides = np.vstack([passes[usable], ~passes[usable], np.ones(len(rows), bool)])
            errors = _fewest_errors(sides, scores[rows], self.y[rows])
            changes = errors[:-1].reshape(2, -1).sum(axis=0) - errors[-1]
            for best in np.argsort(changes, kind="stable")[:_PROPOSALS]:
                options.append((changes[best], leaf, usable[best]))
        return [self._split(tree, *o[1:], scores) for o in sorted(options)[:_PROPOSALS]]

    def _split(
        self, tree: ThresholdTree, leaf: int, split: int, scores: np.ndarray
    ) -> ThresholdTree:
        cells = list(tree.cells)
        thresholds = list(tree.thresholds)
        del thresholds[leaf]
        for half in halves(cells.pop(leaf), self.splits[split]):
            rows = contains(half, self.codes)
            step, _ = best_step(scores[rows], self.y[rows], self.n_steps)
            cells.append(half)
            thresholds.append(step / self.n_steps)
        return ThresholdTree(tuple(cells), tuple(thresholds))


def _residuals(y: np.ndarray, thresholds: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each threshold is rounded once, rather than once for each row of its cell."""
    return to_residuals(y, 0.0) + to_residuals(np.zeros(1), thresholds).take(places)


def best_step(steps: np.ndarray, y: np.ndarray, n_steps: int) -> tuple[int, int]:
    """The j in 0..n_steps for which `j <= steps` errs least, and its count of errors.

    Among equally good j, the middle one leaves the most room on both sides.
    """
    # Errors change only just past a row's step, so j falls into runs that start there.
    starts, runs = np.unique(np.r_[0, n_steps + 1, steps + 1], return_inverse=True)
    errors = (1 - y).sum() + np.cumsum(np.bincount(runs[2:], 2 * y - 1, len(starts)))[:-1]
    best = np.flatnonzero(errors == errors.min())
    totals = np.cumsum(np.diff(starts)[best])
    run = np.searchsorted(totals, totals[-1] // 2, side="right")
    return int(starts[best[run] + 1] - totals[run] + totals[-1] // 2), int(errors.min())


def _fewest_errors(subsets: np.ndarray, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each subset of rows, sorted by score, the errors of its best threshold."""
    signs = (2 * y - 1).astype(np.int8)
    changes = np.cumsum(subsets * signs, axis=1, dtype=np.int32)
    between_scores = np.r_[np.diff(scores) > 0, True]
    negatives = subsets[:, y == 0].sum(axis=1)
    return negatives + changes[:, between_scores].min(axis=1, initial=0)
