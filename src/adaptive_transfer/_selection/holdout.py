"""The paper's procedure: candidates from half the target, judged on the other half."""

import numpy as np

from .._data.encoder import Feature
from .._kernels.lists import predict_along
from .._threads import map_threads
from .._transfer.thresholds import HALF, ThresholdTree, TreeSearch
from .neighborhood import Choice, Listed, Neighborhood

SIGMAS = (1.0, 1.5, 0.75, 2.0, 0.5, 2.5, 3.0, 0.25)  # Ties go to the earlier one.

_MOST_CELLS = 6
_FINALISTS = 8


def choose(
    codes: np.ndarray,
    y: np.ndarray,
    source: Neighborhood,
    lists: np.ndarray,
    features: tuple[Feature, ...],
    n_jobs: int | None,
) -> Choice:
    """Run all four steps, given the target rows' `lists` of source neighbours."""
    if len(y) <= 1:
        if len(source.y):
            return source.as_it_is("source")
        return Neighborhood.of(codes, y, source.scaler).as_it_is("target")

    first, second = slice(len(y) // 2), slice(len(y) // 2, None)
    target = Neighborhood.of(codes[first], y[first], source.scaler)
    entries = []
    if len(source.y):
        trees = _grow_trees(
            codes[first], y[first], source.listed(lists[first]), features, n_jobs
        )
        errors = _listed_errors(trees, source.listed(lists[second]), y[second], n_jobs)
        entries += [(n, "source", source, *tree) for n, tree in zip(errors, trees, strict=True)]
    trees = [(HALF, sigma) for sigma in SIGMAS]
    listed = target.listed(target.list_neighbors(codes[second], n_jobs))
    errors = _listed_errors(trees, listed, y[second], n_jobs)
    entries += [(n, "target", target, *tree) for n, tree in zip(errors, trees, strict=True)]

    def exact_errors(choice: Choice) -> int:
        return int((choice.says_one(codes[second], n_jobs) != y[second]).sum())

    # Lists that hold a whole sample are exact. Shorter ones only pick the finalists.
    entries.sort(key=lambda entry: entry[0])
    finalists = (
        Choice(name, tree, sample.rule(tree, sigma), sample.scaler)
        for _, name, sample, tree, sigma in entries[:_FINALISTS]
    )
    return min(finalists, key=exact_errors)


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
