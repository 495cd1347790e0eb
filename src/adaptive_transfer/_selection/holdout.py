"""The paper's procedure: candidates from half the target, judged on the other half."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._encoding.encoder import Feature
from .._encoding.scaling import Scaler
from .._kernels.index import NeighborIndex
from .._kernels.lists import predict_along
from .._source.lepski import LepskiRule
from .._threads import map_threads
from .._transfer.thresholds import HALF, ThresholdTree, TreeSearch

SIGMAS = (1.0, 1.5, 0.75, 2.0, 0.5, 2.5, 3.0, 0.25)  # Ties go to the earlier one.
DEFAULT_SIGMA = 1.0

_MOST_CELLS = 6
_FINALISTS = 3


@dataclass(frozen=True)
class Neighborhood:
    """A labelled sample in which to look for neighbours."""

    codes: np.ndarray
    y: np.ndarray
    scaler: Scaler

    @cached_property
    def index(self) -> NeighborIndex:
        return NeighborIndex(self.scaler.transform(self.codes))

    def list_neighbors(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Each row's neighbours, as far as the search looks."""
        n_rows = len(self.y)
        if not n_rows:
            return np.empty((len(codes), 0), np.int32)
        length = min(n_rows, max(1024, int(4 * np.sqrt(n_rows))))
        return self.index.nearest(self.scaler.transform(codes), length, n_jobs)

    def rule(self, tree: ThresholdTree, sigma: float) -> LepskiRule:
        return LepskiRule(self.index, tree.residuals(self.codes, self.y), sigma)

    def as_it_is(self, name: str) -> "Choice":
        """The rule with nothing fitted: thresholds of 1/2 and the default sigma."""
        return Choice(name, HALF, self.rule(HALF, DEFAULT_SIGMA), self.scaler)

    def without(self, marked: np.ndarray) -> "Neighborhood":
        return Neighborhood(self.codes[~marked], self.y[~marked], self.scaler)


@dataclass(frozen=True)
class Choice:
    """The chosen candidate."""

    sample: str  # "source" or "target"
    tree: ThresholdTree
    rule: LepskiRule
    scaler: Scaler

    def probability(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.rule.probability(self.scaler.transform(codes), n_jobs)

    def says_one(self, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.rule.says_one(self.scaler.transform(codes), n_jobs)


def choose(
    codes: np.ndarray,
    y: np.ndarray,
    source: Neighborhood,
    lists: np.ndarray,
    features: tuple[Feature, ...],
    n_jobs: int | None,
) -> Choice:
    """Run all four steps, given the target rows' `lists` of source neighbours."""
    scaler = source.scaler
    if len(y) <= 1:
        if len(source.y):
            return source.as_it_is("source")
        return Neighborhood(codes, y, scaler).as_it_is("target")

    first, second = slice(len(y) // 2), slice(len(y) // 2, None)
    samples = {"source": source, "target": Neighborhood(codes[first], y[first], scaler)}
    held_out = {
        "source": lists[second],
        "target": samples["target"].list_neighbors(codes[second], n_jobs),
    }
    candidates = []
    if len(source.y):
        search = TreeSearch(
            codes[first], y[first], lists[first], source.codes, source.y, features
        )
        most_cells = int(np.clip(np.sqrt(len(y) // 2) / 2, 2, _MOST_CELLS))
        grown = map_threads(lambda s: list(search.grow(s, most_cells)), SIGMAS, n_jobs)
        trees = [
            (len(tree.cells), errors, sigma, tree)
            for sigma, path in zip(SIGMAS, grown, strict=True)
            for tree, errors in path
        ]
        trees.sort(key=lambda entry: entry[:2])
        candidates += [("source", tree, sigma) for *_, sigma, tree in trees]
    candidates += [("target", HALF, sigma) for sigma in SIGMAS]

    def listed_errors(candidate: tuple[str, ThresholdTree, float]) -> int:
        name, tree, sigma = candidate
        residuals = tree.residuals(samples[name].codes, samples[name].y)
        return int((predict_along(held_out[name], residuals, sigma) != y[second]).sum())

    def exact_errors(choice: Choice) -> int:
        return int((choice.says_one(codes[second], n_jobs) != y[second]).sum())

    # Lists that hold a whole sample are exact. Shorter ones only pick the finalists.
    ranking = np.argsort(map_threads(listed_errors, candidates, n_jobs), kind="stable")
    finalists = [
        Choice(name, tree, samples[name].rule(tree, sigma), scaler)
        for name, tree, sigma in (candidates[rank] for rank in ranking[:_FINALISTS])
    ]
    return min(finalists, key=exact_errors)
