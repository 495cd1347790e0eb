"""Which rows are data: none is lost, and none invented."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._files import read_header, read_tables, stream_table

ROWS = [["name", "age", "dose"], *([f"p{n}", 30 + n, n] for n in range(5))]


def as_csv(rows):
    return "".join(",".join(map(str, [*row, "", "", ""][:3])) + "\n" for row in rows)


@pytest.mark.parametrize("text", ['age\n30\n""\n80\n', "age\r\n30\r\n\r\n80\r\n\r\n"])
def test_a_gap_in_a_lone_column_is_a_row(save, text):
    assert_array_equal(read_tables([save(text)])[0]["age"], [30, np.nan, 80])


def test_a_row_of_error_cells_is_a_row(save_book):
    path = save_book(data=[["a", "b"], [1, "x"], ["#DIV/0!", "#N/A"], [3, "y"]])
    [(features, _)] = stream_table(path, {"a": "number", "b": "text"})
    assert_array_equal(features["a"], [1, np.nan, 3])
    assert features["b"].tolist() == ["x", None, "y"]


def test_skipped_rows_that_would_shift_predictions_are_told(save):
    with pytest.warns(UserWarning, match=r"wholly empty were skipped \(1\)"):
        [(features, _)] = stream_table(save("a,b\n1,2\n,\n3,4\n,\n"), {"a": "number"})
    assert features["a"].tolist() == [1, 3]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_break_in_the_first_row(save, save_book, end):
    path = save(f'a,b\r\n"é{end}y",1\r\nz,2\r\n', encoding="cp1252")
    assert read_tables([path], encoding="cp1252")[0]["a"].tolist() == [f"é{end}y", "z"]
    path = save_book(data=[["a", "b"], ["x\ny", 1], ["z", 2]])
    assert read_tables([path])[0]["a"].tolist() == ["x\ny", "z"]


@pytest.mark.parametrize(
    ("footer", "message"),
    [
        ([["Average", 32, 2]], "row 7: the last row holds averages"),
        ([[], ["mean:", 32, 2], ["SD", 1, 1], ["Max", 34, 4]], "row 8.*averages"),
        ([["", "Average", 2]], "averages"),
        ([["TOTAL (n=5)", 160, 10]], "totals"),
        ([["Source: registry"]], "note under the table"),
        ([["* estimated"]], "note under the table"),
        ([[], ["Confidential"]], "row 8.*note under the table"),
        ([["Ages are in whole years"]], "note under the table"),
    ],
)
def test_footers_are_refused(save, save_book, footer, message):
    for path in (save(as_csv(ROWS + footer)), save_book(data=ROWS + footer)):
        with pytest.raises(ValueError, match=message):
            read_tables([path])


@pytest.mark.parametrize(
    "text",
    [
        "name,age\nAnn,1\nBob,2\nMax,3\n",
        "grade,age\nPoor,1\nGood,2\nAverage,3\n",
        "kind,age\nTotal,1\nPartial,2\nTotal,3\n",
        "id,age\np1,1\np2,2\np3,\n",
        "note,label\nit was a fine day,1\nit was not so fine,0\nthen it rained all day long,\n",
    ],
)
def test_last_rows_that_are_data_stay(save, text):
    assert [len(values) for values in read_tables([save(text)])[0].values()] == [3, 3]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a,,,y\np,q,r,s\nt,u,v,w\n", "a"),
        ("a,b,,\np,q,r,s\nt,q,v,w\n", "a"),
        ("Title,,,\np,q,r,s\nt,u,v,w\n", "p"),
        ("Title,,,Draft\np,q,r,s\n1,u,v,w\n", "p"),
    ],
)
def test_a_header_that_lacks_names(save, text, first):
    assert read_header(save(text))[0] == first


def test_sheets(save_book):
    path = save_book(cover=[["A study"]], north=ROWS, south=ROWS[:3])
    with pytest.raises(ValueError, match=r"sheets 'north', 'south'.*book\.xlsx#north"):
        read_tables([path])
    north, south = read_tables([f"{path}#north", f"{path}#South"])
    assert (len(north["age"]), len(south["age"])) == (5, 2)
    with pytest.raises(ValueError, match=r"no such sheet.*'north'"):
        read_header(f"{path}#west")
    assert read_header(save_book(cover=[["A study"]], north=ROWS)) == ROWS[0]


@pytest.mark.parametrize(("stored", "is_read"), [("", False), ("0", False), ("7", True)])
def test_formulas_need_a_stored_value(save_book, tmp_path, stored, is_read):
    path = tmp_path / "stored.xlsx"
    with (
        zipfile.ZipFile(save_book(data=[["a", "b"], [1, 2], [6, "=A3+1"]])) as blank,
        zipfile.ZipFile(path, "w") as book,
    ):
        for name in blank.namelist():
            xml = blank.read(name).decode().replace("<v></v>", "<v />")
            book.writestr(name, xml.replace("<v />", f"<v>{stored}</v>"))
    if is_read:
        assert read_tables([path])[0]["b"].tolist() == [2, 7]
    else:
        with pytest.raises(ValueError, match="cell B3: the formula has no stored value"):
            read_tables([path])
