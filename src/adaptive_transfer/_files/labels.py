"""One spelling for each label."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from .._strings import fold
from .cells import MISSING

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?")


def read_labels(columns: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Merge labels that differ in case, padding or number format; gaps become None.

    A number takes its shortest form, and a word its commonest spelling in all columns.
    """
    counts = Counter(label for column in columns for label in column.tolist())
    counts.pop(None, None)
    chosen: dict[str, str | None] = dict.fromkeys(MISSING)
    spelling: dict[str | None, str | None] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        key = fold(label)
        if _NUMBER.fullmatch(key):
            spelling[label] = f"{Decimal(key.replace(',', '.')).normalize() + 0:f}"
        else:
            spelling[label] = chosen.setdefault(key, label.strip())
    return [np.fromiter(map(spelling.get, c), object, len(c)) for c in columns]
