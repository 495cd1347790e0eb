"""The recommended estimators."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._data.table import Table
from .._labels.outcome import Labels, find_classes, find_number
from .._lazy import is_dask
from .._outcomes import Outcome
from .._report.recording import Origin
from .._report.transfer import assess_transfer
from .._samples import Given, check_samples, check_tables
from .._source.external import ExternalLearner, frozen_source
from .._source.fitting import Learner
from .._source.model import Source
from .._source.shared import inherit_fingerprints, own_fingerprints, receive, whole_source
from .._source.stage import score_sources
from .._target.fitting import fit_target, prepare_target
from .._target.model import TransferModel
from .._threads import serial_blas
from .base import Classifier, TableEstimator, draw_seed, stated_seed


class TransferEstimator(TableEstimator):
    """The three stages, for any outcome."""

    __metadata_request__fit = dict.fromkeys(Given._fields[2:], True)

    _name: ClassVar[str]

    def __init__(
        self,
        *,
        source_estimator: Any = None,
        proxy_feature: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.source_estimator = source_estimator
        self.proxy_feature = proxy_feature
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        X_source: Any = None,
        y_source: Any = None,
        source_names: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        groups_source: Any = None,
        time: Any = None,
        sample_weight_source: Any = None,
    ) -> Self:
        """Fit on target rows X, y and source rows X_source, y_source.

        Parameters
        ----------
        X, y : table and labels, or None
            The rows with true labels.
        X_source, y_source : table and labels, or None
            The rows with cheap or borrowed labels. They may be Dask collections.
            `y_source` may be a table with a column for each labeller. A gap, or an answer
            that names no class, is an abstention.
        source_names : array-like of shape (n_source_rows,), optional
            Which source each source row came from.
        sample_weight, sample_weight_source : array-like, optional
            Sampling weights: 1 / the chance that a row is in its sample, on any scale. A row
            of weight 0 is left out.
        groups, groups_source : array-like, optional
            Ids, such as patients, that may repeat within and between the samples. Copies
            of a row, and a column of ids, are found without them.
        time : array-like of shape (n_rows,), optional
            When each target row was observed, as dates or numbers. The report then
            measures on later rows than were fitted.
        """
        given = Given(
            X,
            y,
            X_source=X_source,
            y_source=y_source,
            source_names=source_names,
            sample_weight=sample_weight,
            groups=groups,
            groups_source=groups_source,
            time=time,
            sample_weight_source=sample_weight_source,
        )
        seed = draw_seed(self.random_state)
        frozen = self._frozen(has_rows=X_source is not None)
        learner, given = self._learner(given, bool(frozen), seed)
        tables = check_tables(given, self.proxy_feature, _categories_of(frozen))

        with serial_blas():
            received = {
                source.name: receive(source, tables.target, self.n_jobs)
                for source in _as_sources(frozen, tables.visible)
            }
            lent = [scored.as_received for scored in received.values()]
            samples = check_samples(given, tables, self._find_outcome, lent, n_jobs=self.n_jobs)
            seen = inherit_fingerprints(_models_of(frozen), samples.target)
            sources = score_sources(samples, received, learner, seed, self.n_jobs)
            target = prepare_target(samples, sources, seed, self.n_jobs)
            model, cross_fitted = fit_target(target)
        model = replace(model, fingerprints=(*seen, *own_fingerprints(samples, model.columns)))
        origin = Origin(self._name, stated_seed(self.random_state))
        return self._adopt(model, partial(assess_transfer, target, model, cross_fitted, origin))

    def _find_outcome(self, labels: Labels) -> Outcome:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _frozen(self, has_rows: bool) -> dict[str, Any]:
        """The sources that come as fitted models, by name."""
        given = self.source_estimator
        if isinstance(given, FrozenEstimator):
            return {"model" if has_rows else "source": given.estimator}
        named = given if isinstance(given, Mapping) else {}
        unfrozen = [each for each in named.values() if not isinstance(each, FrozenEstimator)]
        if unfrozen or (given is not None and not named and not has_rows):
            raise ValueError(
                "source_estimator needs X_source and y_source. If it is already fitted, "
                "wrap it in sklearn.frozen.FrozenEstimator, and so each model in a dict."
            )
        return {str(name): named[name].estimator for name in sorted(named, key=str)}

    def _learner(self, given: Given, is_frozen: bool, seed: int) -> tuple[Any, Given]:
        """Who learns from the source's rows, and those of them that are in memory."""
        estimator = None if is_frozen else self.source_estimator
        if not is_dask(given.X_source):
            return Learner if estimator is None else partial(ExternalLearner, estimator), given
        from .._source.distributed import DaskLearner, DaskRows

        if estimator is not None or given.source_names is not None:
            raise ValueError("A Dask source takes no source_estimator or source_names.")
        remote = DaskRows(given, seed)
        return partial(DaskLearner, remote), given._replace(**remote.sample)

    def _adopt(
        self, model: TransferModel, assessment: Any, positive: int | None = None
    ) -> Self:
        names = [candidate.name for candidate in model.mixture.candidates]
        self.weights_ = dict(zip(names, model.mixture.weights.tolist(), strict=True))
        return super()._adopt(model, assessment, positive)


class TransferClassifier(Classifier, TransferEstimator):
    """The best classifier for a few true labels, given many cheap or borrowed ones.

    A blend of learners scores each row on the source's terms. A tree of transfer
    functions, averaged over partitions, turns that score into target probabilities.
    Cross-fitted log loss then weights the tree against corrected versions of it and
    against models that ignore the source. There is nothing to tune.

    Parameters
    ----------
    source_estimator : estimator, dict or None, default=None
        Learns the source in place of the built-in blend. One that is already fitted,
        wrapped in `sklearn.frozen.FrozenEstimator`, needs no source rows. A dict names
        several such models.
    proxy_feature : str, int, list or None, default=None
        The names or positions of columns that hold a cheap label or score and are known
        at prediction too. The source model does not see them.
    classes : list or None, default=None
        Every class, where the true labels may not show them all.
    random_state : int, RandomState or None, default=None
        Seeds the learners, and the source's folds.
    n_jobs : int or None, default=None
        Threads. None means 1, and -1 means every core.

    Attributes
    ----------
    classes_ : ndarray
        `classes`, sorted, or else the target's labels. If those are more than two, a
        source's further class joins where the target could have missed it by chance.
    weights_ : dict of str to float
        The weight of each candidate in the model.
    columns_ : dict of str to str
        Each column that is used, and how it is read.
    left_out_ : dict of str to str
        Each column that is not used, and why.

    Examples
    --------
    >>> from adaptive_transfer.datasets import two_cells
    >>> data = two_cells().sample(n_source=5000, n_target=600, random_state=0)
    >>> model = TransferClassifier(random_state=0).fit(**data)
    >>> model.predict([[0.125, 0.8], [0.375, 0.2]])
    array([1, 0])
    >>> model.report().to_dict()["relevance"]
    'related'
    """

    _name = "TransferClassifier"

    def __init__(
        self,
        *,
        source_estimator: Any = None,
        proxy_feature: Any = None,
        classes: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            source_estimator=source_estimator,
            proxy_feature=proxy_feature,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.classes = classes

    def _find_outcome(self, labels: Labels) -> Outcome:
        return find_classes(labels, self.classes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = True
        return tags


class TransferRegressor(RegressorMixin, TransferEstimator):
    """The best predictor of a number from a few true values and many cheap or borrowed ones.

    It has the stages, parameters and attributes of `TransferClassifier`, but for its classes.
    The source's outcome may be in other units, on another scale, or classes.

    Examples
    --------
    >>> from adaptive_transfer.datasets import rents
    >>> data = rents().sample(n_source=2000, n_target=100, random_state=0)
    >>> model = TransferRegressor(random_state=0).fit(**data)
    >>> model.predict_interval(data["X"], level=0.9).shape
    (100, 2)
    """

    _name = "TransferRegressor"

    def _find_outcome(self, labels: Labels) -> Outcome:
        return find_number(labels)

    def predict(self, X: Any) -> Any:
        """The expected value of each row. Lazy if X is."""
        check_is_fitted(self)
        if is_dask(X):
            return self._lazily("predict", X, np.empty(0))
        return self._model.outcome.decode(self._means(X))

    def predict_interval(self, X: Any, level: float = 0.9) -> Any:
        """Bounds that hold a share `level` of the true values: (n_rows, 2). Lazy if X is."""
        check_is_fitted(self)
        if not 0 < level < 1:
            raise ValueError(f"The level must be between 0 and 1, not {level}.")
        if is_dask(X):
            return self._lazily("predict_interval", X, np.empty((0, 2)), level=level)
        table = self._table(X)
        return self._model.interval(table, self._model.means(table, self.n_jobs), level)


def _models_of(frozen: dict[str, Any]) -> dict[str, TransferModel]:
    return {n: each._model for n, each in frozen.items() if isinstance(each, TransferEstimator)}


def _categories_of(frozen: dict[str, Any]) -> list[str]:
    """The columns in which a source that comes as a model knows levels by their text."""
    kinds = [model.columns for model in _models_of(frozen).values()]
    return [name for each in kinds for name, kind in each.items() if kind == "category"]


def _as_sources(frozen: dict[str, Any], table: Table) -> Iterator[Source]:
    """A model of ours that has had no true labels is opened up into its own sources."""
    for name, estimator in frozen.items():
        if not isinstance(estimator, TransferEstimator):
            yield frozen_source(name, estimator, table)
        elif (model := estimator._model).n_labels:
            yield whole_source(name, model)
        else:
            several = len(model.sources) > 1
            yield from (
                replace(s, name=f"{name}: {s.name}" if several else name) for s in model.sources
            )
