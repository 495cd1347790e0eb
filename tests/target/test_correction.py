import numpy as np
from numpy.testing import assert_allclose

from adaptive_transfer._data.encoder import Rows
from adaptive_transfer._outcomes import Sample
from adaptive_transfer._outcomes.number import Number
from adaptive_transfer._target.correction import Basis, Corrector, Prior, WideSpan


def test_a_correction_is_the_mean_of_its_gaussian_process():
    random = np.random.default_rng(0)
    codes, wide, scores = (random.normal(size=(60, n)) for n in (3, 90, 1))
    y, offset = np.sin(2 * codes[:, 0]) + wide[:, 0], scores / 2
    outcome = Number(centre=0, size=1, low=-99, high=99, log_link=False)
    sample = Sample(outcome, y, weights=np.r_[np.ones(45), np.zeros(15)], groups=np.arange(60))
    basis = Basis.learn(codes, sample.groups, np.zeros(3, bool), np.full(3, 1 / 3))
    blocks = basis.expand(codes, scores[..., None], codes[:, :0])
    corrector = Corrector(basis, blocks, WideSpan.of(Rows(None, codes, (wide,))), 1)
    prior = Prior(2, 0.3, 0, 1, 3, 5, 0.1)
    found, found_wide = corrector.fit(prior, sample, offset)

    centred = [blocks[0], *(block - block.mean(axis=0) for block in (*blocks[1:], wide))]
    kernels = [block @ block.T for block in centred]
    kernels[5] = centred[5] @ np.linalg.solve(basis.closeness(basis.landmarks), centred[5].T)
    kernel = np.tensordot(prior, kernels, 1)
    noisy = kernel[:45, :45] + np.eye(45) / outcome.precision
    expected = kernel[:, :45] @ np.linalg.solve(noisy, (y[:, None] - offset)[:45])
    assert_allclose(corrector.features @ found + wide @ found_wide, expected, atol=2e-3)
