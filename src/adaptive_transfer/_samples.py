"""Checking what `fit` is given: the samples, and how they were collected."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._data.frames import align, as_table, refuse_other_kinds
from ._data.roles import Labelled
from ._data.table import Table, number_values
from ._data.vectors import as_vector, refuse_gaps, refuse_other_order
from ._data.written import settle_kinds
from ._inference.sampling import Sampling
from ._labels.answers import Cheap
from ._labels.outcome import Labels, OutcomeFinder
from ._labels.sources import SourceLabels, SourceReader, as_cheap, read_panel, read_source
from ._labels.truth import encode_truth
from ._outcomes import Outcome, Sample
from ._strings import fold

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


class Tables(NamedTuple):
    """Both under the target's names."""

    target: Table
    source: Table | None
    proxies: list[str]

    @property
    def visible(self) -> Table:
        """The target's columns that a source may read."""
        return self.target.only(self.target.columns.keys() - set(self.proxies))


@dataclass(frozen=True, kw_only=True)
class Samples:
    """The tables with their labels, and all groups numbered alike."""

    tables: Tables
    target: Labelled
    sources: dict[str, Labelled]
    readers: dict[str, SourceReader]  # of each source's labels,
    readings: list[dict[str, Any]]  # and how each column of those was read
    ids: np.ndarray | None  # the target's groups, as given
    linked_by_group: bool  # whether groups say which source rows are target rows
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
    unparsed = [
        *proxies,
        *(name for name in table.columns if fold(name) in map(fold, verbatim)),
    ]
    if not (source and source.n_rows):
        return Tables(settle_kinds([table], unparsed)[0], source, proxies)
    table, source = align(table, source)
    table, source = settle_kinds([table, source], unparsed)
    for name in table.columns.keys() & source.columns.keys() - set(proxies):
        refuse_other_kinds(name, table.columns[name], source.columns[name])
    return Tables(table, source, proxies)


def check_samples(
    given: Given,
    tables: Tables,
    find_outcome: OutcomeFinder,
    received: Sequence[Mapping[Any, float]] = (),
) -> Samples:
    """`received` holds the classes of the sources that come without rows, with their shares."""
    table, source, _ = tables
    n_source = source.n_rows if source else 0
    truth = np.zeros(0) if given.X is None else _true_labels(given, table.n_rows)
    ids = _optional(given, "groups", table.n_rows)
    source_ids = _optional(given, "groups_source", n_source)
    _, (groups, source_groups) = number_values(ids, source_ids)
    if ids is None:
        groups = np.arange(table.n_rows)
    if source_ids is None:
        source_groups = np.arange(n_source)
    sampling = Sampling(weights=_as_weights(given, table.n_rows), groups=groups)
    people = Sampling(weights=np.ones(n_source), groups=source_groups).people
    panel = _panel(given, n_source) if source else None
    parts = _source_parts(given, people) if source and not panel else {}
    cheap = [column for _, column in parts.values()]
    if panel:
        cheap = [Cheap(panel, name, people) for name in panel.columns]

    outcome = find_outcome(Labels(truth, sampling.size, cheap, received))
    target = Sample(
        outcome, encode_truth(truth, outcome), weights=sampling.weights, groups=groups
    )
    labels, readings = (
        read_panel(panel, people, target) if panel else _read_parts(parts, outcome)
    )

    def labelled(table: Table, own: SourceLabels) -> Labelled:
        weights = np.ones(len(own.rows))
        sample = Sample(
            own.reader.outcome, own.y, weights=weights, groups=source_groups[own.rows]
        )
        return Labelled(table if len(own.rows) == n_source else table.take(own.rows), sample)

    return Samples(
        tables=tables,
        target=Labelled(table, target),
        sources={name: labelled(source, own) for name, own in labels.items()} if source else {},
        readers={name: own.reader for name, own in labels.items()},
        readings=readings,
        ids=ids,
        linked_by_group=ids is not None and source_ids is not None,
        time=_as_time(given, table),
    )


def _find_proxies(wanted: list[Any], table: Table) -> list[str]:
    names = list(table.columns)
    found = set()
    for proxy in wanted:
        spelled = [name for name in names if fold(name) == fold(str(proxy))]
        if not spelled and proxy not in range(-len(names), len(names)):
            raise ValueError(f"proxy_feature {proxy!r} is not a column of X.")
        found.add(proxy if proxy in names else spelled[0] if spelled else names[proxy])
    return sorted(found, key=fold)


def _vector(given: Given, role: str, n_rows: int) -> np.ndarray:
    table_role = "X_source" if "source" in role else "X"
    refuse_other_order(getattr(given, role), role, getattr(given, table_role), table_role)
    return as_vector(getattr(given, role), role, n_rows, table_role)


def _optional(given: Given, role: str, n_rows: int) -> np.ndarray | None:
    if getattr(given, role) is None:
        return None
    return refuse_gaps(_vector(given, role, n_rows), role)


def _true_labels(given: Given, n_rows: int) -> np.ndarray:
    return refuse_gaps(_vector(given, "y", n_rows), "y")


def _panel(given: Given, n_rows: int) -> Table | None:
    """`y_source`, if it has a column for each of several labellers."""
    shape: Any = getattr(given.y_source, "shape", ())
    if not (isinstance(given.y_source, Mapping) or (len(shape) == 2 and shape[1] > 1)):
        return None
    refuse_other_order(given.y_source, "y_source", given.X_source, "X_source")
    table = as_table(given.y_source, "y_source", cheap=None)
    if given.source_names is not None:
        raise ValueError("With a column of y_source for each labeller, give no source_names.")
    if table.n_rows != n_rows:
        raise ValueError(f"X_source has {n_rows} rows, but y_source has {table.n_rows}.")
    return table


def _source_parts(given: Given, people: np.ndarray) -> dict[str, tuple[np.ndarray, Cheap]]:
    """Each source's rows, and its labels of them."""
    labels = _vector(given, "y_source", len(people))
    sites = _optional(given, "source_names", len(people))
    if sites is None:
        whole = np.arange(len(people)), as_cheap(labels, "y_source", people)
        return {"source": whole} if len(people) else {}
    names, (numbers,) = number_values(sites)
    if len(names) > MOST_SOURCES:
        raise ValueError(f"source_names has {len(names)} values; the limit is {MOST_SOURCES}.")
    members = {name: np.flatnonzero(numbers == names.index(name)) for name in sorted(names)}
    return {
        name: (rows, as_cheap(labels[rows], name, people[rows]))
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


def _as_weights(given: Given, n_rows: int) -> np.ndarray:
    """Sampling weights, scaled so that the largest is 1."""
    if given.sample_weight is None or not n_rows:
        return np.ones(n_rows)
    if np.ndim(np.asarray(given.sample_weight)) != 1:
        raise ValueError("sample_weight must hold one number for each row.")
    weights = refuse_gaps(_vector(given, "sample_weight", n_rows), "sample_weight").astype(
        float
    )
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight is negative at row {row}: {weights[row]}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    # Rounded, so that weights on another scale give the very same model.
    return (weights / weights.max()).astype(np.float32).astype(float)


def _as_time(given: Given, table: Table) -> np.ndarray | None:
    """Each target row's rank in time. Rows of one moment share a rank."""
    if (moments := _optional(given, "time", table.n_rows)) is None:
        return None
    (times,) = settle_kinds([as_table({"time": moments}, "time")], skipped=())
    values = times.columns["time"]
    if values.dtype == object:
        raise ValueError(f"time must hold dates or numbers, not text such as {values[0]!r}.")
    return np.unique(values, return_inverse=True)[1]
