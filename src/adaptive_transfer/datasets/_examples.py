"""The standard problems, each a short use of `TransferProblem`."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ._problem import Features, Function, Split, TransferProblem


def one_cell() -> TransferProblem:
    """The first reference problem: eta_P = (1 + 4 eta_Q) / 5. Bayes error 18.2%."""
    return _wave(lambda z: (1 + 4 * z) / 5)


def two_cells() -> TransferProblem:
    """The second: eta_P is eta_Q + 1/4 where x2 < 1/2, and eta_Q - 1/4 elsewhere."""
    return _wave(
        Split(1, 0.5, lambda z: np.minimum(1, z + 0.25), lambda z: np.maximum(0, z - 0.25))
    )


def useless_source() -> TransferProblem:
    """The reference target, with source labels that are coin flips."""
    return _wave(lambda z: np.full_like(z, 0.5))


def reversed_source() -> TransferProblem:
    """The reference target, with every source label the wrong way round."""
    return _wave(lambda z: 1 - z)


def label_noise(false_positive: float = 0.3, false_negative: float = 0.05) -> TransferProblem:
    """The reference target, with source labels flipped at a rate for each class."""
    return _wave(_flips(false_positive, false_negative))


def screening() -> TransferProblem:
    """A source label says "tested and at risk". Few people under 50 are tested."""

    def patients(random: np.random.Generator, n: int) -> np.ndarray:
        age = random.integers(25, 81, n)
        bmi = random.normal(27, 4.5, n).round(1)
        pressure = random.normal(105 + 0.4 * age, 15).round()
        glucose, cholesterol = random.lognormal(1.7, 0.17, (2, n)).round(1)
        sleep = random.normal(7, 1.2, n).round(1)
        smoker, family = random.random((2, n)) < [[0.25], [0.35]]
        return np.column_stack(
            [age, bmi, pressure, glucose, cholesterol, sleep, smoker, family]
        )

    def at_risk(X: np.ndarray) -> np.ndarray:
        age, bmi, pressure, glucose, cholesterol, sleep, smoker, family = X.T
        lifestyle = (
            ((bmi - 26) / 5) ** 2 + 1.5 * np.abs(sleep - 7) + 4 * (glucose > 6) * (bmi > 27)
        )
        heart = (pressure - 125) / 15 * (0.3 + 2.5 * smoker) + 2.5 * family * (
            cholesterol - 5.2
        )
        return expit(lifestyle + heart + (age - 52) / 25 - 4)

    tested = Split(0, 50, below=lambda z: 0.35 * z, above=lambda z: 0.85 * z)
    names = (
        "age",
        "bmi",
        "blood_pressure",
        "glucose",
        "cholesterol",
        "sleep",
        "smoker",
        "family_history",
    )
    return TransferProblem(patients, at_risk, tested, names=names)


def audit() -> TransferProblem:
    """A screen flags tax returns, less reliably for the self-employed; audits are true."""

    def returns(random: np.random.Generator, n: int) -> np.ndarray:
        income = random.lognormal(10.7, 0.5, n).round(-2)
        return np.column_stack([income, random.beta(2, 6, n), random.random(n) < 0.3])

    def fraud(X: np.ndarray) -> np.ndarray:
        income, deducted, self_employed = X.T
        return expit(np.log(income / 45_000) + 12 * deducted + self_employed - 6)

    flagged = Split(2, 0.5, below=_flips(0.03, 0.2), above=_flips(0.3, 0.05))
    names = ("income", "share_deducted", "self_employed")
    return TransferProblem(returns, fraud, flagged, names=names)


def covariate_shift(mean: float = 0.0, scale: float = 0.7) -> TransferProblem:
    """One eta, with target features N(0, 1) and source features N(mean, scale^2).

    The source's tail exponent is scale^2 if mean is 0, and any value below 1 if instead
    scale is 1.
    """
    return TransferProblem(
        features=lambda random, n: random.normal(size=(n, 1)),
        source_features=lambda random, n: random.normal(mean, scale, (n, 1)),
        eta_target=lambda X: (1 + np.sin(3 * X[:, 0])) / 2,
        transfer=lambda z: z,
    )


def label_shift(source_rate: float = 0.2, target_rate: float = 0.6) -> TransferProblem:
    """Two Gaussian classes in the plane, mixed in different proportions."""

    def mixed(rate: float) -> Features:
        return lambda random, n: random.normal(size=(n, 2)) + (random.random((n, 1)) < rate)

    return TransferProblem(
        features=mixed(target_rate),
        source_features=mixed(source_rate),
        eta_target=lambda X: expit(X.sum(axis=1) - 1 + logit(target_rate)),
        transfer=lambda z: expit(logit(z) + logit(source_rate) - logit(target_rate)),
    )


def manifold(n_features: int = 10) -> TransferProblem:
    """The one-cell problem on a curved surface in `n_features` >= 2 dimensions."""

    def surface(random: np.random.Generator, n: int) -> np.ndarray:
        flat = random.random((n, 2))
        turns = np.arange(n_features - 2)
        return np.hstack([flat, np.sin(2 * flat @ [np.cos(turns), np.sin(turns)] + turns) / 2])

    return replace(one_cell(), features=surface)


def _wave(transfer: Split | Function) -> TransferProblem:
    """Uniform features on the unit square, with eta_Q = (1 + sin(4 pi x1)) / 2."""
    return TransferProblem(
        features=lambda random, n: random.random((n, 2)),
        eta_target=lambda X: (1 + np.sin(4 * np.pi * X[:, 0])) / 2,
        transfer=transfer,
    )


def _flips(false_positive: float, false_negative: float) -> Function:
    return lambda z: false_positive * (1 - z) + (1 - false_negative) * z
