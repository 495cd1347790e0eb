"""Stages 2 and 3: from scored sources and labellers to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._data.encoder import SOURCE_ONLY, Encoder, Rows
from .._data.roles import Labelled
from .._data.table import gaps, kind_of
from .._inference.summaries import FEWEST_ROWS
from .._labels.answers import name_classes
from .._labels.labeller import Labeller, joint_opinion, warn_of_answers
from .._labels.labellers import read_labellers
from .._learners.screening import useless_text
from .._outcomes import Conversion, Opinion, Predictions, Sample
from .._people.belonging import Joined
from .._samples import Samples
from .._source.fitting import ScoredSource
from .._source.stage import PROXY, RESCALED, Sources
from .._strings import fold
from .candidates import CandidateFitter, source_as_it_is
from .mixture import Mixture
from .model import TransferModel
from .refitting import Refitter, random_folds
from .spread import Spread


@dataclass(frozen=True, kw_only=True)
class TargetRows:
    """Target rows with each source's scores of them: enough to refit on any subset."""

    encoder: Encoder
    rows: Rows
    sample: Sample
    sources: dict[str, ScoredSource]
    labellers: tuple[Labeller, ...]  # the proxies
    source_readings: list[dict[str, Any]]

    joined: Joined  # why rows belong together, beside their groups
    absent: np.ndarray  # the places that rows of weight 0 had
    time: np.ndarray | None
    seed: int
    n_jobs: int | None

    @property
    def used(self) -> list[str]:
        """With no target rows, even a source that knows only its base rate must do."""
        return [
            name
            for name, scored in self.sources.items()
            if scored.source.is_informative or not self.sample.n_rows
        ]

    @cached_property
    def conversions(self) -> dict[str, Conversion]:
        def learn(scored: ScoredSource) -> Conversion:
            theirs = scored.source.outcome
            places = name_classes(theirs.classes.tolist(), self.sample.outcome.classes.tolist())
            needs_truth = len(self.sample.outcome.classes) or places
            if (
                needs_truth
                and not self.sample.n_rows
                and all(place is None for place in places)
            ):
                raise ValueError(
                    f"The labels of {scored.source.name!r} name none of the classes, and there "
                    "are no true labels to teach what they mean."
                )
            return Conversion.learn(theirs, scored.scores[:, 0], places, self.sample)

        return {name: learn(scored) for name, scored in self.sources.items()}

    def opinion(self, name: str) -> Opinion:
        scored = self.sources[name]
        theirs = scored.source.outcome
        return self.conversions[name].opinion(scored.scores, theirs, self.sample.outcome)

    @cached_property
    def opinions(self) -> list[Opinion]:
        """Of each source in use, and then of the labellers together."""
        panel = [joint_opinion(self.labellers, self.rows.table)] if self.labellers else []
        return [*map(self.opinion, self.used), *panel]

    def refitter(self, alone: bool = False, cross_fitted: np.ndarray | None = None) -> Refitter:
        """The target stage, with every opinion or, if `alone`, with none."""
        features = self.encoder.features
        importance = np.zeros(len(features))
        for name in () if alone else self.used:
            theirs = self.sources[name].source.importance
            shares = {fold(column): share for column, share in theirs.items()}
            importance += [shares.get(fold(feature.name), 0) for feature in features]
        fitter = CandidateFitter(
            encoder=self.encoder,
            rows=self.rows,
            sample=self.sample,
            opinions=[] if alone else self.opinions,
            importance=importance / max(importance.sum(), 1),
            seed=self.seed,
        )
        return Refitter(fitter, random_folds(self.sample), self.n_jobs, cross_fitted)


def prepare_target(
    samples: Samples, sources: Sources, seed: int, n_jobs: int | None
) -> TargetRows:
    table, sample = samples.target
    proxies = samples.tables.proxies

    encoder, rows = _encode_target(Labelled(table, sample), sources, proxies, seed)
    table = table.copied()
    labellers: tuple[Labeller, ...] = ()
    if proxies and sample.n_rows:
        labellers = read_labellers(table, proxies, sample, sample, np.arange(table.n_rows))
    labellers = tuple(labeller.profiled(table, sample) for labeller in labellers)
    for labeller in labellers:
        warn_of_answers(labeller.name, labeller.features, table)
    return TargetRows(
        encoder=encoder,
        rows=rows._replace(table=table),
        sample=sample,
        sources=sources.scored,
        labellers=labellers,
        source_readings=samples.readings,
        joined=samples.joined,
        absent=np.flatnonzero(samples.tables.weights[0] == 0),
        time=samples.time,
        seed=seed,
        n_jobs=n_jobs,
    )


def fit_target(target: TargetRows) -> tuple[TransferModel, np.ndarray | None]:
    """Fit the candidates, and weight them. Also gives their cross-fitted means, if any."""
    sample = target.sample
    spread = None
    cross_fitted = None
    if sample.n_rows:
        refitter = target.refitter()
        mixture = refitter.whole()
        cross_fitted = refitter.cross_fitted
        if sample.outcome.has_spread and len(sample.rows) >= FEWEST_ROWS:
            held_out = Predictions(refitter.blended(), sample)
            spread = Spread.fit(
                held_out, target.rows.codes, target.encoder.categorical, target.seed
            )
    else:
        mixture = _sources_alone(target)
    model = TransferModel(
        encoder=target.encoder,
        sources=tuple(target.sources[name].source for name in target.used),
        conversions=tuple(target.conversions[name] for name in target.used),
        labellers=target.labellers,
        mixture=mixture,
        n_labels=len(sample.rows),
        spread=spread,
        gap_shares=_gap_shares(target),
    )
    encoder = replace(model.encoder, left_out=_left_out(model, target.sources))
    return replace(model, encoder=encoder), cross_fitted


def _gap_shares(target: TargetRows) -> dict[str, float]:
    """A source may read a column that says too little in the target."""
    columns = target.rows.table.columns
    unread = (name for name in target.encoder.left_out if columns[name].ndim == 1)
    if not target.sample.n_rows:
        return {}
    return {name: float(target.sample.average(gaps(columns[name]))) for name in unread}


def _sources_alone(target: TargetRows) -> Mixture:
    if not any(scored.source.scorers for scored in target.sources.values()):
        raise ValueError("There are no target rows, and no usable column in the source.")
    outcome = target.sample.outcome
    n_opinions = len(target.opinions)
    return Mixture(
        outcome,
        candidates=(source_as_it_is(outcome, n_opinions),),
        weights=np.ones(1),
        translations=(None,) * n_opinions,
    )


def _encode_target(
    target: Labelled, sources: Sources, proxies: list[str], seed: int
) -> tuple[Encoder, Rows]:
    table, sample = target
    scored, roles = sources
    read = {
        fold(n): kind for each in scored.values() for n, kind in each.source.columns.items()
    }
    texts = {name for name in table.columns if read.get(fold(name)) == "text"}
    prose = {name for name in roles.prose | texts if kind_of(table.columns[name]) == "category"}
    encoder = Encoder.learn(table, sample, roles.unread | dict.fromkeys(proxies, PROXY), prose)
    rows = encoder.encode(table)
    useless = useless_text(encoder, rows, sample, seed, has_opinion=bool(scored or proxies))
    return encoder.narrowed(
        rows, {n: reason for n, reason in useless.items() if n not in texts}
    )


def _left_out(model: TransferModel, sources: Mapping[str, ScoredSource]) -> dict[str, str]:
    """The columns that no part of the model reads. The larger sample's reason comes first."""
    reasons = dict(model.encoder.left_out)
    for source in (scored.source for scored in sources.values()):
        is_fitted_here = source.encoder.names != () and not source.blanked
        for name, reason in source.encoder.left_out.items():
            is_theirs_alone = reason == SOURCE_ONLY and is_fitted_here
            if is_theirs_alone or (name in reasons and reason != RESCALED):
                reasons[name] = reason
    used = set(map(fold, model.columns))
    return {name: reasons[name] for name in sorted(reasons, key=fold) if fold(name) not in used}
