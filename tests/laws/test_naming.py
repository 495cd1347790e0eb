"""What is broken is named: inputs that have broken this law."""

import warnings

import numpy as np
import pandas as pd
import pytest

from adaptive_transfer import TransferClassifier, TransferRegressor
from adaptive_transfer._comparison.comparison import Watch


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
            "bmi": random.normal(28, 4, n_rows).round(1),
        }
    )


def is_ill(X):
    return X.age / 20 + X.rate / 5 + X.visits + X.bmi / 3 + 2 * (X.ward == "north") > 17.5


@pytest.fixture(scope="module", params=[0, 2000], ids=["target alone", "with a source"])
def model(request):
    X, X_source = draw(300, 0), draw(request.param, 1)
    source = {"X_source": X_source, "y_source": is_ill(X_source)}
    return TransferClassifier(random_state=0).fit(X, is_ill(X), **source)


@pytest.mark.parametrize("n_rows", [1, 30, 3000])
def test_ordinary_rows_pass_quietly(model, n_rows):
    with warnings.catch_warnings(action="error"):
        assert all(len(model.predict(draw(n_rows, seed))) == n_rows for seed in range(2, 8))


@pytest.mark.parametrize(
    ("column", "change", "count"),
    [
        ("visits", lambda v: v.mask(v.index < 7, -999), 7),
        ("age", lambda v: v.mask(v.index < 3, -1), 3),
        ("bmi", lambda v: v.mask(v.index < 40, 0), 40),
        ("age", lambda v: v.mask(v.index < 20, 0), 20),
        ("age", lambda v: v.mask(v.index < 20, 99), 20),
        ("bmi", lambda v: v * np.nan, 200),
        ("bmi", lambda v: v.mask(v.index == 2), 1),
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


def test_a_column_that_moves_nothing_is_named_only_by_evaluate():
    X = draw(2000, 0)
    model = TransferRegressor(random_state=0).fit(X, X.age)
    new = draw(200, 1).assign(change=np.nan)
    with warnings.catch_warnings(action="error"):
        model.predict(new)
    assert named(model, new) == ["change"]


def named(model, X):
    return [
        name
        for finding in model.evaluate(X).to_dict()["findings"]
        for name in finding["columns"]
    ]


def wide_rows(n_rows, seed, letters="aeioulmnrst", encoder=0):
    random = np.random.default_rng(seed)
    words = ["".join(w) for w in np.random.default_rng(0).choice(list(letters), (300, 5))]
    meanings = random.normal(size=(n_rows, 6))
    y = meanings[:, 0] > 0
    vectors = meanings @ np.random.default_rng(encoder).normal(size=(6, 96))
    X = {
        "text": [" ".join([*random.choice(words, 10), words[int(label)]]) for label in y],
        "vector": vectors + random.normal(size=vectors.shape),
        "gpt": np.where(y ^ (random.random(n_rows) < 0.05), "biased", "neutral"),
    }
    return X, np.where(y, "biased", "neutral")


@pytest.fixture(scope="module")
def wide_model():
    return TransferClassifier(proxy_feature="gpt", random_state=0).fit(*wide_rows(200, 0))


@pytest.mark.parametrize("n_rows", [1, 30, 2000])
def test_ordinary_texts_and_vectors_pass_quietly(wide_model, n_rows):
    X, _ = wide_rows(n_rows, 1)
    with warnings.catch_warnings(action="error"):
        wide_model.predict(X)
    assert not named(wide_model, X)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("text", wide_rows(60, 1, letters="我们今天去了医院看病")[0]["text"]),
        ("text", [""] * 60),
        ("text", wide_rows(1, 5)[0]["text"] * 60),
        ("vector", wide_rows(60, 1, encoder=1)[0]["vector"]),
        ("vector", 30 * wide_rows(60, 1)[0]["vector"]),
        ("vector", np.zeros((60, 96))),
        ("gpt", ["B"] * 60),
        ("gpt", ["biased"] * 60),
    ],
)
def test_both_name_a_text_a_vector_or_a_proxy_that_has_changed(wide_model, column, values):
    X = wide_rows(60, 1)[0] | {column: values}
    with pytest.warns(UserWarning, match=f"'{column}' "):
        wide_model.predict(X)
    assert named(wide_model, X) == [column]


def risks(n_rows, seed, shift=-0.5, slope=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    return X, random.logistic(size=n_rows) < slope * X[:, 0] + shift


@pytest.mark.parametrize("n_labels", [0, 60, 600])
def test_new_labels_are_judged_however_few_the_fit_had(n_labels):
    X_source, y_source = risks(4000, 0)
    X, y = risks(n_labels, 1) if n_labels else (None, None)
    model = TransferClassifier(random_state=0).fit(X, y, X_source=X_source, y_source=y_source)

    def judged(n_rows, **world):
        data = model.evaluate(*risks(n_rows, 2, **world)).to_dict()
        return data["status"], {finding["kind"] for finding in data["findings"]}

    assert judged(4000) == ("holds", set())
    assert judged(22, slope=0.3) == ("unknown", set())
    assert "no ranking" in model.evaluate(*risks(22, 2, slope=0.3)).to_dict()["doubts"]
    status, kinds = judged(4000, slope=0)
    assert (status, kinds >= {"no ranking", "loses to a constant"}) == ("degraded", True)
    status, kinds = judged(4000, shift=1)
    assert (status, bool(kinds & {"off in level", "miscalibrated"})) == ("degraded", True)


@pytest.mark.parametrize(("slope", "cause"), [(0, "never good"), (2, "changed")])
def test_it_says_whether_the_world_changed(slope, cause):
    model = TransferClassifier(random_state=0).fit(*risks(600, 0, shift=0, slope=slope))
    assert model.evaluate(*risks(3000, 1, shift=0, slope=0)).to_dict()["cause"] == cause


def test_a_tail_that_has_grown_is_degraded():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 3))
    y = np.exp(X[:, 0] / 2 + 1.3 * random.normal(size=5000))
    model = TransferRegressor(random_state=0).fit(X[:1000], y[:1000])
    grown = np.where(y > np.sort(y[1000:])[-50], 5 * y, y)
    statuses = [
        model.evaluate(X[1000:], each[1000:]).to_dict()["status"] for each in (y, grown)
    ]
    assert statuses == ["holds", "degraded"]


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


def claims(n_rows, seed):
    """One row in ten has one. Only its size follows the features."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    return X, np.exp(6 + X[:, 0] / 2) * random.gamma(4, 0.25, n_rows) * (
        random.random(n_rows) < 0.1
    )


def test_a_model_of_amounts_with_many_zeros_holds():
    model = TransferRegressor(random_state=0).fit(*claims(2000, 0))
    assert model.evaluate(*claims(5000, 1)).to_dict()["status"] == "holds"
    few = [model.evaluate(*claims(60, seed)).to_dict()["status"] for seed in range(2, 62)]
    assert few.count("degraded") < 3


def test_a_typo_in_the_new_labels_hides_no_fault():
    X = draw(900, 0)
    model = TransferRegressor(random_state=0).fit(X[:300], X.age[:300])
    with pytest.warns(UserWarning, match="99999.0, far past"):
        data = model.evaluate(
            X[300:], (X.age[300:] / 2).mask(X.index[300:] == 300, 99999)
        ).to_dict()
    assert data["status"] == "degraded"
    assert {"off in level", "wild labels"} <= {finding["kind"] for finding in data["findings"]}


def test_what_one_sample_had_is_not_odd():
    X, X_source = draw(300, 0), draw(600, 1)
    X_source["age"] = X_source["age"].clip(60)
    X.loc[:9, "age"] = 0
    model = TransferClassifier(random_state=0).fit(
        X, is_ill(X), X_source=X_source, y_source=is_ill(X_source)
    )
    with warnings.catch_warnings(action="error"):
        model.predict(X)


def test_a_column_that_the_target_mostly_lacks_is_not_set_against_the_source():
    def sparse(X):
        return X.assign(bmi=X.bmi.where(X.index % 50 == 0))

    X, X_source = draw(100, 0), draw(1000, 1)
    model = TransferClassifier(random_state=0)
    model.fit(sparse(X), is_ill(X), X_source=X_source, y_source=is_ill(X_source))
    with warnings.catch_warnings(action="error"):
        model.predict(sparse(draw(1000, 2)))
    assert not named(model, sparse(draw(1000, 2)))


def test_a_warning_does_not_depend_on_the_order_of_batches(model):
    X = draw(200, 2)
    batches = [X[:5].assign(age=-999), X.assign(age=X.age + 45)]

    def warned(batches):
        watch = Watch(model._model, None)
        for batch in batches:
            watch.add(model._new_rows(batch))
        return watch.warnings()

    assert warned(batches) == warned(batches[::-1]) != []
