import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._outcomes import Sample, of_classes


def test_folds_keep_groups_whole_and_use_each_row_once():
    random = np.random.default_rng(0)
    y, weights = random.integers(2, size=(2, 300)) * 1.0
    groups = random.integers(40, size=300)
    sample = Sample(of_classes(np.arange(2)), y, weights=weights, groups=groups)
    folds = sample.folds(5, 0)
    assert_array_equal(np.sort(np.concatenate(folds)), sample.rows)
    assert sum(len(set(sample.groups[f])) for f in folds) == len(
        set(sample.groups[sample.rows])
    )


def test_copies_of_a_row_are_worth_one_row():
    y = np.repeat([0.0, 1, 1, 0, 1], 4)
    assert Sample(
        of_classes(np.arange(2)), y, weights=np.ones(20), groups=np.arange(20) // 4
    ).size == pytest.approx(5)
