"""What the true and the cheap labels say, in the terms of one outcome."""

import re
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._data.labels import MOST_CLASSES, as_numbers, find_classes, kind_of_outcome
from .._data.proxy import NO, YES, class_named
from .._data.summaries import FEWEST_ROWS
from .._data.table import Table, as_text, gaps
from .._outcomes import Binary, Classes, Number, Outcome, of_classes
from .._strings import fold

_EXACT_FLOATS = 2**53
_ABSTENTION = re.compile(r"\W*|-1|abstain|error|n/a|none|refused|unclear|unknown|unsure")


def find_checked(table: Table, name: str) -> np.ndarray:
    """The rows that have a true label. Blank text is a gap too."""
    distinct, numbers = table.factors(name)
    is_label = np.array([*(as_text(value).strip() != "" for value in distinct), False])
    return np.flatnonzero(is_label[numbers])


def as_given(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    """Values that are no gaps, in the user's type: a table holds only floats and text."""
    values = table.columns[name][rows]
    if table.named and nw.dependencies.is_into_dataframe(table.original):
        given = nw.from_native(table.original, eager_only=True)[:, table.origins[name]]
        values = np.array(given[rows.tolist()].to_list(), object)
    elif isinstance(table.original, dict) and name in table.original:
        values = np.array(table.original[name], object)[rows]
    if not len(rows) or not isinstance(values[0], Real | Decimal | np.bool_):
        return table.columns[name][rows]
    values = np.array(values.tolist())
    if values.dtype.kind in "biu":
        return values
    values = values.astype(float)  # Gaps make floats of a column of whole numbers.
    is_whole = np.all(values == np.trunc(values)) and np.all(np.abs(values) < _EXACT_FLOATS)
    return values.astype(np.int64) if is_whole else values


def learn_outcome(
    name: str, labels: np.ndarray, cheap: Table, rows: np.ndarray, option: str | None
) -> Outcome:
    """`labels` are those of the column `name`, at the checked `rows`."""
    if kind_of_outcome(labels, option) == "number":
        return Number.learn(as_numbers(labels, f"The label {name!r}"))
    if len(set(labels.tolist())) > MOST_CLASSES:
        raise ValueError(
            f"The label {name!r} has more than the limit of {MOST_CLASSES} classes."
        )
    seen = sorted(set(labels.tolist()))
    unseen = {
        fold(as_text(answer)): answer
        for column in cheap.columns
        for answer in _unseen_classes(cheap, column, seen, rows)
    }
    classes = np.array([*seen, *unseen.values()], labels.dtype)
    return of_classes(find_classes(labels, [classes]))


def read_verdicts(table: Table, name: str, outcome: Outcome) -> np.ndarray:
    """A labeller's answers as `y`, with NaN where it names no class or value.

    Beside two classes, a probability names the second from 0.5 upwards.
    """
    values = table.columns[name]
    if isinstance(outcome, Number):
        return np.full(len(values), np.nan) if values.dtype == object else values
    distinct, numbers = table.factors(name)
    if values.dtype != object and distinct:
        if isinstance(outcome, Binary) and _are_probabilities(distinct):
            return np.where(gaps(values), np.nan, values >= 0.5)
        if len(distinct) > len(outcome.classes) + 1:  # a score; one more may mean "no answer"
            return np.full(len(values), np.nan)
    return np.array([*(class_named(v, outcome) for v in distinct), None], float)[numbers]


def _are_probabilities(distinct: list[float]) -> bool:
    return distinct[0] >= 0 and distinct[-1] <= 1 and any(value % 1 for value in distinct)


def _unseen_classes(table: Table, name: str, seen: list[Any], rows: np.ndarray) -> list[Any]:
    """A labeller's answers that may be classes which the checked rows happen to lack."""
    distinct, numbers = table.factors(name)
    is_text = isinstance(seen[0], str)
    if len(distinct) > MOST_CLASSES or is_text != (table.columns[name].dtype == object):
        return []
    known = Classes(np.array(seen, object))
    is_seen = np.array([*(class_named(v, known) is not None for v in distinct), False])
    is_score = not is_text and any(v % 1 for v in distinct)
    if is_score or 2 * is_seen[numbers].sum() <= (numbers >= 0).sum() * (len(seen) > 1):
        return []
    given, tested = (
        np.bincount(n + 1, minlength=len(distinct) + 1)[1:] for n in (numbers, numbers[rows])
    )
    # An answer that several checked rows got, and none deserved, is no class.
    is_open = (tested < FEWEST_ROWS) | (len(seen) == 1)
    candidates = np.flatnonzero(~is_seen[:-1] & is_open & (given >= FEWEST_ROWS))
    return [distinct[number] for number in candidates if _fits_beside(distinct[number], seen)]


def _fits_beside(answer: Any, seen: list[Any]) -> bool:
    """Not a word for no answer, a third to yes and no, or a far-off code such as 99."""
    if _ABSTENTION.fullmatch(fold(as_text(answer))) or isinstance(seen[0], bool):
        return False
    if isinstance(answer, str):
        return len(seen) != 2 or not set(map(fold, seen)) <= {*YES, *NO}
    return bool(seen[0] - 1 <= answer <= seen[-1] + 1)
