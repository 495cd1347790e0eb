"""What the estimators share."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._comparison.comparison import Watch
from .._data.frames import as_new_rows
from .._data.table import Table
from .._data.vectors import as_vector, refuse_gaps, refuse_other_order
from .._evaluation.evaluation import Evaluation
from .._evaluation.evaluator import Evaluator
from .._evaluation.labelled import Batch
from .._labels.truth import class_number, respell
from .._lazy import is_dask, map_rows
from .._people.belonging import comparable, find_belonging
from .._report.assessment import Assessment
from .._report.report import Report
from .._target.suggestion import draw_informative
from .._threads import serial_blas
from .._warnings import warn


class Estimator(BaseEstimator):
    """An estimator that predicts Dask collections lazily."""

    n_jobs: int | None

    def _lazily(self, method: str, X: Any, like: np.ndarray, **options: Any) -> Any:
        """Workers get a copy with only what prediction needs."""
        slim = object.__new__(type(self))
        slim.__dict__.update(vars(self), n_jobs=1, _assessment=None)
        return map_rows(partial(getattr(slim, method), **options), X, like)


class Classifier(ClassifierMixin, Estimator):
    """A classifier defined by its probabilities."""

    classes_: np.ndarray

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`: (n_rows, n_classes). Lazy if X is."""
        check_is_fitted(self)
        if is_dask(X):
            return self._lazily("predict_proba", X, np.empty((0, len(self.classes_))))
        return self._probabilities(X)

    def predict(self, X: Any) -> Any:
        """The most probable class of each row. Lazy if X is."""
        check_is_fitted(self)
        if is_dask(X):
            return self._lazily("predict", X, self.classes_[:0])
        return self.classes_.take(self._class_numbers(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, with labels in any spelling of `classes_`."""
        guesses = np.asarray(self.predict(X))
        labels = refuse_gaps(as_vector(y, "y", len(guesses), "X"), "y")
        is_right = respell(labels, self.classes_.tolist()) == guesses
        return float(np.average(is_right, weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _probabilities(self, X: Any) -> np.ndarray:
        return self._model.outcome.decode(self._means(X))

    def _class_numbers(self, X: Any) -> np.ndarray:
        return self._probabilities(X).argmax(axis=1)


class Suggestion(NamedTuple):
    """Rows to label next."""

    rows: np.ndarray  # positions in X
    weights: np.ndarray  # to pass as `sample_weight`; uniformly drawn rows have 1


class TableEstimator(Estimator):
    """An estimator that learns from a source and a target table, and reports on it."""

    def report(
        self, pos_label: Any = None, threshold: float = 0.5, by: str | None = None
    ) -> Report:
        """Measure the model on held-out target rows. The first call does the work.

        `pos_label` is the class that precision, recall and thresholds are about. By
        default it is the one that `atl fit` chose, or else the second of `classes_`. A
        row is flagged from `threshold` upwards. `by` names a column whose subgroups to show.
        """
        check_is_fitted(self)
        _check_threshold(threshold)
        positive = self._positive
        if pos_label is not None:
            positive = class_number(pos_label, self._model.outcome.classes.tolist())
        return Report(self._assess().facing(positive, float(threshold)), by)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        by: str | None = None,
        threshold: float = 0.5,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Evaluation:
        """Check the model on new rows: for drift and, given labels, whether it still holds.

        A gap in `y` is a row without a label. `by` names a column of X whose subgroups to
        show. The positive class is that of `report()`. `sample_weight` and `groups` are as in
        `fit`; a row without a label needs no weight.
        """
        check_is_fitted(self)
        _check_threshold(threshold)
        if is_dask(X):
            raise TypeError(
                "evaluate takes rows in memory. Use `atl evaluate` for large files."
            )
        model = self._model
        table = self._new_rows(X)
        given = {"y": y, "sample_weight": sample_weight, "groups": groups}
        vectors = {}
        for role, values in given.items():
            refuse_other_order(values, role, X, "X")
            vectors[role] = (
                None if values is None else as_vector(values, role, table.n_rows, "X")
            )
        subgroups = None if by is None else table.respelled([by]).columns.get(by)
        if by is not None and (y is None or subgroups is None or subgroups.ndim > 1):
            raise ValueError(f"by={by!r} needs labels, and must name a plain column of X.")
        assessment = self._assess().facing(self._positive, float(threshold))
        evaluator = Evaluator(model, assessment, by, self.n_jobs)
        with serial_blas():
            means = model.means(table, self.n_jobs)
            batch = Batch(
                table=table.respelled(model.columns),
                means=means,
                labels=vectors["y"],
                weights=vectors["sample_weight"],
                groups=vectors["groups"],
                by=subgroups,
            )
            evaluator.add(batch)
            return evaluator.finish()

    def suggest(self, X: Any, count: int, random_state: Any = None) -> Suggestion:
        """Draw `count` rows of unlabelled X, favouring those with an uncertain label.

        No two are copies. Nor are two of one person, if there are enough people.
        """
        check_is_fitted(self)
        table = self._table(X)
        spread = self._model.deviations(table, self._model.means(table, self.n_jobs))
        belonging = find_belonging([comparable(table, self._model)])
        units = [belonging.people, belonging.copies]
        return Suggestion(
            *draw_informative(spread, units, count, check_random_state(random_state))
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no more than a file does, so the report's work is done first."""
        state = dict(super().__getstate__())
        if state.get("_assessment") is not None:
            state["_assessment"] = self._assess().published()
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _adopt(
        self,
        model: Any,
        assessment: Assessment | Callable[[], Assessment] | None,
        positive: int | None = None,
    ) -> Self:
        """Take on a fitted model, from `fit` or from a file."""
        self._model = model
        self._assessment = assessment
        self._positive = positive
        self.columns_ = model.columns
        self.left_out_ = dict(model.encoder.left_out)
        self.n_features_in_ = model.encoder.n_columns
        if isinstance(self, Classifier):
            self.classes_ = model.outcome.classes
        self.__dict__.pop("feature_names_in_", None)
        if model.encoder.named:
            self.feature_names_in_ = np.array(model.encoder.names, object)
        return self

    def _state(self) -> tuple[Any, Assessment, int | None]:
        """The arguments of `_adopt`."""
        return self._model, self._assess().published(), self._positive

    def _assess(self) -> Assessment:
        assessment = self._assessment
        if assessment is None:
            raise ValueError("This model was stored as another's source, without its report.")
        if callable(assessment):
            with serial_blas():
                self._assessment = assessment = assessment()  # This lets go of the rows.
        return assessment

    def _new_rows(self, X: Any) -> Table:
        model = self._model
        cheap = [feature.name for feature in model.features if feature.is_cheap_label]
        return as_new_rows(X, model.encoder, model.columns, cheap, owner=type(self).__name__)

    def _table(self, X: Any) -> Table:
        table = self._new_rows(X)
        watch = Watch(self._model, self.n_jobs)
        watch.add(table.respelled(self._model.columns))
        for message in watch.warnings():
            warn(message)
        return table

    def _means(self, X: Any) -> np.ndarray:
        return self._model.means(self._table(X), self.n_jobs)


def _check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise ValueError(f"The threshold must be between 0 and 1, not {threshold}.")


def draw_seed(random_state: Any) -> int:
    """One integer from which all of a fit's randomness follows."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def stated_seed(random_state: Any) -> int | None:
    """What a report can tell its reader to pass, to repeat the fit."""
    return int(random_state) if isinstance(random_state, Integral) else None
