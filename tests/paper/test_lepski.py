import tracemalloc

import numpy as np
import pandas as pd
import pytest
import twins

from adaptive_transfer import AdaptiveNeighborsClassifier


@pytest.mark.parametrize("n_columns", [1, 3, 9])
@pytest.mark.parametrize("sigma", [0.5, 1, 50])
def test_equals_the_literal_rule(n_columns, sigma):
    random = np.random.default_rng(n_columns)
    X, queries = random.integers(4, size=(2, 200, n_columns)).astype(float)
    y, thresholds = np.arange(200) % 2, random.choice([0.25, 0.75], 200)
    for h in (0.5, thresholds):
        model = AdaptiveNeighborsClassifier(sigma, shuffle=False).fit(X, y, thresholds=h)
        counts, sums = twins.lepski(X, y, h, sigma, queries)
        np.testing.assert_array_equal(model.neighbor_counts(queries), counts)
        np.testing.assert_array_equal(model.predict(queries), sums >= 0)
        np.testing.assert_array_equal(model.predict_proba(queries)[:, 1] > 0.5, sums >= 0)


def test_shuffling_keeps_sorted_labels_from_deciding_ties():
    X, y = np.zeros((1000, 1)), np.arange(1000) >= 100
    assert not AdaptiveNeighborsClassifier(2, shuffle=False).fit(X, y).predict([[0]])
    assert AdaptiveNeighborsClassifier(2, random_state=0).fit(X, y).predict([[0]])


@pytest.mark.parametrize("n_columns", [2, 8])
def test_memory_is_not_rows_times_queries(n_columns):
    random = np.random.default_rng(0)
    X, queries = random.random((20_000, n_columns)), random.random((5_000, n_columns))
    model = AdaptiveNeighborsClassifier().fit(X, random.random(len(X)) < 0.6)
    model.predict(queries[:1])
    tracemalloc.start()
    model.predict(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * len(queries) / 4


def test_columns_are_matched_by_name():
    X = pd.DataFrame(np.random.default_rng(0).random((100, 2)), columns=["a", "b"])
    model = AdaptiveNeighborsClassifier().fit(X, X.a > 0.5)
    np.testing.assert_array_equal(model.predict(X[["b", "a"]]), model.predict(X))


@pytest.mark.parametrize(
    ("sigma", "value", "thresholds", "message"),
    [
        (0, 1.0, 0.5, "sigma"),
        (1, np.inf, 0.5, "'x1' holds inf at row 2"),
        (1, 1.0, 1.5, "between 0 and 1"),
        (1, 1.0, [0.5], "thresholds has 1 values"),
    ],
)
def test_bad_input_is_named(sigma, value, thresholds, message):
    X = [[0, 0], [1, 1], [2, value]]
    with pytest.raises(ValueError, match=message):
        AdaptiveNeighborsClassifier(sigma).fit(X, [0, 1, 1], thresholds=thresholds)
