"""atl evaluate"""

from argparse import Namespace

import numpy as np

from .._data.own_columns import DRAWN_WEIGHT
from .._data.table import Table
from .._evaluation.evaluator import Evaluator
from .._evaluation.labelled import Batch
from .._files import find_column, read_header, stream_table
from .._threads import serial_blas
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import progress, say

_HAS_FINDINGS = 3  # the exit status, for scheduled jobs


def run(options: Namespace) -> int:
    check_outputs([options.report], [options.model, options.file])
    if options.by and not options.label:
        raise ValueError("--by compares observed with expected labels, so it needs --label.")
    stored = StoredModel(options)
    model = stored.model
    kinds = stored.kinds_with_ids(options.file)
    if options.label and find_column(options.label, list(stored.kinds)):
        raise ValueError(f"--label {options.label!r} is a column that the model reads.")
    label = options.label or ""
    if label:
        kinds[label] = stored.outcome.label_kind
    weight = options.weight
    if not weight and find_column(DRAWN_WEIGHT, read_header(options.file, options.encoding)):
        say(f"The rows are weighted by {DRAWN_WEIGHT!r}, and by 1 where it is blank.")
        weight = DRAWN_WEIGHT
    weight = _also_read(kinds, weight, "number", "--weight")
    group = _also_read(kinds, options.group, "text", "--group")
    by = _also_read(kinds, options.by, "category", "--by")

    n_rows = 0
    evaluator = Evaluator(model, stored.assessment, by or None, options.jobs)
    with progress("Evaluating") as bar, serial_blas():
        for columns, _ in stream_table(options.file, kinds, encoding=options.encoding):
            table = Table(columns, len(next(iter(columns.values()))))
            weights = columns.get(weight)
            if weights is not None and not options.weight:
                weights = np.where(np.isnan(weights), 1.0, weights)
            batch = Batch(
                table=table,
                means=model.means(table.only(model.columns), options.jobs),
                labels=columns.get(label),
                weights=weights,
                groups=columns.get(group),
                by=columns.get(by),
            )
            evaluator.add(batch)
            n_rows += table.n_rows
            bar.set_postfix_str(f"{n_rows:,} rows")
        evaluation = evaluator.finish()
    if options.report:
        evaluation.write_html(options.report)
        say(f"Wrote {options.report}.")
    print(evaluation.to_json() if options.json else evaluation)
    return _HAS_FINDINGS if evaluation.to_dict()["findings"] else 0


def _also_read(kinds: dict[str, str], name: str | None, kind: str, option: str) -> str:
    """Adds a column to `kinds` unless it is there, and gives its name there; or nothing."""
    if not name:
        return ""
    name = find_column(name, list(kinds)) or name
    if kinds.setdefault(name, kind) == "vector":
        raise ValueError(f"{option} {name!r} is a column of vectors, not of single values.")
    return name
