"""What the estimators share."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._data.labels import positive_index
from .._lazy import is_dask, map_rows
from .._report.evidence import Evidence
from .._report.report import Report
from .._selection.suggestion import draw_informative
from .._threads import serial_blas


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier defined by its probability of the second class."""

    classes_: np.ndarray
    n_jobs: int | None

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`: (n_rows, 2). Lazy if X is."""
        check_is_fitted(self, "classes_")
        if is_dask(X):
            return map_rows(self._portable().predict_proba, X, np.empty((0, 2)))
        probability = self._probability(X)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> Any:
        """The more probable class of each row. Lazy if X is."""
        check_is_fitted(self, "classes_")
        if is_dask(X):
            return map_rows(self._portable().predict, X, self.classes_[:0])
        return self.classes_.take(self._says_second(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _probability(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _says_second(self, X: Any) -> np.ndarray:
        return self._probability(X) > 0.5

    def _portable(self) -> "BinaryClassifier":
        """A copy to send to workers, with only what prediction needs."""
        slim = copy.copy(self)
        slim.__dict__.update(n_jobs=1, _evidence=None)
        return slim


class Suggestion(NamedTuple):
    """Rows to label next."""

    rows: np.ndarray  # positions in X
    weights: np.ndarray  # to pass as `sample_weight`; uniformly drawn rows have 1


class TableClassifier(BinaryClassifier):
    """A classifier that learns from a source and a target table, and reports on it."""

    def report(self, pos_label: Any = None, threshold: float = 0.5) -> Report:
        """Measure the model on held-out target rows. The first call does the work.

        `pos_label` is the class that precision, recall and thresholds are about, by
        default the second of `classes_`. A row is flagged from `threshold` upwards.
        """
        check_is_fitted(self, "classes_")
        if not 0 < threshold < 1:
            raise ValueError(f"The threshold must be between 0 and 1, not {threshold}.")
        positive = 1 if pos_label is None else positive_index(self.classes_, pos_label)
        return Report(self._gather_evidence(), self.classes_, positive, float(threshold))

    def suggest(self, X: Any, count: int, random_state: Any = None) -> Suggestion:
        """Draw `count` rows of unlabelled X, favouring those with an uncertain label."""
        probabilities = self.predict_proba(X)[:, 1]
        random = check_random_state(random_state)
        return Suggestion(*draw_informative(probabilities, count, random))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _adopt(self, model: Any, evidence: Evidence | Callable[[], Evidence]) -> None:
        """Take on a fitted model, from `fit` or from a file."""
        self._model, self._evidence = model, evidence
        self.classes_, self.left_out_ = model.classes, dict(model.encoder.left_out)
        self.n_features_in_ = len(model.encoder.names)
        self.__dict__.pop("feature_names_in_", None)
        if model.encoder.named:
            self.feature_names_in_ = np.array(model.encoder.names, object)

    def _gather_evidence(self) -> Evidence:
        evidence = self._evidence
        if not isinstance(evidence, Evidence):
            with serial_blas():
                self._evidence = evidence = evidence()  # This lets go of the rows.
        return evidence

    def _probability(self, X: Any) -> np.ndarray:
        return self._model.probability(X, self.n_jobs)
