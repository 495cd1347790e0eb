"""The recommended estimator."""

from functools import partial
from typing import Any, Self

from .._data.samples import check_samples
from .._lazy import is_dask
from .._report.transfer import assess_transfer
from .._source.external import ExternalLearner, is_frozen
from .._source.fitting import Learner
from .._target.fitting import fit_target, score_target
from .._target.model import TransferModel
from .._threads import serial_blas
from .base import Classifier, TableEstimator, draw_seed


class TransferClassifier(Classifier, TableEstimator):
    """The best classifier for a few true labels, given many cheap or borrowed ones.

    A blend of learners scores each row on the source's terms. A tree of transfer
    functions, averaged over partitions, turns that score into a target probability.
    Cross-fitted log loss then weights the tree against corrected versions of it and
    against models that ignore the source. There is nothing to tune.

    Parameters
    ----------
    source_estimator : classifier or None, default=None
        Learns the source in place of the built-in blend. One that is already fitted,
        wrapped in `sklearn.frozen.FrozenEstimator`, needs no source rows.
    proxy_feature : str, int or None, default=None
        The name or position of a column that holds the cheap label or score and is
        known at prediction too. The source model does not see it.
    random_state : int, RandomState or None, default=None
        Seeds the folds and the learners.
    n_jobs : int or None, default=None
        Threads. None means 1, and -1 means every core.

    Attributes
    ----------
    weights_ : dict of str to float
        The weight of each candidate in the model.
    left_out_ : dict of str to str
        Each column that is not used, and why.

    Examples
    --------
    >>> from adaptive_transfer.datasets import two_cells
    >>> data = two_cells().sample(n_source=5000, n_target=600, random_state=0)
    >>> model = TransferClassifier(random_state=0).fit(**data)
    >>> model.predict([[0.125, 0.8], [0.375, 0.2]])
    array([1, 0])
    >>> model.report().to_dict()["verdict"]
    'helps'
    """

    __metadata_request__fit = dict.fromkeys(
        ("X_source", "y_source", "source_names", "sample_weight", "groups", "groups_source"),
        True,
    )

    def __init__(
        self,
        *,
        source_estimator: Any = None,
        proxy_feature: str | int | None = None,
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
    ) -> Self:
        """Fit on target rows X, y and source rows X_source, y_source.

        Parameters
        ----------
        X, y : table and labels, or None
            The rows with true labels.
        X_source, y_source : table and labels, or None
            The rows with cheap or borrowed labels. They may be Dask collections.
        source_names : array-like of shape (n_source_rows,), optional
            Which source each source row came from.
        sample_weight : array-like of shape (n_rows,), optional
            Sampling weights: 1 / the chance that a row was labelled, on any scale.
        groups, groups_source : array-like, optional
            Ids, such as patients, that may repeat within and between the samples.
        """
        seed, estimator = draw_seed(self.random_state), self.source_estimator
        frozen = estimator if is_frozen(estimator) else None
        learner: Any = Learner if estimator is None else partial(ExternalLearner, estimator)
        if estimator is not None and frozen is None and X_source is None:
            raise ValueError(
                "source_estimator needs X_source and y_source. If it is already fitted, "
                "wrap it in sklearn.frozen.FrozenEstimator."
            )
        if is_dask(X_source):
            from .._source.distributed import DaskLearner, DaskRows

            if any(given is not None for given in (estimator, source_names)):
                raise ValueError("A Dask source takes no source_estimator or source_names.")
            if groups is None and groups_source is not None:
                raise ValueError("With a Dask source, groups_source needs groups too.")
            remote = DaskRows(X_source, y_source, groups_source, seed)
            X_source, y_source, groups_source = remote.X, remote.y, remote.groups
            learner = partial(DaskLearner, remote)
        known_labels = () if frozen is None else frozen.classes_
        samples = check_samples(
            X,
            y,
            X_source,
            y_source,
            source_names,
            sample_weight,
            groups,
            groups_source,
            known_labels,
        )
        with serial_blas():
            target = score_target(
                samples, learner, frozen, self.proxy_feature, seed, self.n_jobs
            )
            return self._adopt(fit_target(target), partial(assess_transfer, target))

    def _adopt(
        self, model: TransferModel, assessment: Any, positive: int | None = None
    ) -> Self:
        names = [candidate.name for candidate in model.mixture.candidates]
        self.weights_ = dict(zip(names, model.mixture.weights.tolist(), strict=True))
        return super()._adopt(model, assessment, positive)
