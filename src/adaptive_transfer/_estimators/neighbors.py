"""Lepski's rule alone."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.features import LARGEST_VALUE
from .._data.frames import as_table
from .._data.vectors import as_vector, refuse_gaps
from .._inference.sampling import Sampling
from .._kernels.index import NeighborIndex, to_residuals
from .._labels.outcome import Labels, find_classes
from .._labels.truth import encode_truth
from .._paper.lepski import LepskiRule
from .base import Classifier

_STATE = {"classes_", "n_features_in_", "feature_names_in_", "_rule"}


class AdaptiveNeighborsClassifier(Classifier):
    """Nearest neighbours, with as many for each query as it takes to be sure.

    Order the rows by distance from a query, and let S_r be the sum of y_i - h_i over
    the nearest r. The rule stops at the first r with |S_r| > sigma * sqrt(r), or at the
    last row, and predicts the second class if S_r >= 0.

    The result is exactly that of the literal rule, where distance is the float64 sum of
    squared differences in column order, ties go to the earlier row, and thresholds are
    rounded to multiples of 2^-30.

    Parameters
    ----------
    sigma : float, default=1.0
        The evidence needed to stop. Larger values use more neighbours.
    shuffle : bool, default=True
        Shuffle the rows, so that ties in a file sorted by label favour neither class.
    random_state : int, RandomState or None, default=None
        Seeds the shuffle.
    n_jobs : int or None, default=None
        Threads for prediction. None means 1, and -1 means every core.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [0, 0, 0, 1, 1, 1]
    >>> model = AdaptiveNeighborsClassifier(sigma=0.75).fit(X, y)
    >>> model.predict([[0.2], [4.9]]), model.neighbor_counts([[0.2], [4.9]])
    (array([0, 1]), array([3, 3]))
    """

    __metadata_request__fit = {"thresholds": True}  # noqa: RUF012

    _rule: LepskiRule

    def __init__(
        self,
        sigma: float = 1.0,
        *,
        shuffle: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.sigma = sigma
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, thresholds: Any = 0.5) -> Self:
        """Store the rows, which must be numeric and are not scaled.

        `thresholds` is h: a number in [0, 1], or one for each row.
        """
        if not (isinstance(self.sigma, Real) and self.sigma > 0):
            raise ValueError(f"sigma must be a positive number, not {self.sigma!r}.")
        X = self._as_points(X, reset=True)
        y = refuse_gaps(as_vector(y, "y", len(X), "X"), "y")
        outcome = find_classes(Labels(y, Sampling.uniform(len(y))), most=2)
        if np.ndim(thresholds):
            thresholds = as_vector(thresholds, "thresholds", len(X), "X")
        if not np.all((np.asarray(thresholds) >= 0) & (np.asarray(thresholds) <= 1)):
            raise ValueError("thresholds must be between 0 and 1.")
        residuals = to_residuals(encode_truth(y, outcome), thresholds)
        order = np.arange(len(X))
        if self.shuffle:
            check_random_state(self.random_state).shuffle(order)
        rule = LepskiRule(NeighborIndex(X[order]), residuals[order], float(self.sigma))
        rule.prepare()
        self.classes_ = outcome.classes
        self._rule = rule
        return self

    def neighbor_counts(self, X: Any) -> np.ndarray:
        """The number of neighbours at which the rule stops for each row."""
        check_is_fitted(self, "classes_")
        return self._rule.stop(self._as_points(X), self.n_jobs)[0]

    def _probabilities(self, X: Any) -> np.ndarray:
        chances = self._rule.probability(self._as_points(X), self.n_jobs)
        return np.column_stack([1 - chances, chances])

    def _class_numbers(self, X: Any) -> np.ndarray:
        return self._rule.says_one(self._as_points(X), self.n_jobs)

    def _adopt(self, state: dict[str, Any], *_: None) -> None:
        self.__dict__.update({name: state[name] for name in _STATE if name in state})

    def _state(self) -> tuple[dict[str, Any], None, None]:
        return (
            {name: vars(self)[name] for name in sorted(_STATE) if name in vars(self)},
            None,
            None,
        )

    def _as_points(self, X: Any, reset: bool = False) -> np.ndarray:
        names = list(getattr(self, "feature_names_in_", []))
        if not reset and sorted(names) == sorted(map(str, getattr(X, "columns", [0]))):
            X = X[names]
        points = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)
        if not -LARGEST_VALUE <= points.min() <= points.max() <= LARGEST_VALUE:
            row, column = np.argwhere(~(np.abs(points) <= LARGEST_VALUE))[0]
            raise ValueError(
                f"Column {list(as_table(X).columns)[column]!r} holds "
                f"{points[row, column]} at row {row}. Distances need values that are "
                f"not NaN, infinity or past {LARGEST_VALUE}."
            )
        return points
