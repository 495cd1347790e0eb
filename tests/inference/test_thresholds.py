import numpy as np
import pytest

from adaptive_transfer._data.features import Feature
from adaptive_transfer._inference.thresholds import decision_curve, threshold_table
from adaptive_transfer._outcomes import Predictions, Sample, of_classes
from adaptive_transfer._report.subgroups import describe_subgroups, summarize_subgroups

RANDOM = np.random.default_rng(0)
P, WEIGHTS = RANDOM.beta(2, 5, 200), RANDOM.integers(1, 4, 200)
Y = RANDOM.binomial(1, P)
PREDICTIONS = Predictions(
    P[:, None],
    Sample(of_classes(np.arange(2)), 1.0 * Y, weights=1.0 * WEIGHTS, groups=np.arange(200)),
)


def count(threshold):
    """True and false positives, then false and true negatives, one row at a time."""
    counts = [0, 0, 0, 0]
    for p, y, weight in zip(P, Y, WEIGHTS, strict=True):
        counts[2 * (p < threshold) + (y == 0)] += weight
    return counts


def test_the_table_equals_its_slow_twin():
    table = threshold_table(P, Y == 1, PREDICTIONS.sample, threshold=0.33, widening=1)
    assert [row["threshold"] for row in table] == [0.1, 0.2, 0.3, 0.33, 0.4, 0.5, 0.6]
    for row in table:
        tp, fp, fn, tn = count(row.pop("threshold"))
        assert {name: rate["estimate"] for name, rate in row.items()} == pytest.approx(
            {
                "sensitivity": tp / (tp + fn),
                "specificity": tn / (tn + fp),
                "ppv": tp / (tp + fp),
                "npv": tn / (tn + fn),
                "flagged": (tp + fp) / WEIGHTS.sum(),
            }
        )


def test_the_decision_curve_equals_its_slow_twin():
    curve = decision_curve(P, Y == 1, PREDICTIONS.sample)
    assert len(curve) > 20
    for point in curve:
        (tp, fp, fn, tn), odds = count(point["threshold"]), 1 / (1 / point["threshold"] - 1)
        expected = np.array([tp - fp * odds, tp + fn - (fp + tn) * odds]) / WEIGHTS.sum()
        assert [point["model"], point["flag_all"]] == pytest.approx(expected)


@pytest.mark.parametrize("values", [np.arange(200.0), np.maximum(P - 0.4, 0), 1e-6 * P])
def test_subgroups_of_a_number_hold_the_rows_that_their_names_say(values):
    summary = summarize_subgroups(Feature("x", "number"), values, PREDICTIONS)
    entries = describe_subgroups(summary, of_classes(np.arange(2)).facing(0, None))
    assert sum(entry["rows"] for entry in entries) == 200
    lowest = values < float(entries[0]["value"].removeprefix("under "))
    assert entries[0]["rows"] == lowest.sum()
    found = [entries[0]["observed"]["estimate"], entries[0]["expected"]]
    expected = [1 - np.average(v[lowest], weights=WEIGHTS[lowest]) for v in (Y, P)]
    assert found == pytest.approx(expected, abs=1e-4)
