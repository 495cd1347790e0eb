"""One proxy or several, and several labellers of the source."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import r2_score, roc_auc_score

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets, load, save

OURS, NEW = slice(60), slice(1000, None)


@pytest.fixture
def world():
    """Features that say a little, the true labels, and a generator."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 3)), columns=list("abc"))
    return X, random.binomial(1, expit(X.a)), random


def fit(X, y, proxies, rows=OURS):
    return TransferClassifier(proxy_feature=proxies, random_state=0).fit(X[rows], y[rows])


def test_class_names_change_nothing(world):
    X, y, random = world
    X["risk"] = expit(3 * y - 1.5 + random.normal(size=3000))
    legit, clean = (fit(X, np.where(y, "fraud", other), "risk") for other in ("legit", "clean"))
    assert_allclose(legit.predict_proba(X)[:, 0], clean.predict_proba(X)[:, 1], atol=0.08)
    for model in (legit, clean):
        assert model.report("fraud").to_dict()["baselines"]["proxy"]["auc"]["estimate"] > 0.9


@pytest.mark.parametrize(
    "words", [("no", "yes", "unsure"), ("clear", "flagged", "?"), (0, 1, -1)]
)
def test_a_third_answer_costs_little(world, words):
    X, y, random = world
    answers = np.where(random.random(3000) < 0.03, 2, y ^ (random.random(3000) < 0.08))
    model = fit(X.assign(flag=np.array(words)[answers]), y, "flag", slice(200))
    assert model.report().to_dict()["baselines"]["proxy"]["auc"]["estimate"] > 0.87


def test_several_labellers_do_as_well_as_the_best_and_as_their_vote(world, tmp_path):
    X, y, random = world
    votes = np.column_stack(
        [y ^ (random.random(3000) < e) for e in (0.15, 0.25, 0.25, 0.35, 0.5)]
    )
    X = X.assign(
        words=np.where(votes[:, 0], "yes", "no"),
        gaps=np.where(random.random(3000) < 0.3, np.nan, votes[:, 1]),
        reversed=100 - 40 * votes[:, 2] + random.normal(size=3000),
        probability=0.3 + 0.4 * votes[:, 3],
        noise=votes[:, 4],
    )
    save(fit(X, y, list(X.columns[3:]), slice(100)), tmp_path / "m.atl")
    rivals = (
        np.mean(votes[NEW, 0] == y[NEW]),
        np.mean((votes[NEW].mean(axis=1) > 0.5) == y[NEW]),
    )
    assert load(tmp_path / "m.atl").score(X[NEW], y[NEW]) > max(rivals)


def one_sided_rules(y, random, n_rules=7):
    """Each fires on a share of one class, and seldom on the other."""
    sides = np.arange(n_rules) % 2
    fires = random.random((len(y), n_rules)) < np.where(y[:, None] == sides, 0.35, 0.04)
    return pd.DataFrame(np.where(fires, sides, np.nan)).add_prefix("rule ")


def test_rules_that_only_ever_say_one_class(world):
    X, y, random = world
    rules = one_sided_rules(y, random, 30)
    assert fit(X.join(rules), y, list(rules)).score(X.join(rules)[NEW], y[NEW]) > 0.97


@pytest.mark.parametrize("kept", [slice(None), slice(1, None, 2)], ids=["both ways", "one way"])
def test_rules_that_label_only_the_source(kept):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 25))
    y = random.binomial(1, expit(X.sum(axis=1)))
    rules = one_sided_rules(y[:2000], random).iloc[:, kept]
    model = TransferClassifier(random_state=0).fit(
        X[:40], y[:40], X_source=X[:2000], y_source=rules
    )
    assert model.score(X[2000:], y[2000:]) > 0.8


def test_labellers_of_several_classes():
    data, random = datasets.triage().sample(0, 1500, 0), np.random.default_rng(0)
    X, y = pd.DataFrame(data["X"]), data["y"]
    for name in "uvw":
        X[name] = np.where(random.random(1500) < 0.3, random.permutation(y), y)
    assert fit(X, y, list("uvw")).score(X[NEW], y[NEW]) > 0.87


@pytest.mark.parametrize("scale", [lambda y: y, np.log, lambda y: -y / 1000])
def test_a_proxy_for_a_number(scale):
    random = np.random.default_rng(0)
    y = random.lognormal(5, 0.6, 1500)
    X = pd.DataFrame(
        {"noise": random.normal(size=1500), "guess": scale(y * random.lognormal(0, 0.1, 1500))}
    )
    model = TransferRegressor(proxy_feature="guess", random_state=0).fit(X[OURS], y[OURS])
    assert r2_score(y[NEW], model.predict(X[NEW])) > 0.9


def test_many_useless_labellers_are_not_turned_to_suit_the_labels(world):
    _, y, random = world
    panels = [pd.DataFrame(noise).add_prefix("p") for noise in random.random((6, 60, 30))]
    held_out = [fit(X, y, list(X)).report().held_out["model"] for X in panels]
    assert np.mean([roc_auc_score(y[OURS], p) for p in held_out]) < 0.6
