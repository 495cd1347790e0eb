from dataclasses import replace

import numpy as np
import pytest

from adaptive_transfer import datasets

EXAMPLES = [
    name for name in datasets.__all__ if name.islower() and name not in ("rents", "triage")
]


def as_array(X):
    return np.column_stack(list(X.values())) if isinstance(X, dict) else X


@pytest.mark.parametrize("name", EXAMPLES)
def test_labels_follow_the_stated_probabilities(name):
    problem = getattr(datasets, name)()
    X, y, X_source, y_source = problem.sample(40_000, 40_000, 0).values()
    for eta, labels in (
        (problem.eta_target(as_array(X)), y),
        (problem.eta_source(X_source), y_source),
    ):
        for rows in np.array_split(np.argsort(eta), 5):
            assert labels[rows].mean() == pytest.approx(eta[rows].mean(), abs=0.02)
    assert np.mean(problem.bayes_rule(X) != y) == pytest.approx(problem.bayes_error(), abs=0.01)
    assert problem.excess_error(problem.bayes_rule) == 0


@pytest.mark.parametrize("name", sorted(set(EXAMPLES) - {"useless_source", "reversed_source"}))
def test_thresholds_on_the_source_give_the_bayes_rule(name):
    problem = getattr(datasets, name)()
    assert (
        problem.excess_error(lambda X: problem.eta_source(X) >= problem.threshold_at(X)) < 1e-9
    )


def test_the_reference_problems():
    one, two = datasets.one_cell(), datasets.two_cells()
    assert (one.thresholds, two.thresholds) == ((0.6,), (0.75, 0.25))
    assert one.bayes_error() == pytest.approx(1 / 2 - 1 / np.pi, abs=0.002)
    assert one.excess_error(lambda X: np.ones(len(X))) == pytest.approx(1 / np.pi, abs=0.01)
    np.testing.assert_allclose(two.eta_source([[0, 0.5], [0, 0.49]]), [0.25, 0.75])


def test_delta_bounds_the_misfit():
    exact = datasets.one_cell()
    X = exact.sample(0, 5000, 0)["X"]
    misfit = replace(exact, delta=0.1).eta_source(X) - exact.eta_source(X)
    assert 0.099 < np.abs(misfit).max() <= 0.1 + 1e-12


def test_label_shift_keeps_each_class_and_moves_the_rate():
    X, y, X_source, y_source = datasets.label_shift(0.2, 0.6).sample(50_000, 50_000, 0).values()
    assert (y_source.mean(), y.mean()) == pytest.approx((0.2, 0.6), abs=0.01)
    np.testing.assert_allclose(X[y == 1].mean(0), X_source[y_source == 1].mean(0), atol=0.04)


def test_covariate_shift_moves_only_the_source():
    data = datasets.covariate_shift(1, 2).sample(50_000, 50_000, 0)
    moments = [f(data[name]) for name in ("X", "X_source") for f in (np.mean, np.std)]
    assert moments == pytest.approx([0, 1, 1, 2], abs=0.04)


def test_a_seed_fixes_the_target_whatever_the_source():
    small, large = (datasets.manifold().sample(n, 20, 7) for n in (5, 50))
    np.testing.assert_array_equal(small["X"], large["X"])
    np.testing.assert_array_equal(small["y"], large["y"])
