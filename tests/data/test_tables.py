"""What both estimators do with the tables and labels that users hold."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal


def changed(patients, change):
    return patients | {name: change(patients[name]) for name in ("X", "X_source")}


def test_it_learns(fitted, new_patients):
    X, y = new_patients
    assert list(fitted.classes_) == ["no", "yes"]
    assert fitted.score(X, y) > 0.75


@pytest.mark.parametrize(
    "change",
    [
        pl.from_pandas,
        lambda X: X[X.columns[::-1]],
        lambda X: X.convert_dtypes(),
        lambda X: X.astype({"ward": "category"}),
        lambda X: X.astype(object),
        lambda X: X.assign(seen=X.seen.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        lambda X: X.set_index(X.index[::-1] + 7),
    ],
    ids=["polars", "order", "nullable", "category", "object", "time zone", "index"],
)
def test_the_form_of_a_table_changes_nothing(kind, fitted, patients, new_patients, change):
    X = new_patients[0]
    model = kind(random_state=0).fit(**changed(patients, change))
    assert_array_equal(model.predict_proba(change(X)), fitted.predict_proba(X))
    assert_array_equal(fitted.predict_proba(change(X)), fitted.predict_proba(X))


def test_units_change_next_to_nothing(kind, fitted, patients, new_patients):
    def rescale(X):
        return X.assign(age=X.age * 365.0 + 1e7, dose=X.dose * 1e-6)

    X = new_patients[0]
    model = kind(random_state=0).fit(**changed(patients, rescale))
    assert np.mean(model.predict(rescale(X)) == fitted.predict(X)) > 0.97


def test_new_categories_and_gaps_work(fitted, new_patients):
    X, y = new_patients
    with pytest.warns(UserWarning, match="'ward' has a level that is new.* 600 rows"):
        assert fitted.score(X.assign(ward="east", smoker=None, seen=pd.NaT, extra=1), y) > 0.65


def test_a_known_category_in_another_letter_case_is_known(fitted, new_patients):
    X = new_patients[0]
    shouted = X.assign(ward=X.ward.str.upper())
    assert_array_equal(fitted.predict_proba(shouted), fitted.predict_proba(X))


def test_a_row_does_not_depend_on_its_batch(fitted, new_patients):
    X = new_patients[0]
    alone = np.vstack([fitted.predict_proba(X[i : i + 1]) for i in range(12)])
    assert_array_equal(alone, fitted.predict_proba(X)[:12])
    assert fitted.predict_proba(X[:0]).shape == (0, 2)


def test_threads_change_nothing(kind, fitted, patients, new_patients):
    model, X = kind(random_state=0, n_jobs=2).fit(**patients), new_patients[0]
    assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize("labels", [(False, True), (-1, 1), (0.5, 2.5), ("a", "b")])
def test_labels_are_any_two_values(kind, fitted, patients, new_patients, labels):
    def rename(y):
        return np.where(y == "yes", labels[1], labels[0])

    renamed = {name: rename(patients[name]) for name in ("y", "y_source")}
    model, X = kind(random_state=0).fit(**patients | renamed), new_patients[0]
    assert_array_equal(model.predict(X), rename(fitted.predict(X)))


def test_ids_text_and_source_only_columns_are_left_out(kind, fitted, patients, new_patients):
    def clutter(X):
        rows = np.arange(len(X))
        return X.assign(line=rows, note=[f"note {len(X)} {i}" for i in rows], unit="mg")

    data = changed(patients, clutter)
    data["X_source"] = data["X_source"].assign(cost=data["X_source"].age * 2)
    model, X = kind(random_state=0).fit(**data), new_patients[0]
    assert set(model.left_out_) == {"line", "note", "unit", "cost"}
    assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_with_no_usable_column_it_predicts_the_commoner_class(kind):
    X, y = np.ones((60, 2)), np.arange(60) % 6 > 0
    model = kind(random_state=0).fit(X, y, X_source=X, y_source=y)
    assert model.predict(X).all()
    assert model.report().to_dict()["metrics"]["error"]["estimate"] == pytest.approx(1 / 6)


BAD_INPUT = {
    "'yse'": lambda d: {"y": np.r_[d["y"][1:], ["yse"]]},
    "X has 120 rows, but y has 119": lambda d: {"y": d["y"][1:]},
    "X_source has 800 rows, but y_source has 799": lambda d: {"y_source": d["y_source"][1:]},
    "does not hold labels": lambda d: {"y_source": [f"visit {row}a" for row in range(800)]},
    "y has no usable value at row 0": lambda d: {"y": [None, *d["y"][1:]]},
    "'dose' of X holds inf": lambda d: {"X": d["X"].fillna({"dose": np.inf})},
    "'dose' of X_source holds -inf": lambda d: {"X_source": d["X_source"].assign(dose=-np.inf)},
    "'age' of X_source should hold numbers": lambda d: {
        "X_source": d["X_source"].assign(age="?")
    },
    "'age' of X mixes.*'n/a'": lambda d: {"X": d["X"].assign(age=[*d["X"].age[1:], "n/a"])},
    "two columns named 'age'": lambda d: {"X": d["X"].rename(columns={"dose": "age"})},
    "shares no column": lambda d: {"X_source": d["X_source"].add_prefix("_")},
    "given together": lambda d: {"y_source": None},
    "the limit is 10000": lambda d: {
        "X": np.eye(120, 10_001),
        "X_source": None,
        "y_source": None,
    },
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_is_named(kind, patients, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(**patients | BAD_INPUT[message](patients))


def test_a_missing_column_is_named_at_prediction(fitted, new_patients):
    with pytest.raises(ValueError, match="lacks the column 'ward'"):
        fitted.predict(new_patients[0].drop(columns="ward"))
