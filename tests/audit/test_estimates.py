"""Coverage by simulation, with fixed predictions so that it can be repeated often."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from adaptive_transfer._inference.census import Census, Quantity, Span

N = 2000
ROWS = np.arange(N)
RANDOM = np.random.default_rng(0)
FLAGGED = ROWS % 10 == 0
EVEN, RARE = expit(2 * RANDOM.normal(size=N)), np.where(FLAGGED, 0.15, 0.005)
GROUPS = ROWS // 8


def labels(p):
    return (np.random.default_rng(1).random(N) < p).astype(float)


def design(weights, groups=ROWS, strata=()):
    places = sum((place * rows for place, rows in enumerate(strata)), 0 * groups)
    return Census(weights=weights.astype(float), groups=groups, places=places)


def estimate_mean(values, predicted, census, rows, span=None):
    return census.mean(Quantity(values, predicted, span), rows)


def at_random(random, size=30):
    return design(random.permutation(N) < size)


def favouring_flagged(random):
    chance = np.where(FLAGGED, 0.3, 0.02)
    return design((random.random(N) < chance) / chance)


def whole_groups(random):
    return design(random.permutation(N // 8)[GROUPS] < 20, GROUPS)


@pytest.mark.parametrize(
    ("values", "predicted", "draw", "span"),
    [
        pytest.param(labels(EVEN), EVEN, at_random, None, id="30 labels"),
        pytest.param(labels(EVEN), 1 - EVEN, at_random, None, id="reversed model"),
        pytest.param(labels(RARE), RARE, at_random, None, id="rare"),
        pytest.param(labels(RARE), 0.7 * FLAGGED, at_random, None, id="rare, overstated"),
        pytest.param(labels(RARE), 0.1 * FLAGGED, favouring_flagged, None, id="weights"),
        pytest.param(labels(EVEN)[GROUPS], EVEN, whole_groups, None, id="groups"),
        pytest.param(RANDOM.exponential(size=N), EVEN, at_random, Span(0, 9), id="skewed"),
        pytest.param(EVEN + labels(RARE), EVEN, at_random, Span(0, 2, 1), id="rare slips"),
    ],
)
def test_intervals_cover(values, predicted, draw, span):
    random = np.random.default_rng(2)
    found = [estimate_mean(values, predicted, draw(random), ROWS, span) for _ in range(400)]
    assert np.mean([each["low"] <= values.mean() <= each["high"] for each in found]) > 0.92
    # Against the interval of one who knew how the estimates vary, or Wilson's for no event.
    known = np.ptp(np.quantile([each["estimate"] for each in found], [0.025, 0.975]))
    least = binomtest(0, 30).proportion_ci(method="wilson").high
    assert np.median([each["high"] - each["low"] for each in found]) < 2 * max(known, least)


def test_without_predictions_it_is_wilsons_interval():
    rows = np.arange(100_000)
    sample = design(rows < 200, rows)
    found = estimate_mean(1.0 * (rows % 4 == 0), None, sample, rows)
    assert found["estimate"] == pytest.approx(0.25)
    wilson = binomtest(50, 200).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(wilson, abs=0.001)


def test_checking_most_of_the_table_narrows_the_interval_to_nothing():
    y = labels(EVEN)
    half, whole = (estimate_mean(y, None, design(size > ROWS), ROWS) for size in (1000, N))
    endless = 2 * 1.96 * y.std() / np.sqrt(1000)
    assert half["high"] - half["low"] == pytest.approx(endless * np.sqrt(0.5), rel=0.04)
    assert set(whole.values()) == {y.mean()}


def test_rows_that_could_not_be_drawn_may_have_any_label():
    found = estimate_mean(labels(EVEN), EVEN, design(FLAGGED, strata=[FLAGGED, ~FLAGGED]), ROWS)
    known = labels(EVEN)[FLAGGED].sum() / N
    assert found == {"estimate": None, "low": known, "high": pytest.approx(known + 0.9)}
