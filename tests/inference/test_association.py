import numpy as np
import pytest

from adaptive_transfer._outcomes import Sample, of_classes
from adaptive_transfer._report.association import find_relevance


def verdicts(score_of, n_people, visits=1, n_runs=100):
    found = []
    for seed in range(n_runs):
        random, groups = np.random.default_rng(seed), np.arange(n_people).repeat(visits)
        X = random.normal(size=(n_people, 3))
        y = 1.0 * (2.5 * X[:, 0] + random.logistic(size=n_people) > 0)
        sample, X = (
            Sample(
                of_classes(np.arange(2)), y[groups], weights=np.ones(len(groups)), groups=groups
            ),
            X[groups],
        )
        passes = np.vstack([cut < X.T for cut in (-0.7, 0, 0.7)])
        found.append(find_relevance([score_of(X)[:, None]], sample, passes, seed))
    return found


@pytest.mark.parametrize("sign", [lambda X: 1, lambda X: -1, lambda X: np.sign(X[:, 1])])
def test_a_source_is_related_even_if_reversed_in_part(sign):
    assert verdicts(lambda X: sign(X) * X[:, 0], 60).count("related") >= 90


@pytest.mark.parametrize("visits", [1, 5])
def test_few_labels_leave_an_irrelevant_source_unclear(visits):
    found = verdicts(lambda X: X[:, 2], 60, visits, n_runs=300)
    assert found.count("related") <= 0.07 * 300
    assert "unrelated" not in found


def test_many_labels_show_that_it_is_unrelated():
    assert verdicts(lambda X: X[:, 2], 1500, n_runs=10).count("unrelated") >= 8
