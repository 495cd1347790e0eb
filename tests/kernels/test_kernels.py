import numpy as np
import pytest
import twins

from adaptive_transfer._kernels.index import NeighborIndex, to_residuals
from adaptive_transfer._kernels.shells import walk
from adaptive_transfer._kernels.state import UNIT, Residuals, Search, Workspace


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
    "far clusters": lambda random, shape: (  # so that the grid is coarse within each
        random.random(shape) + 300 * random.integers(2, size=(shape[0], 1))
    ),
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


@pytest.mark.parametrize("n_columns", [1, 2, 6, 7, 16, 67])
@pytest.mark.parametrize("kind", FEATURES)
def test_counts_and_sums_equal_the_literal_rule(kind, n_columns):
    for seed in range(10):
        random, X, queries = draw(kind, n_columns, seed)
        signal = random.choice([0, 0.1, 0.4])
        y = random.random(len(X)) < 0.5 + signal * (X[:, 0] > np.median(X[:, 0]))
        thresholds = [0.5, 0.625, random.random(len(X))][random.integers(3)]
        sigma = random.choice([0.1, 0.5, 1, 1.5, 3, 1e9])
        assert_literal(X, y, thresholds, sigma, queries)


@pytest.mark.parametrize("n_columns", [1, 2, 7, 33])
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


@pytest.mark.parametrize("n_columns", [2, 8, 40])
@pytest.mark.parametrize("kind", ["far clusters", "binary", "outliers"])
def test_the_side_is_right_where_sums_swing_across_both_boundaries(kind, n_columns):
    random = np.random.default_rng(n_columns)
    X, queries = np.split(FEATURES[kind](random, (3000, n_columns)), 2)
    y, index = random.random(len(X)) < 0.5, NeighborIndex(X)
    for thresholds in (0.5, random.random(len(X))):
        residuals = index.lay_out(to_residuals(y, thresholds))
        for sigma in (0.3, 0.7, 1.2):
            _, sums = index.lepski(queries, residuals, sigma)
            np.testing.assert_array_equal(index.says_one(queries, residuals, sigma), sums >= 0)


def test_a_walk_over_keys_as_wrong_as_allowed_stops_only_when_the_rule_does():
    random, n, sigma = np.random.default_rng(0), 200, 1.2
    X, query = np.sqrt(np.arange(n))[:, None], np.zeros((1, 1))
    space = Workspace.allocate(np.arange(n, dtype=np.uint32))
    for _ in range(3000):
        y = random.random(n) < 0.62
        slack, n_certain = random.uniform(1, 4), random.integers(20, 150)
        # Past the certain rows, some are missing from the candidates.
        rows = np.flatnonzero((np.arange(n) < n_certain) | (random.random(n) < 0.7))
        space.places[: len(rows)] = rows
        space.keys[: len(rows)] = rows + 0.99 * slack * (1 - 2 * y[rows])  # Ones seem nearer.
        residuals = Residuals(*[to_residuals(y, 0.5)] * 2, UNIT / 2, UNIT / 2)
        answers = *np.zeros((2, 1), np.int64), np.zeros((1, 0), np.int32)
        search = Search(query, residuals, (sigma * UNIT) ** 2, n, True, *answers)
        stopped = walk(X, search, 0, space, len(rows), n_certain, -8.0, n + 8.0, slack)
        [count], [total] = twins.lepski(X, y, 0.5, sigma, query)
        assert stopped == (count <= n_certain)
        assert not stopped or (search.counts[0] >= count and search.sums[0] * total > 0)


@pytest.mark.parametrize("n_columns", [2, 8])
def test_threads_change_nothing(n_columns):
    random = np.random.default_rng(0)
    X, queries = random.random((2, 3000, n_columns))
    index = NeighborIndex(X)
    residuals = index.lay_out(to_residuals(X[:, 0] > 0.5, 0.5))
    np.testing.assert_array_equal(
        index.lepski(queries, residuals, 1, n_jobs=2), index.lepski(queries, residuals, 1)
    )
