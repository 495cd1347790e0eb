"""With few rows, nothing that predicts a fold has seen that fold's labels."""

from dataclasses import replace

import numpy as np
import situations
from numpy.testing import assert_array_equal
from stages import samples_of, target_of

from adaptive_transfer import TransferClassifier
from adaptive_transfer._target.refitting import Fold

DATA = situations.audit(0, n_target=100, overlapping=False, n_source=400).data


def flipped(y, rows):
    return np.where(np.isin(np.arange(len(y)), rows), 1 - y, y)


def test_a_random_folds_labels_do_not_reach_its_predictions():
    target = target_of(samples_of(**DATA))
    refitter = target.refitter()
    rows = refitter.folds[0].rows
    sample = replace(target.sample, y=flipped(target.sample.y, rows))
    other = replace(target, sample=sample).refitter()
    other.folds = [Fold(fold.rows, sample.without(fold.rows)) for fold in refitter.folds]
    before, after = refitter.at_random(), other.at_random()
    assert_array_equal(before[rows], after[rows])
    assert not np.array_equal(before, after)


def test_the_last_labels_in_time_reach_no_prediction():
    def held_out(y):
        model = TransferClassifier(random_state=0).fit(**DATA | {"y": y}, time=np.arange(100))
        return model.report().held_out["model"]

    assert_array_equal(held_out(DATA["y"]), held_out(flipped(DATA["y"], range(90, 100))))
