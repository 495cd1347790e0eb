import numpy as np
import pytest
from scipy.optimize import minimize

from adaptive_transfer._inference.glm import fit_glm
from adaptive_transfer._outcomes import of_classes


@pytest.mark.parametrize(
    "shape", [(40, 3), (10, 30), (20_000, 8)], ids=["primal", "dual", "sampled"]
)
def test_newton_reaches_the_optimum(shape):
    random = np.random.default_rng(0)
    X, counts, offset = 5 * random.normal(size=shape), *random.random((2, shape[0]))
    X[12:, -2:] = 0  # Rare columns, which a sample of the rows misses.
    y = 1.0 * (X[:, 0] > 0)

    def loss(w):
        return counts @ (np.logaddexp(0, X @ w + offset) - y * (X @ w + offset)) + w @ w / 2

    best = minimize(loss, np.zeros(shape[1])).fun
    assert loss(
        fit_glm(of_classes(np.arange(2)), X, y, counts, offset[:, None])[:, 0]
    ) == pytest.approx(best, abs=0.01)
