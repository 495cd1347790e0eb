"""How the checked rows were chosen, and the regions that are named."""

import numpy as np
import pandas as pd
import pytest

from adaptive_transfer import audit
from adaptive_transfer._audit.fitted import Fitted
from adaptive_transfer._audit.inputs import Request, check_input
from adaptive_transfer._audit.selection import infer_selection
from adaptive_transfer._audit.summary import summarize

N = 1500


def summary_of(table, cheap="rule", by=None, weight=None, group=None):
    """With a model that knows nothing, so that only the design is at work."""
    data = check_input(
        table, Request(label="y", cheap=cheap, by=by, weight=weight, group=group)
    )
    return summarize(Fitted(data, infer_selection(data), np.full((len(table), 2), 0.5)))


def screening(seed):
    random = np.random.default_rng(seed)
    y = 1 * (random.random(N) < 0.15)
    table = pd.DataFrame({"x": random.normal(size=N), "site": random.choice(list("abc"), N)})
    rules = {name: y ^ (random.random(N) < 0.1) for name in ("rule", "other")}
    return table.assign(y=y, **rules), random


def hide(table, random, chance):
    return table.assign(y=table.y.where(random.random(len(table)) < chance))


@pytest.mark.parametrize("weighted", [False, True])
def test_favouring_flagged_rows_does_not_bias_any_figure(weighted):
    hits = []
    for seed in range(50):
        table, random = screening(seed)
        chance = np.where(table.rule, 0.3, 0.04)
        given = hide(table, random, chance).assign(**{"w": 7 / chance} if weighted else {})
        found = summary_of(given, weight="w" if weighted else None)
        assert found["sampling"]["method"] == ("weights" if weighted else "adjusted")
        (labeller,) = found["labellers"]
        missed = next(c for c in labeller["confusions"] if c["true"] == 1)
        pairs = [
            (found["rates"][1], table.y.mean()),
            (labeller["error"], (table.rule != table.y).mean()),
            (missed, 1 - table.rule[table.y == 1].mean()),
        ]
        hits.append([each["low"] <= truth <= each["high"] for each, truth in pairs])
    assert np.mean(hits, axis=0).min() >= 0.9


@pytest.mark.parametrize(
    ("favoured", "columns"),
    [("site == 'a'", ["site"]), ("rule != other", ["dissenting votes"])],
)
def test_it_says_what_it_adjusted_for(favoured, columns):
    table, random = screening(0)
    given = hide(table, random, np.where(table.eval(favoured), 0.4, 0.04))
    sampling = summary_of(given, ["rule", "other"], by="site")["sampling"]
    assert sampling["adjusted_for"] == columns
    assert columns[0] in sampling["assumption"]


def test_a_stratum_without_checked_rows_gives_bounds():
    table, random = screening(0)
    result = audit(
        hide(table, random, 0.4 * table.rule), "y", "rule", by="site", random_state=0
    )
    found = result.to_dict()
    for rate in (found["rates"][1], found["segments"][0]["rates"][1]):
        assert rate["estimate"] is None
        assert rate["low"] < table.y.mean() < 0.8 < rate["high"]
    assert "No row was checked where rule" in found["findings"][0]["message"]
    assert "can only be bounded" in str(result)
    assert "can only be bounded" in result.to_html()


@pytest.mark.parametrize("weight", [None, "w"])
def test_flagged_rows_cannot_speak_for_the_rest_of_their_segment(weight):
    table, random = screening(0)
    table.loc[N // 3 :, "site"] = "large"
    chance = np.where(table.rule, 0.6, 0.01)
    given = hide(table, random, chance).assign(w=1 / chance)
    given.loc[(table.site == "a") & (table.rule == 0), "y"] = np.nan
    found = summary_of(given, by="site", weight=weight)
    assert found["segments"][0]["checked_rows"] > 10
    assert [found["segments"][k]["note"] for k in (0, -1)] == ["only bounds", None]
    assert found["rates"][1]["estimate"] is not None


def test_choosing_by_another_column_is_a_finding():
    table, random = screening(0)
    (finding,) = summary_of(hide(table, random, 0.3 * (table.x > 0)))["findings"]
    assert (finding["kind"], finding["columns"]) == ("unweighted audit", ["x"])


@pytest.mark.parametrize("grouped", [False, True])
def test_random_samples_seldom_raise_a_false_alarm(grouped):
    alarms = []
    for seed in range(60):
        table, random = screening(seed)
        if grouped:  # Every patient has five identical rows.
            table = hide(table[: N // 5], random, 0.2).reset_index(names="patient")
            found = summary_of(pd.concat([table] * 5), by="site", group="patient")
        else:
            found = summary_of(hide(table, random, 0.1), by="site")
        adjusted = found["sampling"]["method"] != "random"
        alarms.append([bool(found["labellers"][0]["failures"]), adjusted])
    assert np.mean(alarms, axis=0).max() <= 0.05


def test_labels_picked_on_an_audits_advice_are_kept_out_of_the_figures(tickets, given, audited):
    table = given.assign(**audited.columns)
    doubted = table[table.human.isna()].nlargest(60, "atl_wrong_rule").index
    table.loc[doubted, "human"] = tickets.human
    for _ in range(2):  # The second round must remember which rows were picked.
        again = audit(table, "human", "rule", by="site", random_state=0)
        assert again.to_dict()["rates"] == audited.to_dict()["rates"]
        assert list(again.labels[doubted]) == list(tickets.human[doubted])
        assert again.to_dict()["findings"][0]["kind"] == "picked rows"
        table = table.assign(**again.columns)


def test_labels_added_at_random_within_one_segment_count(tickets, given, audited):
    added = (tickets.site == "c") & (tickets.index < 600)
    table = given.assign(**audited.columns, human=given.human.mask(added, tickets.human))
    data = check_input(table, Request(label="human", cheap="rule", by="site"))
    assert list(infer_selection(data).census.rows) == list(np.flatnonzero(table.human.notna()))
