"""atl audit"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._audit.api import audit
from .._audit.columns import is_written
from .._data.labels import kind_of_outcome
from .._data.table import Table
from .._files import (
    STANDARD_STREAM,
    find_column,
    read_header,
    read_tables,
    stream_table,
    write_table,
)
from .labels import are_amounts, as_feature, present, spell_labels
from .outputs import check_outputs
from .terminal import progress, say


def run(options: Namespace) -> None:
    check_outputs([options.out, options.report], [options.file])
    to_stdout = options.out == STANDARD_STREAM
    if to_stdout and options.json:
        raise ValueError("--json and --out - would both write to standard output.")
    with progress("Reading"):
        table, outcome = _read(options)
    with progress("Auditing"):
        result = audit(
            table,
            options.label,
            options.cheap,
            by=options.by,
            weight=options.weight,
            group=options.group,
            outcome=outcome,
            random_state=options.seed,
            n_jobs=options.jobs,
        )
    if options.out:
        write_table(_with_columns(options, result.columns), options.out)
    if options.report:
        result.write_html(options.report)
    say(f"Read {options.label!r} as {'a number' if outcome == 'number' else outcome}.")
    if not to_stdout:
        print(result.to_json() if options.json else result)


def _read(options: Namespace) -> tuple[Table, str]:
    """Labels are read as text, and once more by the rules for numbers if they are amounts."""
    labels = [options.label, *options.cheap]
    others = [options.by, options.weight, options.group]
    if clash := [n for n in (*labels, *others) if n and find_column(n, options.ignore)]:
        raise ValueError(f"{clash[0]!r} is needed for the audit, so it cannot be in --ignore.")

    def read(texts: list[str]) -> dict[str, np.ndarray]:
        return read_tables(
            [options.file],
            encoding=options.encoding,
            categorical=options.categorical,
            text=[*texts, *filter(None, [options.group])],
            ignore=options.ignore,
        )[0]

    columns = read(labels)
    labels = [str(find_column(name, columns)) for name in labels]
    amounts = {name for name in labels if are_amounts(columns[name])}
    if options.outcome:
        amounts = (
            amounts - {labels[0]} if options.outcome == "classes" else amounts | {labels[0]}
        )
    if amounts:
        columns = read([name for name in labels if name not in amounts])
    (truth,) = spell_labels([columns[labels[0]]])
    known = set(present(truth).tolist()) if present(truth).dtype == object else ()
    cheap = spell_labels([columns[name] for name in labels[1:]], sorted(known))
    columns |= dict(zip(labels, map(as_feature, [truth, *cheap]), strict=True))
    declared = frozenset(name for name in columns if find_column(name, options.categorical))
    outcome = kind_of_outcome(present(truth), options.outcome, "--outcome")
    return Table(columns, len(truth), categorical=declared), outcome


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
