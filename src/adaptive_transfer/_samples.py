"""Checking what `fit` is given: the samples, and how they were collected."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._data.frames import align, as_table, refuse_other_kinds
from ._data.ids import many_valued
from ._data.own_columns import is_written
from ._data.roles import Labelled
from ._data.table import Table, number_values
from ._data.vectors import as_vector, as_weights, present, refuse_gaps, refuse_other_order
from ._data.written import settle_kinds
from ._inference.sampling import Sampling, effective_size
from ._inference.summaries import FEWEST_ROWS
from ._labels.answers import Cheap
from ._labels.outcome import Labels, OutcomeFinder, Received
from ._labels.sources import SourceLabels, SourceReader, as_cheap, read_panel, read_source
from ._labels.truth import encode_truth
from ._outcomes import Outcome, Sample
from ._people.belonging import Joined, find_belonging
from ._strings import fold
from ._warnings import warn

MOST_COLUMNS = 10_000
MOST_SOURCES = 30


class Given(NamedTuple):
    """The arguments of `fit`."""

    X: Any
    y: Any
    X_source: Any = None
    y_source: Any = None
    source_names: Any = None
    sample_weight: Any = None
    groups: Any = None
    groups_source: Any = None
    time: Any = None
    sample_weight_source: Any = None


class Tables(NamedTuple):
    """Both under the target's names, and without the rows of weight 0."""

    target: Table
    source: Table | None
    proxies: list[str]
    weights: tuple[np.ndarray, np.ndarray]  # of every row that was given, in each

    @property
    def visible(self) -> Table:
        """The target's columns that a source may read."""
        names = self.target.columns.keys() - set(self.proxies)
        return self.target.only(names) if self.proxies else self.target


@dataclass(frozen=True, kw_only=True)
class Samples:
    """The tables with their labels, and all groups numbered alike."""

    tables: Tables
    target: Labelled
    sources: dict[str, Labelled]
    readers: dict[str, SourceReader]  # of each source's labels,
    readings: list[dict[str, Any]]  # and how each column of those was read
    ids: np.ndarray | None  # the target's groups, as given
    joined: Joined  # why rows belong together, beside their groups
    time: np.ndarray | None  # of each target row


def check_tables(
    given: Given, proxy_feature: Any = None, verbatim: Collection[str] = ()
) -> Tables:
    """The text of `verbatim` columns stays as it is, whatever it spells."""
    if (given.X_source is None) != (given.y_source is None):
        raise ValueError("X_source and y_source must be given together.")
    wanted = np.array([] if proxy_feature is None else proxy_feature, object).ravel().tolist()
    cheap = [name if isinstance(name, str) else f"x{name}" for name in wanted]
    source = None if given.X_source is None else as_table(given.X_source, "X_source", cheap)
    has_no_target = given.X is None and given.y is None
    table = source.take(slice(0)) if source and has_no_target else as_table(given.X, "X", cheap)
    if len(table.columns) > MOST_COLUMNS:
        raise ValueError(f"X has {len(table.columns)} columns; the limit is {MOST_COLUMNS}.")
    proxies = _find_proxies(wanted, table)
    weights = (
        _as_weights(given, "sample_weight", table.n_rows),
        _as_weights(given, "sample_weight_source", source.n_rows if source else 0),
    )
    table = _weighed(table, weights[0])
    source = source and _weighed(source, weights[1])
    unparsed = [
        *proxies,
        *(name for name in table.columns if fold(name) in map(fold, verbatim)),
    ]
    if not (source and source.n_rows):
        return Tables(settle_kinds([table], unparsed)[0], source, proxies, weights)
    table, source = align(table, source)
    table, source = settle_kinds([table, source], unparsed)
    for name in table.columns.keys() & source.columns.keys() - set(proxies):
        if not _is_a_named_id(name, [table, source]):  # Its spelling does not matter.
            refuse_other_kinds(name, table.columns[name], source.columns[name])
    return Tables(table, source, proxies, weights)


def check_samples(
    given: Given,
    tables: Tables,
    find_outcome: OutcomeFinder,
    received: Sequence[Received] = (),
    keeps_rows: bool = False,
    n_jobs: int | None = None,
) -> Samples:
    """`received` are the sources that come without rows.

    A model that `keeps_rows` has no use for knowing which of the source's belong together.
    """
    table, source, proxies, _ = tables
    ours = _Side(given, "X", tables.weights[0])
    theirs = _Side(given, "X_source", tables.weights[1])
    truth = np.zeros(0) if given.X is None else ours.complete("y")
    ids = ours.optional("groups")
    searched = [table, source] if source and not keeps_rows else [table]
    declared = [ids, theirs.optional("groups_source")][: len(searched)]
    belonging = find_belonging(searched, declared, truth, unread=proxies, n_jobs=n_jobs)
    sampling = belonging.sampling(0, ours.weights)
    lent = Sampling.uniform(len(theirs.weights))
    if searched[1:]:
        lent = belonging.sampling(1, theirs.weights)

    panel = _panel(theirs) if source else None
    parts = _source_parts(theirs, lent) if source and not panel else {}
    cheap = [column for _, column in parts.values()]
    if panel:
        cheap = [Cheap(panel, name, lent) for name in panel.columns]
    outcome = find_outcome(Labels(truth, sampling, cheap, received))
    target = Sample.of(outcome, encode_truth(truth, outcome), sampling)
    labels, readings = read_panel(panel, lent, target) if panel else _read_parts(parts, outcome)

    def labelled(table: Table, own: SourceLabels) -> Labelled:
        sample = Sample.of(own.reader.outcome, own.y, lent.take(own.rows))
        return Labelled(table if len(own.rows) == lent.n_rows else table.take(own.rows), sample)

    sources = {name: labelled(source, own) for name, own in labels.items()} if source else {}
    if not (table.n_rows or keeps_rows):
        _check_people(sources)
    return Samples(
        tables=tables,
        target=Labelled(table, target),
        sources=sources,
        readers={name: own.reader for name, own in labels.items()},
        readings=readings,
        ids=ids,
        joined=belonging.joined,
        time=_as_time(ours.optional("time")),
    )


class _Side(NamedTuple):
    """What was given beside one table, for its rows that have a weight."""

    given: Given
    role: str
    all_weights: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.all_weights[self.all_weights > 0]

    def vector(self, role: str) -> np.ndarray:
        return self._whole(role)[self.all_weights > 0]

    def complete(self, role: str) -> np.ndarray:
        is_kept = self.all_weights > 0
        vector = refuse_gaps(self._whole(role), role, among=is_kept)
        return vector if is_kept.all() else present(vector[is_kept])

    def optional(self, role: str) -> np.ndarray | None:
        return None if getattr(self.given, role) is None else self.complete(role)

    def _whole(self, role: str) -> np.ndarray:
        values = getattr(self.given, role)
        refuse_other_order(values, role, getattr(self.given, self.role), self.role)
        return as_vector(values, role, len(self.all_weights), self.role)


def _is_a_named_id(name: str, tables: Sequence[Table]) -> bool:
    described = (many_valued(table, name) for table in tables)
    return all(column and column.is_named and column.is_sure_id for column in described)


def _check_people(sources: Mapping[str, Labelled]) -> None:
    """A source alone is fitted to be sent away."""
    for name, (_, sample) in sources.items():
        counts = np.bincount(sample.people)
        weights = np.bincount(sample.people, sample.weights)[counts > 0] / counts[counts > 0]
        if len(weights) < FEWEST_ROWS:
            raise ValueError(
                f"The source {name!r} has the rows of fewer than {FEWEST_ROWS} people, and a "
                "model of it would describe them."
            )
        if round(effective_size(weights)) < FEWEST_ROWS:
            raise ValueError(
                f"In the source {name!r}, under {FEWEST_ROWS} people have most of the weight, "
                "and a model of it would describe them. Cap the largest weights."
            )
    if any(sample.within_sites is not None for _, sample in sources.values()):
        warn(
            "The groups of the source are taken for sites, with many people in each. If each "
            "is one person, the model describes them, and must not be shared."
        )


def _find_proxies(wanted: list[Any], table: Table) -> list[str]:
    names = list(table.columns)
    found = set()
    for proxy in wanted:
        spelled = [name for name in names if fold(name) == fold(str(proxy))]
        if not spelled and proxy not in range(-len(names), len(names)):
            raise ValueError(f"proxy_feature {proxy!r} is not a column of X.")
        found.add(proxy if proxy in names else spelled[0] if spelled else names[proxy])
    if written := [name for name in found if is_written(name)]:
        raise ValueError(
            f"proxy_feature cannot be {written[0]!r}: an audit wrote it from the true labels."
        )
    return sorted(found, key=fold)


def _panel(side: _Side) -> Table | None:
    """`y_source`, if it has a column for each of several labellers."""
    given = side.given
    n_rows = len(side.all_weights)
    shape: Any = getattr(given.y_source, "shape", ())
    if not (isinstance(given.y_source, Mapping) or (len(shape) == 2 and shape[1] > 1)):
        return None
    refuse_other_order(given.y_source, "y_source", given.X_source, "X_source")
    table = as_table(given.y_source, "y_source", cheap=None)
    if given.source_names is not None:
        raise ValueError("With a column of y_source for each labeller, give no source_names.")
    if table.n_rows != n_rows:
        raise ValueError(f"X_source has {n_rows} rows, but y_source has {table.n_rows}.")
    return _weighed(table, side.all_weights)


def _source_parts(side: _Side, sampling: Sampling) -> dict[str, tuple[np.ndarray, Cheap]]:
    """Each source's rows, and its labels of them."""
    labels = side.vector("y_source")
    sites = side.optional("source_names")
    if sites is None:
        whole = np.arange(len(labels)), as_cheap(labels, "y_source", sampling)
        return {"source": whole} if len(labels) else {}
    names, (numbers,) = number_values(sites)
    if len(names) > MOST_SOURCES:
        raise ValueError(f"source_names has {len(names)} values; the limit is {MOST_SOURCES}.")
    members = {name: np.flatnonzero(numbers == names.index(name)) for name in sorted(names)}
    return {
        name: (rows, as_cheap(labels[rows], name, sampling.take(rows)))
        for name, rows in members.items()
    }


def _read_parts(
    parts: Mapping[str, tuple[np.ndarray, Cheap]], outcome: Outcome
) -> tuple[dict[str, SourceLabels], list[dict[str, Any]]]:
    labels = {}
    for name, (rows, cheap) in parts.items():
        own = read_source(cheap, outcome)
        labels[name] = own._replace(rows=rows[own.rows])
    return labels, [own.reading | {"name": name} for name, own in labels.items()]


def _as_weights(given: Given, role: str, n_rows: int) -> np.ndarray:
    table_role = "X_source" if "source" in role else "X"
    if getattr(given, role) is not None and getattr(given, table_role) is None:
        raise ValueError(f"{role} needs {table_role}.")
    refuse_other_order(getattr(given, role), role, getattr(given, table_role), table_role)
    return as_weights(getattr(given, role), role, n_rows, table_role)


def _weighed(table: Table, weights: np.ndarray) -> Table:
    return table if weights.all() else table.take(np.flatnonzero(weights))


def _as_time(moments: np.ndarray | None) -> np.ndarray | None:
    """Each target row's rank in time. Rows of one moment share a rank."""
    if moments is None:
        return None
    (times,) = settle_kinds([as_table({"time": moments}, "time")], skipped=())
    values = times.columns["time"]
    if values.dtype == object:
        raise ValueError(f"time must hold dates or numbers, not text such as {values[0]!r}.")
    return np.unique(values, return_inverse=True)[1]
