"""The one answer to which rows belong together, for some tables at once."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.ids import is_person_name
from .._data.roles import ID_LIKE, REPEATED_ID
from .._data.table import Table
from .._data.written import settle_kinds
from .._inference.sampling import Sampling, components, merged, pairs_of
from .._inference.summaries import repeats
from .._strings import fold
from .link import COPIES, GROUPS, ID, SITES, SPLIT_SITES, Link
from .links import find_links
from .sites import Declared, can_be_held_out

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
    given = Declared.of(tables, declared)
    is_grouped = repeats(given.people[given.people >= 0])
    links = list(find_links(tables, labels, unread, is_grouped, n_jobs))
    if is_grouped and any(_cuts_across(link, given, tables, ends) for link in links):
        given = given.as_sites()
    kept = [np.zeros((2, 0), np.int64)]
    copied = kept.copy()
    joined = []
    people = np.arange(n_rows)
    for link in (Link(GROUPS, None, pairs_of(given.people)), *links):
        if not link.pairs.size:
            continue
        wider = components(np.hstack([*kept, link.pairs]), n_rows)
        own = components(link.pairs, n_rows)
        if _is_a_chain(wider, [people, own], ends):
            continue
        if wider.max() < people.max():
            joined.append(_describe(link.reason, link.column, own, ends))
        kept.append(link.pairs)
        copied += [link.pairs] * (link.reason == COPIES)
        people = wider
    belonging = Belonging(
        groups=people,
        people=people,
        copies=components(np.hstack(copied), n_rows),
        ends=ends,
        has_sites=[False] * len(tables),
        joined=tuple(joined),
    )
    return _with_sites(belonging, given) if any(given.are_sites) else belonging


def _cuts_across(
    link: Link, given: Declared, tables: Sequence[Table], ends: np.ndarray
) -> bool:
    """Whether an id is of people who move between the declared groups."""
    if link.reason != ID or not given.yields_to(tables, str(link.column)):
        return False
    parts = [components(link.pairs, int(ends[-1])), merged(given.people)]
    return _is_a_chain(merged(*parts), parts, ends)


def _with_sites(belonging: Belonging, given: Declared) -> Belonging:
    sites = given.sites
    people = belonging.people
    reason = SITES if can_be_held_out(sites, people) else SPLIT_SITES
    described = _describe(reason, None, merged(sites), belonging.ends)
    belonging = belonging._replace(joined=(described, *belonging.joined))
    if reason == SPLIT_SITES:
        return belonging
    groups = np.where(sites < 0, people, people.max() + 1 + sites)
    return belonging._replace(groups=groups, has_sites=given.are_sites)


def _is_a_chain(sets: np.ndarray, parts: list[np.ndarray], ends: np.ndarray) -> bool:
    """Links of two kinds, such as patients and doctors, may together join everyone."""
    for start, end in zip([0, *ends], ends, strict=False):
        largest, *alone = (
            np.bincount(each[start:end]).max(initial=0) for each in (sets, *parts)
        )
        if largest > max(_LARGEST_SHARE * (end - start), 2 * max(alone)):
            return True
    return False


def _describe(
    reason: str, column: str | None, sets: np.ndarray, ends: np.ndarray
) -> dict[str, Any]:
    sizes = np.bincount(sets)
    parts = np.split(sets, ends[:-1])
    return {
        "reason": reason,
        "column": column,
        "rows": tuple(int((sizes[part] > 1).sum()) for part in parts),
        "within": tuple(int((np.bincount(part)[part] > 1).sum()) for part in parts),
    }


def id_columns(joined: Sequence[dict[str, Any]]) -> tuple[str, ...]:
    return tuple(each["column"] for each in joined if each["reason"] == ID)


def compared_columns(model: Any, given: Iterable[str]) -> list[str]:
    """Those by which new rows are joined: a model's features, its ids, and any `given` ones."""
    cheap = {feature.name for feature in model.features if feature.is_cheap_label}
    reasons = model.encoder.left_out
    ids = [name for name in reasons if reasons[name] in (ID_LIKE, REPEATED_ID)]
    known = set(map(fold, [*model.columns, *ids]))
    ids += [name for name in given if is_person_name(name) and fold(name) not in known]
    return [name for name in (*model.columns, *ids) if name not in cheap]


def compared_part(table: Table, model: Any, also: Collection[str] = ()) -> Table:
    names = {*compared_columns(model, table.columns), *also}
    return table.respelled(names).only(names)


def comparable(table: Table, model: Any) -> Table:
    """New rows, with those columns read as in a fit. Batches must be gathered first."""
    texts = [name for name, kind in model.columns.items() if kind in ("category", "text")]
    return settle_kinds([compared_part(table, model)], skipped=texts)[0]
