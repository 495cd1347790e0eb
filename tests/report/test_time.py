import numpy as np
import pandas as pd

from adaptive_transfer import TransferClassifier
from adaptive_transfer._outcomes import Sample, of_classes
from adaptive_transfer._report.ageing import forward_folds

RANDOM = np.random.default_rng(0)
DAYS = RANDOM.permutation(300)
X = pd.DataFrame(
    {
        "a": RANDOM.normal(size=300),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(DAYS, "D"),
    }
)
STEADY = 1 * (3 * X.a + RANDOM.logistic(size=300) > 0).to_numpy()
TURNING = np.where(DAYS // 50 % 2 * (DAYS >= 150), 1 - STEADY, STEADY)


def report(y, **given):
    return TransferClassifier(random_state=0).fit(X, y, **given).report()


def test_forward_folds_fit_only_earlier_rows_of_other_groups():
    groups, time = np.arange(300) // 2, DAYS // 7
    folds = forward_folds(
        Sample(of_classes(np.arange(2)), 1.0 * STEADY, weights=np.ones(300), groups=groups),
        time,
    )
    assert len(folds) == 3
    for rows, rest in folds:
        assert time[rest.rows].max() < time[rows].min()
        assert not set(groups[rest.rows]) & set(groups[rows])


def test_with_time_only_later_rows_are_measured():
    result = report(TURNING, time=X.day)
    data = result.to_dict()
    assert (data["measured_on"], data["measured_rows"]) == ("later rows", 150)
    assert np.array_equal(np.isnan(result.held_out["model"]), DAYS < 150)
    assert data["metrics"]["auc"]["high"] < 0.6
    assert "later rows" in str(result)


def test_a_date_column_can_only_add_a_finding():
    turning, steady = (report(y).to_dict() for y in (TURNING, STEADY))
    assert [(f["kind"], f["columns"]) for f in turning["findings"]] == [("time", ["day"])]
    assert (turning["measured_on"], turning["measured_rows"]) == ("random folds", 300)
    assert (steady["findings"], "time" in steady["checks"]) == ([], True)


def test_times_that_allow_no_later_rows_are_reported():
    data = report(STEADY, time=np.ones(300)).to_dict()
    assert (data["measured_on"], data["findings"][0]["kind"]) == ("random folds", "time")
