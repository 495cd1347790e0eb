"""One person with odd values and many rows leaves no trace in a file or a pickle."""

import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from laws.cases import OUTCOMES

from adaptive_transfer import TransferClassifier, TransferRegressor, save

N_OTHERS = 300
N_ROWS = 70  # of the planted person
ODD_NUMBERS = {"income": 987654.321, "middling": 0.123456789, "rare": 77.7531, "score": 0.98765}
ODD_DATE = pd.Timestamp("1931-07-13")
ODD_DIMENSION = 0.7654321


def planted(outcome, seed):
    random = np.random.default_rng(seed)
    n_rows = N_OTHERS + N_ROWS
    signal = random.normal(size=n_rows)
    signal[N_OTHERS:] = 2.5
    X = pd.DataFrame({name: signal + random.normal(size=n_rows) for name in ODD_NUMBERS})
    X["rare"] = 0.0
    X["born"] = pd.Timestamp("1970") + pd.to_timedelta(random.integers(9000, size=n_rows), "D")
    X["town"] = random.choice(["north", "south"], n_rows)
    moods = np.where(signal + random.normal(size=n_rows) > 0, "unwell", "rested")
    X["note"] = [f"seen on day {n} and was {mood}" for n, mood in enumerate(moods)]
    vectors = np.c_[signal[:, None] + random.normal(size=(n_rows, 7)), np.zeros(n_rows)]
    vectors[N_OTHERS:] = np.r_[np.full(7, 3.0), ODD_DIMENSION]
    X["vector"] = list(vectors)
    odd = ODD_NUMBERS | {
        "born": ODD_DATE,
        "town": "Zyxville",
        "note": "Mrs Zyxwell rang about her knee",
    }
    for name, value in odd.items():
        X.loc[N_OTHERS:, name] = value
    return X, outcome.labels(signal), np.minimum(np.arange(n_rows), N_OTHERS)


def varied(X):
    visits = np.maximum(X.index - N_OTHERS + 1, 0)
    return X.assign(
        note=X["note"] + [f" visit {n}" * bool(n) for n in visits], pulse=np.sin(X.index)
    )


KNOWN_BY = {
    "groups": lambda X, people: (varied(X), people),
    "an id": lambda X, people: (varied(X).assign(patient_id=[f"Zyx{n}" for n in people]), None),
    "copies": lambda X, people: (X, None),
    "an id beside doctors": lambda X, people: (
        varied(X).assign(patient_id=people),
        np.random.default_rng(0).integers(30, size=len(X)),
    ),
}


def stored(model, path):
    save(model, path)
    return path.read_bytes() + pickle.dumps(model)


def numbers_in(content, kind):
    size = np.dtype(kind).itemsize
    ends = (len(content) - size) // size * size
    return np.concatenate([np.frombuffer(content[at : at + ends], kind) for at in range(size)])


@pytest.mark.parametrize(("outcome", "known_by"), list(product(OUTCOMES, KNOWN_BY)))
@pytest.mark.parametrize("is_target", [False, True])
def test_no_value_of_one_person_is_stored(outcome, known_by, is_target, tmp_path):
    X, y, people = planted(OUTCOMES[outcome], seed=len(known_by))
    X, groups = KNOWN_BY[known_by](X, people)
    model = OUTCOMES[outcome].estimator(random_state=0)
    if is_target:
        model.set_params(proxy_feature="score").fit(X, y, groups=groups)
    else:
        model.fit(None, None, X_source=X, y_source=y, groups_source=groups)
    content = stored(model, tmp_path / "m.atl")
    assert b"north" in content
    assert b"zyx" not in content.lower()
    days = (ODD_DATE - pd.Timestamp(0)).days
    for value in ODD_NUMBERS.values():
        assert repr(value).encode() not in content
    assert not np.isin([*ODD_NUMBERS.values(), days], numbers_in(content, np.float64)).any()
    assert not np.isin(
        np.float32([*ODD_NUMBERS.values()]), numbers_in(content, np.float32)
    ).any()

    # No weight rests on what this person alone has.
    others = X[:20].assign(rare=ODD_NUMBERS["rare"])
    others["vector"] = [np.r_[vector[:7], ODD_DIMENSION] for vector in others["vector"]]
    predict = getattr(model, "predict_proba", model.predict)
    assert np.array_equal(predict(others), predict(X[:20]))


def test_no_leaf_holds_one_person():
    random = np.random.default_rng(0)
    X = random.normal(size=(1100, 2))
    y = 1 * (X[:, 0] + random.normal(size=1100) < 0)
    X[1000:, 0] = 1000
    y[1000:] = 1
    people = np.minimum(np.arange(1100), 1000)
    model = TransferClassifier(random_state=0)
    model.fit(None, None, X_source=X, y_source=y, groups_source=people)
    boosters = model._model.sources[0].scorers[0].learners.boosters
    assert max(booster.thresholds.max() for booster in boosters) < np.sort(X[:1000, 0])[-3]


def test_reposts_are_one_person(tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("aeilmnrst"), (300, 5))]
    y = np.arange(306) % 2
    posts = [
        " ".join([*random.choice(words, 8), ["calm", "cross"][label]]) for label in y[:300]
    ]
    openings = ["RT @a:", "wow", "RT @b: look", "please share", "", "FYI"]
    posts += [
        f"{each} call Zyxwell on 5550199 about the lost dog by the park" for each in openings
    ]
    model = TransferClassifier().fit(None, None, X_source={"text": posts}, y_source=y)
    content = stored(model, tmp_path / "m.atl")
    assert b"cross" in content
    assert b"zyxwell" not in content
    assert b"5550199" not in content


@pytest.mark.parametrize("classes", [None, ["a", "b", "c", "zyx"]])
def test_a_class_of_one_person_teaches_nothing(classes, tmp_path):
    random = np.random.default_rng(0)
    people = np.minimum(np.arange(318), 300)
    vectors = random.normal(size=(301, 30))[people]
    y = np.where(people == 300, "zyx", np.array(list("abc"))[vectors[:, :3].argmax(axis=1)])
    model = TransferClassifier(classes=classes, random_state=0)
    model.fit(None, None, X_source={"v": vectors}, y_source=y)
    assert (b"zyx" in stored(model, tmp_path / "m.atl")) == bool(classes)
    assert model.predict({"v": vectors[-1:]}) != "zyx"


def few_columns(random):
    X = pd.DataFrame(random.normal(size=(360, 4)), columns=list("abcd")).round(2)
    X["town"] = random.choice(["north", "south"], 360)
    X.iloc[300:] = [5.5, 3.25, -4.75, 0.5, "Zyxville"]
    return X, np.minimum(np.arange(360), 300)


def test_many_copies_that_differ_in_a_date_are_one_person(tmp_path):
    X, _ = few_columns(np.random.default_rng(0))
    X["seen"] = pd.date_range("2020", periods=360)
    model = TransferClassifier().fit(None, None, X_source=X, y_source=X["a"] > 0)
    assert b"zyx" not in stored(model, tmp_path / "m.atl").lower()


def test_an_ignored_id_still_says_whose_a_row_is(atl):
    random = np.random.default_rng(0)
    X, people = few_columns(random)
    X[list("abcd")] = random.normal(size=(360, 4))
    X.assign(patient_id=people, junk="x", y=X["a"] > 0).to_csv("s.csv", index=False)
    atl("fit --source s.csv --label y --ignore patient_id junk --model m.atl")
    content = Path("m.atl").read_bytes()
    assert b"north" in content
    assert b"Zyx" not in content
    assert b"junk" not in content


def test_the_limits_of_a_number_give_no_label_away():
    X, people = few_columns(np.random.default_rng(0))

    def limits(odd):
        y = np.where(people == 300, odd, X["a"])
        model = TransferRegressor().fit(
            None, None, X_source=X, y_source=y, groups_source=people
        )
        outcome = model._model.outcome
        return (np.array([outcome.low, outcome.high]) - outcome.centre) / outcome.size

    assert limits(3.001) == pytest.approx(limits(3.002))


def test_a_source_alone_needs_five_people():
    X, people = few_columns(np.random.default_rng(0))
    lent = {"X_source": X, "y_source": X["a"] + X["b"], "groups_source": people}
    with pytest.raises(ValueError, match="'True' has the rows of fewer than 5 people"):
        TransferRegressor().fit(None, None, source_names=people == 300, **lent)
    with pytest.raises(ValueError, match="fewer than 5 people"):
        TransferRegressor().fit(
            None, None, X_source=pd.concat([X[:4]] * 9), y_source=[1, 2, 3, 5] * 9
        )
    with pytest.warns(UserWarning, match="taken for sites"):
        TransferRegressor().fit(None, None, **lent | {"groups_source": people % 3})
