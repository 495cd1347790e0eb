import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from adaptive_transfer import audit


def covers(interval, truth):
    return interval["low"] <= truth <= interval["high"]


def test_rates_of_the_table_and_its_segments(tickets, audited):
    found, urgent = json.loads(audited.to_json()), tickets.human == "urgent"
    assert [rate["class"] for rate in found["rates"]] == ["calm", "urgent"]
    assert sum(rate["estimate"] for rate in found["rates"]) == pytest.approx(1)
    assert covers(found["rates"][1], urgent.mean())
    assert found["rates"][1]["cheap"] == {"rule": (tickets.rule == "urgent").mean()}
    assert found["rates"][1]["true_labels_alone"]["estimate"] == pytest.approx(
        urgent[:160].mean()
    )
    assert found["worth_labels"] > 200
    # 1/160 - 1/1000 is four times 1/433 - 1/1000.
    assert found["more_labels_to_halve"] == 433 - 160
    biased, truth = found["segments"][2], urgent[tickets.site == "c"].mean()
    assert biased["value"] == "c"
    assert covers(biased["rates"][1], truth)
    assert not covers(biased["rates"][1], biased["rates"][1]["cheap"]["rule"])


def test_the_labeller_is_judged_and_its_failure_named(tickets, audited):
    (rule,) = audited.to_dict()["labellers"]
    assert covers(rule["error"], (tickets.rule != tickets.human).mean())
    assert len(rule["confusions"]) == 2
    for each in rule["confusions"]:
        assert covers(
            each, (tickets.rule[tickets.human == each["true"]] == each["cheap"]).mean()
        )
    (failure,) = rule["failures"]
    assert failure["conditions"] == [{"feature": "site", "operator": "==", "value": "c"}]
    assert "Where site == c, the error of rule is" in str(audited)


def test_rows_keep_their_true_labels_and_the_rest_improve(tickets, audited):
    wrong, doubt = tickets.rule != tickets.human, audited.columns["atl_wrong_rule"]
    assert list(audited.labels[:160]) == list(tickets.human[:160])
    assert list(doubt[:160]) == list(wrong[:160])
    assert np.mean(audited.labels[160:] != tickets.human[160:]) < wrong[160:].mean() - 0.04
    assert doubt[160:][wrong[160:]].mean() > 2 * doubt[160:][~wrong[160:]].mean()


def test_its_own_columns_and_a_checkers_notes_are_no_features(tickets, given, audited):
    leaks = {"atl_label": tickets.human, "ATL_wrong_old": tickets.human, "note": given.human}
    found = audit(given.assign(**leaks), "human", "rule", by="site", random_state=0).to_dict()
    assert found["rates"] == audited.to_dict()["rates"]
    assert [finding["columns"] for finding in found["findings"]] == [["note"]]


def test_many_useless_columns_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 40))).add_prefix("x")
    table["y"] = np.where(table.index < 50, random.normal(size=600), np.nan)
    found = audit(table, "y", list(table.columns[:20]), random_state=0).to_dict()
    assert found["worth_labels"] <= 55


def test_a_number():
    random = np.random.default_rng(0)
    area, town = random.lognormal(size=800), random.choice(["a", "b", "c"], 800)
    price = 1000 * area * random.lognormal(0, 0.2, 800)
    guess = 900 * area + 3000 * (town == "a")
    given = np.where(np.arange(800) < 120, price, np.nan)
    table = {"town": town, "guess": guess, "price": given}
    result = audit(table, "price", "guess", by="town", random_state=0)
    found = result.to_dict()
    assert "rates" not in found
    assert covers(found["mean"], price.mean())
    assert found["worth_labels"] > 180
    assert covers(found["labellers"][0]["bias"], np.mean(guess - price))
    assert found["labellers"][0]["failures"][0]["conditions"][0]["value"] == "a"
    np.testing.assert_allclose(result.columns["atl_error_guess"], guess - result.labels)
    assert "The true mean of price" in result.to_html()


def test_three_classes_text_and_labellers_that_abstain():
    random = np.random.default_rng(0)
    y = random.choice(["bill", "bug", "idea"], 500, p=[0.5, 0.4, 0.1])
    text = [f"ticket {random.integers(9999)} is about a {word} again" for word in y]
    model = np.where(random.random(500) < 0.3, random.choice(np.unique(y), 500), y).tolist()
    human = [*y[:50], *[None] * 450]
    rule = np.where(y == "bug", "bug", None).tolist()
    table = pl.DataFrame({"text": text, "model": model, "rule": rule, "human": human})
    result = audit(table, "human", ["model", "rule"], random_state=0)
    assert all(covers(rate, np.mean(y == rate["class"])) for rate in result.to_dict()["rates"])
    assert np.mean(result.labels != y) < 0.05
    assert list(np.isnan(result.columns["atl_wrong_rule"])) == list(y != "bug")


@pytest.mark.parametrize(
    ("truth", "answers", "classes"),
    [
        ([False], [0, 1], [False, True]),
        (["ham"], ["ham", "spam"], ["ham", "spam"]),
        ([0.0, 1.0], [0, 1, 2], [0, 1]),
        ([0.0, 1.0, 2.0], [0, 1, 3], [0, 1, 2, 3]),
        ([0, 1], [0, 1, 99], [0, 1]),
        (["a", "b"], ["a", "b", "unsure"], ["a", "b"]),
        (["no", "yes"], [0.1, 0.9], ["no", "yes"]),
    ],
)
def test_the_classes_include_those_that_the_sample_missed(truth, answers, classes):
    cheap = [answers[0], answers[-2]] * 95 + [answers[-1]] * 10
    human = (truth * 20)[:20] + [None] * 180
    result = audit(pd.DataFrame({"cheap": cheap, "y": human}), "y", "cheap", random_state=0)
    rates = result.to_dict()["rates"]
    assert repr([rate["class"] for rate in rates]) == repr(classes)
    assert rates[-1]["high"] > 0.05


def test_a_small_segment_says_so_and_text_stays_text(given):
    name = "<script>\x1b[2J"
    table = given.assign(site=given.site.mask(given.index % 100 == 0, name))[:400]
    result = audit(table, "human", "rule", by="site", random_state=0)
    small = result.to_dict()["segments"][0]
    assert (small["note"], small["rates"][1]["estimate"]) == ("too few true labels", None)
    assert "too few true labels" in str(result)
    assert "\x1b" not in str(result)
    assert "<script" not in result.to_html()
    assert "&lt;script&gt;" in result.to_html()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"cheap": "rules"}, "Did you mean 'rule'"),
        ({}, {"cheap": []}, "cheap must name 1 to"),
        ({}, {"by": "human"}, "is the true label"),
        ({}, {"outcome": "number"}, "must hold numbers"),
        ({"human": None}, {}, "Only 0 rows have a true label"),
        ({"rule": None}, {}, "holds only gaps"),
        ({"atl_label": 1}, {"cheap": "atl_label"}, "an earlier audit wrote"),
        ({"w": -1.0}, {"weight": "w"}, "its weight in 'w' is -1"),
        ({"w": 0.0}, {"weight": "w"}, "Only 0 true labels have a weight above 0"),
        ({"g": 1}, {"group": "g"}, "only 1 of the groups in 'g'"),
    ],
)
def test_bad_input_names_the_cause(given, changes, options, message):
    with pytest.raises(ValueError, match=message):
        audit(given.assign(**changes), **{"label": "human", "cheap": "rule"} | options)
