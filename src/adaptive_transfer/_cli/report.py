"""atl report"""

from argparse import Namespace

from .._report.report import Report
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import say


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model])
    model = StoredModel(options)
    report = Report(model.assessment, options.by)
    if options.out:
        report.write_html(options.out)
        say(f"Wrote {options.out}.")
    print(report.to_json() if options.json else report)
