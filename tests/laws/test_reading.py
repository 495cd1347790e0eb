"""Law 2, on single inputs: a column is read in one way, and nothing useful is dropped."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss, roc_auc_score

from adaptive_transfer import TransferClassifier, TransferRegressor, audit
from adaptive_transfer._estimators.persistence import load

N_ROWS = 1050
N_TRUE = 150
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(N_ROWS, 3)), columns=list("abc"))
HIDDEN = RANDOM.normal(size=N_ROWS)  # which only a labeller sees
CHANCE = expit(X["a"].to_numpy() + 3 * HIDDEN)
Y = 1 * (RANDOM.random(N_ROWS) < CHANCE)
CHEAP = 1 * (CHANCE > 0.5)
NAMES = np.array(["neutral", "biased"], object)


def fit(table, y, kind=TransferClassifier, n_true=N_TRUE, **parameters):
    return kind(random_state=0, **parameters).fit(table[:n_true], y[:n_true])


def transfer(y, cheap, n_true=N_TRUE, **parameters):
    return TransferClassifier(random_state=0, **parameters).fit(
        X[:n_true], y[:n_true], X_source=X[N_TRUE:], y_source=cheap[N_TRUE:]
    )


def audited(y, **cheap):
    table = X.assign(y=pd.Series(y, dtype=object).where(X.index < N_TRUE), **cheap)
    return audit(table, "y", list(cheap), random_state=0).to_dict()


STYLES = {
    "a reason": lambda name, row: f"{name} - because of word {row}, which is not neutral",
    "JSON": lambda name, row: json.dumps({"why": f"word {row} is biased", "label": name}),
    "a full stop": lambda name, row: {"biased": "Biased", "neutral": "Neutral."}[name],
    "a denial": lambda name, row: {"biased": "**biased**", "neutral": "not biased"}[name],
}


@pytest.mark.parametrize("style", STYLES)
def test_a_language_models_answers_are_as_the_bare_classes(style):
    bare = NAMES[CHEAP]
    answers = np.array([STYLES[style](name, row) for row, name in enumerate(bare)], object)
    tables = [X.assign(gpt=column) for column in (answers, bare)]
    found, expected = (fit(t, NAMES[Y], proxy_feature="gpt").predict_proba(t) for t in tables)
    assert_array_equal(found, expected)
    found, expected = (audited(NAMES[Y], gpt=column) for column in (answers, bare))
    assert found == expected
    found, expected = (transfer(NAMES[Y], c).predict_proba(X) for c in (answers, bare))
    assert_array_equal(found, expected)


@pytest.mark.parametrize(("stray", "count"), [("I cannot say", 1), ("unsure", 18), ("meh", 18)])
def test_a_stray_answer_is_a_counted_abstention_and_no_class(stray, count):
    cheap = np.where(CHEAP, "yes", "no").astype(object)
    cheap[-count:] = stray
    with pytest.warns(UserWarning, match=f"in {count} of its answers, such as '{stray}'"):
        model = transfer(np.where(Y, "yes", "no"), cheap)
    report = model.report(pos_label="yes").to_dict()
    assert model.classes_.tolist() == ["no", "yes"]
    assert report["metrics"]["auc"]["estimate"] > 0.5
    assert report["readings"][0]["abstentions"] == count


def test_a_rare_answer_is_in_the_warning_and_not_in_the_model():
    answers = NAMES[CHEAP]
    answers[[3, -3]] = "ask Mrs Quibble"
    with pytest.warns(UserWarning, match="Quibble"):
        model = TransferClassifier(proxy_feature="gpt", random_state=0).fit(
            X.assign(gpt=answers)[:N_TRUE],
            NAMES[Y][:N_TRUE],
            X_source=X[N_TRUE:],
            y_source=answers[N_TRUE:],
        )
    model.report()
    assert b"quibble" not in pickle.dumps(model).lower()


def test_labellers_that_abstain_with_minus_one_and_no_target():
    y = 1 * (X["a"] > 0)
    random = np.random.default_rng(0)
    votes = {name: np.where(random.random(N_ROWS) < 0.7, -1, y) for name in "pqr"}
    with pytest.raises(ValueError, match="-1 may be a class or mean no answer"):
        TransferClassifier().fit(None, None, X_source=X, y_source=votes)
    model = TransferClassifier(classes=[0, 1], random_state=0)
    assert model.fit(None, None, X_source=X, y_source=votes).score(X, y) > 0.97


def test_a_rule_that_only_says_1_abstains_as_its_peers_do():
    rules = {"for": np.where(CHANCE > 0.8, 1, -1), "against": np.where(CHANCE < 0.2, 0, -1)}
    counts = [reading["abstentions"] for reading in audited(Y, **rules)["readings"]]
    assert sorted(counts) == sorted(np.sum(votes == -1) for votes in rules.values())


def graded():
    """Three common classes, and two that are absent from the first 50 rows."""
    y = np.array(["low", "mid", "high"], object)[np.digitize(X["a"], [-0.5, 0.5])]
    y[(X.index >= 50) & (X["b"] > 2)] = "rare"
    y[(X.index >= 50) & (X["b"] < -2)] = "scarce"
    return y


def test_a_sources_further_classes_join_beside_one_that_it_lacks():
    y = graded()
    y[0] = "other"
    with pytest.warns(UserWarning, match="'(rare|scarce)', '(rare|scarce)' have no true label"):
        model = transfer(y, y, n_true=50)
    assert set(model.classes_) == set(y)
    assert model.predict_proba(X).min() > 0
    assert np.isfinite(log_loss(y, model.predict_proba(X), labels=model.classes_))


def test_a_further_class_stays_out_if_chance_cannot_have_missed_it():
    y = np.array(["low", "mid", "high"], object)[np.digitize(X["a"], [-0.5, 0.5])]
    with pytest.warns(UserWarning, match="'common', which are left out"):
        model = transfer(y, np.where(X["b"] > 0.5, "common", y))
    assert model.classes_.tolist() == ["high", "low", "mid"]


def test_two_true_classes_are_binary_unless_classes_says_otherwise():
    cheap = np.where(X["b"] > 1.2, "mixed", NAMES[CHEAP])
    with pytest.warns(UserWarning, match="'mixed', which are left out"):
        assert len(transfer(NAMES[Y], cheap).classes_) == 2
    model = transfer(NAMES[Y], cheap, classes=[*NAMES, "mixed"])
    assert model.classes_.tolist() == ["biased", "mixed", "neutral"]


@pytest.mark.parametrize("names", [["p_red", "p_green", "p_blue"], ["p0", "p1", "p2"]])
def test_a_column_for_each_class_is_one_labeller(names):
    random = np.random.default_rng(1)
    chances = softmax(2 * random.normal(size=(N_ROWS, 3)), axis=1)
    drawn = (random.random((N_ROWS, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    y = np.array(["red", "green", "blue"])[drawn]
    columns = dict(zip(names, chances.T, strict=True))
    error = np.mean(chances.argmax(axis=1) != drawn)
    (labeller,) = audited(y, **columns)["labellers"]
    assert labeller["error"]["low"] < error < labeller["error"]["high"]
    model = fit(X.assign(**columns), y, proxy_feature=names)
    assert len(model.report().to_dict()["readings"]) == 1
    assert 1 - model.score(X.assign(**columns), y) < error + 0.02


def draw_risks(seed, n_rows, offset):
    random = np.random.default_rng(seed)
    risk = expit(offset + 1.5 * random.normal(size=n_rows))
    table = pd.DataFrame(random.normal(size=(n_rows, 2)), columns=list("ab"))
    return table, risk, 1 * (random.random(n_rows) < risk)


@pytest.mark.parametrize("written", [lambda risk: 100 * risk, logit], ids=["%", "log odds"])
def test_a_published_risk_is_read_on_its_own_scale(written):
    table, risk, y = draw_risks(0, 4000, offset=-4)
    tables = [table.assign(risk=column) for column in (written(risk), risk)]
    model, twin = (fit(each, y, n_true=100, proxy_feature="risk") for each in tables)
    found = model.predict_proba(tables[0])
    assert_allclose(found, twin.predict_proba(tables[1]), atol=0.02)
    assert log_loss(y, found) < 1.05 * log_loss(y, risk)


@pytest.mark.parametrize("seed", range(19))
def test_three_events_never_reverse_a_probability(seed):
    table, risk, y = draw_risks(seed, 3000, offset=-3.5)
    noisy = expit(logit(risk) + np.random.default_rng(seed).normal(size=len(y)))
    table = table.assign(risk=noisy)
    rows = np.r_[np.flatnonzero(y)[:3], np.flatnonzero(1 - y)[:57]]
    model = fit(table.iloc[rows], y[rows], proxy_feature="risk")
    assert roc_auc_score(y, model.predict_proba(table)[:, 1]) > 0.6


def test_distinct_numbers_that_predict_are_no_ids():
    dose = np.random.default_rng(0).permutation(100)
    y = dose / 10 + X["c"][:100].to_numpy() / 5
    table = X[:100].assign(dose=dose)
    with pytest.warns(UserWarning, match="so it is kept"):
        assert fit(table, y, TransferRegressor).score(table, y) > 0.95


def signs(present, absent, others, joint):
    """A few of `others` in each row, and one sign of its label."""
    random = np.random.default_rng(0)
    rows = [[*random.choice(others, 5, replace=False), present if y else absent] for y in Y]
    return [joint.join(random.permutation(row)) for row in rows]


CODES = [f"K{number}" for number in range(40)]
SYLLABLES = [chr(0x0F40 + n) + vowel for n in (0, 1, 2, 4, 5, 6, 7) for vowel in "\u0f72\u0f74"]
WRITTEN = {
    "tags": signs("flu", "cold", CODES, ";"),
    "emoji": signs("\U0001f621", "\U0001f60a", [chr(0x1F400 + n) for n in range(40)], ""),
    "hashtags": signs("#angry", "#calm", [f"#tag{code}" for code in CODES], " "),
    "Tibetan": signs("\u0f51\u0f7c", "\u0f53\u0f7a", SYLLABLES, "\u0f0b"),
    "NumPy vectors": [
        str(np.array([y + a / 9, b])) for y, a, b in zip(Y, X.a, X.b, strict=True)
    ],
    "NumPy lists": [
        f"[np.float64({y + a / 9}), np.float64(1.0)]" for y, a in zip(Y, X.a, strict=True)
    ],
    "dollars": [f"USD {1000 + 900 * y + 99 * a:.2f}" for y, a in zip(Y, X.a, strict=True)],
    "reais": [
        f"R$ {20 + 9 * y + a:.2f}".replace(".", ",") for y, a in zip(Y, X.a, strict=True)
    ],
}


@pytest.mark.parametrize("kind", WRITTEN)
def test_a_column_that_predicts_is_read(atl, kind):
    table = X.assign(sign=WRITTEN[kind])
    assert fit(table, Y).score(table, Y) > 0.95
    table.assign(y=Y)[:N_TRUE].to_csv("t.csv", index=False)
    table.to_csv("new.csv", index=False)
    atl("fit --target t.csv --label y --model m.atl")
    atl("predict m.atl new.csv --out p.csv")
    assert np.mean(pd.read_csv("p.csv")["prediction"] == Y) > 0.95


def test_two_numbers_in_a_cell_are_refused_with_the_cause():
    parts = zip(Y, X.a, X.b, strict=True)
    pressure = [f"{120 + 40 * y + 9 * a:.0f}/{80 + 9 * b:.0f}" for y, a, b in parts]
    with pytest.raises(ValueError, match=r"'pressure'.*numbers"):
        fit(X.assign(pressure=pressure), Y)


def test_a_label_of_dates_is_refused(atl):
    days = pd.date_range("2024-01-01", periods=30).strftime("%Y-%m-%d")
    X[:N_TRUE].assign(y=np.resize(days, N_TRUE)).to_csv("t.csv", index=False)
    assert "holds dates" in atl("fit --target t.csv --label y --model m.atl", status=1).err


def test_an_empty_json_key_is_named(atl):
    X[:N_TRUE].assign(y=Y[:N_TRUE]).rename(columns={"c": ""}).to_json(
        "t.json", orient="records"
    )
    assert "an empty key" in atl("fit --target t.json --label y --model m.atl", status=1).err


def test_a_huge_value_in_a_sparse_matrix_is_named():
    dense = np.maximum(X.to_numpy(), 0)
    dense[4, 2] = 1e200
    with pytest.raises(ValueError, match=r"1e\+200 in column 2"):
        fit(sparse.csr_matrix(dense), Y)


def test_json_stays_valid_with_infinity_in_a_kept_column(atl, tmp_path):
    X[:N_TRUE].assign(y=Y[:N_TRUE]).to_csv("t.csv", index=False)
    X[:3].assign(ratio=[1.5, np.inf, -np.inf]).to_parquet("new.parquet")
    atl("fit --target t.csv --label y --model m.atl")
    atl("predict m.atl new.parquet --keep ratio --out p.json")
    rows = json.loads((tmp_path / "p.json").read_text(), parse_constant=pytest.fail)
    assert [float(row["ratio"]) for row in rows] == [1.5, np.inf, -np.inf]


def test_parts_that_spell_a_duration_differently_agree(atl, tmp_path):
    stay = pd.to_timedelta((3600 * (3 + X["a"])).round(), "s")
    pd.DataFrame({"d": stay, "y": 1 * (X["a"] > 0)})[:N_TRUE].to_parquet("t.parquet")
    (tmp_path / "parts").mkdir()
    for number, name in enumerate("dD"):
        pq.write_table(pa.table({name: stay[:50]}), f"parts/{number}.parquet")
    atl("fit --target t.parquet --label y --model m.atl")
    atl("predict m.atl parts --out p.csv")
    assert_array_equal(*np.split(pd.read_csv("p.csv")["probability"].to_numpy(), 2))


@pytest.mark.parametrize("name", ["rownames", "__index_level_0__", "USUBJID", "case_no"])
def test_shuffled_row_numbers_of_a_sorted_table_are_ids_by_name(name):
    places = np.argsort(np.argsort(Y[:N_TRUE], kind="stable"))
    with pytest.warns(UserWarning, match="predicts the label, but is left out"):
        assert name in fit(X[:N_TRUE].assign(**{name: places}), Y).left_out_


def test_padded_codes_are_not_taken_for_numbers_in_disguise():
    places = np.argsort(np.argsort(Y[:N_TRUE], kind="stable"))
    table = X[:N_TRUE].assign(sample=[f"2020-{place:04}" for place in places])
    assert fit(table, Y).columns_.get("sample") in (None, "text")


@pytest.mark.parametrize("n_true", [400, N_ROWS])
def test_a_modest_signal_in_two_numbers_is_refused_too(n_true):
    parts = zip(Y, *np.random.default_rng(1).normal(size=(2, N_ROWS)), strict=True)
    pressure = [f"{120 + 9 * y + 12 * b:.0f}/{80 + 5 * a:.0f}" for y, a, b in parts]
    with pytest.raises(ValueError, match=r"'pressure'.*numbers"):
        fit(X.assign(pressure=pressure), Y, n_true=n_true)


def test_na_is_a_gap_in_true_labels_unless_it_is_a_class():
    y = np.where(X.index < N_TRUE, NAMES[Y], "NA")
    table = X.assign(y=y, gpt=NAMES[CHEAP])
    found = audit(table, "y", "gpt", random_state=0).to_dict()
    assert found == audited(NAMES[Y], gpt=NAMES[CHEAP])
    with pytest.raises(ValueError, match="'NA' marks a gap"):
        fit(X, y, n_true=200)
    assert "NA" in fit(X, y, n_true=200, classes=[*NAMES, "NA"]).classes_


def test_a_shared_model_meets_its_levels_as_text():
    table = X.assign(fee=[f"${100 * round(3 * value):,}" for value in np.abs(HIDDEN + 4)])
    lender = TransferClassifier(random_state=0)
    lender.fit(
        None, None, X_source=table.astype({"fee": "category"})[N_TRUE:], y_source=Y[N_TRUE:]
    )
    report = fit(table, Y, source_estimator=FrozenEstimator(lender)).report().to_dict()
    alone = roc_auc_score(Y[:N_TRUE], lender.predict_proba(table[:N_TRUE])[:, 1])
    assert report["baselines"]["source_only"]["auc"]["estimate"] == pytest.approx(alone)


def test_with_no_target_a_probability_joins_the_vote_of_answers(atl):
    labellers = pd.DataFrame({"risk": expit(3 * X["a"]), "flag": X["a"] + X["b"] / 3 > 0})
    model = TransferClassifier(random_state=0).fit(None, None, X_source=X, y_source=labellers)
    assert model.score(X, X["a"] > 0) > 0.85
    X.join(labellers).to_csv("s.csv", index=False)
    atl("fit --source s.csv --source-label risk flag --label y --model m.atl")
    assert len(load("m.atl").classes_) == 2
    with pytest.raises(ValueError, match="no true labels to teach"):
        TransferClassifier(classes=[0, 1]).fit(None, None, X_source=X, y_source=CHANCE)


def test_recoded_true_labels_beside_named_classes_are_refused_with_the_cause():
    with pytest.raises(ValueError, match="cross_val_predict"):
        fit(X, Y, classes=list(NAMES))


def test_answers_that_all_open_with_one_class_are_the_labellers_own():
    plain = np.where(CHEAP, "high", "low").astype(object)
    asked = "Biased: " + plain
    found, expected = (audited(NAMES[Y], gpt=c)["labellers"][0] for c in (asked, plain))
    assert found["error"] == expected["error"]
    found, expected = (transfer(NAMES[Y], c).predict_proba(X) for c in (asked, plain))
    assert_allclose(found, expected)


def test_log_odds_for_each_of_two_classes_are_one_labeller():
    data = audited(NAMES[Y], logit_biased=1 + HIDDEN, logit_neutral=1 - HIDDEN)
    assert [reading["name"] for reading in data["readings"]] == ["logit"]


def test_letters_that_predict_are_not_dropped_unnoticed():
    codes = [f"{'AB'[label]}-{row:05}" for row, label in enumerate(CHEAP)]
    with pytest.warns(UserWarning, match="The letters of 'code' predict"):
        fit(X.assign(code=codes), Y)


def test_the_rarer_class_of_a_source_is_positive_however_it_is_put(atl):
    names = np.where(X["a"] > 0.5, "fraud", "legit")
    answers = [json.dumps({"label": name, "why": f"line {n}"}) for n, name in enumerate(names)]
    X.assign(y=answers)[:300].to_csv("s.csv", index=False)
    assert "class is 'fraud'" in atl("fit --source s.csv --label y --model m.atl").err
    assert (
        "--by needs --target" in atl("fit --source s.csv --label y --model m.atl --by a", 1).err
    )


def test_the_command_keeps_a_sources_unlabelled_rows_as_python_does(atl):
    source = X[N_TRUE:].round(3).assign(y=CHEAP[N_TRUE:])
    source = pd.concat([source, source[::3].assign(y=np.nan)])
    source.to_csv("s.csv", index=False)
    data = json.loads(atl("fit --source s.csv --label y --model m.atl --json").out)
    model = TransferClassifier(random_state=0)
    model.fit(None, None, X_source=source[list(X)], y_source=source["y"])
    assert data["joined"] == model.report().to_dict()["joined"] != []


@pytest.mark.parametrize(
    "style",
    [
        lambda p: json.dumps({"biased": p, "neutral": round(1 - p, 2)}),
        lambda p: f"biased: {p}" if p > 0.5 else f"neutral: {1 - p:.2f}",
    ],
)
def test_chances_in_a_lone_sources_answers_make_no_classes(atl, style):
    X.assign(y=list(map(style, CHANCE.round(2).tolist()))).to_csv("s.csv", index=False)
    atl("fit --source s.csv --label y --model m.atl")
    assert load("m.atl").classes_.tolist() == ["biased", "neutral"]


def test_answers_that_are_all_read_as_one_class_are_named():
    answers = [json.dumps({"label": "biased", "odds": round(p, 3)}) for p in CHANCE]
    with pytest.warns(UserWarning, match="Every answer of 'gpt' is read as 'biased'"):
        fit(X.assign(gpt=answers), NAMES[Y], proxy_feature="gpt")


def test_fields_of_which_any_may_be_the_answer_are_refused():
    answers = [json.dumps({"price": 1000 + row, "bedrooms": row % 4}) for row in range(N_ROWS)]
    with pytest.raises(ValueError, match="the fields 'bedrooms', 'price'"):
        fit(X.assign(gpt=answers), HIDDEN, TransferRegressor, proxy_feature="gpt")
