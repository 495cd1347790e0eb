"""atl predict"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from .._files import find_column, write_table
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import say

_LEVEL = 0.9
_MANY_ROWS = 20  # Among fewer, it is no surprise that none is positive.


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file])
    stored = StoredModel(options)
    if options.level and not stored.outcome.has_spread:
        raise ValueError("--level is only for a model of a number.")
    write_table(_batches(stored, options), options.out)


def _batches(stored: StoredModel, options: Namespace) -> Iterator[dict[str, Any]]:
    n_rows = 0
    highest = 0.0
    threshold = stored.outcome.decision["threshold"]
    for table, means, kept in stored.stream(options.file, options.keep):
        columns = stored.outcome.output(means)
        if stored.model.spread or options.level:
            bounds = stored.model.interval(table, means, options.level or _LEVEL)
            columns["low"], columns["high"] = bounds.T
        if threshold:
            n_rows += len(means)
            highest = columns["probability"].max(initial=highest)
        if clash := [name for name in kept if find_column(name, columns)]:
            raise ValueError(f"--keep {clash[0]!r} would clash with an output column.")
        yield kept | columns
    if n_rows >= _MANY_ROWS and highest < threshold and not stored.warnings:
        say(
            f"None of the {n_rows:,} rows reaches the threshold of {threshold:g}: the highest "
            f"probability is {highest:.2g}. Choose a lower one with --threshold."
        )
