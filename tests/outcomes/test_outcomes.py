import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array

from adaptive_transfer._inference.glm import fit_glm
from adaptive_transfer._outcomes import Numbers, of_classes, of_numbers
from adaptive_transfer._outcomes.classes import Classes

RANDOM = np.random.default_rng(0)
EVEN, SKEWED = RANDOM.normal(50, 9, 80), RANDOM.lognormal(size=80)
CASES = {
    "two classes": (of_classes(np.arange(2)), 1.0 * (EVEN > 52)),
    "four classes": (Classes(np.arange(4)), EVEN // 1 % 4),
    "number": (of_numbers(Numbers.simple(EVEN)), EVEN),
    "skewed number": (of_numbers(Numbers.simple(SKEWED)), SKEWED),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def test_the_link_follows_the_skew():
    assert [CASES[name][0].log_link for name in ("number", "skewed number")] == [False, True]


def test_loss_link_and_gradient_agree(case):
    outcome, y = case
    scores = outcome.bound(np.random.default_rng(0).normal(size=(80, outcome.n_heads)) / 2)
    means = outcome.mean(scores)
    assert_allclose(outcome.link(means), scores, atol=1e-12)
    assert_allclose(outcome.misfit(scores, y), outcome.losses(means, y), atol=1e-12)
    slope = approx_fprime(scores[0], lambda s: outcome.misfit(s[None], y[:1])[0])
    assert_allclose(slope, outcome.gradient(scores, y)[0], atol=1e-5)


def test_the_prior_over_transfer_functions_sums_to_one(case):
    outcome, y = case
    scores = np.random.default_rng(0).normal(size=(80, outcome.n_heads))
    kinds = outcome.transfer_functions(scores, y, np.ones(80))
    assert sum(np.exp(kind.log_prior).sum() for kind in kinds) == pytest.approx(1)
    assert {np.sign(trust) for kind in kinds for trust in kind.trust} == {-1, 0, 1}


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("n_features", [4, 100])
def test_a_ridge_fit_reaches_the_optimum(case, form, n_features):
    (outcome, y), X = case, np.random.default_rng(0).normal(size=(80, n_features))

    def loss(flat):
        scores, response = X @ flat.reshape(n_features, -1), outcome.response(y)
        slope = outcome.precision * X.T @ (outcome.mean(scores) - response)
        return outcome.precision * outcome.misfit(
            scores, y
        ).sum() + flat @ flat / 2, slope.ravel() + flat

    best = minimize(
        loss, np.zeros(n_features * outcome.n_heads), jac=True, method="L-BFGS-B"
    ).fun
    assert loss(fit_glm(outcome, form(X), y).ravel())[0] == pytest.approx(
        best, rel=0.005, abs=0.02
    )
