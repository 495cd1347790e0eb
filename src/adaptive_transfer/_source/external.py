"""The user's own estimator as a source's scorer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from .._data.encoder import Encoder, Rows
from .._data.frames import is_sparse
from .._data.sample import Sample
from .._data.scaling import Scaler
from .._data.table import Table
from .._data.wide import side_by_side
from .._outcomes import Number, Outcome, of_classes
from .._outcomes.base import LEAST_LIKELIHOOD
from .._strings import fold
from .fitting import Learner, SourceRows
from .model import Source
from .overlap import Overlap

_LABEL_SCORE = 1.5  # how much likelier, in logits, the class is that a bare prediction names


@dataclass(frozen=True)
class External:
    """A fitted estimator. A frozen one or a pipeline reads the user's own columns;
    any other reads them encoded, because it may not take text or gaps."""

    estimator: Any
    outcome: Outcome
    names: tuple[str, ...]
    scaler: Scaler | None = None
    as_array: bool = False
    classes: np.ndarray | None = None  # the outcome's number of each of the estimator's

    importance = None
    stored_rows = 0

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        outcome = self.outcome
        if not len(rows.codes):
            return np.zeros((0, 1, outcome.n_heads))
        if self.classes is None:
            found = np.ravel(self.estimator.predict(self.input(rows)))
            return outcome.bound(outcome.link(outcome.response(found)))[:, None]
        each = np.full((len(rows.codes), len(outcome.classes)), np.log(LEAST_LIKELIHOOD))
        each[:, self.classes] = self._class_scores(self.input(rows))
        return outcome.bound(np.diff(each) if outcome.n_heads == 1 else each)[:, None]

    def input(self, rows: Rows) -> Any:
        if self.scaler:
            return side_by_side([self.scaler.transform(rows.codes), *rows.blocks])
        columns = _original_columns(rows.table, self.names)
        return np.asarray(columns) if self.as_array and not is_sparse(rows.table) else columns

    def _class_scores(self, X: Any) -> np.ndarray:
        estimator = self.estimator
        if hasattr(estimator, "predict_proba"):
            return np.log(
                estimator.predict_proba(X).clip(LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD)
            )
        if hasattr(estimator, "decision_function"):
            margins = estimator.decision_function(X)
            return np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins
        return _LABEL_SCORE * (estimator.predict(X)[:, None] == estimator.classes_)


class ExternalLearner(Learner):
    """Fits copies of the user's estimator."""

    def __init__(self, estimator: Any, data: SourceRows) -> None:
        super().__init__(data)
        self.estimator = estimator
        self._raw = any(isinstance(e, Pipeline) for e in _nested(estimator))
        self._names = tuple(
            name for name in data.labelled.table.columns if name not in data.hidden
        )
        if is_classifier(estimator) == isinstance(self.sample.outcome, Number):
            wanted = "regressor" if is_classifier(estimator) else "classifier"
            raise ValueError(
                f"For the labels in y_source, source_estimator must be a {wanted}."
            )

    @property
    def can_learn(self) -> bool:
        return bool(self._names) if self._raw else super().can_learn

    @property
    def uncoded(self) -> list[str]:
        """A pipeline may read any text. Ids differ between copies of a row, as a rule."""
        table = self.rows.table
        coded = {feature.name for feature in self.encoder.features}
        texts = [n for n in self._names if table.columns[n].dtype == object and self._raw]
        ids = self.data.roles.ids if coded or self.data.roles.prose else {}
        return sorted(
            {*super().uncoded, *(n for n in texts if n not in ids or _has_spaces(table, n))}
        )

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> External:
        fresh = clone(self.estimator)
        rows = sample.rows
        outcome = sample.outcome
        unseeded = [
            name
            for name, value in fresh.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fresh.set_params(**dict.fromkeys(unseeded, self.data.seed + part))
        scaler = (
            None if self._raw else Scaler.learn(self.rows.codes[rows], self.encoder.categorical)
        )
        X = _safe_indexing(External(fresh, outcome, self._names, scaler).input(self.rows), rows)
        fresh.fit(
            X, sample.y[rows] if isinstance(outcome, Number) else sample.y[rows].astype(int)
        )
        return External(
            fresh, outcome, self._names, scaler, False, getattr(fresh, "classes_", None)
        )


def frozen_source(name: str, estimator: Any, table: Table) -> Source:
    """A fitted estimator, taken as it is. `table` holds the columns that it may read."""
    known = getattr(estimator, "feature_names_in_", None)
    # LightGBM writes spaces as underscores, and makes up names for an array's columns.
    spelled = {fold(column).replace(" ", "_"): column for column in table.columns}
    if known is None or list(known) == [f"Column_{i}" for i in range(len(known))]:
        names = tuple(table.columns)
        known = None
    else:
        names = tuple(n if n in table.columns else spelled.get(fold(n), n) for n in known)
    if is_classifier(estimator):
        classes, numbers = np.unique(estimator.classes_, return_inverse=True)
        scorer = External(estimator, of_classes(classes), names, None, known is None, numbers)
    else:
        columns = _original_columns(table, names)
        guesses = estimator.predict(
            np.asarray(columns) if known is None and not is_sparse(table) else columns
        )
        scorer = External(
            estimator, Number.learn(np.ravel(guesses)), names, None, known is None
        )
    return Source(name, scorer.outcome, Encoder(names, True, (), {}), (scorer,), 0)


def _nested(estimator: Any) -> Iterator[Any]:
    """The estimator, and those that it wraps."""
    yield estimator
    yield from estimator.get_params(deep=True).values()


def _has_spaces(table: Table, name: str) -> bool:
    return any(" " in text for text in table.factors(name)[0][:20])


def _original_columns(table: Table, names: tuple[str, ...]) -> Any:
    if absent := set(names) - set(table.columns):
        raise ValueError(f"source_estimator needs the column {min(absent)!r}.")
    original = table.original
    places = [table.origins[name] for name in names]
    if nw.dependencies.is_into_dataframe(original):
        frame = nw.from_native(original)[:, places]
        renamed = (
            frame.rename(dict(zip(frame.columns, names, strict=True))) if table.named else frame
        )
        columns = renamed.to_native()
    elif isinstance(original, Mapping):
        columns = np.column_stack([list(original.values())[place] for place in places])
    else:
        columns = original if is_sparse(table) else np.asarray(original)[:, places]
    return columns if table.positions is None else _safe_indexing(columns, table.positions)
