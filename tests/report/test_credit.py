"""Which sources, proxies and columns a report credits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import situations
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from adaptive_transfer import TransferClassifier
from adaptive_transfer._report.contributors import find_contributors
from adaptive_transfer._report.map_inputs import judge_relevance
from adaptive_transfer._target.candidates import CandidateFitter


def draw(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    return X, 1 * (3 * X.a + X.b + random.logistic(size=n_rows) > 0).to_numpy()


def flipped(y, share):
    return y ^ (np.random.default_rng(round(100 * share)).random(len(y)) < share)


(X, Y), (X_SOURCE, Y_SOURCE) = draw(200, 0), draw(800, 1)


def test_proxies_alone_help_and_are_ranked():
    table = X[["c"]].assign(poor=flipped(Y, 0.5), good=flipped(Y, 0.05), fair=flipped(Y, 0.25))
    model = TransferClassifier(proxy_feature=["poor", "good", "fair"], random_state=0)
    data = model.fit(table, Y).report().to_dict()
    assert (data["verdict"], data["relevance"]) == ("helps", "related")
    assert data["baselines"]["target_only"]["auc"]["estimate"] < 0.65
    assert [entry["name"] for entry in data["labellers"]] == ["good", "fair", "poor"]
    assert {source["name"]: source["share"] for source in data["sources"]}["good"] > 0.7
    assert data["baselines"]["best_proxy"]["error"]["estimate"] == pytest.approx(
        np.mean(table.good != Y)
    )


def test_a_cheap_label_that_beats_the_model_is_shown():
    situation = situations.audit(0)
    data = situation.fit(TransferClassifier(random_state=0)).report().to_dict()
    error = np.mean(situation.data["y_source"][:200] != situation.data["y"])
    assert data["baselines"]["source_label"]["error"]["estimate"] == pytest.approx(error)
    assert "beats the model" in data["headline"]
    assert "proxy_feature" in data["headline"]


@pytest.mark.parametrize("learner", [None, make_pipeline(LogisticRegression())])
def test_importance_goes_through_the_source(learner):
    model = TransferClassifier(source_estimator=learner, random_state=7)
    data = model.fit(X, Y, X_source=X_SOURCE, y_source=Y_SOURCE).report().to_dict()
    added = {entry["column"]: entry["loss_added"] for entry in data["importance"]}
    assert list(added) == ["a", "b", "c"]
    assert added["a"]["low"] > 0.3
    assert abs(added["c"]["estimate"]) < 0.03
    assert data["reliance"] > 0.5
    assert (data["model"]["seed"], data["model"]["columns"]) == (7, model.columns_)


def test_a_received_source_is_checked_from_its_summaries():
    sites = np.array(["north", "south", "east"])
    theirs = TransferClassifier(random_state=0).fit(
        None, None, X_source=X_SOURCE.assign(site=sites[np.arange(800) % 2]), y_source=Y_SOURCE
    )
    table = X.drop(columns="b").assign(c=X.c + 3, site=sites[np.arange(200) % 3])
    model = TransferClassifier(source_estimator=FrozenEstimator(theirs), random_state=0)
    found = [
        (f["kind"], *f["columns"]) for f in model.fit(table, Y).report().to_dict()["findings"]
    ]
    assert sorted(found) == [("missing column", "b"), ("uncovered", "c"), ("uncovered", "site")]


def test_a_faint_leaning_on_a_column_that_matters_is_not_a_related_source():
    model = TransferClassifier(random_state=0).fit(X, Y, X_source=X_SOURCE, y_source=Y_SOURCE)
    target = model._assessment.args[0]
    scored = target.sources["source"]
    faint = replace(target, sources={"source": replace(scored, scores=scored.scores / 50)})
    assert judge_relevance(target, find_contributors(target)) == "related"
    assert judge_relevance(faint, find_contributors(faint)) == "unrelated"


def test_the_refits_do_not_grow_with_the_sources(monkeypatch):
    names = np.arange(800) % 4
    model = TransferClassifier(random_state=0)
    model.fit(X, Y, X_source=X_SOURCE, y_source=Y_SOURCE, source_names=names)
    calls, fit = [], CandidateFitter.fit
    monkeypatch.setattr(CandidateFitter, "fit", lambda *given: calls.append(1) or fit(*given))
    assert len(model.report().to_dict()["labellers"]) == 4
    assert len(calls) <= 10


def test_importance_gets_no_help_from_a_source_that_has_seen_the_row():
    """A nearest neighbour recalls a row by any column, even by one that is noise."""
    situation = situations.audit(0, n_target=300, n_source=600)
    model = TransferClassifier(source_estimator=KNeighborsClassifier(1), random_state=0)
    importance = situation.fit(model).report().to_dict()["importance"]
    added = {each["column"]: each["loss_added"] for each in importance}
    assert added["x4"]["low"] < 0 < added["x0"]["low"]
    assert abs(added["x4"]["estimate"]) < 0.02
