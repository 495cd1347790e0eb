"""What the rest of the package may ask of an outcome, beside its likelihood."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from .._inference.bins import blur
from .._inference.intervals import Interval
from .._inference.sampling import Sampling
from .auditing import Auditor
from .likelihood import Fittable
from .sample import Metric, Predictions, Sample
from .scales import Numbers, Scale
from .wording import Words


@dataclass(frozen=True)
class Outcome(Fittable):
    """A kind of label. Its *levels* are what figures are about: each class, or the value."""

    classes: np.ndarray  # the labels that have names, sorted; there may be none

    metrics: ClassVar[Mapping[str, Metric]]  # the main one first
    loss_metrics: ClassVar[tuple[str, ...]]  # that show a change in loss, the nearest first
    subgroup_metrics: ClassVar[tuple[str, ...]]  # those that may be the main one

    limits: ClassVar[tuple[float, float]]  # of a level
    has_spread: ClassVar[bool] = False  # whether the means leave the size of errors open
    reads_as_stated: ClassVar[bool] = (
        False  # whether a map shows a source in the target's terms
    )
    label_kind: ClassVar[str]  # as which a file's column of these labels is read
    estimator_type: ClassVar[str]  # scikit-learn's, of a learner of these labels

    # Labels and predictions, in the user's terms

    @abstractmethod
    def encode(self, labels: np.ndarray, role: str = "y") -> np.ndarray:
        """The user's labels as `y`. One that does not fit is an error."""

    @abstractmethod
    def decode(self, means: np.ndarray) -> np.ndarray:
        """A column for each class, or one value a row."""

    @abstractmethod
    def scores_of(self, predictions: np.ndarray) -> np.ndarray:
        """The scores that `decode` would turn into these."""

    @abstractmethod
    def estimator_labels(self, y: np.ndarray) -> np.ndarray:
        """What the user's own estimator is fitted to."""

    @abstractmethod
    def output(self, means: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that `atl predict` writes."""

    @abstractmethod
    def is_copy(self, values: np.ndarray, y: np.ndarray) -> bool:
        """Whether a column's codes are the labels over again."""

    @abstractmethod
    def is_varied(self, y: np.ndarray, people: np.ndarray, n_each: int) -> bool:
        """Whether two sorts of label each have `n_each` people."""

    def unclipped(self) -> Self:
        """For judging: its losses are of the real labels, where a fit tames wild ones."""
        return self

    def are_wild(self, y: np.ndarray) -> np.ndarray:
        """Which labels a fit tames."""
        return np.zeros(len(y), bool)

    def suited_to(self, sample: Sample) -> "Outcome":
        """With the range that other labels would have called for."""
        return self

    def ranked_response(self, y: np.ndarray) -> np.ndarray:
        """The response, in a form that no wild label can dominate."""
        return self.response(y)

    # Cheap labels

    def lean(self, numbers: Numbers, sample: Sample, named: int | None) -> float:
        """How surely a labeller's numbers rise with the score, before any meets a label.

        It is in standard errors. `named` is a class that the column's name mentions.
        """
        return 0.0

    @abstractmethod
    def scale(self, numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int) -> Scale:
        """How to read a labeller's `numbers`, which rise with the score or, by `sign`, fall.

        `paired` holds its number for each of the sample's rows, or NaN.
        """

    def class_scores(self, logs: np.ndarray) -> np.ndarray:
        """Scores from the log of each class's chance, up to a constant: (any, n_classes)."""
        return np.zeros((len(logs), self.n_heads))

    @abstractmethod
    def guesses(self, scores: np.ndarray, numbers: np.ndarray, is_stated: bool) -> np.ndarray:
        """The class's number or the value that a labeller gives each row, or NaN."""

    @abstractmethod
    def pool(self, scores: np.ndarray) -> np.ndarray:
        """One score from several labellers': (n_rows, n_labellers, n_heads)."""

    @abstractmethod
    def consensus(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows on which some labellers' scores settle on a label, and those labels."""

    # Figures and words

    @property
    @abstractmethod
    def words(self) -> Words: ...

    @property
    @abstractmethod
    def sentence(self) -> str:
        """How the label was read."""

    @property
    def levels(self) -> list[Any]:
        """Their names."""
        return self.classes.tolist()

    @property
    def shown(self) -> list[int]:
        """The levels that together say it all."""
        return list(range(len(self.levels)))

    @abstractmethod
    def observed(self, y: np.ndarray) -> np.ndarray:
        """(n_rows, n_levels)"""

    def expected(self, means: np.ndarray) -> np.ndarray:
        """(n_rows, n_levels)"""
        return self.decode(means).reshape(len(means), len(self.levels))

    @property
    def unit(self) -> float:
        """The usual size of a level."""
        return 1.0

    @abstractmethod
    def estimate(self, observed: np.ndarray, sample: Sampling, widening: float) -> Interval:
        """The mean of one level."""

    def allow_for_tail(
        self, found: np.ndarray, part: Sampling, whole: Predictions
    ) -> np.ndarray:
        """A subgroup's expected and observed levels, with ends for what it may have missed."""
        return found

    def blur_levels(self, found: np.ndarray) -> np.ndarray:
        """Expected and observed means of subgroups, so rounded that a file may hold them."""
        return blur(found, self.unit)

    def leading_metrics(self, sample: Sample) -> list[str]:
        """All of them, in the order in which they say most about these labels."""
        return list(self.metrics)

    @abstractmethod
    def misses(self, p: Predictions) -> np.ndarray:
        """Each row's part in the main metric."""

    def calibration_pairs(self, p: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """For each row, what was predicted and what was observed."""
        (level,) = self.shown
        return p.expected[:, level], p.observed[:, level]

    def diagnose(self, p: Predictions) -> dict[str, Any]:
        """The parts of a report that only this outcome has."""
        return {}

    def is_slight(self, ends: np.ndarray, sample: Sample) -> np.ndarray:
        """Which transfer functions of one head hardly change between their two `ends`."""
        raise NotImplementedError

    def turn_curve(self, curve: np.ndarray, reads: str) -> tuple[np.ndarray, bool]:
        """Points of a map for the level that is shown, and whether that reverses their slope.

        The first row holds what the source says, and the second the target's last level.
        """
        return curve, False

    def describe_curve(self, curve: np.ndarray, reads: str) -> dict[str, Any]:
        """What sums up a transfer function of one head, in the user's units."""
        return {}

    @abstractmethod
    def auditor(self, observed: np.ndarray, guesses: Mapping[str, np.ndarray]) -> Auditor:
        """For a table with these levels, NaN where unchecked, and each labeller's guesses."""

    # A decision between two classes

    def facing(self, positive: int | None, threshold: float | None) -> Self:
        """With figures about class number `positive`, flagged from `threshold` upwards."""
        return self

    @property
    def decision(self) -> dict[str, Any]:
        return {"positive_class": None, "threshold": None}

    def count_positive(self, y: np.ndarray) -> int | None:
        return None

    def usual_positive(self, y: np.ndarray, weights: np.ndarray) -> int | None:
        """The class that the command takes as positive, if there is such a thing."""
        return None
