"""Simulated ways of collecting labels, shared by two benchmarks and the tests.

Each function returns the arguments of `fit`, and test rows with their true probabilities.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

N_COLUMNS = 5


class Situation(NamedTuple):
    data: dict
    X_test: np.ndarray
    eta: np.ndarray

    def fit(self, model, without=()):
        return model.fit(**{k: v for k, v in self.data.items() if k not in without})

    def error(self, model):
        """On new rows, with their labels integrated out."""
        return float(np.mean(np.where(model.predict(self.X_test), 1 - self.eta, self.eta)))


def signal(X):
    return 1.5 * X[:, 0] + 1.5 * np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]


def _rows(random, n_rows, offset=0.0):
    X = random.normal(size=(n_rows, N_COLUMNS))
    return X, expit(signal(X) + offset)


def audit(seed, n_target=200, overlapping=True, n_source=1500):
    """Every row has a cheap label, a noisy copy of its true one."""
    random = np.random.default_rng(seed)
    X, eta = _rows(random, n_source + n_target)
    y = random.binomial(1, eta)
    cheap = y ^ (random.random(len(y)) < 0.05)
    source = slice(0 if overlapping else n_target, None)
    data = {
        "X": X[:n_target],
        "y": y[:n_target],
        "X_source": X[source],
        "y_source": cheap[source],
    }
    return Situation(data, *_rows(random, 3000))


def stratified(seed, n_target=400):
    """A few percent are positive, and half of the audit goes to flagged rows."""
    random = np.random.default_rng(seed)
    X, eta = _rows(random, 8000, offset=-5.2)
    y = random.binomial(1, eta)
    flag = random.binomial(1, np.where(y, 0.7, 0.04))
    chances = n_target / 2 / np.bincount(flag)[flag]
    rows = np.flatnonzero(random.random(len(y)) < chances)
    data = {"X": X[rows], "y": y[rows], "X_source": X, "y_source": flag}
    return Situation(data | {"sample_weight": 1 / chances[rows]}, *_rows(random, 20_000, -5.2))


def patients(seed, n_target=300, visits=5):
    """A patient's visits are alike and share one label. Target patients are in the source."""
    random = np.random.default_rng(seed)

    def visit(X):
        return X + 0.05 * random.normal(size=X.shape)

    people, eta = _rows(random, 300 + n_target // visits)
    y = random.binomial(1, eta)
    ours, theirs = (
        np.arange(n_target // visits).repeat(visits),
        np.arange(len(y)).repeat(visits),
    )
    data = {"X": visit(people[ours]), "y": y[ours], "groups": ours}
    data |= {"X_source": visit(people[theirs]), "y_source": y[theirs], "groups_source": theirs}
    new, new_eta = _rows(random, 3000)
    return Situation(data, visit(new), new_eta)


def informed_proxy(seed, n_target=200, as_probability=False):
    """The last column is a cheap opinion that has seen something that the rest lack."""
    random = np.random.default_rng(seed)

    def rows(n_rows):
        X, hidden = random.normal(size=(n_rows, N_COLUMNS)), 2 * random.normal(size=n_rows)
        opinion = expit(hidden + signal(X) / 3 + random.normal(size=n_rows) / 2)
        column = opinion if as_probability else opinion > 0.5
        return np.column_stack([X, column]), expit(signal(X) + hidden), 1 * (opinion > 0.5)

    (X, eta, _), (X_source, _, cheap), test = rows(n_target), rows(2000), rows(3000)
    data = {"X": X, "y": random.binomial(1, eta), "X_source": X_source, "y_source": cheap}
    return Situation(data, *test[:2])


SOURCES = {
    "good": (1500, lambda X, eta: eta),
    "useless": (4000, lambda X, eta: np.full_like(eta, 0.5)),
    "reversed": (4000, lambda X, eta: 1 - eta),
    "left": (3000, lambda X, eta: np.where(X[:, 4] < 0, eta, 0.5)),
    "right": (2000, lambda X, eta: np.where(X[:, 4] < 0, 0.5, eta)),
    "unrelated": (1500, lambda X, eta: expit(2 * X[:, 4])),
}


def sources(seed, names, n_target=100):
    """Some of SOURCES. A seed gives each the same rows, whichever others are there."""
    random = np.random.default_rng(seed)
    (X, eta), test = _rows(random, n_target), _rows(random, 3000)
    data, drawn = {"X": X, "y": random.binomial(1, eta)}, {}
    for name, (n_rows, transfer) in SOURCES.items():
        X, eta = _rows(random, n_rows)
        drawn[name] = X, random.binomial(1, transfer(X, eta)), np.full(n_rows, name)
    parts = map(np.concatenate, zip(*(drawn[name] for name in names), strict=True))
    data |= dict(zip(("X_source", "y_source", "source_names"), parts, strict=True))
    return Situation(data, *test)
