import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets, load, save
from adaptive_transfer._cli import main
from adaptive_transfer._comparison.drift import Sizes, compare
from adaptive_transfer._data.features import learn_feature
from adaptive_transfer._data.table import Table
from adaptive_transfer._evaluation.reservoir import Reservoir
from adaptive_transfer._outcomes import Sample, of_classes


def found(evaluation):
    return [(f["kind"], *f["columns"]) for f in evaluation.to_dict()["findings"]]


@pytest.fixture(scope="module")
def model(patients):
    return TransferClassifier(random_state=0).fit(**patients)


def test_fresh_rows_hold_and_get_exact_metrics(fitted, new_patients):
    X, y = new_patients
    X = X.assign(seen=X.seen + pd.Timedelta(days=1), clinic=np.arange(600) % 2)
    data = fitted.evaluate(X, y, by="clinic", threshold=0.3).to_dict()
    p = fitted.predict_proba(X)[:, 1]
    assert (data["status"], data["findings"]) == ("holds", [])
    assert data["metrics"]["auc"]["estimate"] == pytest.approx(metrics.roc_auc_score(y, p))
    assert data["metrics"]["recall"]["estimate"] == pytest.approx(np.mean(p[y == "yes"] >= 0.3))
    assert data["expected"] == fitted.report(threshold=0.3).to_dict()["metrics"]
    assert data["subgroups"][1]["observed"]["estimate"] == np.mean(y[1::2] == "yes")


@pytest.mark.filterwarnings("ignore")
def test_a_shifted_column_is_named_alone_with_its_effect(fitted, new_patients):
    X = new_patients[0][:200]
    shifted = X.assign(age=X.age + X.age.std(), seen=X.seen + pd.Timedelta(days=900))
    evaluation = fitted.evaluate(shifted)
    assert found(evaluation) == [("drift", "age")]
    assert "metrics" not in evaluation.to_dict()
    moved = np.mean(
        fitted.predict_proba(X.assign(age=shifted.age)) - fitted.predict_proba(X), axis=0
    )[1]
    assert evaluation.to_dict()["drift"][0]["effect"]["shift"] == pytest.approx(moved, abs=0.07)


def test_other_changes_are_told_apart(model, new_patients):
    X, y = new_patients
    assert found(model.evaluate(X.assign(ward="north"))) == [("drift", "ward")]
    assert found(model.evaluate(X.assign(age=np.nan))) == [("drift", "age")]
    assert found(model.evaluate(X.assign(age=X.age.mask(X.index < 9, -999)))) == [
        ("unusual values", "age")
    ]
    assert found(model.evaluate(X.assign(age=X.age.mask(X.index < 1, -999)))) == []
    scrambled = model.evaluate(X, np.random.default_rng(0).permutation(y))
    assert found(scrambled) == [("no ranking",), ("loses to a constant",), ("worse",)]
    assert scrambled.to_dict()["status"] == "degraded"
    assert ("miscalibrated",) in found(model.evaluate(X, np.full(600, "no")))


def test_gaps_in_the_labels_are_skipped_and_strays_refused(model, new_patients):
    X, y = new_patients
    assert model.evaluate(X, pd.Series(y).mask(X.index < 100)).to_dict()["labelled_rows"] == 500
    assert model.evaluate(X, [None] * 600).to_dict()["status"] == "unknown"
    for given, message in (
        ({"y": np.where(X.index < 1, "maybe", y)}, "'maybe' of y is not one of"),
        ({"y": y[:5]}, "600 rows"),
        ({"y": y, "by": "nothing"}, "column of X"),
    ):
        with pytest.raises(ValueError, match=message):
            model.evaluate(X, **given)


def test_a_number_that_gives_the_time_is_left_out(patients):
    X = patients["X"].assign(day=np.arange(120) / 2)
    model = TransferClassifier(random_state=0).fit(X, patients["y"], time=X.day)
    assert found(model.evaluate(X.assign(day=X.day + 500))) == []


@pytest.mark.parametrize(
    ("kind", "problem"),
    [(TransferClassifier, datasets.triage()), (TransferRegressor, datasets.rents())],
)
def test_other_outcomes_and_a_source_alone(kind, problem):
    data, new = problem.sample(600, 160, 0), problem.sample(0, 300, 1)
    evaluation = kind(random_state=0).fit(**data).evaluate(new["X"], new["y"], by="age")
    assert evaluation.to_dict()["status"] == "holds"
    assert "Expected by the report" in evaluation.to_html()
    alone = kind(random_state=0).fit(**data | {"X": None, "y": None})
    evaluation = alone.evaluate(dict(new["X"]) | {"age": new["X"]["age"] + 30})
    assert found(evaluation) == [("drift", "age")]
    assert "no true labels" in evaluation.to_dict()["notes"][-1]


def test_a_version_1_model_says_what_it_lacks():
    path = Path(__file__).parents[1] / "model_file/saved/v1-transfer.atl"
    old, X = load(path), pd.DataFrame(json.loads(path.with_suffix(".json").read_text())["X"])
    X = X.assign(
        **{n: pd.to_datetime(X[n]) for n, kind in old.columns_.items() if kind == "date"}
    )
    data = old.evaluate(X, old.predict(X)).to_dict()
    assert (data["metrics"]["error"]["estimate"], data["drift"]) == (0, [])
    assert "a version before 0.3" in data["notes"][0]


DRAWS = {
    "skewed": lambda random, n: random.lognormal(0, 2, n),
    "mostly zero": lambda random, n: 1.0 * random.poisson(0.1, n),
    "many levels": lambda random, n: random.integers(60, size=n).astype(str).astype(object),
}


@pytest.mark.parametrize("name", DRAWS)
def test_small_p_values_are_rare_however_many_new_rows_there_are(name):
    random, p_values = np.random.default_rng(0), []
    for _ in range(150):
        old, new = (Table({"x": DRAWS[name](random, n)}, n) for n in (200, 3000))
        feature = learn_feature(
            "x", old, Sample.simple(of_classes(np.arange(2)), np.zeros(200)), "X", 5
        )
        p_values.append(
            compare(feature, feature.profile, feature.read(new, "X"), Sizes(200, 3000)).p_value
        )
    assert np.mean(np.array(p_values) < 0.02) <= 0.03


def test_the_reservoir_is_bounded_uniform_and_blind_to_batches():
    whole, batched, rows = Reservoir(500), Reservoir(500), np.arange(50_000)
    whole.add({"row": rows}, len(rows))
    for batch in np.split(rows, 125):
        batched.add({"row": batch}, len(batch))
        assert sum(len(keys) for keys, _ in batched._parts) <= 1000
    kept = batched.sample()["row"]
    assert np.array_equal(kept, whole.sample()["row"])
    assert (len(kept), kept.mean()) == (500, pytest.approx(25_000, abs=2_000))


def test_the_command(model, new_patients, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = new_patients
    X = X.assign(ward=X.ward.replace("None", "south"))
    save(model, "m.atl")
    X.assign(y=np.char.upper(y), cost=np.arange(600) / 7).to_csv("new.csv", index=False)
    status = main(["evaluate", "m.atl", "new.csv", "--label", "y", "--by", "cost", "--json"])
    data = json.loads(capsys.readouterr().out)
    expected = model.evaluate(X, y).to_dict()
    assert (status, data["findings"]) == (3, expected["findings"])
    assert data["metrics"]["log_loss"] == pytest.approx(expected["metrics"]["log_loss"])
    assert [entry["rows"] for entry in data["subgroups"]] == pytest.approx([150] * 4, abs=5)

    new_patients[0].to_parquet("same.parquet")
    script = (
        "import sys; from adaptive_transfer._cli import main;"
        "status = main(['evaluate', 'm.atl', 'same.parquet', '--report', 'page.html']);"
        "print(status, main(['report', 'm.atl']), 'sklearn' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "0 0 False"
    assert "Which columns have drifted?" in Path("page.html").read_text()
