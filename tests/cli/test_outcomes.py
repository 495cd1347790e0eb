"""Classes, numbers, text, shared sources and rounds of labelling, from files."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adaptive_transfer import TransferRegressor, datasets, load

FIT = "fit --source s.csv --target t.csv --label y --model m.atl"


def write(problem, n_source=400, n_target=60):
    X, y, X_source, y_source = problem.sample(n_source, n_target, 0).values()
    tables = pd.DataFrame(X).assign(y=y), pd.DataFrame(X_source).assign(y=y_source)
    for name, table in zip("ts", tables, strict=True):
        table.to_csv(f"{name}.csv", index=False)
    return tables


def read(output):
    return pd.read_csv(io.StringIO(output.out))


def test_several_classes(atl):
    target, _ = write(datasets.triage())
    assert "has 3 classes: 'minor', 'serious', 'urgent'" in atl(FIT).err
    found = read(atl("predict m.atl t.csv")).set_index("prediction")
    assert list(found) == ["probability_minor", "probability_serious", "probability_urgent"]
    assert_allclose(found, load("m.atl").predict_proba(target))
    assert_array_equal(found.index, load("m.atl").predict(target))
    assert "two classes" in atl("predict m.atl t.csv --threshold 0.2", status=1).err


def test_a_number_in_a_spreadsheets_notation_equals_the_library(atl):
    target, source = write(datasets.rents())
    target.assign(y=[f"${rent:,.2f}" for rent in target.y]).to_csv("t.csv", index=False)
    assert "The label is a number" in atl(FIT).err
    X, given = (
        target.drop(columns="y"),
        {"X_source": source.drop(columns="y"), "y_source": source.y},
    )
    model = TransferRegressor(random_state=0).fit(X, target.y, **given)
    found = read(atl("predict m.atl t.csv --level 0.8"))
    assert list(found) == ["prediction", "low", "high"]
    assert_allclose(found, np.column_stack([model.predict(X), model.predict_interval(X, 0.8)]))


@pytest.mark.parametrize(
    ("labels", "option", "said"),
    [
        (np.arange(60) % 10, "", "has 10 classes"),
        (np.arange(60) % 15, "", "Say which with --outcome"),
        (np.arange(60) % 15, "--outcome classes", "has 15 classes"),
        (np.arange(60) % 5, "--outcome number", "is a number"),
        (np.arange(60) % 21, "", "is a number"),
        (np.arange(60) % 4 / 2, "", "is a number"),
        (np.arange(60) % 2 + 0.5, "", "has two classes"),
    ],
)
def test_the_outcome_is_told_from_the_label(atl, labels, option, said):
    pd.DataFrame({"x": np.cos(np.arange(60)), "y": labels}).to_csv("t.csv", index=False)
    assert (
        said
        in atl(f"fit --target t.csv --label y --model m.atl {option}", int("Say" in said)).err
    )


def test_a_source_as_a_file_equals_its_rows(atl):
    write(datasets.triage())
    atl(FIT)
    expected = atl("predict m.atl t.csv").out
    assert "no row's features or label" in atl("fit --source s.csv --label y --model s.atl").err
    atl(FIT.replace("s.csv", "s.atl"))
    assert atl("predict m.atl t.csv").out == expected
    both = json.loads(atl(FIT + " --source s.atl --json").out)
    assert [source["name"] for source in both["sources"]] == ["s.atl", "s.csv"]


def test_the_files_positive_class_holds_in_python(atl):
    target, _ = write(datasets.audit(), 0, 100)
    target.assign(y=np.where(target.y, "bad", "good")).to_csv("t.csv", index=False)
    printed = json.loads(atl("fit --target t.csv --label y --model m.atl --json").out)
    assert load("m.atl").report().to_dict() == printed
    assert printed["positive_class"] == "bad"


def test_text_vectors_and_labellers_from_one_file(atl):
    random = np.random.default_rng(0)
    y = random.integers(2, size=400)
    words = np.array([["cold", "slow", "fine"], ["warm", "quick", "fine"]])[
        y[:, None], random.integers(3, size=(400, 3))
    ]
    table = pd.DataFrame(
        {"note": [f"it was {', '.join(row)} on day {i}" for i, row in enumerate(words)]}
    )
    table["vector"] = list(random.normal(size=(400, 6)) + y[:, None] / 2)
    for name in "ab":
        table[name] = np.where(
            random.random(400) < 0.2,
            None,
            np.array(["no", "Yes"])[y ^ (random.random(400) < 0.2)],
        )
    table.assign(y=np.where(table.index < 50, np.array(["no", "yes"])[y], None)).to_parquet(
        "all.parquet"
    )
    files = "fit --source all.parquet --target all.parquet --label y --model m.atl"
    output = atl(
        f"{files} --source-label a --source-label b --proxy-feature a --proxy-feature b --json"
    )
    assert "Read as text: 'note'" in output.err
    assert [source["name"] for source in json.loads(output.out)["sources"]][:3] == [
        "a",
        "b",
        "consensus",
    ]
    assert load("m.atl").columns_ == {
        "note": "text",
        "vector": "vector",
        "a": "category",
        "b": "category",
    }
    assert np.mean((read(atl("predict m.atl all.parquet")).probability > 0.5) == y) > 0.95


def test_an_option_for_one_value_is_not_overruled_in_silence(atl, capfd):
    with pytest.raises(SystemExit):
        atl(FIT + " --group a --group b")
    assert "--group is given twice" in capfd.readouterr().err


def test_predict_warns_of_odd_values_and_of_a_threshold_that_no_row_reaches(atl):
    target, _ = write(datasets.audit(), 600, 100)
    atl(FIT)
    target.assign(share_deducted=target.share_deducted.mask(target.index < 3, -999)).to_csv(
        "new.csv", index=False
    )
    said = atl("predict m.atl new.csv --threshold 0.999").err
    assert "'share_deducted' is far from every value of the fit in 3 rows" in said
    assert "threshold" not in said  # The values may be its cause.
    said = atl("predict m.atl t.csv --threshold 0.999").err
    assert "None of the 100 rows reaches the threshold of 0.999" in said
    assert not atl("predict m.atl t.csv --threshold 0.2").err


def test_rounds_of_labelling_need_no_editing_but_the_labels(atl):
    pool, _ = write(datasets.triage(), 0, 200)
    pool = pool.assign(
        age=pool.age // 30,
        pulse=pool.pulse // 40,
        temperature=pool.temperature // 2,
        case=pool.index,
    )
    pool.assign(y=pool.y.where(pool.index < 50)).to_csv("t.csv", index=False)
    rounds, seen = [], set(range(50))
    for name in ("one.csv", "two.csv", "three.csv"):
        targets = " ".join(f"--target {file}" for file in ("t.csv", *rounds))
        report = json.loads(
            atl(f"fit {targets} --label y --model m.atl --ignore case --json").out
        )
        assert report["target_rows"] == len(seen)
        assert (report["effective_rows"] < len(seen) - 0.01) == bool(rounds)
        drawn = read(atl(f"suggest m.atl t.csv {' '.join(rounds)} --count 40"))
        assert len(set(drawn.case) - seen) == 40
        drawn.assign(y=pool.y[drawn.case].to_numpy()).to_csv(name, index=False)
        rounds, seen = [*rounds, name], seen | set(drawn.case)
    assert "sample_weight" not in load("m.atl").feature_names_in_


def test_predict_imports_no_library_that_only_fitting_needs(atl):
    write(datasets.rents())
    atl(FIT)
    command = [
        sys.executable,
        "-Ximporttime",
        "-m",
        "adaptive_transfer",
        "predict",
        "m.atl",
        "t.csv",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"numpy", "sklearn", "lightgbm", "numba", "pandas", "scipy.optimize"} == {
        "numpy"
    }
