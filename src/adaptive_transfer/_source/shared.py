"""A source that comes as a model of ours, fitted elsewhere or earlier."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._comparison.units import mismatched_columns
from .._data.encoder import Encoder, Rows
from .._data.roles import Labelled
from .._data.table import Table, kind_of
from .._people.fingerprint import Fingerprint
from .._samples import Samples
from .._strings import fold
from .fitting import ScoredSource
from .model import Source


@dataclass(frozen=True)
class WholeModel:
    """A model that has had true labels of its own, as a scorer."""

    model: Any

    importance = None

    def scores(self, rows: Rows, n_jobs: int | None) -> np.ndarray:
        outcome = self.model.outcome
        return outcome.bound(outcome.link(self.model.means(rows.table, n_jobs)))[:, None]


def whole_source(name: str, model: Any) -> Source:
    """Its encoder only says what the model reads."""
    features = {feature.name: feature for feature in model.features}
    wide = {f.name: f for encoder in model.encoders for f in encoder.wide}

    encoder = replace(
        model.encoder, features=tuple(features.values()), wide=tuple(wide.values())
    )
    return Source(
        name, model.outcome, encoder, scorers=(WholeModel(model),), n_rows=model.n_labels
    )


def receive(source: Source, table: Table, n_jobs: int | None) -> ScoredSource:
    """Match its columns by name. One that is absent, or in other units, counts as missing."""
    encoder: Encoder = source.encoder
    if (
        encoder.used
        and encoder.named != table.named
        and encoder.n_columns == len(table.columns)
    ):
        raise ValueError(
            f"Only one of X and the source {source.name!r} has column names, so their columns "
            "cannot be matched. Give both the same names."
        )
    ours = table.respelled(encoder.used)
    absent = [
        name
        for name in encoder.used
        if name not in ours.columns or kind_of(ours.columns[name]) is None
    ]
    if encoder.used and len(absent) == len(encoder.used):
        raise ValueError(
            f"The source {source.name!r} shares no column with X: it reads {absent[:5]}, "
            f"and X has {list(table.columns)[:5]}."
        )
    quantiles = {
        f.name: f.profile.values for f in encoder.features if f.kind == "number" and f.profile
    }
    rescaled = tuple(mismatched_columns(ours.columns, quantiles))
    source = replace(source, blanked=(*absent, *rescaled))
    return ScoredSource.apart(source, source.scores(table, n_jobs), rescaled)


def inherit_fingerprints(models: Mapping[str, Any], target: Labelled) -> list[Fingerprint]:
    """Those of the models that come as sources. One that has seen the target is refused."""
    for name, model in models.items():
        if any(each.is_in(target.table, target.sample.people) for each in model.fingerprints):
            raise ValueError(
                f"The source {name!r} was fitted on some of these very target rows, so it "
                "would seem far better than it is. In its place give the source that it was "
                "fitted from, or leave those rows out of the target."
            )
    return [each for model in models.values() for each in model.fingerprints]


def own_fingerprints(samples: Samples, columns: Collection[str]) -> list[Fingerprint]:
    """Labellers share their rows, so two sources' fingerprints may be one."""
    found = {}
    for table, sample in (samples.target, *samples.sources.values()):
        names = sorted((name for name in columns if name in table.columns), key=fold)
        # Each third is left out of one, so that a column may be dropped or renamed.
        for left_out in ([], *(names[start::3] for start in range(3))):
            fingerprint = Fingerprint.of(table, set(names) - set(left_out), sample.people)
            found[fingerprint.digests.tobytes()] = fingerprint
    return [fingerprint for digests, fingerprint in found.items() if digests]
