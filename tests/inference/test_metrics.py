import numpy as np

from adaptive_transfer._inference.intervals import FOLD_WIDENING, proportion_among
from adaptive_transfer._inference.metrics import auc
from adaptive_transfer._inference.sampling import Sampling
from adaptive_transfer._outcomes import Predictions, Sample, of_classes
from adaptive_transfer._outcomes.number import Number, of_sizes
from adaptive_transfer._report.performance import levels


def test_every_interval_covers_with_weights_and_groups():
    def draw(random, n_groups):
        p = random.beta(2, 2, n_groups)
        weights, groups = random.choice([1.0, 3.0], n_groups), np.arange(n_groups).repeat(3)
        return p[groups, None], Sample(
            of_classes(np.arange(2)),
            1.0 * (random.random(n_groups) < p)[groups],
            weights=weights[groups],
            groups=groups,
        )

    random = np.random.default_rng(0)
    truth = Predictions(*draw(random, 100_000)).measure()
    runs = [Predictions(*draw(random, 100), FOLD_WIDENING).measure() for _ in range(150)]
    for name, true in truth.items():
        assert (
            np.mean([r[name]["low"] < true["estimate"] < r[name]["high"] for r in runs]) > 0.92
        )


def test_the_intervals_of_a_number_cover():
    def draw(random, n_rows):
        guesses = random.normal(size=n_rows)
        y = 1 + 0.8 * guesses + random.normal(size=n_rows)
        outcome = Number(centre=0, size=1, low=-99, high=99, log_link=False)
        return Predictions(guesses[:, None], Sample.simple(outcome, y)).measure()

    random = np.random.default_rng(0)
    truth, runs = draw(random, 200_000), [draw(random, 150) for _ in range(200)]
    for name, true in truth.items():
        assert (
            0.9
            < np.mean([r[name]["low"] < true["estimate"] < r[name]["high"] for r in runs])
            < 1
        )


def test_a_precision_allows_for_a_heavy_control_that_was_not_drawn():
    is_case = np.arange(200) < 40
    flagged = np.arange(200) < 16
    plain = Sampling.uniform(200)
    weighted = plain.with_weights(np.where(is_case, 1.0, 20.0))
    assert proportion_among(is_case, flagged, plain, 1)["low"] > 0.8
    assert proportion_among(is_case, flagged, weighted, 1)["low"] < 16 / 36
    # A case that is missed would weigh no more than the others.
    assert proportion_among(np.arange(200) < 60, is_case, weighted, 1)["low"] > 0.9


def test_an_auc_from_a_few_events_covers_or_is_unknown():
    random = np.random.default_rng(0)

    def measure(n_events):
        hits = np.arange(60) < n_events
        return auc(random.normal(size=60), hits, Sampling.uniform(60), 1)

    assert measure(1)["estimate"] is None
    for n_events in (2, 3):
        runs = [measure(n_events) for _ in range(300)]
        assert np.mean([each["low"] < 0.5 < each["high"] for each in runs]) > 0.92


def test_a_subgroups_mean_allows_for_the_tail_that_it_may_have_missed():
    costs = np.random.default_rng(0).lognormal(-1.125, 1.5, 6000)  # whose mean is 1
    outcome = of_sizes(1.0, 1e-3, 1e6)
    whole = Predictions(np.ones((6000, 1)), Sample.simple(outcome, costs))
    parts = [whole.take(rows) for rows in np.split(np.arange(6000), 300)]
    found = [outcome.allow_for_tail(levels(part), part.sample, whole)[0] for part in parts]
    assert np.mean([0 <= low < 1 < high for *_, low, high in found]) > 0.93
