"""Several classes, numbers, and sources whose outcome is another."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import r2_score, roc_auc_score

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets, load, save

TRIAGE, RENTS = datasets.triage(), datasets.rents()
PATIENTS, FLATS = TRIAGE.sample(0, 2000, 1), RENTS.sample(0, 2000, 1)


def classifier(**data):
    return TransferClassifier(random_state=0).fit(**data)


def regressor(**data):
    return TransferRegressor(random_state=0).fit(**data)


def distance(model):
    return np.abs(model.predict_proba(PATIENTS["X"]) - TRIAGE.truth(PATIENTS["X"])).mean()


def explained(model):
    return r2_score(RENTS.truth(FLATS["X"]), model.predict(FLATS["X"]))


GRADES = {
    "the same": lambda y: y,
    "coarser": lambda y: np.where(y == "minor", "minor", "not minor"),
    "finer": lambda y: np.where(y == "minor", np.resize(["cut", "bruise"], len(y)), y),
    "without a class": lambda y: np.where(
        y == "serious", np.resize(["minor", "urgent"], len(y)), y
    ),
    "other names": lambda y: np.array([label[::-1] for label in y]),
    "a number": lambda y: np.unique(y, return_inverse=True)[1] + np.cos(np.arange(len(y))),
}


@pytest.mark.parametrize("change", GRADES)
def test_a_source_helps_classes_whatever_its_labels(change):
    data = TRIAGE.sample(1500, 60, 0)
    model = classifier(**data | {"y_source": GRADES[change](data["y_source"])})
    assert model.classes_.tolist() == ["minor", "serious", "urgent"]
    assert_allclose(model.predict_proba(PATIENTS["X"]).sum(axis=1), 1)
    assert distance(model) < 0.85 * distance(classifier(X=data["X"], y=data["y"]))


@pytest.mark.parametrize("label", ["other", "stage ii", "minor 2"])
def test_a_class_of_one_row_works_with_a_warning(label):
    data = TRIAGE.sample(0, 60, 0)
    data["y"][:6] = [label, *["stage i"] * 5]
    with pytest.warns(UserWarning, match=f"one or two true labels.*{label}"):
        assert label in classifier(**data).classes_


@pytest.mark.parametrize("label", ["mnior", "minr", "minnor", "urgant"])
def test_a_slip_of_the_pen_is_refused(label):
    data = TRIAGE.sample(100, 60, 0)
    data["y"][0] = label
    with pytest.raises(ValueError, match="looks like a slip"):
        classifier(**data)


def test_fifty_classes_work_and_too_many_are_refused():
    random = np.random.default_rng(0)
    y = np.arange(1650) % 50
    X = 3 * random.normal(size=(50, 6))[y] + random.normal(size=(1650, 6))
    assert (
        classifier(X=X[:150], y=y[:150], X_source=X[150:1150], y_source=y[150:1150]).score(
            X[1150:], y[1150:]
        )
        > 0.85
    )
    with pytest.raises(ValueError, match="limit is 100 classes"):
        classifier(X=X, y=np.arange(1650) % 101)


PRICES = {
    "other units": lambda y: y,
    "logs": np.log,
    "ranks": rankdata,
    "reversed": np.negative,
    "two classes": lambda y: np.where(y > np.median(y), "dear", "cheap"),
    "four classes": lambda y: pd.qcut(y, 4, list("abcd")).astype(str),
}


@pytest.mark.parametrize("change", PRICES)
def test_a_source_helps_a_number_whatever_its_scale(change):
    data = RENTS.sample(1500, 30, 0)
    model = regressor(**data | {"y_source": PRICES[change](data["y_source"])})
    assert 1 - explained(model) < 0.9 * (1 - explained(regressor(X=data["X"], y=data["y"])))


def test_a_number_is_a_source_for_two_classes_whatever_their_names():
    data = RENTS.sample(1000, 40, 0)
    for names in (["cheap", "dear"], ["low", "high"]):
        model = classifier(**data | {"y": np.array(names)[1 * (data["y"] > 750)]})
        p = model.predict_proba(FLATS["X"])[:, model.classes_.tolist().index(names[1])]
        assert roc_auc_score(FLATS["y"] > 750, p) > 0.93


@pytest.mark.parametrize("sample", ["y", "y_source"])
def test_a_few_wild_values_do_not_wreck_a_fit(sample):
    data = RENTS.sample(1000, 150, 0)
    data[sample][:2] = [1e9, -1e7]
    assert explained(regressor(**data)) > 0.85


def test_counts_with_many_zeros():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 3))
    mean = np.exp(X[:, 0] - 2.5)
    y = random.poisson(mean)
    found = regressor(X=X[:150], y=y[:150], X_source=X[150:2000], y_source=y[150:2000]).predict(
        X[2000:]
    )
    assert found.min() >= 0
    assert r2_score(mean[2000:], found) > 0.7


def test_intervals_cover_and_widen_with_the_error():
    models = [regressor(**RENTS.sample(300, 100, seed)) for seed in range(6)]
    for level in (0.5, 0.9):
        low, high = np.transpose(
            [m.predict_interval(FLATS["X"], level) for m in models], (2, 0, 1)
        )
        assert np.mean((low <= FLATS["y"]) & (FLATS["y"] <= high)) == pytest.approx(
            level, abs=0.04
        )
    assert np.corrcoef((high - low).mean(axis=0), RENTS.truth(FLATS["X"]))[0, 1] > 0.8


@pytest.mark.parametrize(
    ("problem", "kind"), [(TRIAGE, TransferClassifier), (RENTS, TransferRegressor)]
)
def test_files_batches_and_suggestions(problem, kind, tmp_path):
    data = problem.sample(400, 60, 0)
    weights, groups = np.arange(60) % 3, np.arange(60) // 2
    model, X = (
        kind(random_state=0).fit(**data, sample_weight=weights, groups=groups),
        pd.DataFrame(data["X"]),
    )
    save(model, tmp_path / "m.atl")
    loaded, method = (
        load(tmp_path / "m.atl"),
        "predict_proba" if kind is TransferClassifier else "predict_interval",
    )
    alone = np.vstack([getattr(loaded, method)(X[row : row + 1]) for row in range(8)])
    assert_array_equal(alone, getattr(model, method)(X)[:8])
    assert len(getattr(loaded, method)(X[:0])) == 0
    assert loaded.report().to_dict() == model.report().to_dict()
    assert len(set(loaded.suggest(X, 9, random_state=0).rows)) == 9


@pytest.mark.parametrize("frozen", [False, True])
def test_the_users_own_learner(frozen):
    def learnt(kind, forest, data):
        X, X_source = (pd.DataFrame(data[n]).select_dtypes("number") for n in ("X", "X_source"))
        if frozen:
            return kind(
                source_estimator=FrozenEstimator(forest.fit(X_source, data["y_source"]))
            ).fit(X, data["y"])
        return kind(source_estimator=forest).fit(**data)

    settings = {"n_estimators": 20, "min_samples_leaf": 5, "random_state": 0}
    assert (
        distance(
            learnt(
                TransferClassifier,
                RandomForestClassifier(**settings),
                TRIAGE.sample(1500, 40, 0),
            )
        )
        < 0.15
    )
    assert (
        explained(
            learnt(
                TransferRegressor, RandomForestRegressor(**settings), RENTS.sample(1500, 40, 0)
            )
        )
        > 0.8
    )


def test_labels_of_the_wrong_kind_are_named():
    with pytest.raises(ValueError, match="y must hold numbers"):
        regressor(**TRIAGE.sample(0, 20, 0))
    with pytest.raises(ValueError, match=r"continuous values.*TransferRegressor"):
        classifier(X=np.eye(9), y=np.linspace(0, 1, 9))
