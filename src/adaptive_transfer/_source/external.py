"""The user's own estimator as a source's scorer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.special import softmax
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter

from .._data.encoder import Encoder, Rows
from .._data.frames import is_sparse
from .._data.prose import is_prose
from .._data.scaling import Scaler
from .._data.table import Table, kind_of
from .._data.wide import side_by_side
from .._outcomes import Numbers, Outcome, Sample, of_classes, of_numbers
from .._strings import fold
from .fitting import Learner, SourceRows
from .model import Source
from .overlap import Overlap

_LABEL_SCORE = 1.5  # how much likelier, in logits, the class is that a bare prediction names
_DENSE_WIDTH = 100  # columns that stand for sparse ones
_MOST_CELLS_READ = 20


@dataclass(frozen=True, kw_only=True)
class External:
    """A fitted estimator. A frozen one or a pipeline reads the user's own columns;
    any other reads them encoded, because it may not take text or gaps."""

    estimator: Any
    outcome: Outcome
    names: tuple[str, ...]
    scaler: Scaler | None = None
    reducer: TruncatedSVD | None = None  # of wide columns, if it takes no sparse matrix
    as_array: bool = False
    places: np.ndarray | None = None  # of each of its classes among the outcome's

    importance = None

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        if not len(rows.codes):
            return np.zeros((0, 1, self.outcome.n_heads))
        X = self.input(rows)
        if self.places is None:
            return self.outcome.scores_of(self.estimator.predict(X))[:, None]
        chances = np.zeros((len(rows.codes), len(self.outcome.classes)))
        chances[:, self.places] = _chances(self.estimator, X)
        return self.outcome.scores_of(chances)[:, None]

    def input(self, rows: Rows) -> Any:
        if not self.scaler:
            return _raw_input(self.estimator, rows.table, self.names, self.as_array)
        blocks = (
            [self.reducer.transform(side_by_side(rows.blocks))] if self.reducer else rows.blocks
        )
        return side_by_side([self.scaler.transform(rows.codes), *blocks])


class ExternalLearner(Learner):
    """Fits copies of the user's estimator."""

    def __init__(self, estimator: Any, data: SourceRows) -> None:
        super().__init__(data)
        self.estimator = estimator
        self._raw = any(isinstance(each, Pipeline) for each in _nested(estimator))
        table = data.labelled.table
        names = tuple(name for name in table.columns if name not in data.hidden)
        self._names = _columns_read(estimator, table, names)
        wanted = self.sample.outcome.estimator_type
        if is_classifier(estimator) != (wanted == "classifier"):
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
        roles = self.data.roles
        texts = [n for n in self._names if table.columns[n].dtype == object and self._raw]
        ids = roles.unread if self.encoder.features or roles.prose else {}
        read = [name for name in texts if name not in ids or _has_spaces(table, name)]
        return sorted({*super().uncoded, *read})

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> tuple[External, None]:
        fresh = clone(self.estimator)
        seed = self.data.seed + part
        unseeded = [
            name
            for name, value in fresh.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fresh.set_params(**dict.fromkeys(unseeded, seed))
        external = External(estimator=fresh, outcome=sample.outcome, names=self._names)
        if not self._raw:
            scaler = Scaler.learn(self.rows.codes[sample.rows], self.encoder.categorical)
            external = replace(external, scaler=scaler, reducer=self._reducer(sample, seed))
        rows, weighting = _weighting(fresh, sample)
        X = _safe_indexing(external.input(self.rows), rows)
        fresh.fit(X, sample.outcome.estimator_labels(sample.y[rows]), **weighting)
        return replace(external, places=fresh.classes_ if is_classifier(fresh) else None), None

    def _reducer(self, sample: Sample, seed: int) -> TruncatedSVD | None:
        is_dense = all(isinstance(block, np.ndarray) for block in self.rows.blocks)
        if is_dense or get_tags(self.estimator).input_tags.sparse:
            return None
        wide = side_by_side(self.rows.blocks)[sample.rows]
        return TruncatedSVD(min(_DENSE_WIDTH, *wide.shape), random_state=seed).fit(wide)


def _weighting(estimator: Any, sample: Sample) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows to fit, and the argument that weights them. Without one, rows are redrawn."""
    rows = sample.rows
    weights = sample.weights[rows]
    if not np.ptp(weights):
        return rows, {}
    last = estimator
    argument = "sample_weight"
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        argument = f"{name}__{argument}"
    if has_fit_parameter(last, "sample_weight"):
        return rows, {argument: weights / weights.mean()}
    return sample.draw(len(rows)), {}


def frozen_source(name: str, estimator: Any, table: Table) -> Source:
    """A fitted estimator, taken as it is. `table` holds the columns that it may read."""
    known = list(getattr(estimator, "feature_names_in_", ()))
    # LightGBM writes spaces as underscores, and makes up names for an array's columns.
    spelled = {fold(column).replace(" ", "_"): column for column in table.columns}
    as_array = known == [f"Column_{i}" for i in range(len(known))]
    names = tuple(n if n in table.columns else spelled.get(fold(n), n) for n in known)
    if as_array:
        names = _columns_read(estimator, table, tuple(table.columns))
    places = None
    if is_classifier(estimator):
        classes, places = np.unique(estimator.classes_, return_inverse=True)
        outcome = of_classes(classes)
    else:
        guesses = estimator.predict(_raw_input(estimator, table, names, as_array))
        outcome = of_numbers(Numbers.simple(np.ravel(guesses).astype(float)))
    scorer = External(
        estimator=estimator, outcome=outcome, names=names, as_array=as_array, places=places
    )
    encoder = Encoder(names, named=True, features=(), left_out={})
    return Source(name, outcome, encoder, scorers=(scorer,), n_rows=0)


def _chances(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    if hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(X)
    else:
        margins = _LABEL_SCORE * (estimator.predict(X)[:, None] == estimator.classes_)
    return softmax(
        np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, axis=1
    )


def _nested(estimator: Any) -> Iterator[Any]:
    """The estimator, and those that it wraps."""
    yield estimator
    yield from estimator.get_params(deep=True).values()


def _reads_texts(estimator: Any) -> bool:
    """Whether it starts with a vectoriser, which takes a list of texts and no table."""
    pipeline = next((each for each in _nested(estimator) if isinstance(each, Pipeline)), None)
    if pipeline is None or isinstance(first := pipeline.steps[0][1], str | None):
        return False
    parts = [part for _, part in getattr(first, "transformer_list", [("", first)])]
    return any(
        hasattr(part, "build_analyzer") or _reads_texts(part)
        for part in parts
        if not isinstance(part, str)
    )


def _columns_read(estimator: Any, table: Table, names: tuple[str, ...]) -> tuple[str, ...]:
    if not _reads_texts(estimator):
        return names
    texts = [name for name in names if kind_of(table.columns[name]) == "category"]
    prose = [name for name in texts if is_prose(table, name)] or texts
    if len(prose) != 1:
        raise ValueError(
            f"source_estimator reads one column of text, but X has {prose or 'none'}. "
            "Start its "
            "pipeline with a ColumnTransformer that names the column."
        )
    return tuple(prose)


def _has_spaces(table: Table, name: str) -> bool:
    return any(" " in text for text in table.factors(name)[0][:_MOST_CELLS_READ])


def _raw_input(estimator: Any, table: Table, names: tuple[str, ...], as_array: bool) -> Any:
    if absent := set(names) - set(table.columns):
        raise ValueError(f"source_estimator needs the column {min(absent)!r}.")
    if _reads_texts(estimator):
        return [text or "" for text in table.columns[names[0]]]
    columns = _original_columns(table, names)
    if table.positions is not None:
        columns = _safe_indexing(columns, table.positions)
    return np.asarray(columns) if as_array and not is_sparse(table) else columns


def _original_columns(table: Table, names: tuple[str, ...]) -> Any:
    original = table.original
    places = [table.origins[name] for name in names]
    if nw.dependencies.is_into_dataframe(original):
        frame = nw.from_native(original)[:, places]
        titles = dict(zip(frame.columns, names, strict=True)) if table.named else {}
        return frame.rename(titles).to_native()
    if not isinstance(original, Mapping):
        return original if is_sparse(table) else np.asarray(original)[:, places]
    values = [list(original.values())[place] for place in places]
    # Only a dataframe can carry the names, and a pipeline that picks some has met one.
    backend: Any = next(filter(find_spec, ("pandas", "polars")), None)
    if backend is None or not table.named:
        return np.column_stack(values)
    return nw.from_dict(dict(zip(names, values, strict=True)), backend=backend).to_native()
