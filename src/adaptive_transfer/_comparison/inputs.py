"""A model's inputs, each with the summaries that its fit left."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._data.features import Feature
from .._data.table import Table
from .._inference.summaries import Profile


@dataclass(frozen=True, kw_only=True)
class Gauge(Feature):
    """A text or a vector as one number: how like those of the fit it is."""

    wide: Any

    def read(self, table: Table, role: str) -> np.ndarray:
        return self.wide.likeness(table, role)


class Summary(NamedTuple):
    """A column as one sample read it."""

    feature: Feature
    profile: Profile


class Input(NamedTuple):
    """New rows should be like the last summary's, and may be like any."""

    name: str
    summaries: list[Summary]
    # Whether new rows should stay within the summaries. Later dates are only to be expected,
    # and the target may be unlike the sources, if only they have a summary.
    is_typical: bool = True
    gap_share: float = 0.0  # in such a target

    @property
    def kind(self) -> str:
        return self.summaries[-1].feature.kind

    @property
    def quantiles(self) -> np.ndarray:
        return np.array([profile.values for _, profile in self.summaries])

    @property
    def size(self) -> float:
        return max(profile.size for _, profile in self.summaries)


def inputs_of(model: Any, profiles: Mapping[str, Profile] | None = None) -> list[Input]:
    """The target's summaries come last, or else the largest source's.

    `profiles` stand in for those of the target's features.
    """
    sources = sorted(model.sources, key=lambda source: source.n_rows)
    theirs = [
        f for source in sources for f in read_by(source.encoder) if f.name in source.columns
    ]
    proxies = [feature for labeller in model.labellers for feature in labeller.features]
    ours = [
        replace(feature, profile=profiles[feature.name])
        if profiles and feature.name in profiles
        else feature
        for feature in (*read_by(model.encoder), *proxies)
    ]
    summarised = {feature.name for feature in ours if feature.profile}
    inputs = []
    for column in gather([*theirs, *ours]):
        is_lent = bool(model.sources and model.n_labels) and column.name not in summarised
        is_typical = not is_lent and column.kind != "date"
        gap_share = model.gap_shares.get(column.name, 1.0) if is_lent else 0.0
        inputs.append(column._replace(is_typical=is_typical, gap_share=gap_share))
    return inputs


def gather(features: Iterable[Feature]) -> list[Input]:
    summaries: dict[str, list[Summary]] = {}
    for feature in features:
        if feature.profile:
            summaries.setdefault(feature.name, []).append(Summary(feature, feature.profile))
    return [
        Input(name, [each for each in found if each.feature.kind == found[-1].feature.kind])
        for name, found in summaries.items()
    ]


def read_by(encoder: Any) -> list[Feature]:
    gauges = [Gauge(f.name, f.kind, profile=f.profile, wide=f) for f in encoder.wide]
    return [*encoder.features, *gauges]
