import numpy as np
import pytest
import twins

from adaptive_transfer._kernels.index import NeighborIndex, to_residuals


def with_outliers(random, shape):
    X = random.random(shape)
    X[random.integers(len(X), size=3)] *= 1e9
    return X


FEATURES = {
    "uniform": lambda random, shape: random.random(shape),
    "binary": lambda random, shape: random.integers(2, size=shape).astype(float),
    "counts": lambda random, shape: random.poisson(2, shape) + 1e7,
    "nearly binary": lambda random, shape: random.choice(
        [0, 1, 1, 1e-30], shape, p=[0.3, 0.3, 0.3999, 0.0001]
    ),
    "tenths": lambda random, shape: random.integers(5, size=shape) / 10,
    "duplicates": lambda random, shape: random.random((7, shape[1]))[
        random.integers(7, size=shape[0])
    ],
    "constant": lambda random, shape: np.ones(shape),
    "heavy tails": lambda random, shape: random.standard_cauchy(shape) ** 3,
    "near 1e7": lambda random, shape: 1e7 + random.random(shape) / 100,
    "outliers": with_outliers,
    "mixed units": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-6, 7, shape[1])
    ),
    "underflow": lambda random, shape: random.random(shape) * 1e-161,
    "huge": lambda random, shape: random.random(shape) * 1e149,
}


def assert_literal(X, y, thresholds, sigma, queries):
    index = NeighborIndex(X)
    residuals = index.lay_out(to_residuals(y, thresholds))
    counts, sums = twins.lepski(X, y, thresholds, sigma, queries)
    np.testing.assert_array_equal(index.lepski(queries, residuals, sigma), (counts, sums))
    np.testing.assert_array_equal(index.says_one(queries, residuals, sigma), sums >= 0)
    return counts


def draw(kind, n_columns, seed):
    random = np.random.default_rng([seed, n_columns])
    n_rows = [1, 7, 300, 1024, 5000][seed % 5]
    rows = FEATURES[kind](random, (n_rows + 15, n_columns))
    X, queries = rows[:n_rows], rows[n_rows:]
    between = (queries[:3] + queries[3:6]) / 2
    return random, X, np.vstack([queries, between, X[:3], 3 * queries[:2] + 1])


@pytest.mark.parametrize("n_columns", [1, 2, 4, 5, 16, 67])
@pytest.mark.parametrize("kind", FEATURES)
def test_counts_and_sums_equal_the_literal_rule(kind, n_columns):
    for seed in range(10):
        random, X, queries = draw(kind, n_columns, seed)
        signal = random.choice([0, 0.1, 0.4])
        y = random.random(len(X)) < 0.5 + signal * (X[:, 0] > np.median(X[:, 0]))
        thresholds = [0.5, 0.625, random.random(len(X))][random.integers(3)]
        sigma = random.choice([0.1, 0.5, 1, 1.5, 3, 1e9])
        assert_literal(X, y, thresholds, sigma, queries)


@pytest.mark.parametrize("n_columns", [1, 3, 5, 33])
@pytest.mark.parametrize("kind", FEATURES)
def test_nearest_rows_are_in_the_literal_order(kind, n_columns):
    for seed in range(5):
        random, X, queries = draw(kind, n_columns, seed)
        k = min(len(X), random.choice([1, 40, 700]))
        expected = [twins.neighbor_order(X, query)[:k] for query in queries]
        np.testing.assert_array_equal(NeighborIndex(X).nearest(queries, k), expected)


@pytest.mark.parametrize("n_columns", [2, 8, 64])
def test_a_weak_signal_that_needs_many_passes(n_columns):
    random = np.random.default_rng(n_columns)
    X, queries = random.random((30_000, n_columns)), random.random((40, n_columns))
    y = random.random(len(X)) < 0.51
    assert assert_literal(X, y, 0.5, 1.3, queries).max() > 5000


@pytest.mark.parametrize("n_columns", [2, 8])
def test_threads_change_nothing(n_columns):
    random = np.random.default_rng(0)
    X, queries = random.random((2, 3000, n_columns))
    index = NeighborIndex(X)
    residuals = index.lay_out(to_residuals(X[:, 0] > 0.5, 0.5))
    np.testing.assert_array_equal(
        index.lepski(queries, residuals, 1, n_jobs=2), index.lepski(queries, residuals, 1)
    )
