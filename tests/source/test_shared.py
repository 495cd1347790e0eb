"""A source that comes as a model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets, load, save


def model(source=None, kind=TransferClassifier):
    return kind(source_estimator=source, random_state=0)


@pytest.fixture(scope="module")
def theirs(patients, tmp_path_factory):
    path = tmp_path_factory.mktemp("theirs") / "theirs.atl"
    save(model().fit(**patients | {"X": None, "y": None}), path)
    return FrozenEstimator(load(path))


def test_a_file_gives_what_its_rows_would_and_can_be_saved(
    theirs, patients, new_patients, tmp_path
):
    X, y, new = patients["X"], patients["y"], new_patients[0]
    with_rows, with_file = model().fit(**patients), model(theirs).fit(X, y)
    save(with_file, tmp_path / "ours.atl")
    loaded = load(tmp_path / "ours.atl")
    for each in (with_file, loaded, clone(loaded).fit(X, y)):
        assert_array_equal(each.predict_proba(new), with_rows.predict_proba(new))
    assert loaded.report().to_dict()["gain"] == with_rows.report().to_dict()["gain"]


@pytest.mark.parametrize(
    ("problem", "kind"), [("triage", TransferClassifier), ("rents", TransferRegressor)]
)
def test_for_other_outcomes_too(problem, kind):
    data = getattr(datasets, problem)().sample(400, 60, 0)
    theirs = FrozenEstimator(model(None, kind).fit(**data | {"X": None, "y": None}))
    one, other = model(theirs, kind).fit(data["X"], data["y"]), model(None, kind).fit(**data)
    assert_allclose(one._means(data["X"]), other._means(data["X"]))


def test_files_beside_rows_are_several_sources(theirs, patients, tmp_path):
    whole = FrozenEstimator(model().fit(patients["X_source"][:200], patients["y_source"][:200]))
    save(model({"north": theirs, "south": whole}).fit(**patients), tmp_path / "m.atl")
    sources = load(tmp_path / "m.atl").report().to_dict()["sources"]
    assert [(s["name"], s["rows"]) for s in sources] == [
        ("north", 800),
        ("south", 200),
        ("source", 800),
    ]


def test_a_column_that_is_absent_or_in_other_units_counts_as_missing(
    theirs, patients, new_patients
):
    def ours(X):
        return X.drop(columns="smoker").assign(dose=X.dose * 1000).rename(columns=str.upper)

    with pytest.warns(UserWarning, match="scales in 'dose'"):
        fitted = model(theirs).fit(ours(patients["X"]), patients["y"])
    assert fitted.score(ours(new_patients[0]), new_patients[1]) > 0.72
    named = [finding["columns"] for finding in fitted.report().to_dict()["findings"]]
    assert sorted(named) == [["dose"], ["smoker"]]


def test_a_file_with_no_column_in_common_is_refused(theirs, patients):
    with pytest.raises(ValueError, match="shares no column"):
        model(theirs).fit(patients["X"].add_prefix("_"), patients["y"])
    with pytest.raises(ValueError, match="each model in a dict"):
        model({"north": theirs.estimator}).fit(patients["X"], patients["y"])


def test_a_default_model_of_a_large_source_is_small(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(50_100, 20))
    y = 2 * np.sin(X[:, :4].sum(axis=1)) + X[:, 4:].sum(axis=1) / 4 > random.normal(size=len(X))
    save(model().fit(X[:100], y[:100], X_source=X[100:], y_source=y[100:]), tmp_path / "m.atl")
    assert (tmp_path / "m.atl").stat().st_size < 2e6
