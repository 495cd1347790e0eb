"""What columns of cells mean."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._files import read_tables, stream_table, write_table

NAN = np.nan
AGES = [str(age) for age in range(20, 80)]


def brief(value):
    return str(value)[:30]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([".", "?", ".", "5", "6.5"], [NAN, NAN, NAN, 5, 6.5]),
        (["#DIV/0!", "1"], [NAN, 1]),
        (["30", "07", "45"], [30, 7, 45]),
        ([*AGES, "07", "08", "05"], [*range(20, 80), 7, 8, 5]),
        ([*AGES, "007"], [*range(20, 80), 7]),
        (["£1,200", "£950", "-£5", "(£7)", "'-£5"], [1200, 950, -5, -7, -5]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["12%", "12.3 %", "-1%", "07%"], [0.12, 0.123, -0.01, 0.07]),
        (["14:30", "2:30 PM", "12:00:01.5 am"], [52200, 52200, 1.5]),
        (["36:00:00", "1 day, 12:00:00", "P1DT12H", "2 days"], [129600] * 3 + [172800]),
        (["0 days 00:01:30", "-1 days +23:59:00", "-0:01"], [90, -60, -60]),
        (["TRUE", "false", ""], [1, 0, NAN]),
        (["\u22121", "1 000", "1e3"], [-1, 1000, 1000]),
    ],
    ids=brief,
)
def test_numbers(save_column, cells, numbers):
    path = save_column(cells)
    assert_array_equal(read_tables([path])[0]["a"], np.array(numbers, float), strict=True)
    assert_array_equal(next(stream_table(path, {"a": "number"}))[0]["a"], numbers)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("31Jan2024", "2024-01-31"),
        ("31JAN2024:09:30:00", "2024-01-31T09:30"),
        ("Mon, 5 Feb 2024", "2024-02-05"),
        ("Mon, 05 Feb 2024 09:00:00 +0100", "2024-02-05T08:00"),
        ("Monday, February 5th, 2024 at 2:30 pm", "2024-02-05T14:30"),
        ("5-Sept-24", "2024-09-05"),
        ("1/31/75", "1975-01-31"),
        ("2024-01-31 09:00 UTC", "2024-01-31T09:00"),
        ("2024-01-31T09:00:00.25Z", "2024-01-31T09:00:00.25"),
        ("2024-01-31 09:00:00+05:30", "2024-01-31T03:30"),
        ("2024-07-31 09:00 CET", "2024-07-31T08:00"),
        ("2024-07-31 09:00 Europe/London", "2024-07-31T08:00"),
    ],
)
def test_dates(save_column, cell, moment):
    [table] = read_tables([save_column([cell, "."])])
    assert_array_equal(table["a"], np.array([moment, "NaT"], "datetime64[us]"), strict=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["02100", *map(str, range(10001, 10200))],
        ["01", "02", "03", "10"],
        ["<=50K", ">50K"],
        [">7", ">8", ">8", "None"],
        ["<30", "30-50", ">50"],
        ["10 mg", "20 mg"] * 3,
        ["1st", "2nd", "3rd"],
        ["$", "$$", "$$$"],
        ["?", "yes", "no"],
        ["[0,10]", "[0,10]", "(10,20]"],
        ["0", "none", "some"],
        ["1.2.10", "1.3.11"],
    ],
    ids=brief,
)
def test_categories_stay_categories(save_column, cells):
    assert read_tables([save_column(cells)])[0]["a"].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1/31/24", "1/31/55"], "row 3.*century"),
        (["31-Jan-55"], "century"),
        (["2024-06-01 09:00 BST"], "time zone"),
        (["2024-06-01 09:00:00"] * 200 + ["2024-06-01 09:00:00 IST"], "row 202.*time zone"),
        (["2024-06-01"] * 200 + ["epoch"], "'epoch' is not a date"),
        (["<5300"] * 20 + ["5400"], "'<5300' is not a number"),
        (["not done"] * 20 + ["5.4", "6.1"], "'not done' is not a number"),
        (["never"] * 20 + ["2024-01-31", "2024-02-01"], "'never' is not a date"),
        ([f"{age} kg" for age in AGES], "unit 'kg'"),
        (["5.4mmol/L", "6.1mmol/L"], "unit 'mmol/L'"),
        (["£5", "£6", "$7"], "row 4.*differ in their unit"),
        (["12%", "13%", "0.5"], "differ in their unit"),
        (["14:30", "15:30", "1430"], "differ in their unit"),
        (["[1, 2]", "[3, 4]", "[5]"], "row 4.*list of 1 numbers, where others have 2"),
        (["[1, 2]", "[3, 4]", "[5, x]"], "row 4.*is not a vector"),
    ],
    ids=brief,
)
def test_refusals(save_column, cells, message):
    with pytest.raises(ValueError, match=message):
        read_tables([save_column(cells)])


def test_files_must_agree_on_a_unit(save_column):
    with pytest.raises(ValueError, match=r"in \$ in one file and in £"):
        read_tables([save_column(["£5"], "a.csv"), save_column(["$5"], "b.csv")])


def test_long_columns_read_as_short_ones(save_column):
    for cells in (
        ["£1", "£2", ""],
        ["x ", "y", "NA", "2.0"],
        ["31Jan2024", "?"],
        ["True", "false"],
    ):
        short = read_tables([save_column(cells)])[0]["a"]
        long = read_tables([save_column(cells * 2500)])[0]["a"]
        assert_array_equal(long, np.tile(short, 2500), strict=True)
    late_levels = ["x"] * 5000 + [f"x{n}" for n in range(5000)]
    assert read_tables([save_column(late_levels)])[0]["a"].tolist() == late_levels


def test_prose_is_read_whole_and_never_refused(save_column):
    prose = [f'She said, "take {n}; then rest",\n\nand left; slowly.\r\nEnd' for n in range(4)]
    cells = [*prose, *AGES[:9], "70 kg", "1/2/2024", "NA", "word " * 40_000 + "end"]
    path = save_column([*cells, " padded ", " "])
    [(features, _)] = stream_table(path, {"a": "text"})
    assert features["a"].tolist() == [*cells, "padded", None]
    assert read_tables([path])[0]["a"][:6].tolist() == cells[:6]


@pytest.mark.parametrize("n_plain", [0, 200])
def test_megabytes_of_prose_with_line_breaks(save, n_plain):
    prose = 'some words, and "more"\n' * 100
    quoted = prose.replace('"', '""')
    path = save("n,a\n" + "1,x\n" * n_plain + "".join(f'{n},"{quoted}"\n' for n in range(1000)))
    [(features, _)] = stream_table(path, {"a": "text"})
    assert features["a"].tolist() == ["x"] * n_plain + [prose.strip()] * 1000


def test_text_that_was_defused_reads_as_it_was(tmp_path):
    cells = ["+ve", "-ve", "=x", "'tis", "'+"]
    write_table([{"+a": np.array(cells, object)}], tmp_path / "out.csv")
    assert "'+ve" in (tmp_path / "out.csv").read_text()
    for text in ([], ["+a"]):
        assert read_tables([tmp_path / "out.csv"], text=text)[0]["+a"].tolist() == cells
