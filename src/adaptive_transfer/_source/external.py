"""The user's own classifier as the source score."""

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

from .._data.scaling import Scaler
from .._sampling import Sample
from .blend import LARGEST_LOGIT


@dataclass(frozen=True)
class Rows:
    """Rows as codes of the shared features, and as the user gave them."""

    codes: np.ndarray
    given: Any
    names: tuple[str, ...]  # of the columns of `given`

    def columns(self, names: tuple[str, ...]) -> Any:
        if nw.dependencies.is_into_dataframe(self.given):
            frame = nw.from_native(self.given)
            if set(names) <= set(frame.columns):
                return frame.select(*names).to_native()
        if absent := set(names) - set(self.names):
            raise ValueError(f"source_estimator needs the column {min(absent)!r}.")
        if isinstance(self.given, Mapping):
            return np.column_stack([self.given[name] for name in names])
        return np.asarray(self.given)[:, [self.names.index(name) for name in names]]


@dataclass(frozen=True)
class External:
    """A fitted classifier. A frozen one or a pipeline reads the user's own columns;
    any other reads them encoded, because it may not take text or gaps."""

    estimator: Any
    names: tuple[str, ...]
    scaler: Scaler | None
    sign: int = 1  # -1 if its second class is our first

    @classmethod
    def adopt(cls, estimator: Any, names: tuple[str, ...], classes: np.ndarray) -> "External":
        """Take a frozen classifier as it is."""
        theirs, ours = list(estimator.classes_), classes.tolist()
        if theirs not in (ours, ours[::-1]):
            raise ValueError(
                f"source_estimator's labels {theirs} are named unlike the target's {ours}."
            )
        names = tuple(getattr(estimator, "feature_names_in_", names))
        return cls(estimator, names, None, 1 if theirs == ours else -1)

    @classmethod
    def fit(
        cls,
        estimator: Any,
        source: Rows,
        sample: Sample,
        names: tuple[str, ...],
        categorical: np.ndarray,
        seed: int,
    ) -> "External":
        fresh, rows = clone(estimator), sample.rows
        unseeded = [
            name
            for name, value in fresh.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fresh.set_params(**dict.fromkeys(unseeded, seed))
        raw = isinstance(estimator, Pipeline)
        scaler = None if raw else Scaler.learn(source.codes[rows], categorical)
        external = cls(fresh, names, scaler)
        fresh.fit(_safe_indexing(external._input(source), rows), sample.y[rows].astype(int))
        return external

    def read(self, rows: Rows) -> np.ndarray:
        """The score of each row, as one column."""
        if not len(rows.codes):
            return np.zeros((0, 1))
        X, estimator = self._input(rows), self.estimator
        if hasattr(estimator, "predict_proba"):
            score = logit(estimator.predict_proba(X)[:, 1].clip(1e-3, 1 - 1e-3))
        elif hasattr(estimator, "decision_function"):
            score = estimator.decision_function(X)
        else:
            score = np.where(estimator.predict(X) == estimator.classes_[1], 1.5, -1.5)
        return self.sign * score.clip(-LARGEST_LOGIT, LARGEST_LOGIT).reshape(-1, 1)

    def _input(self, rows: Rows) -> Any:
        if self.scaler:
            return self.scaler.transform(rows.codes)
        nameless = is_frozen(self.estimator) and not hasattr(
            self.estimator, "feature_names_in_"
        )
        return np.asarray(rows.columns(self.names)) if nameless else rows.columns(self.names)


def is_frozen(estimator: Any) -> bool:
    return isinstance(estimator, FrozenEstimator)
