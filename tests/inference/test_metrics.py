import numpy as np

from adaptive_transfer._inference.intervals import FOLD_WIDENING
from adaptive_transfer._outcomes import Predictions, Sample, of_classes
from adaptive_transfer._outcomes.number import Number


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
