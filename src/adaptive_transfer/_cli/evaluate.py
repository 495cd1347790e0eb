"""atl evaluate"""

from argparse import Namespace

from .._data.table import Table
from .._evaluation.evaluator import Evaluator
from .._files import find_column, stream_table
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
    kinds = stored.kinds
    if options.label and find_column(options.label, list(kinds)):
        raise ValueError(f"--label {options.label!r} is a column that the model reads.")
    label = options.label
    if label:
        kinds[label] = stored.outcome.label_kind
    by = options.by and (find_column(options.by, list(kinds)) or options.by)
    if by and kinds.setdefault(by, "category") == "vector":
        raise ValueError(f"--by {by!r} is a column of vectors, which has no subgroups.")

    n_rows = 0
    evaluator = Evaluator(model, stored.assessment, by, options.jobs)
    with progress("Evaluating") as bar, serial_blas():
        for columns, _ in stream_table(options.file, kinds, encoding=options.encoding):
            table = Table(columns, len(next(iter(columns.values())))).only(model.columns)
            labels = columns.get(label)
            evaluator.add(table, model.means(table, options.jobs), labels, columns.get(by))
            n_rows += table.n_rows
            bar.set_postfix_str(f"{n_rows:,} rows")
        evaluation = evaluator.finish()
    if options.report:
        evaluation.write_html(options.report)
        say(f"Wrote {options.report}.")
    print(evaluation.to_json() if options.json else evaluation)
    return _HAS_FINDINGS if evaluation.to_dict()["findings"] else 0
