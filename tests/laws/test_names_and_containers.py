"""Law 1, on single inputs: names, containers and units change nothing."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from laws.cases import FILLER
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from adaptive_transfer import TransferClassifier, TransferRegressor, audit, load

N_TRUE = 150


def draw(n_rows=1050, seed=0):
    """Features, each row's chance, its true label and a cheap one that is wrong for 15%."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
    chance = expit(3 * X["a"] + X["b"]).to_numpy()
    y = 1 * (random.random(n_rows) < chance)
    return X, chance, y, y ^ (random.random(n_rows) < 0.15)


X, CHANCE, Y, CHEAP = draw()


def fit(X=X, y=Y, cheap=CHEAP, kind=TransferClassifier, **parameters):
    return kind(random_state=0, **parameters).fit(
        X[:N_TRUE], y[:N_TRUE], X_source=X[N_TRUE:], y_source=cheap[N_TRUE:]
    )


def audited(y, cheap, **more):
    checked = pd.Series(y, dtype=object).where(X.index < N_TRUE)
    table = X.assign(y=checked, cheap=cheap)
    return audit(table, "y", "cheap", random_state=0, **more).to_dict()


def error_of(result):
    return result["labellers"][0]["error"]["estimate"]


@pytest.fixture(scope="module")
def plain():
    return fit().predict_proba(X)


@pytest.mark.parametrize("other", ["clean", "legit"])
def test_a_probability_is_of_one_class_however_they_sort(other):
    result = audited(np.where(Y, "fraud", other), CHANCE)
    assert error_of(result) == pytest.approx(np.mean((CHANCE > 0.5) != Y), abs=0.05)
    assert result["readings"][0]["class"] == "fraud"


def test_letter_case_makes_no_class(plain):
    y = np.where(Y, "yes", "no").astype(object)
    y[np.flatnonzero(Y)[:3]] = "Yes"
    cheap = np.where(CHEAP, "yes", "no")
    model = fit(y=y, cheap=cheap)
    assert model.classes_.tolist() == ["no", "yes"]
    assert_array_equal(model.predict_proba(X), plain)
    assert model.score(X, y) == model.score(X, np.where(Y, "yes", "no"))
    assert error_of(audited(y, cheap)) == error_of(audited(Y, CHEAP))


@pytest.mark.parametrize("coded", [CHEAP + 1, 2 - CHEAP, 2 * CHEAP - 1])
def test_a_cheap_label_in_other_codes_is_read_rightly(coded, plain):
    assert error_of(audited(Y, coded)) == pytest.approx(error_of(audited(Y, CHEAP)), abs=0.01)
    assert np.abs(fit(cheap=coded).predict_proba(X) - plain).mean() < 0.02


def test_cross_val_predict_may_recode_the_true_labels_alone():
    grades = np.digitize(X["a"], [-0.5, 0.5])

    def loss(names):
        y = np.array(names)[grades]
        source = {"X_source": X[60:460], "y_source": y[60:460]}
        model = TransferClassifier(random_state=0)
        with config_context(enable_metadata_routing=True):
            found = cross_val_predict(
                model, X[:60], y[:60], method="predict_proba", cv=3, params=source
            )
        return log_loss(y[:60], found)

    assert max(loss([1, 2, 3]), loss(["low", "mid", "high"])) < loss([0, 1, 2]) + 0.05


def test_a_record_batch_is_matched_by_name(plain):
    batch = pa.RecordBatch.from_pandas(X[["c", "a", "b"]])
    assert_array_equal(fit().predict_proba(batch), plain)


def test_a_category_of_booleans_is_booleans():
    flags = X.assign(a=X["a"] > 0)
    category = flags.astype({"a": "category"})
    model = fit(flags)
    mixed = TransferClassifier(random_state=0).fit(
        flags[:N_TRUE], Y[:N_TRUE], X_source=category[N_TRUE:], y_source=CHEAP[N_TRUE:]
    )
    assert_array_equal(model.predict_proba(category), model.predict_proba(flags))
    assert_array_equal(mixed.predict_proba(flags), model.predict_proba(flags))


LABELS = {
    "Decimal": lambda y: np.array([Decimal(int(label)) for label in y]),
    "Arrow": pa.array,
    "chunked Arrow": lambda y: pa.chunked_array([y[:9], y[9:]]),
    "Arrow text": lambda y: pa.array(np.where(y, "yes", "no")),
    "category of booleans": lambda y: pd.Series(y == 1, dtype="category"),
}


@pytest.mark.parametrize("container", LABELS)
def test_labels_in_any_container(container, plain):
    model = fit(y=LABELS[container](Y), cheap=LABELS[container](CHEAP))
    assert_array_equal(model.predict_proba(X), plain)


def test_decimal_amounts_are_numbers():
    amounts = X["a"].round(2).to_numpy()
    exact = np.array([Decimal(str(amount)) for amount in amounts])
    found, expected = (fit(y=y, cheap=y, kind=TransferRegressor) for y in (exact, amounts))
    assert_array_equal(found.predict(X), expected.predict(X))


MOMENTS = pd.Timestamp("2024-06-01 12:00") + pd.to_timedelta((X["a"] * 9000).round(), "s")
DAYS = pd.Timestamp("2024-06-01") + pd.to_timedelta((X["a"] * 90).round(), "D")
TWINS = {
    "ISO dates": (DAYS.dt.strftime("%Y-%m-%d"), DAYS),
    "ISO moments": (MOMENTS.map(datetime.datetime.isoformat), MOMENTS),
    "times of day": (MOMENTS.dt.time, MOMENTS - MOMENTS.dt.normalize()),
    "times of day as text": (MOMENTS.dt.strftime("%H:%M:%S"), MOMENTS - MOMENTS.dt.normalize()),
}


@pytest.mark.parametrize("written", TWINS)
def test_dates_and_times_are_as_their_plain_twins(written):
    tables = [X.assign(a=column) for column in TWINS[written]]
    found, expected = (fit(table).predict_proba(table) for table in tables)
    assert_allclose(found, expected)


def test_a_sparse_matrix_may_be_read_only_or_have_gaps():
    dense = np.maximum(X.to_numpy(), 0)
    matrix = sparse.csr_matrix(dense)
    model = fit(matrix)
    expected = model.predict_proba(matrix)
    for part in (matrix.data, matrix.indices, matrix.indptr):
        part.flags.writeable = False
    assert_array_equal(model.predict_proba(matrix), expected)
    dense[::20, 2] = np.nan
    gappy = sparse.csr_matrix(dense)
    assert np.abs(fit(gappy).predict_proba(gappy) - expected).mean() < 0.02


@pytest.mark.parametrize(
    ("names", "option"),
    [
        (["1.1", "1.10"], ""),
        (["0.5", "1", "1.5"], "--outcome classes"),
        (["cat", "dog", "car"], "--classes cat dog car"),
    ],
)
def test_classes_that_look_alike_stay_apart(atl, names, option):
    y = np.array(names, object)[Y[:N_TRUE]]
    y[:2] = names[-1]
    X[:N_TRUE].assign(y=y).to_csv("t.csv", index=False)
    atl(f"fit --target t.csv --label y --model m.atl {option}")
    assert sorted(map(str, load("m.atl").classes_)) == sorted(names)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_an_outcome_may_have_any_unit(unit):
    y, cheap = CHANCE + X["c"].to_numpy() / 9, CHANCE
    found, expected = (fit(y=y * u, cheap=cheap * u, kind=TransferRegressor) for u in (unit, 1))
    assert_allclose(found.predict(X) / unit, expected.predict(X), atol=0.02)
    errors = [m.report().to_dict()["metrics"]["rmse"]["estimate"] for m in (found, expected)]
    assert errors[0] / unit == pytest.approx(errors[1], rel=0.1)


def test_a_signal_among_tiny_numbers_is_found():
    exponents = np.random.default_rng(0).uniform(0, 120, len(X))
    table, y = X.assign(p=10.0**-exponents), 1 * (exponents > 60)
    assert fit(table, y, y).score(table, y) > 0.98


def test_spellings_of_a_segment_are_one():
    outlet = np.resize(["HuffPost", "Fox", "HuffPost", "Huffpost", "Fox"], len(X))
    table = X.assign(y=pd.Series(Y).where(X.index < N_TRUE), cheap=CHEAP, outlet=outlet)
    segments = audit(table, "y", "cheap", by="outlet", random_state=0).to_dict()["segments"]
    assert sorted(segment["value"] for segment in segments) == ["Fox", "HuffPost"]


def with_notes():
    random = np.random.default_rng(0)
    words = random.choice(FILLER, (len(X), 8))
    notes = [" ".join([*row, ["calm", "fever"][y]]) for row, y in zip(words, Y, strict=True)]
    return X.assign(note=notes)


def test_a_users_booster_works_beside_text():
    table = with_notes()
    model = fit(table, source_estimator=HistGradientBoostingClassifier(max_iter=10))
    assert model.score(table, Y) > 0.9


def test_a_frozen_pipeline_for_text_gets_the_text():
    table = with_notes()
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(table["note"], CHEAP)
    model = TransferClassifier(source_estimator=FrozenEstimator(pipeline), random_state=0)
    assert model.fit(table[:30], Y[:30]).score(table, Y) > 0.95


def test_a_pipeline_that_picks_names_may_be_given_a_dict():
    picked = make_column_transformer(("passthrough", ["a", "b"]))
    pipeline = make_pipeline(picked, LogisticRegression())
    columns = X.to_dict("list")
    model = TransferClassifier(source_estimator=pipeline, random_state=0)
    model.fit(X[:N_TRUE].to_dict("list"), Y[:N_TRUE], X_source=columns, y_source=CHEAP)
    assert model.score(columns, Y) > 0.8
