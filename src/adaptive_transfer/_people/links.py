"""Each reason that some tables give for joining their rows: an id, or copies."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from .._data.ids import many_valued
from .._data.own_columns import own_columns
from .._data.prose import is_prose
from .._data.table import Table
from .._strings import fold
from .agreement import as_labels
from .by_copies import by_copies
from .by_ids import by_ids, is_borne_out
from .link import ID, Link


def find_links(
    tables: Sequence[Table],
    labels: np.ndarray | None,
    unread: Collection[str],
    is_grouped: bool,
    n_jobs: int | None,
) -> Iterator[Link]:
    """The surest first. If declared groups already repeat, fainter signs are not heeded."""
    filled = [table for table in tables if table.n_rows]
    names = {name for table in filled for name in table.columns} - set(unread)
    names -= set(own_columns([name for table in filled for name in table.columns]))
    ordered = sorted(names, key=lambda name: (fold(name), name))
    largest = {
        name: max((t for t in filled if name in t.columns), key=lambda t: t.n_rows)
        for name in ordered
    }
    prose = {name for name in ordered if is_prose(largest[name], name)}
    described = [many_valued(largest[name], name) for name in ordered if name not in prose]
    many = [column for column in described if column]
    marks = [each for each in many if each.marks_people and (each.is_sure_id or not is_grouped)]
    known = None if labels is None else as_labels(labels)
    marks = [each for each in marks if is_borne_out(each, tables[0], known)]
    links = by_ids(tables, marks)
    if is_grouped or any((link.pairs < tables[0].n_rows).all(axis=0).any() for link in links):
        known = None  # They would only show those people again.
    # A copy of a row often gets an id of its own.
    ids = {column.name for column in many if column.may_be_id}
    ids |= {name for table in tables for name in table.ignored}
    compared = [name for name in ordered if name not in ids]
    shared = [name for name in compared if all(name in table.columns for table in filled)]
    if tables[0].n_rows:
        ours = [name for name in compared if name in tables[0].columns]
        # Alone, since other rows would fill the gaps that show its copies.
        links += by_copies(tables[:1], ours, prose, known, n_jobs)
    if any(table.n_rows for table in tables[1:]):
        links += by_copies(tables, shared, prose, labels=None, n_jobs=n_jobs)
    links.sort(key=lambda link: link.reason == ID and link.column not in ids)
    for key in dict.fromkeys(link[:2] for link in links):
        pairs = np.hstack([link.pairs for link in links if link[:2] == key])
        if pairs.size:
            yield Link(*key, pairs)
