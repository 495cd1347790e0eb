"""atl predict"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._data.table import Table
from .._files import find_column, write_table
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import say

_THRESHOLD = 0.5
_LEVEL = 0.9
_MANY_ROWS = 20  # Among fewer, it is no surprise that none is positive.


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file])
    stored = StoredModel(options)
    if options.level and len(stored.classes):
        raise ValueError("--level is only for a model of a number.")
    write_table(_batches(stored, options), options.out)


def _batches(stored: StoredModel, options: Namespace) -> Iterator[dict[str, Any]]:
    n_rows = 0
    highest = 0.0
    threshold = options.threshold or _THRESHOLD
    for table, means, kept in stored.stream(options.file, options.keep):
        if not len(stored.classes):
            columns = _number(stored, table, means, options.level)
        elif stored.positive is None:
            columns = _classes(stored.classes, means)
        else:
            columns = _two_classes(stored, means, threshold)
            n_rows = n_rows + len(means)
            highest = columns["probability"].max(initial=highest)
        if clash := [name for name in kept if find_column(name, columns)]:
            raise ValueError(f"--keep {clash[0]!r} would clash with an output column.")
        yield kept | columns
    if n_rows >= _MANY_ROWS and highest < threshold:
        say(
            f"None of the {n_rows:,} rows reaches the threshold of {threshold:g}: the highest "
            f"probability is {highest:.2g}. Choose a lower one with --threshold."
        )


def _two_classes(stored: StoredModel, means: np.ndarray, threshold: float) -> dict[str, Any]:
    probabilities = stored.model.outcome.decode(means)[:, stored.positive]
    labels = stored.classes[:: 1 if stored.positive else -1]
    return {
        "prediction": labels[(probabilities >= threshold).astype(int)],
        "probability": probabilities,
    }


def _classes(classes: np.ndarray, means: np.ndarray) -> dict[str, Any]:
    each = {
        f"probability_{label}": p for label, p in zip(classes.tolist(), means.T, strict=True)
    }
    return {"prediction": classes[means.argmax(axis=1)], **each}


def _number(
    stored: StoredModel, table: Table, means: np.ndarray, level: float | None
) -> dict[str, Any]:
    columns = {"prediction": stored.model.outcome.decode(means)}
    if stored.model.spread or level:
        columns["low"], columns["high"] = stored.model.interval(table, means, level or _LEVEL).T
    return columns
