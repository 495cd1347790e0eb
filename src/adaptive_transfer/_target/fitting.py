"""The three stages, joined."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.encoder import Encoder
from .._data.sample import Sample
from .._data.samples import Samples
from .._outcomes import Binary
from .._source.external import frozen_source
from .._source.fitting import Learner, ScoredSource, SourceRows, fit_source
from .._source.model import Scores
from .._source.proxy import Proxy
from .candidates import CandidateFitter, source_as_it_is
from .mixture import Mixture, directions
from .model import TransferModel
from .weighting import fit_mixture


@dataclass(frozen=True)
class TargetRows:
    """Target rows with each source's scores of them: enough to refit on any subset."""

    encoder: Encoder
    codes: np.ndarray
    sample: Sample
    sources: dict[str, ScoredSource]
    proxy: Proxy | None
    has_groups: bool
    rescaled: list[str]
    seed: int
    n_jobs: int | None

    @property
    def used(self) -> list[str]:
        """With no target rows, even a source that knows only its base rate must do."""
        return [
            name
            for name, scored in self.sources.items()
            if scored.source.is_informative or not len(self.codes)
        ]

    def scores(self, names: Iterable[str]) -> Scores:
        parts = [self.sources[name].scores for name in names]
        parts += [self.proxy.scores(self.codes)] if self.proxy else []
        return Scores.join(parts, len(self.codes), self.sample.outcome.n_heads)

    def fitter(self, names: list[str]) -> CandidateFitter:
        """The target stage, as it is with only these sources."""
        features, importance = self.encoder.features, np.zeros(len(self.encoder.features))
        for name in names:
            shares = self.sources[name].source.importance
            importance += [shares.get(feature.name, 0) for feature in features]
        importance /= max(importance.sum(), 1)
        return CandidateFitter(self.codes, self.scores(names), features, importance, self.seed)


def score_target(
    samples: Samples,
    learner: Callable[[SourceRows], Learner],
    frozen: Any,
    proxy_feature: str | int | None,
    seed: int,
    n_jobs: int | None,
) -> TargetRows:
    """Stage 1: fit the sources, or take a `frozen` one, and score the target's rows."""
    table, source_table, outcome = samples.table, samples.source_table, samples.target.outcome
    assert isinstance(outcome, Binary)
    proxy_name = _find_proxy(proxy_feature, tuple(table.columns))
    hidden = {*samples.rescaled, *filter(None, [proxy_name])}
    encoder = Encoder.learn(table, source_table and source_table.without(hidden))
    codes, proxy = encoder.encode(table).codes, None
    for column, feature in enumerate(encoder.features):
        if feature.name == proxy_name and len(codes):
            proxy = Proxy.learn(column, feature, codes, samples.target.y, outcome.classes)

    visible, sources = tuple(name for name in encoder.names if name not in hidden), {}
    if frozen is not None:
        source = frozen_source(frozen, visible, outcome)
        sources[source.name] = ScoredSource(source, 0, source.scores(table, n_jobs))
    elif source_table:
        from .._data.table import kind_of

        visible = tuple(name for name in visible if name in source_table.columns)
        shared = tuple(
            f
            for f in encoder.features
            if f.name in visible and kind_of(source_table.columns[f.name])
        )
        for name, sample in samples.sources.items() if shared else ():
            rows = SourceRows(
                replace(encoder, features=shared), source_table, sample, visible, seed, n_jobs
            )
            sources[name] = fit_source(name, learner(rows), samples)
    has_groups = samples.ids is not None
    return TargetRows(
        encoder,
        codes,
        samples.target,
        sources,
        proxy,
        has_groups,
        samples.rescaled,
        seed,
        n_jobs,
    )


def fit_target(target: TargetRows) -> TransferModel:
    """Stages 2 and 3: fit the candidates, and weight them."""
    outcome = target.sample.outcome
    if len(target.codes):
        mixture = fit_mixture(target.fitter(target.used), target.sample, target.n_jobs)
    elif target.used:
        n_directions = directions(target.scores(target.used).main).shape[1]
        mixture = Mixture(outcome, (source_as_it_is(outcome, n_directions),), np.ones(1))
    else:
        raise ValueError("There are no target rows, and no usable column in the source.")
    sources = tuple(target.sources[name].source for name in target.used)
    return TransferModel(target.encoder, sources, target.proxy, mixture)


def _find_proxy(proxy_feature: Any, names: tuple[str, ...]) -> str | None:
    if proxy_feature is None or proxy_feature in names:
        return proxy_feature
    if proxy_feature in range(-len(names), len(names)):
        return names[proxy_feature]
    raise ValueError(f"proxy_feature {proxy_feature!r} is not a column of X.")
