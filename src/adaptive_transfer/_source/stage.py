"""Stage 1: every source fitted or received, with its scores of the target's rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._comparison.units import explain, mismatched_columns
from .._data.encoder import SOURCE_ONLY
from .._data.roles import Labelled, Roles, find_roles
from .._data.table import Table
from .._people.belonging import id_columns
from .._samples import Samples, Tables
from .._warnings import warn
from .fitting import Learner, ScoredSource, SourceRows, fit_source
from .model import Source

PROXY = "is a proxy"
RESCALED = "is in other units in the source"


class Sources(NamedTuple):
    """By name, with the roles of the columns, which all stages must agree on."""

    scored: dict[str, ScoredSource]
    roles: Roles


def score_sources(
    samples: Samples,
    received: Mapping[str, ScoredSource],
    learner: Callable[[SourceRows], Learner],
    seed: int,
    n_jobs: int | None,
) -> Sources:
    """`received` are those that come as models. `learner` learns the others from their rows."""
    table, sample = samples.target
    vouched = [name for scored in received.values() for name in scored.source.columns]
    target = Labelled(samples.tables.visible, sample)
    roles = find_roles(target, list(samples.sources.values()), kept=vouched)
    found = dict(received)
    for name, labelled in samples.sources.items():
        if name in found:
            raise ValueError(f"Two sources are named {name!r}.")
        hidden = _hidden_from(labelled.table, samples.tables, roles)
        rows = SourceRows(
            labelled=labelled,
            roles=roles,
            hidden=hidden,
            reader=samples.readers[name],
            ids=id_columns(samples.joined),
            seed=seed,
            n_jobs=n_jobs,
        )
        ready = learner(rows)
        scored = (
            fit_source(name, ready, samples) if ready.can_learn else _silent(name, ready, table)
        )
        rescaled = tuple(column for column, reason in hidden.items() if reason == RESCALED)
        found[name] = replace(scored, rescaled=rescaled)
    if mismatched := {column for scored in found.values() for column in scored.rescaled}:
        warn(explain(sorted(mismatched)))
    return Sources(found, roles)


def _hidden_from(source: Table, tables: Tables, roles: Roles) -> dict[str, str]:
    """The columns of a source that its model may not read, and why."""
    ours = tables.target.columns
    hidden = {name: SOURCE_ONLY for name in source.columns if name not in ours}
    hidden |= {name: PROXY for name in tables.proxies if name in source.columns}
    compared = {
        name: values for name, values in ours.items() if name not in hidden | roles.unread
    }
    return hidden | dict.fromkeys(mismatched_columns(compared, source.columns), RESCALED)


def _silent(name: str, learner: Learner, table: Table) -> ScoredSource:
    """A source with no usable column."""
    sample = learner.sample
    source = Source(name, sample.outcome, learner.encoder, scorers=(), n_rows=learner.n_rows)
    return ScoredSource.apart(source, np.tile(sample.baseline, (table.n_rows, 1, 1)))
