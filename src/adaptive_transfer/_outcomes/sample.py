"""Labelled rows, and predictions for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._inference.intervals import Interval, around, linearize, margin
from .._inference.sampling import Sampling, effective_size
from .wording import Style

if TYPE_CHECKING:
    from .base import Outcome

N_FOLDS = 5

_FITTING_LUCK = 2.0  # in nats: the usual cost of a few fitted parameters


@dataclass(frozen=True)
class Sample(Sampling):
    """Labels, with how their rows were sampled."""

    outcome: "Outcome"
    y: np.ndarray  # an entry for each row, which only the outcome looks inside

    @classmethod
    def of(cls, outcome: "Outcome", y: np.ndarray, sampling: Sampling) -> "Sample":
        return cls(
            outcome,
            y,
            weights=sampling.weights,
            groups=sampling.groups,
            within_sites=sampling.within_sites,
        )

    @classmethod
    def simple(cls, outcome: "Outcome", y: np.ndarray) -> "Sample":
        return cls.of(outcome, y, Sampling.uniform(len(y)))

    @cached_property
    def size(self) -> float:
        """Kish's effective size, reduced where a person's labels agree."""
        if not len(self.rows):
            return 0.0
        return effective_size(self.weights) / self.design_effect(self.response)

    @property
    def response(self) -> np.ndarray:
        return self.outcome.response(self.y)

    @cached_property
    def baseline(self) -> np.ndarray:
        """The scores of a model that reads no column."""
        return self.outcome.baseline(self.y, self.counts)

    @cached_property
    def information(self) -> float:
        """The size, reduced where a class is rare."""
        return self.outcome.information(self.y, self.counts)

    def calibrated(self) -> "Sample":
        """With weights on the scale at which a likelihood is as sure as the rows warrant.

        That is the ratio of the two halves of the sandwich variance of the mean label. Kish's
        size would count each case of a case-control study as a sliver of a row.
        """
        if not np.ptp(self.weights[self.rows]):
            return self.with_weights(np.sign(self.weights))
        squares = np.square(self.response - self.average(self.response)).sum(axis=1) + 1e-12
        scale = (self.weights @ squares) / (np.square(self.weights) @ squares)
        return self.with_weights(scale * self.weights)

    def take(self, rows: np.ndarray) -> "Sample":
        return replace(super().take(rows), y=self.y[rows])

    def folds(self, n_folds: int, seed: int) -> list[np.ndarray]:
        """Split the rows, keeping groups whole and labels even. One group gives none."""
        groups = self.groups[self.rows]
        sizes = np.bincount(groups)
        present = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        if len(present) < 2:
            return []
        totals = np.bincount(groups, self.outcome.strata(self.y[self.rows]))
        strata = np.floor(totals[present] / sizes[present] + 0.5)
        places = np.zeros(len(sizes), np.int64)
        places[present[np.argsort(-strata, kind="stable")]] = np.arange(len(present))
        fold_of_row = places[groups] % n_folds
        return [self.rows[fold_of_row == f] for f in range(min(n_folds, len(present)))]


class Predictions(NamedTuple):
    """Means for labelled rows."""

    means: np.ndarray
    sample: Sample
    widening: float = 1.0  # of every interval

    @property
    def outcome(self) -> "Outcome":
        return self.sample.outcome

    @property
    def losses(self) -> np.ndarray:
        return self.outcome.unclipped().losses(self.means, self.sample.y)

    @property
    def mean_loss(self) -> float:
        return float(self.sample.average(self.losses))

    @property
    def dispersion(self) -> float:
        """What to divide losses by to have them in nats."""
        return self.outcome.dispersion(self.mean_loss)

    @property
    def expected(self) -> np.ndarray:
        return self.outcome.expected(self.means)

    @property
    def observed(self) -> np.ndarray:
        return self.outcome.observed(self.sample.y)

    def take(self, rows: np.ndarray) -> "Predictions":
        return self._replace(means=self.means[rows], sample=self.sample.take(rows))

    def facing(self, positive: int | None, threshold: float | None) -> "Predictions":
        outcome = self.outcome.facing(positive, threshold)
        return self._replace(sample=replace(self.sample, outcome=outcome))

    def measure(self, *names: str) -> dict[str, Interval]:
        """The named metrics, or all those of the outcome."""
        metrics = self.outcome.metrics
        return {name: metrics[name].measure(self) for name in names or metrics}

    def loss_saved(self, rival: np.ndarray) -> Interval:
        """The mean loss of the `rival` means, minus that of these, in nats."""
        other = self._replace(means=rival)
        savings = (other.losses - self.losses) / other.dispersion
        estimate, influence = linearize(savings, self.sample)
        # Two fits to the same rows also differ by luck in fitting, which rows do not show.
        luck = 0.0 if np.array_equal(self.means, rival) else _FITTING_LUCK / self.sample.size
        half = np.hypot(self.widening * margin(influence, self.sample), luck)
        return around(estimate, float(half))


class Metric(NamedTuple):
    """One way to say how good some predictions are."""

    name: str  # as it stands within a sentence
    measure: Callable[[Predictions], Interval]
    style: Style
    needs_order: bool = False  # A constant ranks nothing.
    needs_chances: bool = False  # A bare class gives no probability.
    needs_threshold: bool = False
    needs_scale: bool = True  # A score on a scale of its own only ranks.

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]
