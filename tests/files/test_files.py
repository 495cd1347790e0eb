import csv
import io
import os
import subprocess
import sys
import tempfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._files import find_column, read_tables, stream_table, write_table

CLEAN = "size,city,day\n1234.5,Zürich,2024-01-31\n,None,2024-02-01\n-2,,\n"
EXPECTED = {
    "size": np.array([1234.5, np.nan, -2]),
    "city": np.array(["Zürich", "None", None], object),
    "day": np.array(["2024-01-31", "2024-02-01", "NaT"], "datetime64[us]"),
}
KINDS = {"size": "number", "city": "category", "day": "date"}
TYPED = {
    "size": [1234.5, None, -2.0],
    "city": ["Zürich", "None", None],
    "day": [date(2024, 1, 31), date(2024, 2, 1), None],
}


def assert_same(table, expected=EXPECTED):
    assert table.keys() == expected.keys()
    for name, values in expected.items():
        assert_array_equal(table[name], values, strict=True)


def dated(first, second):
    return CLEAN.replace("2024-01-31", first).replace("2024-02-01", second)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN.replace("size", '"size"').replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "title": "Sales,,\n\n" + CLEAN,
    "notes": 'Report,"Sales"\nBy,Ann\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n  \n"),
    "markers": CLEAN.replace("\n,", "\nn/a,").replace("-2,,", "-2,NA,NULL"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "day first": dated("31.01.2024", "01.02.2024"),
    "month first": dated("1/31/24", "2/1/24 12:00 AM"),
    "month names": dated("31 Jan 2024", '"February 1, 2024"'),
    "time zones": dated("2024-01-31T02:00:00+02:00", "2024/02/01"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(save, form):
    assert_same(read_tables([save(FORMS[form])])[0])


def test_typed_files_read_as_the_clean_file(tmp_path):
    pq.write_table(pa.table(TYPED), tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for row in (["Title"], [], list(TYPED), *zip(*TYPED.values(), strict=True)):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    paths = [tmp_path / "a.parquet", tmp_path / "a.xlsx"]
    for path, table in zip(paths, read_tables(paths), strict=True):
        assert_same(table)
        assert_same(next(stream_table(path, KINDS))[0])
    for table in read_tables(paths, text=["size", "day"]):
        assert table["size"].tolist() == ["1234.5", None, "-2"]
        assert table["day"].tolist() == ["2024-01-31", "2024-02-01", None]


def test_files_share_names_and_types(save):
    first = save(" Zip ,ok,y,junk\n123,TRUE,NA,1\n456,false, ,x\n", "a.csv")
    second = save("Y,OK,zip\n1.0,1,007\n", "b.csv")
    a, b, again = read_tables([first, second, first], text=["Y "], spare=["JUNK"])
    assert {k: v.tolist() for k, v in a.items()} == {
        "Zip": ["123", "456"],
        "ok": [1, 0],
        "y": ["NA", None],
        "junk": ["1", "x"],
    }
    assert (b["Zip"].tolist(), b["y"].tolist()) == (["007"], ["1.0"])
    assert again["ok"] is a["ok"]
    assert find_column("ZIP ", a) == "Zip"
    assert find_column("zap", a) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n2,3\nten,4\n", "row 5, column 'a': 'ten'.*--categorical"),
        ("a,b\n" + "1,2\n" * 600 + "1_0,2\n", "row 602, column 'a': '1_0'"),
        ("a,b\n$5,1\n6,2\n7,3\n", "row 2.*differ in their unit"),
        ("a,b\n2024-01-01,1\n2024-02-30,1\n", "'2024-02-30' is not a date"),
        ("a,b\n01/02/2024,1\n", "column 'a'.*day or the month"),
        ("a,b\n13/02/2024,1\n02/13/2024,1\n", "order of day and month"),
        ('a,b\n"1,234",1\n', "column 'a'.*decimals or thousands"),
        ("a;b\n1.234;1\n", "decimals or thousands"),
        ("a;b\n1.5;1\n1,5;1\n", "decimal mark"),
        ("a,b\n1,2\n3\n4,5\n", "line 3: expected 2 cells"),
        ("a,b\n1,2\n3,4,\n4,5\n", "line 3: expected 2 cells"),
        ("a,b\n1,2,3,4\n5,6,7,8\n", "line 2: expected 2 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quote"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "row 4: the last row holds totals"),
        ("a,A \n1,2\n", "two columns named"),
        ("\n", "is empty"),
        (",".join(f"c{i}" for i in range(10_001)), "limit is 10,000"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_file_and_the_cause(save, text, message):
    with pytest.raises(ValueError, match=f"data.csv.*{message}") as refusal:
        read_tables([save(text)])
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_damaged_and_absent_files(save, tmp_path, name):
    with pytest.raises(FileNotFoundError):
        read_tables([tmp_path / name])
    with pytest.raises(ValueError, match=name):
        read_tables([save(CLEAN, name)])


def test_late_cells_count_as_much_as_early_ones(save):
    [table] = read_tables([save("a;b;c\n" + "1;2;xy\n" * 600 + "007;1.234;xy\n1;0,5;z\n")])
    assert table["a"][-3:].tolist() == ["1", "007", "1"]
    assert table["b"][-3:].tolist() == [2, 1234, 0.5]
    assert table["c"][0] is table["c"][600]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("x,7", 7),
        ("x,?", np.nan),
        ('x,"1,000.5"', 1000.5),
        (",\nx,7\r", 7),
        ("x,1_0", "'1_0' is not a number"),
        ("x,7,", "expected 2 cells"),
        ('"x,7\ny,8', "a quote"),
        ('x,"7\ny,8', "a quote"),
        ("Total,7", "holds totals"),
    ],
)
def test_the_last_cell_of_a_large_file_is_checked(save, last, expected):
    path = save("name,n\n" + ("a" * 200 + ",1.5\n") * 6000 + last + "\n")
    batches = stream_table(path, {"n": "number"}, keep=["name"])
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            next(batches)
    else:
        assert_array_equal(next(batches)[0]["n"], [1.5] * 6000 + [expected])


def test_other_columns_settle_a_doubt(save):
    [table] = read_tables([save("a;b;c;d\n1,234;0,5;01/02/2024;13/02/2024\n")])
    assert table["a"][0] == 1.234
    assert table["c"][0] == np.datetime64("2024-02-01")


def test_named_columns(save):
    path = save("rooms,b\n1,2\n2.0,2\nmany,2\n")
    [table] = read_tables([path], categorical=["Rooms"])
    assert table["rooms"].tolist() == ["1", "2", "many"]
    with pytest.raises(ValueError, match=r"no column 'room'.*Did you mean 'rooms'"):
        read_tables([path], spare=["room"])


@pytest.mark.parametrize("text", [",a\n1,5\n2,6\n", '"a"\t"b"\n"1"\t5\t0\n"2"\t6\t0\n'])
def test_an_index_gets_a_name(save, text):
    [table] = read_tables([save(text)])
    assert (table["Unnamed: 0"].tolist(), table["a"].tolist()) == ([1, 2], [5, 6])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding(save, encoding):
    path = save(CLEAN, encoding=encoding)
    assert_same(read_tables([path], encoding=encoding)[0])
    with pytest.raises(ValueError, match="--encoding"):
        read_tables([path])


def test_odd_names_stay_names(save, tmp_path):
    save("other\n9\n", "it's1.csv")
    [table] = read_tables([save('"a""*",b\'\n1,2\n', "it's[1].csv")])
    write_table([table], tmp_path / "o'[1].parquet")
    assert_same(read_tables([tmp_path / "o'[1].parquet"])[0], table)
    assert list(table) == ['a"*', "b'"]


def test_the_models_types_rule_a_stream(save):
    path = save("ID,junk,N,code\n 007 ,1,007,1\nNA,x,2,2\n")
    [(features, kept)] = stream_table(
        path, {"n": "number", "code": "category"}, keep=["id", "n"]
    )
    assert (features["n"].tolist(), features["code"].tolist()) == ([7, 2], ["1", "2"])
    assert (kept["id"].tolist(), kept["n"].tolist()) == ([" 007 ", "NA"], ["007", "2"])
    with pytest.raises(ValueError, match="row 3, column 'junk'"):
        next(stream_table(path, {"junk": "number"}))
    with pytest.raises(ValueError, match="no column 'age'"):
        next(stream_table(path, {"age": "number"}))


def test_a_stream_has_every_row_in_order(save):
    path = save("n\n" + "".join(f"{n}\n" for n in range(300_000)))
    batches = [features["n"] for features, _ in stream_table(path, {"n": "number"})]
    assert len(batches) > 1
    assert_array_equal(np.concatenate(batches), np.arange(300_000))
    assert_array_equal(read_tables([path])[0]["n"], np.arange(300_000))
    [(features, _)] = stream_table(save("size,city,day\n"), KINDS)
    assert_same(features, {name: values[:0] for name, values in EXPECTED.items()})


def test_kept_parquet_columns_keep_their_types(tmp_path):
    columns = {
        "id": [2**62 + 1, None],
        "ok": [None, True],
        "day": [date(2024, 1, 31), None],
        "at": [datetime(2024, 1, 31, 1, 2, 3, 4), None],
        "note": ["=1+1", None],
        "blank": ["", "x"],
    }
    table = pa.table({**columns, "price": [Decimal("1.50"), None]})
    pq.write_table(table, tmp_path / "in.parquet")
    batches = stream_table(tmp_path / "in.parquet", {}, keep=table.column_names)
    write_table((kept for _, kept in batches), tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.select(list(columns)).to_pydict() == columns
    assert written.schema.types[:-1] == table.schema.types[:-1]
    assert written["price"].to_pylist() == ["1.50", None]


def test_csv_holds_no_formula_and_exact_floats(capsys):
    safe = ["-1", "+44", "-", "-1,5", "a=b", 'x,"y"\n']
    risky = ["=1+1", "@SUM(A1)", "-1+2", "+A1", " =1", "\tx"]
    floats = -np.random.default_rng(0).random(6)
    write_table([{"=a": np.array(texts, object), "p": floats} for texts in (safe, risky)], None)
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["'=a", "p"]
    assert [row[0] for row in rows] == safe + ["'" + text for text in risky]
    assert [float(row[1]) for row in rows] == floats.tolist() * 2


def test_the_suffix_picks_the_format(tmp_path):
    empty = {"a": np.array([], object), "b": np.zeros(0)}
    write_table([empty], tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == "a\tb\n"
    with pytest.raises(ValueError, match=r"Use \.csv"):
        write_table([empty], tmp_path / "out.xlsx")


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failure_leaves_nothing(save, tmp_path, monkeypatch, capsys, failure):
    def batches():
        yield EXPECTED
        raise failure

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    old = save("old")
    for path in (old, tmp_path / "new.parquet", None):
        with pytest.raises(failure):
            write_table(batches(), path)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")
    assert capsys.readouterr().out == ""


def test_no_dataframe_library_is_needed(save):
    script = (
        "import sys; sys.modules.update(pandas=None, polars=None, pyarrow=None)\n"
        "from adaptive_transfer._files import read_tables, write_table\n"
        "[table] = read_tables(sys.argv[1:])\ndel table['day']\nwrite_table([table], None)"
    )
    command = [sys.executable, "-c", script, os.fspath(save(CLEAN))]
    output = subprocess.check_output(command, encoding="utf-8")
    assert output == "size,city\n1234.5,Zürich\n,None\n-2.0,\n"
