"""The user's own estimator as a source's scorer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from .._data.encoder import Encoder, Rows
from .._data.sample import Sample
from .._data.scaling import Scaler
from .._data.table import Table
from .._outcomes import Binary
from .._outcomes.base import LARGEST_SCORE
from .fitting import Learner, SourceRows
from .model import Source
from .overlap import Overlap


@dataclass(frozen=True)
class External:
    """A fitted classifier. A frozen one or a pipeline reads the user's own columns;
    any other reads them encoded, because it may not take text or gaps."""

    estimator: Any
    names: tuple[str, ...]
    scaler: Scaler | None
    sign: int = 1  # -1 if its second class is our first

    importance = None

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        if not len(rows.codes):
            return np.zeros((0, 1, 1))
        X, estimator = self.input(rows), self.estimator
        if hasattr(estimator, "predict_proba"):
            score = logit(estimator.predict_proba(X)[:, 1].clip(1e-3, 1 - 1e-3))
        elif hasattr(estimator, "decision_function"):
            score = estimator.decision_function(X)
        else:
            score = np.where(estimator.predict(X) == estimator.classes_[1], 1.5, -1.5)
        return self.sign * score.clip(-LARGEST_SCORE, LARGEST_SCORE).reshape(-1, 1, 1)

    def input(self, rows: Rows) -> Any:
        if self.scaler:
            return self.scaler.transform(rows.codes)
        columns = _original_columns(rows.table, self.names)
        nameless = is_frozen(self.estimator) and not hasattr(
            self.estimator, "feature_names_in_"
        )
        return np.asarray(columns) if nameless else columns


class ExternalLearner(Learner):
    """Fits copies of the user's estimator."""

    def __init__(self, estimator: Any, data: SourceRows) -> None:
        super().__init__(data)
        self.estimator = estimator

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> External:
        fresh, rows, data = clone(self.estimator), sample.rows, self.data
        unseeded = [
            name
            for name, value in fresh.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fresh.set_params(**dict.fromkeys(unseeded, data.seed + part))
        raw = isinstance(fresh, Pipeline)
        scaler = None if raw else Scaler.learn(data.rows.codes[rows], data.encoder.categorical)
        external = External(fresh, data.visible, scaler)
        fresh.fit(_safe_indexing(external.input(data.rows), rows), sample.y[rows].astype(int))
        return external


def frozen_source(estimator: Any, names: tuple[str, ...], outcome: Binary) -> Source:
    """A fitted classifier, taken as it is."""
    theirs, ours = list(estimator.classes_), outcome.classes.tolist()
    if theirs not in (ours, ours[::-1]):
        raise ValueError(
            f"source_estimator's labels {theirs} are named unlike the target's {ours}."
        )
    names = tuple(getattr(estimator, "feature_names_in_", names))
    scorer = External(estimator, names, None, 1 if theirs == ours else -1)
    return Source("source", outcome, Encoder(names, True, (), {}), (scorer,))


def is_frozen(estimator: Any) -> bool:
    return isinstance(estimator, FrozenEstimator)


def _original_columns(table: Table, names: tuple[str, ...]) -> Any:
    if nw.dependencies.is_into_dataframe(table.original):
        frame = nw.from_native(table.original)
        if set(names) <= set(frame.columns):
            return frame.select(*names).to_native()
    if absent := set(names) - set(table.columns):
        raise ValueError(f"source_estimator needs the column {min(absent)!r}.")
    if isinstance(table.original, Mapping):
        return np.column_stack([table.original[name] for name in names])
    return np.asarray(table.original)[:, [list(table.columns).index(name) for name in names]]
