import numpy as np
import pytest
from scipy.special import expit, logsumexp

from adaptive_transfer._data.features import Feature
from adaptive_transfer._data.partition import (
    Splits,
    contains,
    contains_each,
    halves,
    propose_splits,
)
from adaptive_transfer._outcomes import GRID, Sample, of_classes
from adaptive_transfer._target.posterior import TreeLikelihood
from adaptive_transfer._target.tree import AveragedTree


@pytest.fixture
def mixed():
    """Codes with gaps and a category, and their features."""
    random = np.random.default_rng(0)
    codes = np.column_stack([random.normal(size=60), random.integers(3, size=60)])
    codes[random.random(codes.shape) < 0.15] = np.nan
    return codes, (Feature("a", "number", True), Feature("b", "category", True, tuple("xyz")))


def test_halves_always_partition_their_cell(mixed):
    codes, features = mixed
    splits, _ = propose_splits(codes, features, 4)
    for cell in (half for split in splits for half in halves((), split)):
        for split in splits:
            assert np.array_equal(
                contains_each(halves(cell, split), codes).sum(0), contains(cell, codes)
            )


def test_evidence_equals_the_plain_sum_over_functions(mixed):
    codes, features = mixed
    random = np.random.default_rng(1)
    scores, y = 2 * random.normal(size=(60, 2)), random.integers(2, size=60)
    sample = Sample(
        of_classes(np.arange(2)), 1.0 * y, weights=random.random(60), groups=np.arange(60)
    )
    likelihood = TreeLikelihood(scores[..., None], sample, Splits.propose(codes, features, 3))
    family = likelihood.family
    root = likelihood.in_cell(np.ones(60, bool), family.log_prior)
    p = np.array(
        [
            np.interp(scores[:, r], GRID, c)
            for r, c in zip(family.reads, family.curves, strict=True)
        ]
    )
    terms = np.log(np.where(y, p, 1 - p)) * sample.counts
    assert root.evidence == pytest.approx(logsumexp(terms.sum(1) + family.log_prior), abs=1e-3)
    for split, passes in enumerate(likelihood.splits.passes):
        expected = [
            logsumexp(terms[:, rows].sum(1) + root.side_prior) for rows in (~passes, passes)
        ]
        assert root.side_evidence[:, split] == pytest.approx(expected, abs=1e-3)


def test_the_averaged_tree_finds_a_cell_where_the_source_is_reversed():
    random = np.random.default_rng(0)
    codes, scores = random.normal(size=(500, 1)), 2 * random.normal(size=(500, 1, 1))
    truth = expit(np.sign(codes) * scores[:, 0])
    outcome = of_classes(np.arange(2))
    sample = Sample.simple(outcome, 1.0 * (random.random(500) < truth[:, 0]))
    splits = Splits.propose(codes, [Feature("a", "number")], 7)
    tree = AveragedTree.fit(TreeLikelihood(scores, sample, splits))
    assert np.abs(tree.means(outcome, codes, scores) - truth).mean() < 0.06
