import json

import pandas as pd
import pytest

from adaptive_transfer._cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(file, *options):
    return main(["audit", file, "--label", "human", "--cheap", "rule", "--jobs", "1", *options])


def test_labels_can_be_added_to_the_output_and_audited_again(tickets, given, audited, capsys):
    table = given.assign(code=[f"{row:05}" for row in given.index], memo="=1+1")
    table.to_csv("in.csv", index=False)
    options = ["--by", "site", "--ignore", "memo", "code", "--json"]
    assert run("in.csv", *options, "--out", "1.csv", "--report", "page.html") == 0
    first = json.loads(capsys.readouterr().out)
    assert first["rates"][1]["estimate"] == pytest.approx(
        audited.to_dict()["rates"][1]["estimate"]
    )
    written = pd.read_csv("1.csv", dtype=str)
    assert list(written) == [*table, *audited.columns]
    assert list(written.code) == list(table.code)
    assert set(written.memo) == {"'=1+1"}
    assert list(written.atl_label) == list(audited.labels)

    written.assign(human=tickets.human[:433]).to_csv("1.csv", index=False)
    assert run("1.csv", *options, "--out", "2.parquet") == 0
    second = json.loads(capsys.readouterr().out)
    assert (second["checked_rows"], second["findings"]) == (433, [])
    before, after = (
        each["rates"][1]["high"] - each["rates"][1]["low"] for each in (first, second)
    )
    assert after / before == pytest.approx(0.5, abs=0.1)
    assert list(pd.read_parquet("2.parquet")) == list(written)


def test_a_number_in_a_files_own_notation(capsys):
    amounts = [f"${1000 + 37.5 * row:,.2f}" for row in range(100)]
    table = pd.DataFrame({"rule": pd.Series(amounts), "human": pd.Series(amounts)[::4]})
    table.to_csv("in.csv", index=False)
    assert run("in.csv", "--json") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["mean"]["estimate"] == pytest.approx(2856.25, rel=0.02)
    assert "as a number" in printed.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "in.csv"], "would overwrite in.csv"),
        (["--out", "-", "--json"], "both write to standard output"),
        (["--ignore", "rule"], "cannot be in --ignore"),
        (["--by", "sight"], "no column 'sight'"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(given, tmp_path, capsys, options, message):
    given.to_csv("in.csv", index=False)
    before = (tmp_path / "in.csv").read_bytes()
    assert run("in.csv", *options) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "in.csv").read_bytes() == before
