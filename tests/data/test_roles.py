"""Ids, people and prose are told by their values."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder
from stages import samples_of

from adaptive_transfer import TransferClassifier
from adaptive_transfer._data.roles import find_roles
from adaptive_transfer._people.belonging import id_columns


def roles(X, y, X_source=None, y_source=None):
    samples = samples_of(X=X, y=y, X_source=X_source, y_source=y_source)
    return find_roles(samples.target, list(samples.sources.values()), ())


def visits(seed, n_people=50):
    """Several visits each. A person's age, sex and outcome never change."""
    random = np.random.default_rng(seed)
    person = np.arange(n_people).repeat(random.integers(2, 9, n_people))
    level = random.normal(size=(n_people, 3))
    X = pd.DataFrame(level[person] + random.normal(size=(len(person), 3)), columns=list("abc"))
    X["age"], X["sex"] = (
        random.integers(30, 80, n_people)[person],
        random.choice(["f", "m"], n_people)[person],
    )
    return X, (random.random(n_people) < expit(level[:, 0]))[person], person


IDS = {
    "counted": lambda random: random.permutation(300)[:50] + 1,
    "long": lambda random: random.integers(10**9, 10**10, 50),
    "text": lambda random: np.array([f"P-{n}" for n in random.permutation(999)[:50]]),
}


@pytest.mark.parametrize("form", IDS)
@pytest.mark.parametrize("seed", range(5))
def test_a_repeated_id_is_found_whatever_its_name(form, seed):
    X, y, person = visits(seed)
    X["ref"] = IDS[form](np.random.default_rng(seed))[person]
    assert list(roles(X, y).unread) == ["ref"]
    assert id_columns(samples_of(X=X, y=y).joined) == ("ref",)


def test_inferred_groups_give_the_figures_of_given_ones():
    X, y, person = visits(0)
    inferred = TransferClassifier(random_state=0).fit(X.assign(pid=7 * person), y)
    given = TransferClassifier(random_state=0).fit(X, y, groups=person)
    assert inferred.report().to_dict()["metrics"] == given.report().to_dict()["metrics"]


def test_only_the_id_is_left_out_among_columns_of_many_values():
    random = np.random.default_rng(0)
    length = random.integers(100, 400, 600)
    X = pd.DataFrame(
        {
            "number": random.integers(10**9, 10**10, 600),
            "price": random.lognormal(14, 0.8, 600).round(),
            "moment": random.integers(1.6e12, 1.7e12, 600),
            "postcode": random.choice(random.integers(10_000, 99_999, 150), 600),
            "length": length,
            "area": length**2,
            "width": (0.7 * length + random.normal(size=600)).round(),
        }
    )
    y = random.integers(2, size=600)
    assert list(roles(X, y).unread) == ["number"]
    assert not id_columns(samples_of(X=X, y=y).joined)


def test_an_id_stays_if_the_source_shows_that_it_predicts_or_it_is_categorical():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "code": random.integers(10**7, 10**8, 900),
            "product_id": [f"p{n}" for n in random.integers(60, size=900)],
        }
    )
    noise, follows = random.integers(2, size=900), (X.code > 5e7) & (X.product_id < "p4")
    assert set(roles(X[:100], noise[:100], X[100:], noise[100:]).unread) == {
        "code",
        "product_id",
    }
    assert not roles(X[:100], follows[:100], X[100:], follows[100:]).unread
    assert not roles(X.astype("category"), noise).unread


@pytest.mark.parametrize(
    ("text", "is_prose"),
    [
        ("The patient slept for {} hours", True),
        ("患者は{}時間眠りました", True),
        ("Пациент спал {} часов", True),
        ("AB-{}-x", False),
        ("someone{}@example.org", False),
    ],
)
def test_prose_in_any_script(text, is_prose):
    X = {
        "note": [text.format(n) for n in range(60)],
        "kind": ["follow up visit", "first visit"] * 30,
    }
    assert roles(X, np.arange(60) % 2).prose == ({"note"} if is_prose else set())


@pytest.mark.parametrize(("n_levels", "rows_each"), [(150, 20), (2000, 10)])
def test_a_code_of_many_levels_is_learnt_as_well_as_by_one_hot_regression(n_levels, rows_each):
    random = np.random.default_rng(0)
    n_source = n_levels * rows_each
    level = random.integers(n_levels, size=n_source + 2200)
    X = pd.DataFrame(
        {"code": [f"C{n}" for n in level], "noise": random.normal(size=len(level))}
    )
    y = (random.random(n_levels) < 0.5)[level] ^ (random.random(len(level)) < 0.08)
    source, target, new = slice(n_source), slice(n_source, -2000), slice(-2000, None)
    model = TransferClassifier(random_state=0).fit(
        X[target], y[target], X_source=X[source], y_source=y[source]
    )
    indicators = OneHotEncoder().fit_transform(X[["code"]])
    rival = (
        LogisticRegression().fit(indicators[source], y[source]).score(indicators[new], y[new])
    )
    assert model.score(X[new], y[new]) > rival - 0.02


def test_categories_are_learnt_where_the_groups_are_a_few_sites():
    X, y = {"sex": ["f", "m"] * 60}, [0, 1] * 60
    assert TransferClassifier().fit(X, y, groups=np.arange(120) // 40).score(X, y) == 1
