import numpy as np

from adaptive_transfer._data.sample import Sample
from adaptive_transfer._inference.intervals import FOLD_WIDENING
from adaptive_transfer._inference.metrics import Predictions, measure
from adaptive_transfer._outcomes import BERNOULLI, Number


def test_every_interval_covers_with_weights_and_groups():
    def draw(random, n_groups):
        p = random.beta(2, 2, n_groups)
        weights, groups = random.choice([1.0, 3.0], n_groups), np.arange(n_groups).repeat(3)
        return p[groups, None], Sample(
            BERNOULLI, 1.0 * (random.random(n_groups) < p)[groups], weights[groups], groups
        )

    random = np.random.default_rng(0)
    truth = measure(Predictions(*draw(random, 100_000)))
    runs = [measure(Predictions(*draw(random, 100), 0.5, FOLD_WIDENING)) for _ in range(150)]
    for name, true in truth.items():
        assert (
            np.mean([r[name]["low"] < true["estimate"] < r[name]["high"] for r in runs]) > 0.92
        )


def test_the_intervals_of_a_number_cover():
    def draw(random, n_rows):
        guesses = random.normal(size=n_rows)
        y = 1 + 0.8 * guesses + random.normal(size=n_rows)
        outcome = Number(np.zeros(0), 0, 1, -99, 99, False)
        return measure(Predictions(guesses[:, None], Sample.simple(outcome, y)))

    random = np.random.default_rng(0)
    truth, runs = draw(random, 200_000), [draw(random, 150) for _ in range(200)]
    for name, true in truth.items():
        assert (
            0.9
            < np.mean([r[name]["low"] < true["estimate"] < r[name]["high"] for r in runs])
            < 1
        )
