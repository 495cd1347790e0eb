"""What a column of cheap labels is taken to mean, and that every route agrees on it."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit

from adaptive_transfer import TransferClassifier, TransferRegressor, audit

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"a": RANDOM.normal(size=600)})
RISK = expit(X["a"].to_numpy() + 3 * RANDOM.normal(size=600))
SAYS = RISK > 0.5
Y = np.where(RANDOM.random(600) < RISK, "bad", "good")
IS_SILENT = np.arange(600) % 10 == 3


def audited(cheap, y=Y, n_true=160, **more):
    table = X.assign(y=pd.Series(y[:n_true]), cheap=cheap)
    return audit(table, "y", "cheap", random_state=0, **more).to_dict()


def with_proxy(cheap, y=Y, kind=TransferClassifier):
    return kind(proxy_feature="cheap", random_state=0).fit(X.assign(cheap=cheap)[:160], y[:160])


@pytest.mark.parametrize("common", ["clear", "well"])
@pytest.mark.parametrize("answers", [("no", "yes"), ("send home", "scan"), (1, 2), (2, 1)])
def test_with_no_checked_event_the_rare_answer_is_the_rare_class(common, answers):
    cheap = np.array(answers)[1 * (X.index % 37 == 3) * (X.index > 40)]
    result = audited(cheap, np.full(600, common), n_true=40, classes=[common, "injury"])
    assert result["labellers"][0]["error"]["estimate"] < 0.05


def test_a_word_stands_for_the_class_that_is_never_named():
    found, expected = (audited(np.where(SAYS, word, "good")) for word in ("default", "bad"))
    assert found["labellers"] == expected["labellers"]


@pytest.mark.parametrize(
    ("numbers", "code", "y", "kind"),
    [
        (SAYS + 1, 99, Y, TransferClassifier),
        (100 * RISK, 999, Y, TransferClassifier),
        (RISK, -1, Y, TransferClassifier),
        (1000 * RISK, -999, 1000 * RISK + X["a"], TransferRegressor),
    ],
)
def test_a_code_for_no_answer_is_a_blank(numbers, code, y, kind):
    coded, blank = (np.where(IS_SILENT, filler, numbers) for filler in (code, np.nan))
    with pytest.warns(UserWarning, match="in 16 of its answers"):
        found = with_proxy(coded, y, kind).predict(X.assign(cheap=coded))
    assert_array_equal(found, with_proxy(blank, y, kind).predict(X.assign(cheap=blank)))
    source = kind(random_state=0).fit(X[:160], y[:160], X_source=X, y_source=coded)
    assert source.report().to_dict()["readings"][0]["abstentions"] == 60


def test_a_number_that_is_no_probability_abstains_in_new_rows_too():
    model = with_proxy(RISK)
    coded, blank = (X.assign(cheap=np.where(IS_SILENT, fill, RISK)) for fill in (99, np.nan))
    assert_array_equal(model.predict_proba(coded), model.predict_proba(blank))
    assert model.evaluate(coded).to_dict()["readings"][0]["abstentions"] == 60


def test_minus_one_is_an_answer_on_a_scale_of_three():
    signs = np.digitize(RISK, [0.2, 0.8]) - 1
    result = audited(signs, np.array(["against", "neutral", "for"])[signs + 1])
    assert result["readings"][0]["abstentions"] == 0
    assert result["labellers"][0]["error"]["estimate"] < 0.02


def test_one_stray_number_does_not_change_how_the_rest_are_read():
    grades = np.digitize(RISK, [0.2, 0.8])
    for numbers, stray, y in ((RISK, 85, Y), (grades, 1.5, grades)):
        (reading,) = audited(np.where(X.index == 400, stray, numbers), y)["readings"]
        assert reading == audited(numbers, y)["readings"][0] | {"abstentions": 1}


def test_segments_of_a_labeller_show_no_rare_answer():
    cheap = np.where(X.index == 400, "Ask Mrs Quibble", np.where(SAYS, "Bad.", "good"))
    result = audited(cheap, by="cheap")
    assert [segment["value"] for segment in result["segments"]] == ["bad", "good", None]
    assert "Quibble" not in json.dumps(result)
