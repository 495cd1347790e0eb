"""Fitting each source so that no model has seen a target row that it will score."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._data.encoder import Encoder
from .._report.evidence import Finding
from .._report.findings import about_audit
from .._sampling import Sample
from .._source.blend import Blend, fit_blend
from .._source.external import External, Rows, is_frozen
from .._source.overlap import Links, count_matches, feature_keys
from .._source.scores import Source
from .collection import Collection
from .intake import Intake

if TYPE_CHECKING:
    from .._source.distributed import RemoteSource


class Learner(NamedTuple):
    """Who learns the source, and the tables in the form that it may need."""

    estimator: Any  # None for the built-in blend
    X: Any
    X_source: Any
    remote: "RemoteSource | None"


class FittedSource(NamedTuple):
    source: Source
    n_rows: int
    reading: np.ndarray  # of each target row, by a model that has not seen it
    findings: list[Finding]


@dataclass(frozen=True)
class SourceStage:
    """The first stage of one fit."""

    intake: Intake
    collection: Collection
    encoder: Encoder
    learner: Learner
    visible: tuple[str, ...]  # the columns that a source model may read
    seed: int
    n_jobs: int | None

    @cached_property
    def codes(self) -> np.ndarray:
        source = self.intake.source
        return self.encoder.encode_source(source) if source else np.zeros((0, 0))

    def fit(self, target_codes: np.ndarray) -> list[FittedSource]:
        estimator, shared = self.learner.estimator, target_codes[:, : self.encoder.n_shared]
        target = Rows(shared, self.learner.X, self.encoder.names)
        if is_frozen(estimator):
            model = External.adopt(estimator, self.visible, self.intake.classes)
            return [FittedSource(Source("source", (model,)), 0, model.read(target), [])]
        if estimator is not None and not self.intake.source:
            raise ValueError(
                "source_estimator needs X_source and y_source. If it is already fitted, "
                "wrap it in sklearn.frozen.FrozenEstimator."
            )
        if not self.codes.size:
            return []
        self._refuse_copies_of_the_label()
        if (remote := self.learner.remote) and self.intake.source:
            remote.encode(self.encoder, tuple(self.intake.source.columns), self.intake.classes)
        keys = self._keys(target)
        return [self._cross_fit(name, target, *keys) for name in self.collection.sources]

    def _keys(self, target: Rows) -> tuple[np.ndarray, np.ndarray]:
        collection, remote = self.collection, self.learner.remote
        if not collection.declared:
            return feature_keys(target.codes), feature_keys(self.codes)
        if remote:
            return remote.hash_groups(collection.ids), remote.hash_groups(remote.groups)
        return collection.target.groups, next(iter(collection.sources.values())).groups

    def _cross_fit(
        self, name: str, target: Rows, target_keys: np.ndarray, source_keys: np.ndarray
    ) -> FittedSource:
        sample, remote = self.collection.sources[name], self.learner.remote
        n_rows = remote.n_rows if remote else len(sample.rows)
        count_here = partial(count_matches, keys=source_keys[sample.rows])
        count = remote.count_matches if remote else count_here
        links = Links.deal(target_keys, count, n_rows, self.collection.declared)
        target_parts, parts = links.part_of(target_keys), links.part_of(source_keys)
        models = (
            self._fit_model(name, sample.without(parts == part), links, part)
            for part in range(links.n_parts)
        )
        source, findings = Source(name, tuple(models)), []
        weights = self.collection.target.weights
        if len(weights) and np.ptp(weights) == 0 and np.mean(target_parts >= 0) > 0.8:
            y, audited = sample.y[sample.rows], parts[sample.rows] >= 0
            findings = about_audit(y[audited], y[~audited])
        reading = source.read(target, self.n_jobs, target_parts)
        return FittedSource(source, n_rows, reading, findings)

    def _fit_model(
        self, name: str, sample: Sample, links: Links, part: int
    ) -> Blend | External:
        estimator, remote = self.learner.estimator, self.learner.remote
        categorical, seed = self.encoder.categorical[: self.encoder.n_shared], self.seed + part
        if not len(sample.rows) or not np.ptp(sample.groups[sample.rows]):
            raise ValueError(
                f"The source {name!r} is too small. It needs at least two rows, of "
                "different groups, that are not also target rows."
            )
        if estimator is not None and self.intake.source:
            given = tuple(self.intake.source.columns)
            rows = Rows(self.codes, self.learner.X_source, given)
            shared = tuple(name for name in self.visible if name in given)
            return External.fit(estimator, rows, sample, shared, categorical, seed)
        retrain = partial(remote.boost, links, part, categorical) if remote else None
        return fit_blend(
            self.codes, sample, categorical, seed, self.n_jobs, links.n_parts, retrain
        )

    def _refuse_copies_of_the_label(self) -> None:
        y = self.intake.y_source.astype(np.int8)
        if min(y.sum(), (1 - y).sum()) < 5:
            return
        examples = self.codes[[y.argmin(), y.argmax()]]
        for feature, values, pair in zip(
            self.encoder.features, self.codes.T, examples.T, strict=False
        ):
            copies = (np.array_equal(values[:n], pair[y[:n]]) for n in (64, None))
            if pair[0] != pair[1] and all(copies):
                raise ValueError(
                    f"Column {feature.name!r} of X_source equals y_source, so the source model "
                    "would learn nothing else. If it is known at prediction, name it in "
                    "proxy_feature (--proxy-feature); otherwise remove it."
                )
