import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adaptive_transfer import load
from adaptive_transfer._target.model import TransferModel

FIT = "fit --source s.csv --target t.csv --label y --model m.atl"
ATL = [sys.executable, "-m", "adaptive_transfer"]


@pytest.fixture(autouse=True)
def tables(patients, new_patients, tmp_path, monkeypatch):
    """Source, target and new rows, also written to the current folder."""
    monkeypatch.chdir(tmp_path)
    tables = {
        "s": patients["X_source"].assign(y=patients["y_source"]),
        "t": patients["X"].assign(y=patients["y"]),
        "new": new_patients[0].assign(code=[f"{row:04}" for row in range(600)]),
    }
    write(**tables)
    return tables


def write(**tables):
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def predictions(atl, options="new.csv"):
    return pd.read_csv(io.StringIO(atl(f"predict m.atl {options}").out), dtype={"code": str})


def test_it_equals_the_library(atl, fitted, tables):
    output = atl(FIT + " --method paper" * (type(fitted).__name__ == "ATLClassifier"))
    assert "The positive class is 'yes'" in output.err
    assert "Before you share it: it holds" in output.err
    assert output.out.strip() == str(fitted.report())
    result = predictions(atl)
    assert list(result) == ["prediction", "probability"]
    assert_array_equal(result.prediction, fitted.predict(tables["new"]))
    assert_allclose(result.probability, fitted.predict_proba(tables["new"])[:, 1])


def test_other_formats_and_spellings_change_nothing(atl, tables):
    atl(FIT)
    expected = predictions(atl)
    tables["s"].assign(y=tables["s"].y.str.upper() + " ").to_parquet("s.parquet")
    tables["t"].iloc[:, ::-1].rename(columns=str.title).to_csv(
        "t.csv", sep=";", decimal=",", index=False
    )
    tables["new"].to_excel("new.xlsx", index=False)
    atl(FIT.replace("s.csv", "s.parquet"))
    assert_allclose(predictions(atl, "new.xlsx").probability, expected.probability)


def test_positive_threshold_and_keep(atl, tables):
    atl(FIT + " --positive NO")
    result = predictions(atl, "new.csv --threshold 0.2 --keep code")
    assert_array_equal(result.code, tables["new"].code)
    assert_allclose(result.probability, load("m.atl").predict_proba(tables["new"])[:, 0])
    assert_array_equal(result.prediction == "no", result.probability >= 0.2)


def test_the_rarer_class_is_positive_by_default(atl, tables):
    write(t=tables["t"].assign(y=np.where(np.arange(120) < 30, "ill", "well")))
    assert "positive class is 'ill'" in atl("fit --target t.csv --label y --model m.atl").err


def test_reports(atl):
    fitted = json.loads(atl(FIT + " --json --report first.html").out)
    assert json.loads(atl("report m.atl --json --out second.html").out) == fitted
    assert Path("first.html").read_text() == Path("second.html").read_text()


@pytest.mark.parametrize("proxy", ["", "--proxy-feature flag"])
def test_one_file_with_two_label_columns(atl, tables, proxy):
    table = tables["s"].assign(flag=np.where(tables["s"].y == "yes", "Flagged", "clear"))
    table["y"] = table.y.where(table.index < 100)
    table.loc[::7, "flag"] = "clear"
    write(s=table, new=table)
    options = "--source-label flag --source-positive flagged --ignore dose --json"
    output = atl(f"{FIT.replace('t.csv', 's.csv')} {options} {proxy}")
    assert "700 of the 800 rows" in output.err
    assert set(load("m.atl").feature_names_in_) == {
        "age",
        "smoker",
        "ward",
        "seen",
        *proxy.split()[1:],
    }
    baselines = json.loads(output.out)["baselines"]
    assert baselines["proxy" if proxy else "source_only"]["auc"]["estimate"] > 0.75
    assert len(predictions(atl)) == 800


def test_weights_groups_and_several_sources(atl, tables):
    source = tables["s"].assign(who=np.arange(800) // 2)
    write(t=tables["t"].assign(w=[1, 3] * 60, who=np.arange(120) // 2), s=source[:500])
    write(s2=source[500:].drop(columns=["dose", "who", "seen"]))
    report = json.loads(atl(FIT + " --source s2.csv --weight w --group who --json").out)
    assert [(s["name"], s["rows"]) for s in report["sources"]] == [
        ("s.csv", 500),
        ("s2.csv", 300),
    ]
    assert report["effective_rows"] <= 96
    assert not {"w", "who"} & set(load("m.atl").feature_names_in_)


def test_suggest(atl, tables):
    atl(FIT)
    drawn = pd.read_csv(io.StringIO(atl("suggest m.atl new.csv --count 25").out))
    rows, weights = load("m.atl").suggest(tables["new"], 25, random_state=0)
    assert list(drawn) == [*tables["new"], "sample_weight"]
    assert_array_equal(drawn.code, rows)
    assert_allclose(drawn.sample_weight, weights)


def test_suggest_draws_from_a_source_whose_label_has_the_targets_name(atl):
    atl(FIT)
    printed = atl("suggest m.atl s.csv --count 25")
    assert len(pd.read_csv(io.StringIO(printed.out))) == 25
    assert "taken to be cheap" in printed.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (FIT.replace("m.atl", "./t.csv"), "would overwrite t.csv"),
        (FIT + " --report m.atl", "would overwrite m.atl"),
        (FIT + " --time ward", "'ward' is blank in data row"),
        (FIT.replace("m.atl", "nowhere/m.atl"), "folder does not exist"),
        (FIT.replace("s.csv", "absent.csv"), "absent.csv"),
        (FIT.replace("s.csv", "new.csv"), "new.csv has no column 'y'"),
        (FIT.replace("label y", "label age") + " --positive 30", "two classes"),
        (FIT + " --source-label smoker --source-positive 2", "--source-positive"),
        (FIT + " --positive maybe", "'maybe' is not one of"),
        (FIT + " --weight dose", "'dose' is blank in data row"),
        (FIT + " --method paper --group ward", "does not take --group"),
        ("predict t.csv new.csv", "not an adaptive-transfer model"),
        ("predict m.atl new.csv --out new.csv", "would overwrite"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(atl, command, message):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    output = atl(command, status=1)
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert message in output.err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(atl, monkeypatch, request, number):
    # A shell starts its background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    atl(FIT)
    before = set(Path().iterdir())
    monkeypatch.setattr(TransferModel, "means", lambda *_: signal.raise_signal(number))
    assert atl("predict m.atl new.csv --out out.csv", status=130).err == "atl: interrupted\n"
    assert set(Path().iterdir()) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_closed_pipe_and_a_full_disk(atl):
    atl(FIT)
    reader, closed = os.pipe()
    os.close(reader)
    with open(closed, "w") as pipe, open("/dev/full", "w") as full:
        for output, message in ((pipe, ""), (full, "atl: error: No space left on device\n")):
            command = [*ATL, "predict", "m.atl", "new.csv"]
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            assert (done.returncode > 0, done.stderr) == (True, message)


def test_demo(atl):
    lines = atl("demo").out.splitlines()
    errors = {line[:20].strip(): float(line[20:-1]) for line in lines[4:7]}
    assert errors["Source and target"] < min(errors["Target only"], errors["Source only"])
    assert Path(lines[-1].removeprefix("The full report: ")).is_file()


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [ATL[0], "-Ximporttime", *ATL[1:], "--help"], capture_output=True, text=True
    )
    assert "predict" in done.stdout
    assert "numpy" not in done.stderr


def test_kernels_run_where_no_cache_can_be_written():
    code = (
        "from numba.core import caching; caching.CacheImpl._locator_classes.clear()\n"
        "import numpy as np; from adaptive_transfer._kernels import lists\n"
        "assert lists._predict.stats.cache_path is None\n"
        "print(lists.predict_along(np.zeros((1, 1), np.int32), np.ones(1, np.int32), 1.0))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[ True]\n"
