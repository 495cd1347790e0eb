"""Simulated problems whose outcome is several classes, or a number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

Columns = dict[str, np.ndarray]
Draw = Callable[[np.random.Generator, Columns], np.ndarray]


@dataclass(frozen=True)
class OutcomeProblem:
    """A source and a target with the same features, whose labels are drawn differently.

    `truth(X)` gives the target's class probabilities, in sorted order, or its mean.
    """

    features: Callable[[np.random.Generator, int], Columns]
    truth: Callable[[Any], np.ndarray]
    target_labels: Draw
    source_labels: Draw

    def sample(self, n_source: int, n_target: int, random_state: Any = None) -> dict[str, Any]:
        """X, y, X_source and y_source, ready for `fit(**sample)`."""
        ours, theirs = np.random.default_rng(random_state).spawn(2)
        X = self.features(ours, n_target)
        X_source = self.features(theirs, n_source)
        return {
            "X": X,
            "y": self.target_labels(ours, X),
            "X_source": X_source,
            "y_source": self.source_labels(theirs, X_source),
        }


def triage() -> OutcomeProblem:
    """Three grades of urgency. The source's nurses often grade the old one step too low."""
    grades = np.array(["minor", "serious", "urgent"], object)

    def patients(random: np.random.Generator, n: int) -> Columns:
        return {
            "age": random.integers(18, 95, n).astype(float),
            "pulse": random.normal(85, 18, n).round(),
            "temperature": random.normal(37.3, 0.8, n).round(1),
            "pain": random.integers(0, 11, n).astype(float),
        }

    def truth(X: Any) -> np.ndarray:
        fever = np.abs(np.asarray(X["temperature"]) - 37)
        severity = ((X["pulse"] - 80) / 15) ** 2 / 2 + 1.5 * fever + X["pain"] / 4 - 3
        return softmax(np.outer(severity, [-1.5, 0, 1.5]) + np.array([0, 0.8, -0.5]), axis=1)

    def draw(random: np.random.Generator, X: Columns) -> np.ndarray:
        return (random.random((len(X["age"]), 1)) > truth(X).cumsum(axis=1)[:, :-1]).sum(axis=1)

    def nurses(random: np.random.Generator, X: Columns) -> np.ndarray:
        lowered = (X["age"] >= 70) & (random.random(len(X["age"])) < 0.6)
        return grades[np.maximum(draw(random, X) - lowered, 0)]

    return OutcomeProblem(patients, truth, lambda random, X: grades[draw(random, X)], nurses)


def rents() -> OutcomeProblem:
    """Monthly rents. The source has sale prices, in thousands, which prize the centre more."""

    def flats(random: np.random.Generator, n: int) -> Columns:
        return {
            "area": random.lognormal(4.1, 0.4, n).round(),
            "distance": random.gamma(2, 2.5, n).round(1),
            "age": random.integers(0, 120, n).astype(float),
            "floor": random.integers(0, 9, n).astype(float),
            "heating": random.choice(np.array(["gas", "electric", "district"], object), n),
        }

    def truth(X: Any) -> np.ndarray:
        style = (
            0.25 * np.cos(X["age"] / 18)
            + 0.03 * X["floor"]
            - 0.15 * (X["heating"] == "electric")
        )
        return np.asarray(30 * X["area"] ** 0.85 * np.exp(style - X["distance"] / 15), float)

    def rent(random: np.random.Generator, X: Columns) -> np.ndarray:
        return random.gamma(40, truth(X) / 40).round()

    def price(random: np.random.Generator, X: Columns) -> np.ndarray:
        return (rent(random, X) * np.where(X["distance"] < 3, 0.032, 0.025)).round(1)

    return OutcomeProblem(flats, truth, rent, price)
