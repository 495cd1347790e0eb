import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from adaptive_transfer import TransferClassifier, datasets


def fit(**data):
    return TransferClassifier(random_state=0).fit(**data)


def mean_excess(problem, n_source, n_target, n_runs):
    samples = (problem.sample(n_source, n_target, seed) for seed in range(n_runs))
    return np.mean([problem.excess_error(fit(**data), 2000) for data in samples])


@pytest.mark.parametrize("problem", [datasets.one_cell(), datasets.two_cells()])
def test_error_on_the_reference_problems(problem):
    assert problem.bayes_error() + mean_excess(problem, 1000, 100, 12) <= 0.205


def test_a_reversed_source_helps_and_a_useless_one_does_no_harm():
    alone = mean_excess(datasets.one_cell(), 0, 100, 6)
    assert mean_excess(datasets.reversed_source(), 1000, 100, 6) < alone / 2
    assert mean_excess(datasets.useless_source(), 1000, 100, 6) < alone + 0.01


def test_probabilities_are_close_to_the_truth():
    problem = datasets.label_shift()
    X = problem.sample(0, 2000, 1)["X"]
    p = np.array([fit(**problem.sample(3000, 400, s)).predict_proba(X)[:, 1] for s in range(4)])
    assert np.abs(p - problem.eta_target(X)).mean() < 0.06


@pytest.mark.parametrize("n_target", [0, 1, 2, 3, 7])
def test_with_next_to_no_target_rows_it_follows_the_source(n_target):
    assert mean_excess(datasets.label_noise(0.1, 0.1), 1500, n_target, 2) < 0.1


@pytest.mark.parametrize("n_positives", [0, 2])
def test_a_target_with_few_or_no_positives(n_positives):
    problem = datasets.audit()
    data = problem.sample(2000, 80, 0)
    data["y"] = data["y"] * (np.cumsum(data["y"]) <= n_positives)
    model = fit(**data)
    assert list(model.classes_) == [0, 1]
    assert model.predict_proba(problem.sample(0, 500, 1)["X"])[:, 1].mean() < 0.08
    assert model.report().to_dict()["verdict"] == "unclear"


def test_one_percent_of_positives():
    problem = datasets.label_shift(source_rate=0.03, target_rate=0.01)
    X, y, *_ = problem.sample(0, 20_000, 1).values()
    p = fit(**problem.sample(5000, 600, 0)).predict_proba(X)[:, 1]
    assert 0.004 < p.mean() < 0.02
    assert roc_auc_score(y, p) > roc_auc_score(y, problem.eta_target(X)) - 0.03


def test_a_column_that_only_the_target_has_is_used():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3200, 2)), columns=["shared", "own"])
    y = random.random(len(X)) < expit(X.shared + 4 * X.own)
    model = fit(X=X[:200], y=y[:200], X_source=X[["shared"]][200:2000], y_source=y[200:2000])
    assert model.score(X[2000:], y[2000:]) > 0.83
