"""Telling ids and prose from ordinary columns, by their values."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from .._inference.bins import midranks
from .._inference.sampling import MOST_ROWS_EACH
from .._inference.summaries import FEWEST_ROWS
from .._outcomes import Sample
from .._warnings import warn
from .signal import SIGNIFICANT, explained, hidden_numbers, order_predicts, spelling_predicts
from .table import Table, factorize, kind_of
from .written import has_rare_values, obstacle

ID_LIKE = "looks like an id"
REPEATED_ID = "looks like an id that repeats"

_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|mrn)$|[a-z](Id|ID)$|^Unnamed: \d"
    r"|^(?i:(patient|subject|participant|person|customer|user)[\W_]?(id|no|number)?)$"
)
# These may name a measurement too, so they count only for values that number the rows.
_COUNTER_NAME = re.compile(
    r"(?i)^(x|\W*\d?|__index_level_\d+__)$|^(pat|u?subj|case|rec|row|obs|pers)\w*id$"
    r"|(^|[\W_])(row(names?|s)?|index|idx|line|obs|case|record|serial|seqn?|accession|no|nr"
    r"|num|number)$"
)
_RATIO = re.compile(r"\d+ ?/ ?\d+")
# A word or a hashtag, an emoji, or one character of a script that is written without spaces.
_WORD = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\u2600-\u27bf\U0001f300-\U0001faff]"
    r"|(?:(?<!\S)|#)[^\W\d_]+(?![\w-]*\d)"
)
_LIST = re.compile(r"\w['\"]?\s*[;|]\s*['\"]?\w|[^\W\d_][\w.]*['\"]?,\s*['\"]?[^\W\d_]")
_FEWEST_LISTS = 0.25  # as a share of the values
_MOST_TEXTS_READ = 200
_MANY_TEXTS = 0.3  # distinct ones, as a share of the rows
_IN_ORDER = 0.99  # the correlation of ranks with places in the file
_FEWEST_WORDS = 2  # in an average text
_FEWEST_VALUES = 15  # Fewer are sites or grades, and too few to split into folds.
_FEWEST_IN_TURN = 30
_NEARLY_DISTINCT = 1.5  # rows to a value, or numbers in their range to a value
_MOST_DIGITS = 15
_MANY_REPEATS = 1.15  # rows to a value
_LONG_NUMBER = 1e6  # Few measurements are whole, this large and all of one length.
_EARLIEST = 3e8  # the year 1980, in seconds since 1970
_LATEST = 2.5e9  # the year 2050

_MOST_ROWS_READ = 5_000
_MOST_COLUMNS_COMPARED = 40
# The agreement of a column between one value's rows, from 0 for chance to 1 for constant.
_CONSTANT = 0.9
_NEARLY_CONSTANT = 0.75
_SOME_AGREEMENT = 0.25
_MUCH_AGREEMENT = 0.5
_CHANCE_AGREEMENT = 5  # times one over the root of the pairs: about four standard errors


class Labelled(NamedTuple):
    table: Table
    sample: Sample


class Roles(NamedTuple):
    """The columns that are not ordinary."""

    ids: dict[str, str]  # each with the reason
    prose: frozenset[str]
    groups: str | None  # a column that says which target rows are of one person


class _Column(NamedTuple):
    """A column of whole numbers or text, with many values."""

    numbers: np.ndarray  # of each row's value, or -1
    values: np.ndarray | None  # sorted, if they are numbers
    rows_each: float
    agreements: np.ndarray  # of the other columns; empty unless they agree beyond chance

    @property
    def marks_people(self) -> bool:
        found = self.agreements
        if not len(found) or found.max() < _NEARLY_CONSTANT:
            return False
        return bool(found.mean() >= _SOME_AGREEMENT or (found >= _CONSTANT).sum() >= 2)


def find_roles(target: Labelled, sources: Sequence[Labelled], kept: Collection[str]) -> Roles:
    """No column in `kept`, and none that the user made categorical, is left out."""
    by_size = sorted([target, *sources], key=lambda each: -each.table.n_rows)
    declared = {*kept, *(name for each in by_size for name in each.table.categorical)}
    ids = {}
    prose = set()
    candidates = {}
    for name in target.table.columns:
        holders = [each for each in by_size if _holds(each.table, name)]
        if not holders:
            continue
        largest = holders[0]
        if name not in declared and is_prose(largest.table, name):
            prose.add(name)
            continue
        ours = _describe(target.table, name) if _holds(target.table, name) else None
        theirs = ours if largest is target else _describe(largest.table, name)
        is_id = bool(theirs and _is_id(name, theirs, ours, holders, largest is not target))
        is_person = any(column and column.marks_people for column in (ours, theirs))
        if theirs and name not in declared and not is_person:
            if theirs.values is None and _is_read_by_spelling(name, holders):
                prose.add(name)
                continue
            if is_id and theirs.values is not None:
                _warn_if_it_predicts(name, holders)
        repeats = bool(ours and ours.rows_each > _MANY_REPEATS)
        if is_id and name not in declared:
            ids[name] = REPEATED_ID if repeats else ID_LIKE
        if ours and repeats and (is_id or ours.marks_people):
            candidates[name] = (ours.agreements.sum(), is_id, -ours.rows_each)
    groups = max(candidates, key=candidates.__getitem__, default=None)
    return Roles(ids, frozenset(prose), groups)


def _holds(table: Table, name: str) -> bool:
    return name in table.columns and kind_of(table.columns[name]) in ("number", "category")


def is_prose(table: Table, name: str) -> bool:
    """Several words or tags to a value, and most rows with a value that few others have."""
    if table.columns[name].dtype != object:
        return False
    distinct = table.factors(name)[0]
    if not has_rare_values(table, name) and len(distinct) < _MANY_TEXTS * table.n_rows:
        return False
    texts = distinct[:_MOST_TEXTS_READ]
    has_lists = np.mean([bool(_LIST.search(text)) for text in texts]) >= _FEWEST_LISTS
    return bool(has_lists or np.mean([len(_WORD.findall(t)) for t in texts]) >= _FEWEST_WORDS)


def _is_read_by_spelling(name: str, holders: Sequence[Labelled]) -> bool:
    """Whether text of rare values predicts the label. Numbers in disguise are refused."""
    largest = holders[0].table
    are_ratios = all(map(_RATIO.fullmatch, largest.factors(name)[0][:_MOST_TEXTS_READ]))
    if _ID_NAME.search(name) or _COUNTER_NAME.search(name):
        return False
    if not (are_ratios or has_rare_values(largest, name)):
        return False
    firsts = filter(None, largest.columns[name][:_MOST_ROWS_READ])
    numerals = [re.sub(r"[^0-9]", "", cell)[-_MOST_DIGITS:] for cell in firsts]
    if all(numerals) and _is_in_file_order(np.array(numerals, float)):
        return False
    for table, sample in holders:
        cells = table.factors(name)[1]
        if any(order_predicts(values, sample, cells) for values in hidden_numbers(table, name)):
            raise _unreadable(table, name)
    return not are_ratios and any(
        spelling_predicts(table, name, sample) for table, sample in holders
    )


def _unreadable(table: Table, name: str) -> ValueError:
    problem = obstacle(table, name) or f"{table.factors(name)[0][0]!r:.60} is not one number."
    return ValueError(
        f"Column {name!r} holds numbers that predict the label, but cannot be read: {problem} "
        "Give each number a column of its own, with nothing else in its cells. Or make the "
        "column categorical, or leave it out."
    )


def _warn_if_it_predicts(name: str, holders: Sequence[Labelled]) -> None:
    if _numbers_predict(name, holders):
        warn(
            f"{name!r} predicts the label, but is left out: its name, or its order in the "
            "table, says that it is an id. If it is a measurement, rename it and shuffle "
            "the rows."
        )


def _numbers_predict(name: str, holders: Sequence[Labelled]) -> bool:
    numeric = [each for each in holders if kind_of(each.table.columns[name]) == "number"]
    return any(order_predicts(table.columns[name], sample) for table, sample in numeric)


def _is_in_file_order(values: np.ndarray) -> bool:
    ranks = midranks(values[~np.isnan(values)])
    return bool(
        np.ptp(ranks) and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > _IN_ORDER
    )


def _describe(table: Table, name: str) -> _Column | None:
    values = table.columns[name]
    is_number = values.dtype != object
    if is_number and not _may_be_ids(values):
        return None
    distinct, numbers = factorize(values) if is_number else table.factors(name)
    rows_each = (numbers >= 0).sum() / len(distinct)
    if len(distinct) < _FEWEST_VALUES or rows_each > MOST_ROWS_EACH:
        return None
    agreements = _agreements(table, name, numbers) if rows_each > _MANY_REPEATS else np.zeros(0)
    return _Column(numbers, np.array(distinct) if is_number else None, rows_each, agreements)


def _may_be_ids(values: np.ndarray) -> bool:
    """Whole numbers with room for many values. Most columns are dismissed by a few rows."""
    if any(np.any((some > np.floor(some)) | np.isinf(some)) for some in (values[:64], values)):
        return False
    return bool(np.nanmax(values) - np.nanmin(values) >= len(values) / MOST_ROWS_EACH - 1)


def _is_id(
    name: str,
    column: _Column,
    ours: _Column | None,
    holders: Sequence[Labelled],
    is_source: bool,
) -> bool:
    """`column` describes the first and largest of `holders`, and `ours` the target."""
    rows = holders[0]
    marks_people = column.marks_people or bool(ours and ours.marks_people)
    named = bool(_ID_NAME.search(name))
    if column.values is None:
        counts = np.bincount(column.numbers[column.numbers >= 0])
        if counts.max() < FEWEST_ROWS:  # No level could be learnt.
            return column.rows_each < _NEARLY_DISTINCT or named or marks_people
        suspect = named or marks_people
        return suspect and not (is_source and _levels_predict(column, rows.sample))
    n_values = len(column.values)
    exact = any(
        c and c.marks_people and c.agreements.max() >= _CONSTANT for c in (column, ours)
    )
    # Numbers given out in turn may follow the label, but only as the order of a file does.
    in_turn = (
        n_values >= _FEWEST_IN_TURN and np.ptp(column.values) + 1 < _NEARLY_DISTINCT * n_values
    )
    is_counted = in_turn and column.rows_each == 1
    if named or (in_turn and exact):
        return True
    if is_counted and (
        _COUNTER_NAME.search(name) or _is_in_file_order(rows.table.columns[name])
    ):
        return True
    suspect = is_counted or _is_long(column.values) or (exact and _is_arbitrary(column.values))
    if not (suspect and _numbers_predict(name, holders)):
        return suspect
    if is_counted:
        warn(
            f"{name!r} has a different whole number in each row, as an id has. It predicts the "
            "label, so it is kept. If it numbers the rows of a sorted table, leave it out."
        )
    return False


def _is_long(values: np.ndarray) -> bool:
    """Large numbers of about one length, that are not times."""
    low, high = np.quantile(values, [0.15, 1])
    seconds = values[[0, -1], None] / 1000.0 ** np.arange(4)
    in_range = np.all((seconds > _EARLIEST) & (seconds < _LATEST), axis=0)
    is_time = np.any(in_range & (np.ptp(seconds, axis=0) > 86400))
    is_round = np.mean(values % 10 == 0) > 0.5
    return bool(low >= _LONG_NUMBER and high < 10 * low and not is_time and not is_round)


def _is_arbitrary(values: np.ndarray) -> bool:
    """Long, or spread evenly as numbers are that were given out in turn or at random."""
    places = (values - values[0]) / np.ptp(values)
    n_values = len(values)
    distance = np.abs(places - np.linspace(0, 1, n_values)).max()
    kolmogorov = 0.05 + 1.63 / np.sqrt(n_values)  # its 1% point, with room for unused numbers
    return bool(np.median(values) >= _LONG_NUMBER or distance < kolmogorov)


def _agreements(table: Table, name: str, numbers: np.ndarray) -> np.ndarray:
    """How much more alike each other column is within a value than between adjacent values.

    A measurement's adjacent values are nearly as alike as its equal ones. An id's are not.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(numbers >= 0))
    rows = shuffled[np.argsort(numbers[shuffled], kind="stable")][:_MOST_ROWS_READ]
    within = np.diff(numbers[rows]) == 0
    found = []
    others = [n for n, values in table.columns.items() if n != name and values.ndim == 1]
    for other in others[:_MOST_COLUMNS_COMPARED] if 0 < within.mean() < 1 else ():
        codes = factorize(table.columns[other][rows])[1]
        is_text = table.columns[other].dtype == object
        near, far = (
            codes[1:] != before if is_text else np.square(codes[1:] - before)
            for before in (codes[:-1], np.random.default_rng(0).permutation(codes[:-1]))
        )
        # A column that is nearly constant anyway shows nothing.
        if np.mean(far > 0) > 0.1 and near[~within].mean() > 0:
            between = max(near[~within].mean(), far.mean() / 2)
            found.append((near[~within].mean() - near[within].mean()) / between)
    beyond_chance = (
        found and np.mean(found) * np.sqrt(within.sum() * len(found)) > _CHANCE_AGREEMENT
    )
    return np.array(found if beyond_chance else [])


def _levels_predict(column: _Column, sample: Sample) -> bool:
    """Whether labels differ between levels, and not because each level is one person."""
    rows = np.flatnonzero(column.numbers >= 0)
    share, p_value = explained(column.numbers[rows], sample.take(rows))
    people = column.marks_people and (
        column.agreements.mean() >= _MUCH_AGREEMENT or share >= _CONSTANT
    )
    return p_value < SIGNIFICANT and not people
