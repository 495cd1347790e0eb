"""The transfer tree, averaged over partitions by their posterior probability."""

from dataclasses import dataclass

import numpy as np

from .._data.partition import Cell, contains_each, halves
from .._outcomes import GRID, Outcome, interpolate
from .posterior import TreeLikelihood, normalize

_SPLIT_PRIORS = (0.8, 0.6)  # that the root splits, and that a half splits again
_KEPT_SPLITS = (24, 6)
_LEAST_SHARE = 0.002  # of the posterior, for a split to be kept
_DEEPENED = 5  # splits of the root whose halves may split again


@dataclass(frozen=True)
class AveragedTree:
    """Overlapping cells. A row's mean is the sum of its cells' curves."""

    cells: tuple[Cell, ...]
    grid: np.ndarray
    curves: np.ndarray  # (n_cells, n_scores, len(grid)), each times its cell's weight
    trust: np.ndarray  # in each score, were there only one cell
    baseline: np.ndarray

    @classmethod
    def fit(cls, likelihood: TreeLikelihood) -> "AveragedTree":
        family = likelihood.family
        everyone = np.ones(len(likelihood.counts), bool)
        _, posteriors = _average(likelihood, (), everyone, family.log_prior, 0)
        _, root = normalize(likelihood.terms.sum(axis=0) + family.log_prior)
        curves = family.mean_curves(np.array([posterior for _, posterior in posteriors]))
        curves = curves.astype(np.float32)  # for speed
        trust = np.bincount(family.reads, root * family.trust)
        return cls(
            tuple(cell for cell, _ in posteriors), GRID, curves, trust, likelihood.baseline
        )

    def means(self, outcome: Outcome, codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        inside = contains_each(self.cells, codes).T.astype(self.curves.dtype, order="C")

        def curve(read: np.ndarray) -> np.ndarray:
            total = np.zeros(read[:, 0].shape)
            for column, score in enumerate(read.swapaxes(0, 1)):
                terms = interpolate(self.grid, self.curves[:, column], score)
                total += np.einsum("ihc,ic->ih", terms, inside)
            return total

        return outcome.confine(outcome.transfer(curve, scores, self.baseline))


def _average(
    likelihood: TreeLikelihood,
    cell: Cell,
    inside: np.ndarray,
    log_prior: np.ndarray,
    depth: int,
) -> tuple[float, list[tuple[Cell, np.ndarray]]]:
    """A cell's log evidence over all its subtrees, and their leaves' weighted posteriors."""
    splits = likelihood.splits
    here = likelihood.in_cell(inside, log_prior)
    side_evidence = here.side_evidence.copy()
    subtrees = {}
    if depth + 1 < len(_SPLIT_PRIORS):
        ranking = np.argsort(-(side_evidence.sum(axis=0) + splits.log_prior), kind="stable")
        for split in ranking[:_DEEPENED]:
            for side, half in enumerate(halves(cell, splits.conditions[split])):
                within = inside & (splits.passes[split] == side)
                side_evidence[side, split], subtrees[side, split] = _average(
                    likelihood, half, within, here.side_prior, depth + 1
                )

    whole = np.log1p(-_SPLIT_PRIORS[depth]) + here.evidence
    divided = np.log(_SPLIT_PRIORS[depth]) + splits.log_prior + side_evidence.sum(axis=0)
    evidence, shares = normalize(np.append(divided, whole))
    kept = np.argsort(-shares[:-1], kind="stable")[: _KEPT_SPLITS[depth]]
    kept = kept[shares[kept] > _LEAST_SHARE]
    # The many splits that are each unlikely average out to about the undivided cell.
    leaves = [(cell, here.posterior * (1 - shares[kept].sum()))]
    for split in kept:
        for side, half in enumerate(halves(cell, splits.conditions[split])):
            posterior = here.side_posteriors[side, split].astype(float)
            below = subtrees.get((side, split), [(half, posterior / posterior.sum())])
            leaves += [(leaf, shares[split] * weighted) for leaf, weighted in below]
    return evidence, leaves
