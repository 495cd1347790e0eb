"""Telling prose from the levels of a category."""

import re

import numpy as np

from .ids import many_valued
from .table import Table
from .written import has_rare_values

# A word or a hashtag, an emoji, or one character of a script that is written without spaces.
_WORD = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\u2600-\u27bf\U0001f300-\U0001faff]"
    r"|(?:(?<!\S)|#)[^\W\d_]+(?![\w-]*\d)"
)
_LIST = re.compile(r"\w['\"]?\s*[;|]\s*['\"]?\w|[^\W\d_][\w.]*['\"]?,\s*['\"]?[^\W\d_]")
_FEWEST_LISTS = 0.25  # as a share of the values
_MANY_TEXTS = 0.3  # distinct ones, as a share of the rows
_FEWEST_WORDS = 2  # in an average text
_MOST_TEXTS_READ = 200
_LONG_TEXT = 8  # words. Texts so long are prose even if each is repeated,
_MOST_REPEATS = 20  # up to so many times
_FEWEST_TEXTS = 15
_ROWS_PER_ITEM = 8
_FEWEST_COLUMNS = 3


def is_prose(table: Table, name: str) -> bool:
    """Several words or tags to a value, and most rows with a value that few others have."""
    if table.columns[name].dtype != object:
        return False
    distinct = table.factors(name)[0]
    texts = distinct[:_MOST_TEXTS_READ]
    n_words = np.mean([len(_WORD.findall(text)) for text in texts] or [0])
    if not has_rare_values(table, name) and len(distinct) < _MANY_TEXTS * table.n_rows:
        are_many = len(distinct) >= max(_FEWEST_TEXTS, table.n_rows / _MOST_REPEATS)
        return bool(are_many and n_words >= _LONG_TEXT) and not _is_a_pick_list(table, name)
    has_lists = np.mean([bool(_LIST.search(text)) for text in texts]) >= _FEWEST_LISTS
    return bool(has_lists or n_words >= _FEWEST_WORDS)


def _is_a_pick_list(table: Table, name: str) -> bool:
    """Whether many rows have each text, and are otherwise no more alike than any two."""
    column = many_valued(table, name)
    if column is None or len(table.columns) < _FEWEST_COLUMNS:
        return False
    return column.rows_each >= _ROWS_PER_ITEM and not len(column.agreements)
