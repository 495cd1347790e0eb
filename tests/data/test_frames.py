"""The forms that a table may come in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer import TransferClassifier
from adaptive_transfer._data.frames import as_table

NUMBERS = np.array([1.0, np.nan, 3])
VECTORS = np.array([[1, 2], [np.nan, np.nan], [5, 6]])


def fit(*target, **source):
    return TransferClassifier(random_state=0).fit(*target, **source)


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (np.ma.masked_equal([[1], [2], [3]], 2), NUMBERS),
        ({"a": np.ma.masked_equal(["u", "v", "w"], "v")}, ["u", None, "w"]),
        (pl.LazyFrame({"a": [1, None, 3]}), NUMBERS),
        (np.array([["u"], ["v"]], np.dtypes.StringDType()), ["u", "v"]),
        (pa.table({"a": [2**60 + 1, None]}), [2.0**60, np.nan]),
        (pd.DataFrame({"column_names": [1, None, 3]}), NUMBERS),
        (pd.DataFrame({"a": pd.to_timedelta([1, None, 3], "s")}).astype(object), NUMBERS),
        (pd.DataFrame({"a": [[1, 2], None, np.array([5, 6])]}), VECTORS),
        (pl.DataFrame({"a": [[1, 2], None, [5, 6]]}), VECTORS),
        (pl.DataFrame({"a": [[1, 2], None, [5, 6]]}, {"a": pl.Array(pl.Float32, 2)}), VECTORS),
        (pa.table({"a": [[1, 2], None, [5, 6]]}), VECTORS),
    ],
)
def test_a_column_is_read_as_it_was_meant(X, expected):
    (values,) = as_table(X).columns.values()
    assert_array_equal(values, expected)


def test_vectors_of_two_lengths_are_refused():
    with pytest.raises(ValueError, match="'a' of X holds lists that are not numbers of one"):
        as_table({"a": [[1, 2], [3]]})


@pytest.mark.parametrize("names", [["age", 2023], [2022, 2023], [0, 1]])
def test_columns_with_numbers_for_names_are_matched_by_name(patients, names):
    X = patients["X"][["age", "smoker"]].set_axis(names, axis=1)
    model = fit(X, patients["y"])
    assert_array_equal(model.predict_proba(X[names[::-1]]), model.predict_proba(X))


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (pd.Categorical([True, False]), [True, False]),
        (["02100", "33100"], ["2100", "33100"]),
        (["02100", "33100"], [2100, 33100]),
        (["Ward\u00a0A", "Ward B"], [" WARD  A", "ward b"]),
    ],
)
def test_a_level_is_known_in_another_form(fitted, given):
    model = fit(pd.concat([pd.DataFrame({"a": fitted})] * 20), [0, 1] * 20)
    assert_array_equal(model.predict(pd.DataFrame({"a": given})), [0, 1])


def test_capitals_in_the_target_alone_change_nothing(patients):
    data = patients | {
        n: patients[n].rename(columns={"ward": "Ward"}) for n in ("X", "X_source")
    }
    shouted = data["X"].assign(Ward=data["X"].Ward.str.upper()).rename(columns=str.upper)
    one, other = fit(**data), fit(**data | {"X": shouted})
    assert_array_equal(other.predict_proba(data["X"]), one.predict_proba(shouted))


def test_labels_indexed_in_another_order_are_refused(patients):
    y = pd.Series(patients["y"])[::-1]
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        fit(patients["X"], y)
