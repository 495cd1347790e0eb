import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaptive_transfer._learners.trees import parse_booster


def draw(random, n_rows, gap_share):
    """Numbers, whole numbers and categories, some of which have gaps."""
    X = np.column_stack(
        [
            random.normal(size=(n_rows, 3)),
            random.integers(-3, 4, n_rows),
            random.integers(3, size=n_rows),
            random.integers(70, size=n_rows),
        ]
    )
    score = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 3] + X[:, 4] + np.cos(X[:, 5] ** 2)
    X[random.random(X.shape) < gap_share] = np.nan
    return X, score + random.normal(size=n_rows)


@pytest.mark.parametrize(
    ("n_heads", "n_leaves", "n_rounds"),
    [(1, 2, 1), (1, 8, 300), (1, 64, 9), (3, 9, 100), (7, 33, 3)],
)
@pytest.mark.parametrize("gap_share", [0, 0.1])
def test_it_predicts_as_lightgbm_does(n_heads, n_leaves, n_rounds, gap_share):
    random = np.random.default_rng(n_leaves)
    (X, y), (new, _) = draw(random, 1200, gap_share), draw(random, 700, 0.1)
    new[:20, 5], new[20:30, 0] = 99, np.inf
    settings = {
        "num_leaves": n_leaves,
        "min_data_in_leaf": 3,
        "min_data_per_group": 5,
        "verbosity": -1,
        "num_threads": 1,
    }
    if n_heads > 1:
        y, settings = (
            y // 1 % n_heads,
            settings | {"objective": "multiclass", "num_class": n_heads},
        )
    model = lightgbm.train(
        settings, lightgbm.Dataset(X, y, categorical_feature=[4, 5]), n_rounds
    )
    expected = model.predict(new, raw_score=True, num_threads=1).reshape(700, n_heads)
    assert_allclose(parse_booster(model.model_to_string()).scores(new), expected, atol=1e-12)


@pytest.mark.parametrize(
    "y", [np.arange(100) < 2, np.full(100, 0.02)], ids=["two rows", "no split"]
)
def test_a_leaf_of_a_few_rows_is_gone_with_its_threshold(y):
    X, settings = (
        np.arange(100.0)[:, None],
        {"min_data_in_leaf": 1, "min_data_in_bin": 1, "verbosity": -1},
    )
    text = lightgbm.train(settings, lightgbm.Dataset(X, y), 1).model_to_string()
    booster = parse_booster(text, lambda tree, leaf, n_rows: n_rows >= 5)
    assert np.ptp(booster.scores(X)) < 1e-9
    assert not (booster.thresholds < 4).any()
