"""atl audit"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._audit.api import audit
from .._data.own_columns import is_written
from .._data.table import Table
from .._files import (
    STANDARD_STREAM,
    find_column,
    read_header,
    stream_table,
    write_table,
)
from .labels import Truth, as_features, read_files, read_truth
from .outputs import check_outputs
from .terminal import progress, say


def run(options: Namespace) -> None:
    check_outputs([options.out, options.report], [options.file])
    to_stdout = options.out == STANDARD_STREAM
    if to_stdout and options.json:
        raise ValueError("--json and --out - would both write to standard output.")
    with progress("Reading"):
        table, truth = _read(options)
    with progress("Auditing"):
        result = audit(
            table,
            options.label,
            options.cheap,
            by=options.by,
            weight=options.weight,
            group=options.group,
            outcome=truth.kind,
            classes=truth.classes,
            random_state=options.seed,
            n_jobs=options.jobs,
        )
    if options.out:
        write_table(_with_columns(options, result.columns), options.out)
    if options.report:
        result.write_html(options.report)
    say(f"Read {options.label!r} as {'a number' if truth.kind == 'number' else truth.kind}.")
    if not to_stdout:
        print(result.to_json() if options.json else result)


def _read(options: Namespace) -> tuple[Table, Truth]:
    labels = [options.label, *options.cheap]
    needed = [*labels, options.by, options.weight, options.group]
    if clash := [name for name in needed if name and find_column(name, options.ignore)]:
        raise ValueError(f"{clash[0]!r} is needed for the audit, so it cannot be in --ignore.")
    (columns,) = read_files([options.file], options, labels, options.categorical)
    label = str(find_column(options.label, columns))
    truth = read_truth(columns[label], options)
    columns[label] = np.full(len(truth.is_there), None).astype(
        object if truth.labels.dtype == object else float
    )
    columns[label][truth.is_there] = truth.labels
    return as_features(columns, len(truth.is_there), options), truth


def _with_columns(options: Namespace, added: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    """The file's own cells as they are, with these columns in place of an earlier audit's."""
    kept = [
        name for name in read_header(options.file, options.encoding) if not is_written(name)
    ]
    start = 0
    for _, columns in stream_table(options.file, {}, keep=kept, encoding=options.encoding):
        rows = slice(start, start + len(columns[kept[0]]))
        yield columns | {name: values[rows] for name, values in added.items()}
        start = rows.stop
