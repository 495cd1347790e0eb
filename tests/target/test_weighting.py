from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stages import samples_of, target_of

from adaptive_transfer import datasets
from adaptive_transfer._labels.outcome import find_classes, find_number
from adaptive_transfer._target.weighting import weigh


@pytest.fixture(scope="module", params=["screening", "triage", "rents"])
def target(request):
    data = getattr(datasets, request.param)().sample(400, 80, 0)
    return target_of(
        samples_of(find_number if request.param == "rents" else find_classes, **data)
    )


def test_a_mixture_is_the_weighted_mean_of_its_candidates(target):
    refitter = target.refitter()
    fitter = refitter._fitter
    mixture, held_out = refitter.whole(), refitter.cross_fitted
    expected = np.tensordot(
        weigh(fitter, target.sample, held_out), fitter.fit(target.sample).means, 1
    )
    assert_allclose(mixture.means(target.rows, target.opinions, None), expected, atol=0.01)


def test_held_out_labels_change_nothing(target):
    fitter, sample = target.refitter()._fitter, target.sample.without(np.arange(20))
    scrambled = replace(sample, y=np.r_[sample.y[19::-1], sample.y[20:]])
    assert_allclose(fitter.fit(scrambled).means, fitter.fit(sample).means, atol=1e-9)


def test_ties_keep_their_odds_and_a_clear_winner_takes_all(target):
    fitter, sample = target.refitter()._fitter, target.sample
    outcome, n_candidates = sample.outcome, len(fitter.specifications)
    tied = np.tile(outcome.mean(sample.baseline), (n_candidates, len(sample.y), 1))
    assert_allclose(weigh(fitter, sample, tied), weigh(fitter, sample, None))
    tied[2] = outcome.confine(outcome.response(sample.y))
    assert weigh(fitter, sample, tied).tolist() == np.eye(n_candidates)[2].tolist()
