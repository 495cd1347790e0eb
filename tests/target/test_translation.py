import numpy as np

from adaptive_transfer._outcomes import Opinion, Sample, of_classes
from adaptive_transfer._target.translation import Translation


def test_few_labels_find_the_one_labeller_that_leads():
    """The other nine err together, so their vote is no better than each of them."""

    def leaders_share(seed):
        random = np.random.default_rng(seed)
        y = random.integers(2, size=60)
        crowd = y ^ (random.random(60) < 0.35)
        votes = [y ^ (random.random(60) < 0.08)]
        votes += [crowd ^ (random.random(60) < 0.05) for _ in range(9)]
        opinions = [Opinion.of(4.0 * vote[:, None] - 2, np.zeros((60, 0))) for vote in votes]
        sample = Sample.simple(of_classes(np.arange(2)), 1.0 * y)
        weights = Translation.fit(Opinion.together(opinions), sample).weights
        return weights[0] / np.abs(weights).sum()

    assert np.mean([leaders_share(seed) for seed in range(10)]) > 0.75
