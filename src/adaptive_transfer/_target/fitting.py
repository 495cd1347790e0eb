"""The three stages, joined."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._data.encoder import SOURCE_ONLY, Encoder, Rows
from .._data.labels import groups_of
from .._data.proxy import Proxy, learn_proxies
from .._data.roles import Labelled, Roles, find_roles
from .._data.sample import Sample
from .._data.samples import Samples
from .._data.summaries import FEWEST_ROWS
from .._data.table import Table, kind_of
from .._data.units import explain, mismatched_columns
from .._learners.screening import useless_text
from .._outcomes import Number
from .._source.fitting import Learner, ScoredSource, SourceRows, fit_source
from .._source.model import Source
from .._source.opinions import Conversion, Opinion, proxies_opinion
from .._source.shared import receive
from .._strings import fold
from .candidates import CandidateFitter, source_as_it_is
from .mixture import Mixture
from .model import TransferModel
from .spread import Spread
from .weighting import fit_mixture, weigh

PROXY = "is a proxy"
RESCALED = "is in other units in the source"


@dataclass(frozen=True)
class TargetRows:
    """Target rows with each source's scores of them: enough to refit on any subset."""

    encoder: Encoder
    rows: Rows
    sample: Sample
    sources: dict[str, ScoredSource]
    proxies: tuple[Proxy, ...]
    roles: Roles
    grouped_by: str | None  # the column that groups were inferred from, or "" if given
    time: np.ndarray | None
    seed: int
    n_jobs: int | None

    @property
    def used(self) -> list[str]:
        """With no target rows, even a source that knows only its base rate must do."""
        return [
            name
            for name, scored in self.sources.items()
            if scored.source.is_informative or not len(self.sample.y)
        ]

    @cached_property
    def conversions(self) -> dict[str, Conversion]:
        return {
            name: Conversion.learn(scored.source.outcome, scored.scores, self.sample)
            for name, scored in self.sources.items()
        }

    def opinion(self, name: str) -> Opinion:
        scored = self.sources[name]
        return self.conversions[name].opinion(
            scored.scores, scored.source.outcome, self.sample.outcome
        )

    @cached_property
    def opinions(self) -> list[Opinion]:
        """Of each source in use, and then of the proxies."""
        panel = [proxies_opinion(self.proxies, self.rows.table)] if self.proxies else []
        return [*map(self.opinion, self.used), *panel]

    def fitter(self, alone: bool = False) -> CandidateFitter:
        """The target stage, with every opinion or, if `alone`, with none."""
        features = self.encoder.features
        importance = np.zeros(len(features))
        for name in () if alone else self.used:
            shares = {
                fold(n): share for n, share in self.sources[name].source.importance.items()
            }
            importance += [shares.get(fold(feature.name), 0) for feature in features]
        importance /= max(importance.sum(), 1)
        opinions = [] if alone else self.opinions
        return CandidateFitter(
            self.encoder, self.rows, self.sample, opinions, importance, self.seed
        )


def score_target(
    samples: Samples,
    learner: Callable[[SourceRows], Learner],
    received: Callable[[Table], Iterable[Source]],
    proxy_feature: Any,
    seed: int,
    n_jobs: int | None,
) -> TargetRows:
    """Stage 1: fit the sources, take those that come as models, and score the target's rows."""
    table, sample = samples.target
    proxy_names = _find_proxies(proxy_feature, table)
    visible = table.only([name for name in table.columns if name not in proxy_names])
    sources = {source.name: receive(source, table, n_jobs) for source in received(visible)}
    vouched = [name for scored in sources.values() for name in scored.source.columns]
    roles = find_roles(Labelled(visible, sample), list(samples.sources.values()), vouched)
    for name, labelled in samples.sources.items():
        if name in sources:
            raise ValueError(f"Two sources are named {name!r}.")
        hidden = _hidden_from(labelled.table, table, proxy_names, roles)
        rescaled = tuple(column for column, reason in hidden.items() if reason == RESCALED)
        ready = learner(SourceRows(labelled, hidden, roles, seed, n_jobs))
        scored = (
            fit_source(name, ready, samples) if ready.can_learn else _silent(name, ready, table)
        )
        sources[name] = replace(scored, rescaled=rescaled)
    if mismatched := sorted(
        {column for scored in sources.values() for column in scored.rescaled}
    ):
        warnings.warn(explain(mismatched), stacklevel=4)

    grouped_by = "" if samples.ids is not None else roles.groups
    if grouped_by:
        sample = replace(sample, groups=groups_of(table, grouped_by))
    encoder, rows = _encode_target(table, sample, roles, proxy_names, sources, seed)
    proxies = learn_proxies(proxy_names, table, sample) if len(sample.y) else ()
    # The report may come later, and the caller is free to change its table meanwhile.
    rows = rows._replace(
        table=replace(table, columns={n: v.copy() for n, v in table.columns.items()})
    )
    return TargetRows(
        encoder, rows, sample, sources, proxies, roles, grouped_by, samples.time, seed, n_jobs
    )


def fit_target(target: TargetRows) -> tuple[TransferModel, np.ndarray | None]:
    """Stages 2 and 3: fit the candidates, and weight them.

    Also gives each candidate's cross-fitted means, if there are labels.
    """
    sample = target.sample
    n_opinions = len(target.opinions)
    spread = None
    held_out = None
    if len(sample.y):
        fitter = target.fitter()
        mixture, held_out = fit_mixture(fitter, sample, target.n_jobs)
        if isinstance(sample.outcome, Number) and len(sample.rows) >= FEWEST_ROWS:
            means = np.tensordot(weigh(fitter, sample, held_out), held_out, 1)
            spread = Spread.fit(
                means, target.rows.codes, target.encoder.categorical, sample, target.seed
            )
    elif any(source.source.scorers for source in target.sources.values()):
        candidates = (source_as_it_is(sample.outcome, n_opinions),)
        mixture = Mixture(sample.outcome, candidates, np.ones(1), (None,) * n_opinions)
    else:
        raise ValueError("There are no target rows, and no usable column in the source.")
    sources = tuple(target.sources[name].source for name in target.used)
    conversions = tuple(target.conversions[name] for name in target.used)
    model = TransferModel(
        target.encoder, sources, conversions, target.proxies, mixture, len(sample.rows), spread
    )
    return replace(
        model, encoder=replace(model.encoder, left_out=_left_out(model, target))
    ), held_out


def _find_proxies(proxy_feature: Any, table: Table) -> list[str]:
    names = list(table.columns)
    found = []
    for proxy in np.array([] if proxy_feature is None else proxy_feature, object).ravel():
        spelled = [name for name in names if fold(name) == fold(str(proxy))]
        if not spelled and proxy not in range(-len(names), len(names)):
            raise ValueError(f"proxy_feature {proxy!r} is not a column of X.")
        found.append(proxy if proxy in names else spelled[0] if spelled else names[proxy])
    return sorted(set(found), key=fold)


def _hidden_from(
    source: Table, target: Table, proxy_names: list[str], roles: Roles
) -> dict[str, str]:
    """The columns of a source that its model may not read, and why."""
    hidden = {name: SOURCE_ONLY for name in source.columns if name not in target.columns}
    hidden |= {name: PROXY for name in proxy_names if name in source.columns}
    compared = {n: v for n, v in target.columns.items() if n not in hidden | roles.ids}
    return hidden | dict.fromkeys(mismatched_columns(compared, source.columns), RESCALED)


def _silent(name: str, learner: Learner, table: Table) -> ScoredSource:
    """A source with no usable column."""
    outcome = learner.sample.outcome
    source = Source(name, outcome, learner.encoder, (), learner.n_rows)
    return ScoredSource(source, np.tile(learner.sample.baseline, (table.n_rows, 1, 1)))


def _encode_target(
    table: Table,
    sample: Sample,
    roles: Roles,
    proxy_names: list[str],
    sources: Mapping[str, ScoredSource],
    seed: int,
) -> tuple[Encoder, Rows]:
    read = {
        fold(n): kind
        for scored in sources.values()
        for n, kind in scored.source.columns.items()
    }
    texts = {name for name in table.columns if read.get(fold(name)) == "text"}
    prose = {name for name in roles.prose | texts if kind_of(table.columns[name]) == "category"}
    encoder = Encoder.learn(table, sample, roles.ids | dict.fromkeys(proxy_names, PROXY), prose)
    rows = encoder.encode(table)
    useless = useless_text(
        encoder, rows, sample, seed, has_opinion=bool(sources or proxy_names)
    )
    if useless := {name: reason for name, reason in useless.items() if name not in texts}:
        encoder = encoder.without(useless)
        rows = encoder.encode(table)
    return encoder, rows


def _left_out(model: TransferModel, target: TargetRows) -> dict[str, str]:
    """The columns that no part of the model reads. The larger sample's reason comes first."""
    reasons = dict(model.encoder.left_out)
    for scored in target.sources.values():
        theirs = scored.source.encoder.left_out
        fitted_here = scored.source.encoder.names != () and not scored.source.blanked
        for name, reason in theirs.items():
            if (name in reasons and reason != RESCALED) or (
                reason == SOURCE_ONLY and fitted_here
            ):
                reasons[name] = reason
    used = set(map(fold, model.columns))
    return {name: reasons[name] for name in sorted(reasons, key=fold) if fold(name) not in used}
