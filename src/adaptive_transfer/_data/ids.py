"""What a column's name and values alone say of whether it is an id, and of whom."""

import re
from typing import NamedTuple

import numpy as np

from .._inference.bins import midranks
from .._inference.summaries import FEWEST_ROWS
from .table import Table, factorize, kind_of

_PERSON = "patient|subject|participant|respondent|person|customer|user"
_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|mrn)$|[a-z](Id|ID)$|^Unnamed: \d"
    rf"|^(?i:({_PERSON})[\W_]?(id|no|number)?|(p|pt|pat|pers|resp|u?subj)id|seqn)$"
)
# These leave no doubt, however many rows a value has.
_PERSON_NAME = re.compile(
    rf"(?i)^(({_PERSON}|member|client|employee|student)[\W_]?(id|no|number)|mrn)$"
)
# These may name a measurement too, so they count only for values that number the rows.
_COUNTER_NAME = re.compile(
    r"(?i)^(x|\W*\d?|__index_level_\d+__)$|^(pat|u?subj|case|rec|row|obs|pers)\w*id$"
    r"|(^|[\W_])(row(names?|s)?|index|idx|line|obs|case|record|serial|seqn?|accession|no|nr"
    r"|num|number)$"
)
_IN_ORDER = 0.99  # the correlation of ranks with places in the file
_FEWEST_VALUES = 15  # Fewer are sites or grades, and too few to split into folds.
_FEWEST_IN_TURN = 30
_MOST_ROWS_EACH = 50
_FEW_ROWS_EACH = 10  # A value with more may be a street or a shop, unless much else agrees.
_NEARLY_DISTINCT = 1.5  # rows to a value, or numbers in their range to a value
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


class ManyValued(NamedTuple):
    """A column with many values: of text, of whole numbers, or of others that recur."""

    name: str
    numbers: np.ndarray  # of each row's value, or -1
    values: np.ndarray | None  # sorted, if they are numbers
    rows_each: float
    agreements: np.ndarray  # of the other columns; empty unless they agree beyond chance
    is_person: bool  # by its name, or as the command has found beside columns that it ignores

    @property
    def is_named(self) -> bool:
        return bool(_ID_NAME.search(self.name) or self.is_person)

    @property
    def repeats(self) -> bool:
        return self.rows_each > _MANY_REPEATS

    @property
    def fixes_others(self) -> bool:
        """Whether other columns stay nearly constant within its values."""
        found = self.agreements
        if not len(found) or found.max() < _NEARLY_CONSTANT:
            return False
        return bool(found.mean() >= _SOME_AGREEMENT or (found >= _CONSTANT).sum() >= 2)

    @property
    def marks_people(self) -> bool:
        is_small = self.rows_each <= _FEW_ROWS_EACH
        if self.is_person:
            return True
        if self.is_named and (self.values is None or self.is_whole):
            return is_small or len(self.agreements) > 0 or self.values is not None
        if self.values is None:
            is_tight = self._fixes_one and self.agreements.mean() >= _MUCH_AGREEMENT
            return bool(is_tight or (is_small and self.fixes_others))
        if self.may_be_id:
            return self.repeats
        # A measurement, such as an income or an age to the day.
        return bool(is_small and (self.agreements >= _CONSTANT).sum() >= 2)

    @property
    def is_whole(self) -> bool:
        return self.values is not None and not np.any(self.values % 1)

    @property
    def is_in_turn(self) -> bool:
        """Whether its numbers were given out one after another."""
        if self.values is None or not self.is_whole or len(self.values) < _FEWEST_IN_TURN:
            return False
        return bool(np.ptp(self.values) + 1 < _NEARLY_DISTINCT * len(self.values))

    @property
    def counts_rows(self) -> bool:
        return self.is_in_turn and self.rows_each == 1

    @property
    def is_sure_id(self) -> bool:
        """Whatever the labels say. Numbers in turn follow them only as a file's order does."""
        if self.values is None:
            are_rare = np.bincount(self.numbers[self.numbers >= 0]).max() < FEWEST_ROWS
            is_distinct = self.rows_each < _NEARLY_DISTINCT
            return self.marks_people or bool(are_rare and (is_distinct or self.is_named))
        if self.is_named or (self.is_in_turn and self._fixes_one):
            return True
        places = self.numbers[self.numbers >= 0].astype(float)
        return self.counts_rows and (is_counter_name(self.name) or is_in_file_order(places))

    @property
    def may_be_id(self) -> bool:
        """It is one unless it predicts the label."""
        if self.values is None:
            return self.is_sure_id or self.is_named
        if not self.is_whole:
            return self.is_person
        is_arbitrary = self._fixes_one and _is_arbitrary(self.values)
        return self.is_sure_id or self.counts_rows or _is_long(self.values) or is_arbitrary

    @property
    def _fixes_one(self) -> bool:
        return self.fixes_others and bool(self.agreements.max() >= _CONSTANT)


def many_valued(table: Table, name: str) -> ManyValued | None:
    """None for any other column, and for one that the table lacks."""
    if name not in table.columns or kind_of(table.columns[name]) not in ("number", "category"):
        return None
    return table.once((name, "as an id"), lambda: _describe(table, name))


def is_person_name(name: str) -> bool:
    return bool(_PERSON_NAME.search(name))


def is_counter_name(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _COUNTER_NAME.search(name))


def _describe(table: Table, name: str) -> ManyValued | None:
    values = table.columns[name]
    is_number = values.dtype != object
    is_person = is_person_name(name) or name in table.ignored
    if is_number and not (is_person or _may_be_ids(values) or _recur(values)):
        return None
    distinct, numbers = factorize(values) if is_number else table.factors(name)
    rows_each = (numbers >= 0).sum() / len(distinct)
    are_few = len(distinct) < _FEWEST_VALUES or rows_each > _MOST_ROWS_EACH
    if (are_few and not is_person) or (is_number and len(distinct) < FEWEST_ROWS):
        return None
    agreements = (
        agreements_of(table, name, numbers) if rows_each > _MANY_REPEATS else np.zeros(0)
    )
    return ManyValued(
        name,
        numbers=numbers,
        values=np.array(distinct) if is_number else None,
        rows_each=rows_each,
        agreements=agreements,
        is_person=is_person,
    )


def is_in_file_order(values: np.ndarray) -> bool:
    ranks = midranks(values[~np.isnan(values)])
    return bool(
        np.ptp(ranks) and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > _IN_ORDER
    )


def _may_be_ids(values: np.ndarray) -> bool:
    """Whole numbers with room for many values. Most columns are dismissed by a few rows."""
    if any(np.any((some > np.floor(some)) | np.isinf(some)) for some in (values[:64], values)):
        return False
    return bool(np.nanmax(values) - np.nanmin(values) >= len(values) / _MOST_ROWS_EACH - 1)


def _recur(values: np.ndarray) -> bool:
    """Whether fractions do, as one person's do in a file that keeps their rows near."""
    some = values[:_MOST_ROWS_READ]
    some = some[np.isfinite(some)]
    rows_each = len(some) / max(len(np.unique(some)), 1)
    return bool(_MANY_REPEATS < rows_each <= _FEW_ROWS_EACH and np.any(some % 1))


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


def agreements_of(table: Table, name: str, numbers: np.ndarray) -> np.ndarray:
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
