"""The three stages of `TransferClassifier`, joined."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.encoder import Encoder
from .._report.findings import about_columns, about_noise
from .._selection.candidates import source_as_it_is
from .._selection.mixture import Mixture, fit_mixture
from .._source.blend import Blend
from .._source.external import Rows
from .._source.scores import Proxy, Scores, Source
from .collection import Collection
from .intake import Intake
from .sources import Learner, SourceStage
from .study import Study

_ROWS_KEPT_FOR_REPORT = 10_000


@dataclass(frozen=True)
class TransferModel:
    """The fitted state of `TransferClassifier`."""

    encoder: Encoder
    classes: np.ndarray
    sources: tuple[Source, ...]
    proxy: Proxy | None
    mixture: Mixture

    def probability(self, X: Any, n_jobs: int | None) -> np.ndarray:
        table = self.encoder.select(X, "TransferClassifier")
        codes = self.encoder.encode(table)
        rows = Rows(codes[:, : self.encoder.n_shared], X, tuple(table.columns))
        readings = [source.read(rows, n_jobs) for source in self.sources]
        readings += [self.proxy.read(codes)] if self.proxy else []
        return self.mixture.probability(codes, Scores.join(readings, len(codes)), n_jobs)

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        blends = [m for source in self.sources for m in source.models if isinstance(m, Blend)]
        n_source = sum(len(blend.neighbors.y) for blend in blends if blend.neighbors)
        bases = [candidate.basis for candidate in self.mixture.candidates if candidate.basis]
        n_target = max((len(basis.landmarks) for basis in bases), default=0)
        return (
            f"the features and labels of {n_source:,} source rows, the features of "
            f"{n_target:,} target rows, and the target's labels"
        )


def fit_transfer(
    intake: Intake,
    collection: Collection,
    proxy_feature: str | int | None,
    learner: Learner,
    seed: int,
    n_jobs: int | None,
) -> tuple[TransferModel, Study]:
    """The model, and what a report on it would need."""
    proxy_name = _find_proxy(proxy_feature, tuple(intake.target.columns))
    hidden = {*intake.rescaled, *filter(None, [proxy_name])}
    encoder = Encoder.learn(intake.target, intake.source and intake.source.without(hidden))
    codes, sample = encoder.encode(intake.target), collection.target
    proxy = None
    for column, feature in enumerate(encoder.features):
        if feature.name == proxy_name and len(codes):
            proxy = Proxy.learn(column, feature, codes, sample.y, intake.classes)

    visible = tuple(name for name in encoder.names if name not in hidden)
    stage = SourceStage(intake, collection, encoder, learner, visible, seed, n_jobs)
    fitted = stage.fit(codes)
    # With no target rows, even a source that knows only its base rate must do.
    used = [fit for fit in fitted if fit.source.is_informative or not len(codes)]
    study = Study(
        codes=codes,
        sample=sample,
        features=encoder.features,
        readings={fit.source.name: fit.reading for fit in fitted},
        importances={fit.source.name: fit.source.importance for fit in used},
        proxy=proxy,
        source_rows={fit.source.name: fit.n_rows for fit in fitted},
        # A copy, so that it does not keep the whole source alive.
        source_codes=stage.codes[:: len(stage.codes) // _ROWS_KEPT_FOR_REPORT + 1].copy(),
        notes=(
            *(finding for fit in fitted for finding in fit.findings),
            *(about_noise(fit.source.name) for fit in fitted if not fit.source.is_informative),
            *about_columns(encoder, intake.rescaled, collection.ids is not None),
        ),
        seed=seed,
        n_jobs=n_jobs,
    )
    if len(codes):
        mixture = fit_mixture(study.workshop(study.used), sample, n_jobs)
    elif used:
        n_directions = study.scores(study.used).directions().shape[1]
        mixture = Mixture((source_as_it_is(n_directions),), np.ones(1))
    else:
        raise ValueError("There are no target rows, and no usable column in the source.")
    sources = tuple(fit.source for fit in used)
    return TransferModel(encoder, intake.classes, sources, proxy, mixture), study


def _find_proxy(proxy_feature: Any, names: tuple[str, ...]) -> str | None:
    if proxy_feature is None or proxy_feature in names:
        return proxy_feature
    if proxy_feature in range(-len(names), len(names)):
        return names[proxy_feature]
    raise ValueError(f"proxy_feature {proxy_feature!r} is not a column of X.")
