"""The links that a column of ids makes."""

from collections.abc import Sequence

import numpy as np

from .._data.ids import ManyValued, agreements_of, many_valued
from .._data.table import Table
from .._inference.sampling import pairs_of
from .agreement import value_sets_label
from .keys import value_codes
from .link import ID, Link
from .places import Column


def is_borne_out(column: ManyValued, table: Table, labels: Column | None) -> bool:
    """Other columns are constant within the values of a fraction if they are made from it."""
    if column.values is None or column.is_whole or not (labels and table.n_rows):
        return True
    return column.name in table.columns and value_sets_label(
        table.factors(column.name)[1], labels
    )


def by_ids(tables: Sequence[Table], columns: list[ManyValued]) -> list[Link]:
    """The person is named so, or else is what most agrees with. Others join only if as fine."""
    columns = sorted(
        columns,
        key=lambda c: (
            not c.is_person,
            not c.may_be_id,
            -c.agreements.sum(),
            not c.is_named,
            c.rows_each,
        ),
    )
    person = next((column for column in columns if column.repeats), None)
    links = []
    for column in columns:
        if person and column.rows_each > person.rows_each:
            continue
        keys = value_codes(tables, column.name)
        # A measurement is something that strangers share.
        if not column.may_be_id or _are_numbered_apart(tables, column.name, keys):
            places = np.repeat(np.arange(len(tables)), [table.n_rows for table in tables])
            keys = np.where(keys < 0, -1, keys * len(tables) + places)
        links.append(Link(ID, column.name, pairs_of(keys)))
    return links


def _are_numbered_apart(tables: Sequence[Table], name: str, keys: np.ndarray) -> bool:
    """Whether each table counts from the same start, and rows of one number are not alike."""
    described = [many_valued(table, name) for table in tables]
    starts = [c.values[0] for c in described if c and c.values is not None and c.is_in_turn]
    if len(set(starts)) == len(starts):
        return False
    ours, theirs = tables[:2]
    our_keys, their_keys, _ = np.split(keys, np.cumsum([ours.n_rows, theirs.n_rows]))
    shared, *rows = np.intersect1d(our_keys, their_keys, return_indices=True)
    columns = {
        other: np.concatenate([values[rows[0]], theirs.columns[other][rows[1]]])
        for other, values in ours.columns.items()
        if values.ndim == 1
        and other in theirs.columns
        and values.dtype == theirs.columns[other].dtype
    }
    return not len(agreements_of(Table(columns, 2 * len(shared)), name, np.tile(shared, 2)))
