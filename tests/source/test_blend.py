import numpy as np
import pytest
from scipy.special import expit

from adaptive_transfer._data.encoder import Encoder
from adaptive_transfer._data.frames import as_table
from adaptive_transfer._learners.boosting import binned, boost
from adaptive_transfer._outcomes import Sample, of_classes, of_sizes
from adaptive_transfer._source.blending import fit_blend
from adaptive_transfer._source.folds import Folds

TRUTHS = {
    "a line": (8, lambda X: X.sum(axis=1) / 2),
    "steps": (8, lambda X: 4.0 * ((X[:, 0] > 0.3) & (X[:, 1] < 0.5)) - 2),
    "slanted waves": (3, lambda X: 3 * np.sin(1.5 * X.sum(axis=1))),
    "nothing": (8, lambda X: np.full(len(X), -1.0)),
}


@pytest.mark.parametrize("name", TRUTHS)
def test_a_blend_finds_what_any_of_its_learners_can(name):
    (n_columns, logits), random = TRUTHS[name], np.random.default_rng(0)
    X, new = random.normal(size=(2, 3000, n_columns))
    sample = Sample.simple(of_classes(np.arange(2)), 1.0 * random.binomial(1, expit(logits(X))))
    encoder = Encoder.learn(as_table(X), sample, {})
    blend, _ = fit_blend(
        encoder, encoder.encode(as_table(X)), Folds.split(sample, 2, 0, None), 0
    )
    scores = blend.scores(encoder.encode(as_table(new)), None)[:, 0, 0]
    # Only the neighbours can follow the waves, and their clusters blur them.
    tolerance = 0.12 if name == "slanted waves" else 0.07
    assert np.abs(expit(scores) - expit(logits(new))).mean() < tolerance
    assert blend.importance.any() == (name != "nothing")


def test_tuning_walks_to_the_least_loss_and_fits_every_fold():
    sample = Sample.simple(of_classes(np.arange(2)), 1.0 * (np.arange(500) % 5 > 0))
    folds = Folds.split(sample, 1, 0, None)
    for start in range(7):
        fits = folds.tune(
            range(-2, 5),
            start,
            lambda level, fold: (level, fold),
            lambda fit, rows: np.full((len(rows), 1), 1.4 * fit[0]),
        )
        assert fits == [(1, fold) for fold in range(5)]


def test_thinned_folds_never_fit_on_what_they_hold_out():
    folds = Folds.split(
        Sample.simple(of_classes(np.arange(2)), 1.0 * (np.arange(900) % 2)), 1, 0, None
    )
    rows, few = folds.thinned(200, 0)
    for held, fitted, all_held in zip(few.held, few.fitted, folds.held, strict=True):
        assert sorted(rows[held]) == sorted(all_held)
        assert 100 < len(fitted) == len(np.setdiff1d(rows[fitted], all_held)) <= 200


def test_a_column_with_a_few_ones_in_many_rows_is_kept():
    codes = np.zeros((400_000, 10))
    for column, rows in enumerate(
        np.random.default_rng(0).permutation(len(codes))[:200].reshape(10, -1)
    ):
        codes[rows, column] = 1
    settings = {
        "objective": "regression",
        "min_data_in_leaf": 10,
        "learning_rate": 0.5,
        "num_threads": 1,
    }
    sample = Sample.simple(of_sizes(1, 0, 10), codes.sum(axis=1))
    assert boost(binned(codes, sample, np.zeros(10, bool), settings), settings, 4).gains.all()
