"""The procedure of Reeve, Cannings and Samworth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import logit

from .._data.encoder import Encoder, encode_columns
from .._data.scaling import Scaler
from .._lazy import is_dask
from .._report import findings
from .._report.evidence import Evidence, can_judge, can_measure, cross_fit, plain_baselines
from .._sampling import Sample
from .._selection.holdout import choose
from .._selection.neighborhood import Choice, Neighborhood, gather
from .._source.overlap import Links, count_matches, feature_keys
from .._transfer.mapping import blank_map, map_from_thresholds
from .base import TableClassifier
from .intake import Intake, draw_seed


@dataclass(frozen=True)
class PaperModel:
    """The fitted state of `ATLClassifier`."""

    encoder: Encoder
    classes: np.ndarray
    choice: Choice

    def encode(self, X: Any) -> np.ndarray:
        return self.encoder.encode(self.encoder.select(X, "ATLClassifier"))

    def probability(self, X: Any, n_jobs: int | None) -> np.ndarray:
        return self.choice.probability(self.encode(X), n_jobs)

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        rows = f"{len(self.choice.rule.residuals):,} {self.choice.sample} rows"
        return f"the features and labels of {rows}, and the target's labels"


class ATLClassifier(TableClassifier):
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
        intake = Intake.check(X, y, X_source, y_source)
        study = _Study(intake, self.shuffle, draw_seed(self.random_state), self.n_jobs)
        self._adopt(PaperModel(study.encoder, intake.classes, study.choice), study.evidence)
        return self

    def _adopt(self, model: PaperModel, evidence: Any) -> None:
        super()._adopt(model, evidence)
        choice, features = model.choice, model.encoder.features
        self.candidate_, self.sigma_ = choice.sample, choice.rule.sigma
        self.tree_ = [
            {"conditions": [c.describe(features) for c in cell], "threshold": threshold}
            for cell, threshold in zip(choice.tree.cells, choice.tree.thresholds, strict=True)
        ]

    def _says_second(self, X: Any) -> np.ndarray:
        return self._model.choice.says_one(self._model.encode(X), self.n_jobs)


class _Study:
    """One fit, with the rows kept until a report has been computed from them."""

    def __init__(self, intake: Intake, shuffle: bool, seed: int, n_jobs: int | None) -> None:
        self.seed, self.n_jobs, self.rescaled = seed, n_jobs, intake.rescaled
        self.encoder = encoder = Encoder.learn(intake.target, intake.source)
        self.codes, self.sample = encoder.encode(intake.target), Sample.simple(intake.y)
        columns = list(self.codes[:0].T)
        if intake.source:
            columns = list(encode_columns(encoder.features, intake.source, "X_source"))
        random = np.random.default_rng(seed)
        self.order, source_order = (
            random.permutation(len(y)) if shuffle else np.arange(len(y))
            for y in (intake.y, intake.y_source)
        )
        scaler = Scaler.learn(
            np.vstack([self.codes, gather(columns, source_order[:20_000])]), encoder.categorical
        )
        y_source = intake.y_source.astype(np.uint8)[source_order]
        self.source = Neighborhood(columns, source_order, y_source, scaler)
        self.lists = self.source.list_neighbors(self.codes, n_jobs)
        self.choice = self._choose(self.sample, self.source)
        self.source.detach()

    def evidence(self) -> Evidence:
        codes, sample, source = self.codes, self.sample, self.source
        features, held_out, cells = self.encoder.features, {}, blank_map(len(codes))
        if can_measure(sample):
            nobody = source.without(np.ones(len(source.y), bool))
            alone = self._hold_out(lambda rest: self._choose(rest, nobody))
            held_out, score = {"model": alone, "target_only": alone}, None
            if len(source.y):
                held_out["model"] = self._hold_out(lambda rest: self._choose(rest, source))
                score = logit(self._hold_out(lambda _: source.as_it_is("source")))
                if self.choice.sample == "source" and can_judge(sample):
                    cells = map_from_thresholds(
                        self.choice.tree, codes, score, sample, features
                    )
            held_out |= plain_baselines(sample, self.seed, score)
        found = (
            *findings.about_leaks(codes, sample, features),
            *findings.about_columns(self.encoder, self.rescaled, has_groups=False),
            *findings.about_coverage(codes, source.codes(slice(None)), features),
        )
        sizes = {"source": len(source.y)} if len(source.y) else {}
        return Evidence("ATLClassifier", sample, sizes, held_out, {}, cells, found)

    def _choose(self, sample: Sample, source: Neighborhood) -> Choice:
        rows = self.order[sample.weights[self.order] > 0]
        target = self.codes[rows], sample.y[rows]
        return choose(*target, source, self.lists[rows], self.encoder.features, self.n_jobs)

    def _hold_out(self, fit: Callable[[Sample], Choice]) -> np.ndarray:
        """Cross-fit. A row that is also in the source must not be its own neighbour."""
        ours, theirs = feature_keys(self.codes), feature_keys(self.source.codes(slice(None)))
        links = Links.deal(ours, partial(count_matches, keys=theirs), len(theirs) or 1, False)
        linked = links.part_of(theirs) >= 0

        def predict(rest: Sample, fold: np.ndarray) -> np.ndarray:
            choice, seen = fit(rest), linked & np.isin(theirs, ours[fold])
            if choice.sample == "source" and seen.any() and not seen.all():
                rule = self.source.without(seen).rule(choice.tree, choice.rule.sigma)
                choice = replace(choice, rule=rule)
            return choice.probability(self.codes[fold], self.n_jobs)

        return cross_fit(self.sample, self.seed, predict)
