"""The paper's procedure: candidates from half the target, judged on the other half."""

from typing import NamedTuple

import numpy as np

from .._data.features import Feature
from .._kernels.lists import predict_along
from .._threads import map_threads
from .candidates import Listed, NeighborCandidate, Neighborhood
from .thresholds import HALF, ThresholdTree, TreeSearch

SIGMAS = (1.0, 1.5, 0.75, 2.0, 0.5, 2.5, 3.0, 0.25)  # Ties go to the earlier one.

_MOST_CELLS = 6
_FINALISTS = 8


class _Entry(NamedTuple):
    """A candidate before its rule is built, with its errors along the neighbour lists."""

    errors: int
    name: str
    sample: Neighborhood
    tree: ThresholdTree
    sigma: float


def choose(
    codes: np.ndarray,
    y: np.ndarray,
    source: Neighborhood,
    lists: np.ndarray,
    features: tuple[Feature, ...],
    n_jobs: int | None,
) -> NeighborCandidate:
    """Run all four steps, given the target rows' `lists` of source neighbours."""
    if len(y) <= 1:
        if len(source.y):
            return source.as_it_is("source")
        return Neighborhood.of(codes, y, source.scaler).as_it_is("target")

    # Step 1: split the target.
    first = slice(len(y) // 2)
    second = slice(len(y) // 2, None)

    def enter(
        name: str,
        sample: Neighborhood,
        trees: list[tuple[ThresholdTree, float]],
        lists: np.ndarray,
    ) -> list[_Entry]:
        errors = _listed_errors(trees, sample.listed(lists), y[second], n_jobs)
        return [_Entry(n, name, sample, *tree) for n, tree in zip(errors, trees, strict=True)]

    # Step 2: for each sigma and size, the tree under which the source errs least.
    entries = []
    if len(source.y):
        listed = source.listed(lists[first])
        trees = _grow_trees(codes[first], y[first], listed, features, n_jobs)
        entries += enter("source", source, trees, lists[second])

    # Step 3: for each sigma, the first half on its own.
    target = Neighborhood.of(codes[first], y[first], source.scaler)
    own_lists = target.list_neighbors(codes[second], n_jobs)
    entries += enter("target", target, [(HALF, sigma) for sigma in SIGMAS], own_lists)

    # Step 4: the fewest errors on the second half. Lists that hold a whole sample are
    # exact. Shorter ones only pick the finalists.
    entries.sort(key=lambda entry: entry.errors)
    finalists = (
        NeighborCandidate(name, tree, sample.rule(tree, sigma), sample.scaler)
        for _, name, sample, tree, sigma in entries[:_FINALISTS]
    )
    return min(finalists, key=lambda c: (c.says_one(codes[second], n_jobs) != y[second]).sum())


def _grow_trees(
    codes: np.ndarray,
    y: np.ndarray,
    source: Listed,
    features: tuple[Feature, ...],
    n_jobs: int | None,
) -> list[tuple[ThresholdTree, float]]:
    """Trees with their sigmas: the smallest first, and then those that fit best."""
    search = TreeSearch(codes, y, *source, features)
    most_cells = int(np.clip(np.sqrt(len(y)) / 2, 2, _MOST_CELLS))
    grown = map_threads(lambda sigma: list(search.grow(sigma, most_cells)), SIGMAS, n_jobs)
    trees = [
        (len(tree.cells), errors, tree, sigma)
        for sigma, path in zip(SIGMAS, grown, strict=True)
        for tree, errors in path
    ]
    return [(tree, sigma) for *_, tree, sigma in sorted(trees, key=lambda entry: entry[:2])]


def _listed_errors(
    trees: list[tuple[ThresholdTree, float]], listed: Listed, y: np.ndarray, n_jobs: int | None
) -> list[int]:
    def count(candidate: tuple[ThresholdTree, float]) -> int:
        tree, sigma = candidate
        residuals = tree.residuals(listed.codes, listed.y)
        return int((predict_along(listed.lists, residuals, sigma) != y).sum())

    return map_threads(count, trees, n_jobs)
