"""The procedure of Reeve, Cannings and Samworth."""

from functools import partial
from typing import Any, Self

import numpy as np

from .._labels.outcome import find_classes
from .._lazy import is_dask
from .._paper.model import PaperFit, PaperModel
from .._report.paper import assess_paper
from .._samples import Given, check_samples, check_tables
from .base import Classifier, TableEstimator, draw_seed, stated_seed


class ATLClassifier(Classifier, TableEstimator):
    """Adaptive transfer learning, as in Reeve, Cannings and Samworth (2021).

    Half of the target rows fit a decision tree of thresholds for adaptive neighbours on
    the source, and adaptive neighbours of their own. The other half picks among these
    candidates. `TransferClassifier` is more accurate on most real tables.

    Parameters
    ----------
    shuffle : bool, default=True
        Shuffle both samples. If False, the first half of the target fits the
        candidates, and ties in distance go to the earlier row.
    random_state : int, RandomState or None, default=None
        Seeds the shuffle and the report's folds.
    n_jobs : int or None, default=None
        Threads. None means 1, and -1 means every core.

    Attributes
    ----------
    candidate_ : {"source", "target"}
        The sample in which the chosen candidate finds its neighbours.
    sigma_ : float
        Its robustness parameter.
    tree_ : list of dict
        Its cells, each with `conditions` in the user's names and units, and the
        `threshold` that neighbours in that cell are measured against.
    columns_ : dict of str to str
        Each column that is used, and how it is read.
    left_out_ : dict of str to str
        Each column that is not used, and why.

    Examples
    --------
    >>> from adaptive_transfer.datasets import two_cells
    >>> data = two_cells().sample(n_source=5000, n_target=400, random_state=0)
    >>> model = ATLClassifier(random_state=0).fit(**data)
    >>> model.candidate_
    'source'
    """

    __metadata_request__fit = {"X_source": True, "y_source": True}  # noqa: RUF012

    def __init__(
        self, *, shuffle: bool = True, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, *, X_source: Any = None, y_source: Any = None) -> Self:
        """Fit on target rows X, y and source rows X_source, y_source.

        Either sample may be absent. The source must have every column of X.
        """
        if is_dask(X_source):
            raise TypeError(
                "ATLClassifier keeps every source row in memory, so it cannot take a Dask "
                "source. Use TransferClassifier, or pass X_source.compute()."
            )
        given = Given(X, y, X_source, y_source)
        binary = partial(find_classes, most=2)
        samples = check_samples(given, check_tables(given), binary, keeps_rows=True)
        fit = PaperFit(samples, self.shuffle, draw_seed(self.random_state), self.n_jobs)
        return self._adopt(
            fit.model, partial(assess_paper, fit, stated_seed(self.random_state))
        )

    def _adopt(self, model: PaperModel, assessment: Any, positive: int | None = None) -> Self:
        chosen = model.chosen
        features = model.encoder.features
        self.candidate_ = chosen.sample
        self.sigma_ = chosen.rule.sigma
        self.tree_ = [
            {"conditions": [c.describe(features) for c in cell], "threshold": threshold}
            for cell, threshold in zip(chosen.tree.cells, chosen.tree.thresholds, strict=True)
        ]
        return super()._adopt(model, assessment, positive)

    def _class_numbers(self, X: Any) -> np.ndarray:
        codes = self._model.encoder.encode(self._table(X)).codes
        return self._model.chosen.says_one(codes, self.n_jobs)
