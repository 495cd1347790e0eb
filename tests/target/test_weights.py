"""Every part of the target stage stands for the population, and not for the sample."""

import numpy as np
import pytest
from stages import samples_of, target_of

from adaptive_transfer import TransferRegressor


def test_every_candidate_predicts_the_weighted_rate():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 2)), np.arange(600) % 2
    weights = np.where(y, 1, 9)
    target = target_of(samples_of(X=X, y=y, sample_weight=weights))
    rates = target.refitter().cross_fitted.mean(axis=(1, 2))
    assert rates == pytest.approx(0.1, abs=0.03)


def test_prediction_intervals_hold_their_share_of_the_population():
    """Noisy rows are a tenth of the population, and half of the sample. No column tells."""
    random = np.random.default_rng(0)

    def draw(is_noisy):
        X = random.normal(size=(len(is_noisy), 2))
        return X, X[:, 0] + np.where(is_noisy, 3, 0.3) * random.normal(size=len(X))

    is_noisy = np.arange(600) % 2 == 0
    weights = np.where(is_noisy, 1, 9)
    model = TransferRegressor(random_state=0).fit(*draw(is_noisy), sample_weight=weights)
    X, y = draw(np.arange(4000) % 10 == 0)
    low, high = model.predict_interval(X, level=0.7).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.7, abs=0.06)
