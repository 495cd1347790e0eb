"""atl demo"""

from argparse import Namespace
from pathlib import Path

from ..datasets import screening
from .fit import make_classifier
from .terminal import progress

_N_SOURCE = 20_000
_N_TARGET = 300
_PAGE = Path("atl-demo-report.html")


def run(options: Namespace) -> None:
    print(
        f"A simulated clinic's {_N_SOURCE:,} records say only who was tested and at risk.\n"
        f"Few under 50 were tested. A study then tested {_N_TARGET} people at random.\n",
        flush=True,
    )
    problem = screening()
    data = problem.sample(_N_SOURCE, _N_TARGET, options.seed)
    with progress("Fitting"):
        models = {
            "Source and target": make_classifier(options).fit(**data),
            "Target only": make_classifier(options).fit(data["X"], data["y"]),
            "Source only": make_classifier(options).fit(**data | {"X": None, "y": None}),
        }
        floor = problem.bayes_error()
        errors = {name: floor + problem.excess_error(model) for name, model in models.items()}
        report = models["Source and target"].report()
        report.write_html(_PAGE)
    print("Test error on new people")
    for name, error in (errors | {"Best possible": floor}).items():
        print(f"  {name:<18}{error:7.1%}")
    print(f"\n{report}\n\nThe full report: {_PAGE.resolve()}")
