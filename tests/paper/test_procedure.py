import copy
from itertools import product

import numpy as np
import pandas as pd
import pytest
import twins

from adaptive_transfer import ATLClassifier, datasets
from adaptive_transfer._data.features import Feature
from adaptive_transfer._data.partition import locate
from adaptive_transfer._kernels.index import NeighborIndex, to_residuals
from adaptive_transfer._kernels.lists import critical_steps
from adaptive_transfer._paper.procedure import SIGMAS
from adaptive_transfer._paper.thresholds import TreeSearch, best_step


def tiny(seed, n_source=8, n_target=10):
    data = datasets.two_cells().sample(n_source, n_target, seed)
    X, y, X_source, y_source = data.values()
    return X, y, X_source, y_source, NeighborIndex(X_source).nearest(X, n_source)


def literal_errors(X, y, X_source, y_source, thresholds, sigma):
    return ((twins.lepski(X_source, y_source, thresholds, sigma, X)[1] >= 0) != y).sum()


@pytest.mark.parametrize("sigma", [0.25, 0.5, 1.0, 2.0])
def test_line_search_equals_trying_every_threshold(sigma):
    for seed in range(15):
        X, _, X_source, y_source, lists = tiny(seed, n_source=16)
        members = X_source[:, 1] > [0, 0.5, 0.9][seed % 3]
        residuals = to_residuals(y_source, np.where(members, 0, 0.25))
        says_one = [
            twins.lepski(X_source, y_source, np.where(members, j / 16, 0.25), sigma, X)[1] >= 0
            for j in range(17)
        ]
        steps = critical_steps(lists, residuals, members, sigma, 16)
        np.testing.assert_array_equal(np.arange(17)[:, None] <= steps, says_one)


def test_the_best_step_is_the_middle_one_of_those_that_err_least():
    random = np.random.default_rng(0)
    for _ in range(200):
        steps, y = random.integers(-1, 13, 6), 1.0 * random.integers(2, size=6)
        errors = ((np.arange(13)[:, None] <= steps) != y).sum(axis=1)
        best = np.flatnonzero(errors == errors.min())
        assert best_step(steps, y, 12) == (best[len(best) // 2], errors.min())


def test_search_against_brute_force():
    """One cell is exact. Two are grown greedily, so they may miss by a little."""
    grid, shortfalls, gains = np.arange(9) / 8, [], []
    for seed, sigma in product(range(8), [0.5, 1.0]):
        X, y, X_source, y_source, lists = tiny(seed)
        features = (Feature("a", "number"), Feature("b", "number"))
        path = list(TreeSearch(X, y, lists, X_source, y_source, 8, features).grow(sigma, 2))
        for tree, errors in path:
            h = np.take(tree.thresholds, locate(tree.cells, X_source))
            assert errors == literal_errors(X, y, X_source, y_source, h, sigma)
        one_cell = min(literal_errors(X, y, X_source, y_source, h, sigma) for h in grid)
        assert path[1][1] == one_cell
        two_cells = min(
            literal_errors(X, y, X_source, y_source, np.where(values >= cut, a, b), sigma)
            for values in X_source.T
            for cut in values
            for a, b in product(grid, grid)
        )
        shortfalls.append(path[-1][1] - two_cells)
        gains.append(one_cell - path[-1][1])
    assert min(shortfalls) == 0
    assert np.mean(shortfalls) <= 0.75
    assert sum(gains) > 0


def test_without_a_source_the_second_half_picks_the_best_sigma():
    X, y, *_ = datasets.one_cell().sample(0, 81, 0).values()
    model = ATLClassifier(shuffle=False).fit(X, y)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    errors = [literal_errors(scaled[40:], y[40:], scaled[:40], y[:40], 0.5, s) for s in SIGMAS]
    assert (model.candidate_, model.sigma_) == ("target", SIGMAS[np.argmin(errors)])
    assert (model.predict(X[40:]) != y[40:]).sum() == min(errors)


@pytest.mark.parametrize(("problem", "goal"), [("one_cell", 0.24), ("two_cells", 0.26)])
def test_error_on_the_reference_problems(problem, goal):
    problem = getattr(datasets, problem)()
    excess = [
        problem.excess_error(
            ATLClassifier(random_state=0).fit(**problem.sample(1000, 100, s)), 2000
        )
        for s in range(60)
    ]
    assert problem.bayes_error() + np.mean(excess) <= goal


def test_the_tree_is_in_the_users_units():
    data = datasets.two_cells().sample(10_000, 1500, 0)
    for name in ("X", "X_source"):
        data[name] = pd.DataFrame(data[name] * [1, 80] + [0, 10], columns=["dose", "age"])
    model = ATLClassifier(random_state=0).fit(**data)
    assert model.candidate_ == "source"
    for cell in model.tree_:
        first = cell["conditions"][0]
        assert (first["feature"], first["value"]) == ("age", pytest.approx(50, abs=5))
    ops = [cell["conditions"][0]["operator"] for cell in model.tree_]
    young = [c["threshold"] for c, op in zip(model.tree_, ops, strict=True) if op == "<"]
    assert np.median(young) == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize("n_target", [0, 1])
def test_with_at_most_one_target_row_the_source_decides(n_target):
    problem = datasets.label_noise(0.1, 0.1)
    model = ATLClassifier(random_state=0).fit(**problem.sample(3000, n_target, 0))
    assert (model.candidate_, model.sigma_) == ("source", 1)
    assert model.tree_ == [{"conditions": [], "threshold": 0.5}]
    assert problem.excess_error(model) < 0.04


def test_files_sorted_by_label_lose_nothing():
    problem = datasets.one_cell()
    X, y, X_source, y_source = problem.sample(3000, 300, 0).values()
    ours, theirs = np.argsort(y), np.argsort(y_source)
    model = ATLClassifier(random_state=0)
    model.fit(X[ours], y[ours], X_source=X_source[theirs], y_source=y_source[theirs])
    assert problem.excess_error(model) < 0.05


def test_the_report_is_not_fooled_by_target_rows_in_the_source():
    random = np.random.default_rng(0)
    X, y = random.random((300, 3)), random.integers(2, size=300)
    report = ATLClassifier(random_state=0).fit(X, y, X_source=X, y_source=y).report().to_dict()
    assert report["metrics"]["error"]["estimate"] > 0.4


def test_changing_the_data_after_a_fit_changes_nothing(kind):
    data = datasets.two_cells().sample(400, 60, 0)
    expected = kind(random_state=0).fit(**copy.deepcopy(data)).report().to_dict()
    model = kind(random_state=0).fit(**data)
    for values in data.values():
        values[:] = 0
    assert model.report().to_dict() == expected


def test_a_reversed_source_is_ignored():
    model = ATLClassifier(random_state=0).fit(**datasets.reversed_source().sample(1000, 600, 0))
    assert model.candidate_ == "target"


def test_a_column_that_the_source_lacks_is_named(patients):
    with pytest.raises(ValueError, match="X_source lacks the column 'age'"):
        ATLClassifier().fit(**patients | {"X_source": patients["X_source"].drop(columns="age")})
