"""New rows that are unlike those of the fit."""

import warnings

import numpy as np
import pandas as pd
import pytest

from adaptive_transfer import TransferClassifier


def draw(n_rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(20, 90, n_rows),
            "visits": random.poisson(1.5, n_rows),
            "rate": random.uniform(5, 25, n_rows),
            "cost": random.lognormal(6, 1.8, n_rows) * (random.random(n_rows) < 0.4),
            "change": random.standard_t(3, n_rows),
            "trade": [f"t{n}" for n in random.zipf(1.5, n_rows)],
            "ward": random.choice(["north", "south"], n_rows),
        }
    )


@pytest.fixture(scope="module", params=[0, 2000], ids=["target alone", "with a source"])
def model(request):
    X, X_source = draw(100, 0), draw(request.param, 1)
    source = {"X_source": X_source, "y_source": X_source.age > 50}
    return TransferClassifier(random_state=0).fit(X, X.age > 55, **source)


@pytest.mark.parametrize("n_rows", [1, 30, 3000])
def test_ordinary_rows_pass_quietly(model, n_rows):
    with warnings.catch_warnings(action="error"):
        assert all(len(model.predict(draw(n_rows, seed))) == n_rows for seed in range(2, 8))


@pytest.mark.parametrize(
    ("column", "change", "count"),
    [
        ("visits", lambda v: v.mask(v.index < 7, -999), 7),
        ("cost", lambda v: v.mask(v.index < 1, -999), 1),
        ("rate", lambda v: v / 100, 200),
        ("age", lambda v: v * 12, 200),
        ("ward", lambda v: v + " wing", 200),
    ],
)
def test_a_warning_names_the_column_and_counts_the_rows(model, column, change, count):
    X = draw(200, 2)
    with pytest.warns(UserWarning, match=f"'{column}' .* in {count} row") as caught:
        model.predict(X.assign(**{column: change(X[column])}))
    assert len(caught) == 1


def test_a_first_gap_is_read_as_a_typical_value_wherever_zero_lies():
    random = np.random.default_rng(0)
    x = random.normal(size=(1600, 1))
    y = x[:, 0] + random.normal(size=1600) / 2 > 0.8

    def at_a_gap(X):
        model = TransferClassifier(random_state=0).fit(
            X[:100], y[:100], X_source=X[100:], y_source=y[100:]
        )
        return model.predict_proba([[np.nan], [np.median(X)]])[:, 1]

    (above, typical), (below, _) = at_a_gap(x + 100), at_a_gap(x - 100)
    assert [above, below] == pytest.approx([typical, typical], abs=0.02)
