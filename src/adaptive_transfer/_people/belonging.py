"""The one answer to which rows belong together, for some tables at once."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.roles import ID_LIKE, REPEATED_ID
from .._data.table import Table, number_values
from .._data.written import settle_kinds
from .._inference.sampling import Sampling, components
from .._inference.summaries import repeats
from .links import ID, Link, find_links

_FEWEST_PEOPLE = 10  # Fewer declared groups are sites.
_LARGEST_SHARE = 0.3  # of a table, that a chain of links may gather in one set


# For each reason: its column, and in each table the rows that it joins to any other row and
# those that it joins to another of that table.
Joined = tuple[dict[str, Any], ...]


class Belonging(NamedTuple):
    """For the rows of all the tables, one below the other. Numbers follow first appearance."""

    groups: np.ndarray  # that folds and intervals keep whole
    people: np.ndarray  # the same, but within a table whose groups are sites
    copies: np.ndarray  # without the groups and the ids
    ends: np.ndarray  # of the tables
    has_sites: list[bool]
    joined: Joined

    def sampling(self, table: int, weights: np.ndarray) -> Sampling:
        groups, people = (
            np.split(each, self.ends)[table] for each in (self.groups, self.people)
        )
        within_sites = people if self.has_sites[table] else None
        return Sampling(weights=weights, groups=groups, within_sites=within_sites)


def find_belonging(
    tables: Sequence[Table],
    declared: Sequence[np.ndarray | None] = (),
    labels: np.ndarray | None = None,
    unread: Collection[str] = (),
    n_jobs: int | None = None,
) -> Belonging:
    """`declared` holds the groups of each table, if any. `labels` are those of the first.

    The `unread` columns are not compared: copies of a row may differ in them.
    """
    ends = np.cumsum([table.n_rows for table in tables])
    n_rows = int(ends[-1])
    names, numbered = number_values(*declared, *[None] * (len(tables) - len(declared)))
    has_sites = [0 < len(np.unique(each)) < _FEWEST_PEOPLE for each in numbered]
    pairs = zip(tables, numbered, strict=True)
    given = np.concatenate([each if len(each) else np.full(t.n_rows, -1) for t, each in pairs])
    in_site = np.repeat(has_sites, np.diff(ends, prepend=0))
    # Each declared group is a node of its own, after the rows.
    members = np.flatnonzero((given >= 0) & ~in_site)
    linked = np.array([members, n_rows + given[members]])
    sets = components(linked, n_rows + len(names))
    copied = [linked[:, :0]]
    is_grouped = repeats(sets[:n_rows])
    joined = []
    for link in find_links(tables, labels, unread, is_grouped, n_jobs):
        more = np.hstack([linked, link.pairs])
        wider = components(more, len(sets))
        own = components(link.pairs, n_rows)
        if _is_a_chain(wider, [sets, own], ends):
            continue
        if wider.max() < sets.max():
            joined.append(_describe(link, own, ends))
        copied += [link.pairs] * (link.reason != ID)
        linked = more
        sets = wider
    people = sets[:n_rows]
    return Belonging(
        groups=sets[np.where(in_site, n_rows + given, np.arange(n_rows))],
        people=people,
        copies=components(np.hstack(copied), n_rows),
        ends=ends,
        has_sites=has_sites,
        joined=tuple(joined),
    )


def _is_a_chain(sets: np.ndarray, parts: list[np.ndarray], ends: np.ndarray) -> bool:
    """Links of two kinds, such as patients and doctors, may together join everyone."""
    for start, end in zip([0, *ends], ends, strict=False):
        largest, *alone = (
            np.bincount(each[start:end]).max(initial=0) for each in (sets, *parts)
        )
        if largest > max(_LARGEST_SHARE * (end - start), 2 * max(alone)):
            return True
    return False


def _describe(link: Link, sets: np.ndarray, ends: np.ndarray) -> dict[str, Any]:

    sizes = np.bincount(sets)
    parts = np.split(sets, ends[:-1])
    return {
        "reason": link.reason,
        "column": link.column,
        "rows": tuple(int((sizes[part] > 1).sum()) for part in parts),
        "within": tuple(int((np.bincount(part)[part] > 1).sum()) for part in parts),
    }


def id_columns(joined: Sequence[dict[str, Any]]) -> tuple[str, ...]:
    return tuple(each["column"] for each in joined if each["reason"] == ID)


def compared_columns(model: Any) -> list[str]:
    """Those by which new rows are joined: a model's features, and the ids that it left out."""
    cheap = {feature.name for feature in model.features if feature.is_cheap_label}
    reasons = model.encoder.left_out
    ids = [name for name in reasons if reasons[name] in (ID_LIKE, REPEATED_ID)]
    return [name for name in (*model.columns, *ids) if name not in cheap]


def comparable(table: Table, model: Any) -> Table:
    """New rows, with those columns read as they are in a fit."""
    names = compared_columns(model)
    texts = [name for name, kind in model.columns.items() if kind in ("category", "text")]
    return settle_kinds([table.respelled(names).only(names)], skipped=texts)[0]
