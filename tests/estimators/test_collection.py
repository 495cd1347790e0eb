"""Each way of collecting labels. Where it can, a test also shows the naive fit going wrong."""

import numpy as np
import pandas as pd
import pytest
import situations
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from adaptive_transfer import TransferClassifier


def model(**parameters):
    return TransferClassifier(random_state=0, **parameters)


def optimism(situation, fitted):
    return situation.error(fitted) - fitted.report().to_dict()["metrics"]["error"]["estimate"]


def overlap_optimism(seed, monkeypatch, learner=None):
    """With the overlap found by equal features, by near ones, and hidden from the fit."""
    situation = situations.audit(seed, n_target=400, n_source=600)
    moved = {"X_source": situation.data["X_source"] + 1e-4}

    def measure(change):
        return optimism(
            situation, model(source_estimator=learner).fit(**situation.data | change)
        )

    found = [measure({}), measure(moved)]
    with monkeypatch.context() as patch:
        patch.setattr("adaptive_transfer._people.belonging.find_links", lambda *_: [])
        return [*found, measure(moved)]


def test_audited_rows_in_the_source_do_not_flatter_the_report(monkeypatch):
    each = [overlap_optimism(seed, monkeypatch) for seed in range(3)]
    equal, near, hidden = np.mean(each, axis=0)
    assert max(equal, near) < 0.04 < hidden
    forest = RandomForestClassifier(30, random_state=0)
    equal, near, hidden = overlap_optimism(0, monkeypatch, forest)
    assert max(equal, near) < 0.04
    assert hidden > 0.08


def test_audited_rows_in_the_source_cost_no_accuracy():
    shared, disjoint = (
        situations.audit(0, n_target=400, n_source=600, overlapping=is_shared)
        for is_shared in (True, False)
    )
    assert shared.error(shared.fit(model())) < shared.error(disjoint.fit(model())) + 0.01


def test_coarse_columns_do_not_discard_the_source():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(5000, 5))
    parity = X[:, :4].sum(axis=1) % 2
    y = parity ^ (random.random(5000) < 0.1)
    fitted = model().fit(X[:60], y[:60], X_source=X, y_source=y)
    assert_array_equal(fitted.predict(X), parity)
    assert fitted.report().to_dict()["metrics"]["error"]["estimate"] < 0.25


def test_sampling_weights_restore_the_rate():
    def bias(seed, without):
        situation = situations.stratified(seed)
        p = situation.fit(model(), without).predict_proba(situation.X_test[:4000])[:, 1]
        return p.mean() - situation.eta.mean()

    assert abs(np.mean([bias(seed, []) for seed in range(4)])) < 0.01
    assert bias(0, ["sample_weight"]) > 0.05


def test_the_scale_of_weights_does_not_matter(patients):
    weights = np.random.default_rng(0).choice([0, 1, 7], 120)
    one, other = (model().fit(**patients, sample_weight=weights * s) for s in (1, 0.003))
    assert_array_equal(one.predict_proba(patients["X"]), other.predict_proba(patients["X"]))
    effective = weights.sum() ** 2 / (weights**2).sum()
    assert one.report().to_dict()["effective_rows"] == pytest.approx(effective)


def test_several_rows_per_patient(monkeypatch):
    situation = situations.patients(0)
    alone = ["groups", "X_source", "y_source", "groups_source"]
    for without in ([], ["groups_source"], ["groups", "groups_source"], alone):
        assert optimism(situation, situation.fit(model(), without)) < 0.1
    monkeypatch.setattr("adaptive_transfer._people.belonging.find_links", lambda *_: [])
    assert optimism(situation, situation.fit(model())) < 0.1
    assert optimism(situation, situation.fit(model(), ["groups_source"])) > 0.15


@pytest.mark.parametrize("as_probability", [False, True])
@pytest.mark.parametrize("without", [[], ["X_source", "y_source"]])
def test_a_proxy_that_knows_more_than_the_features(as_probability, without):
    situation = situations.informed_proxy(0, as_probability=as_probability)
    X, y = situation.X_test, np.random.default_rng(0).binomial(1, situation.eta)
    fitted = situation.fit(model(proxy_feature=5), without)
    best_without = roc_auc_score(y, situations.signal(X))
    auc = roc_auc_score(y, fitted.predict_proba(X)[:, 1])
    assert auc > max(roc_auc_score(y, X[:, -1]), best_without) + 0.015
    assert "proxy" in fitted.report().to_dict()["baselines"]


def test_a_source_column_that_equals_its_label_is_refused():
    with pytest.raises(ValueError, match=r"'x5' of X_source equals y_source.*proxy_feature"):
        situations.informed_proxy(0).fit(model())


def source_error(names, n_runs=3):
    cases = [situations.sources(seed, names) for seed in range(n_runs)]
    return np.mean([case.error(case.fit(model())) for case in cases])


def test_a_bad_source_beside_a_good_one_costs_little():
    good = source_error(["good"])
    assert (
        max(source_error(["good", bad]) for bad in ("useless", "unrelated", "reversed"))
        < good + 0.005
    )


def test_sources_that_are_good_in_different_regions_add_up():
    assert source_error(["left", "right"], 2) < min(
        source_error([n], 2) for n in ("left", "right")
    )


def test_the_report_credits_the_good_source():
    situation = situations.sources(0, ["good", "useless"], n_target=200)
    good, useless = situation.fit(model()).report().to_dict()["sources"]
    assert (good["name"], useless["rows"]) == ("good", 4000)
    assert good["share"] > 0.8


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(20, min_samples_leaf=10),
        LinearSVC(),
        make_pipeline(
            make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["ward"])),
            LogisticRegression(),
        ),
    ],
    ids=["forest", "no probabilities", "pipeline"],
)
def test_the_users_own_learner(estimator, patients, new_patients):
    one, other = (model(source_estimator=estimator).fit(**patients) for _ in range(2))
    assert one.report().to_dict()["baselines"]["source_only"]["auc"]["estimate"] > 0.8
    assert_array_equal(*(m.predict_proba(new_patients[0]) for m in (one, other)))


def test_a_frozen_learner_needs_no_source_rows(patients):
    columns, X, y = ["smoker", "age"], patients["X"], patients["y"]
    theirs = LogisticRegression().fit(patients["X_source"][columns], patients["y_source"])
    fitted = clone(model(source_estimator=FrozenEstimator(theirs))).fit(X, y)
    expected = theirs.predict_proba(X[columns])[:, 1].clip(0.001, 0.999)
    assert_allclose(fitted.report().held_out["source_only"], expected)
    with pytest.raises(ValueError, match="FrozenEstimator"):
        model(source_estimator=theirs).fit(X, y)


def test_a_pipeline_that_forgets_the_source():
    X, y, X_source, y_source = situations.audit(0, overlapping=False).data.values()
    X, X_source = 50 + 10 * X, 50 + 10 * X_source
    source = {
        "transferclassifier__X_source": X_source,
        "transferclassifier__y_source": y_source,
    }
    with pytest.warns(UserWarning, match="'x0', 'x1'.*pipeline"):
        forgetful = make_pipeline(StandardScaler(), model()).fit(X, y, **source)
    alone = make_pipeline(StandardScaler(), model()).fit(X, y)
    assert_array_equal(forgetful.predict_proba(X), alone.predict_proba(X))


def test_other_units_are_named_and_ordinary_shift_is_not(patients, recwarn):
    source = patients["X_source"]
    model().fit(
        **patients | {"X_source": source.assign(age=source.age / 2 + 60, dose=source.dose * 3)}
    )
    assert not recwarn
    with pytest.warns(UserWarning, match="scales in 'dose'"):
        model().fit(**patients | {"X_source": source.assign(dose=source.dose * 1000)})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": -np.ones(120)}, "negative at row 0"),
        ({"groups": [1, 2]}, "groups has 2 values"),
        ({"groups": pd.Series([1, None] * 60)}, "groups has no usable value at row 1"),
        ({"source_names": np.arange(800)}, "the limit is 30"),
        ({"groups": np.zeros(120), "groups_source": np.zeros(800)}, "too small"),
    ],
)
def test_bad_input_is_named(patients, given, message):
    with pytest.raises(ValueError, match=message):
        model().fit(**patients, **given)


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_frozen_booster_that_renames_its_columns(patients, form):
    X, y = form(patients["X"][["age", "dose"]].add_suffix(" at entry")), patients["y"]
    booster = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(X[:80], y[:80])
    held_out = (
        model(source_estimator=FrozenEstimator(booster)).fit(X[80:], y[80:]).report().held_out
    )
    assert_allclose(held_out["source_only"], booster.predict_proba(X[80:])[:, 1])
