"""Which columns are ids and which are prose, where the labels may have to decide."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from .._outcomes import Sample
from .._warnings import warn
from .ids import ManyValued, is_counter_name, is_in_file_order, many_valued
from .own_columns import own_columns
from .prose import is_prose
from .signal import SIGNIFICANT, explained, hidden_numbers, order_predicts, spelling_predicts
from .table import Table, kind_of
from .written import has_rare_values, obstacle

ID_LIKE = "looks like an id"
REPEATED_ID = "looks like an id that repeats"
OWN_OUTPUT = "was written by an atl command"

_RATIO = re.compile(r"\d+ ?/ ?\d+")
_MOST_TEXTS_READ = 200
_MOST_DIGITS = 15

_MOST_ROWS_READ = 5_000


class Labelled(NamedTuple):
    table: Table
    sample: Sample


class Roles(NamedTuple):
    """The columns that are not ordinary."""

    unread: dict[str, str]  # ids, and what our own commands wrote, each with the reason
    prose: frozenset[str]


def find_roles(target: Labelled, sources: Sequence[Labelled], kept: Collection[str]) -> Roles:
    """No column in `kept`, and none that the user made categorical, is left out."""
    by_size = sorted([target, *sources], key=lambda each: -each.table.n_rows)
    declared = {*kept, *(name for each in by_size for name in each.table.categorical)}
    unread = dict.fromkeys(own_columns(target.table.columns), OWN_OUTPUT)
    for table, _ in by_size:
        unread |= dict.fromkeys(table.ignored & target.table.columns.keys(), ID_LIKE)
    prose = set()
    for name in target.table.columns:
        holders = [each for each in by_size if _holds(each.table, name)]
        if not holders or name in declared or name in unread:
            continue
        largest = holders[0].table
        if is_prose(largest, name):
            prose.add(name)
        elif column := many_valued(largest, name):
            is_person = column.marks_people and column.repeats
            if column.values is None and not is_person and _is_read_by_spelling(name, holders):
                prose.add(name)
            elif _is_id(column, holders, is_source=holders[0] is not target):
                unread[name] = REPEATED_ID if column.repeats else ID_LIKE
    return Roles(unread, frozenset(prose))


def _is_id(column: ManyValued, holders: Sequence[Labelled], is_source: bool) -> bool:
    """`column` describes the first and largest of `holders`."""
    name = column.name
    if not column.may_be_id:
        return False
    if column.values is None:
        return column.is_sure_id or not (
            is_source and _levels_predict(column, holders[0].sample)
        )
    predicts = _numbers_predict(name, holders)
    if predicts and column.is_sure_id and not column.fixes_others:
        warn(
            f"{name!r} predicts the label, but is left out: its name, or its order in the "
            "table, says that it is an id. If it is a measurement, rename it and shuffle "
            "the rows."
        )
    elif predicts and column.counts_rows:
        warn(
            f"{name!r} has a different whole number in each row, as an id has. It predicts the "
            "label, so it is kept. If it numbers the rows of a sorted table, leave it out."
        )
    return column.is_sure_id or not predicts


def _levels_predict(column: ManyValued, sample: Sample) -> bool:
    rows = np.flatnonzero(column.numbers >= 0)
    return explained(column.numbers[rows], sample.take(rows))[1] < SIGNIFICANT


def _holds(table: Table, name: str) -> bool:
    return name in table.columns and kind_of(table.columns[name]) in ("number", "category")


def _is_read_by_spelling(name: str, holders: Sequence[Labelled]) -> bool:
    """Whether text of rare values predicts the label. Numbers in disguise are refused."""
    largest = holders[0].table
    are_ratios = all(map(_RATIO.fullmatch, largest.factors(name)[0][:_MOST_TEXTS_READ]))
    if is_counter_name(name):
        return False
    if not (are_ratios or has_rare_values(largest, name)):
        return False
    firsts = filter(None, largest.columns[name][:_MOST_ROWS_READ])
    numerals = [re.sub(r"[^0-9]", "", cell)[-_MOST_DIGITS:] for cell in firsts]
    if all(numerals) and is_in_file_order(np.array(numerals, float)):
        if any(_letters_predict(name, each) for each in holders):
            warn(
                f"The letters of {name!r} predict the label, but it is left out: its numbers "
                "count the rows, as an id's do. Give the letters a column of their own."
            )
        return False
    for table, sample in holders:
        cells = table.factors(name)[1]
        if any(order_predicts(values, sample, cells) for values in hidden_numbers(table, name)):
            raise _unreadable(table, name)
    return not are_ratios and any(
        spelling_predicts(table, name, sample) for table, sample in holders
    )


def _letters_predict(name: str, labelled: Labelled) -> bool:
    cells, numbers = labelled.table.factors(name)
    rows = np.flatnonzero(numbers >= 0)[:: len(numbers) // _MOST_ROWS_READ + 1]
    letters = np.array([re.sub(r"\d", "", str(cells[number])) for number in numbers[rows]])
    return explained(letters, labelled.sample.take(rows))[1] < SIGNIFICANT


def _unreadable(table: Table, name: str) -> ValueError:
    problem = obstacle(table, name) or f"{table.factors(name)[0][0]!r:.60} is not one number."
    return ValueError(
        f"Column {name!r} holds numbers that predict the label, but cannot be read: {problem} "
        "Give each number a column of its own, with nothing else in its cells. Or make the "
        "column categorical, or leave it out."
    )


def _numbers_predict(name: str, holders: Sequence[Labelled]) -> bool:
    numeric = [each for each in holders if kind_of(each.table.columns[name]) == "number"]
    return any(order_predicts(table.columns[name], sample) for table, sample in numeric)
