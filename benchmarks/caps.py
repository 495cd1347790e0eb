"""What each cap on rows or neighbours costs in accuracy, on inputs large enough to meet it.

python benchmarks/caps.py [source] [target] [lists]
"""

import time
from contextlib import ExitStack
from unittest import mock

import numpy as np
from harness import in_parallel, mean_and_error, print_table, run_parts
from scipy import special
from speed import padded

from adaptive_transfer import ATLClassifier, TransferClassifier
from adaptive_transfer.datasets import TransferProblem

NO_CAP = 10**9
HEADER = ["Problem", "Cap lifted", "Excess error", "Change", "Time"]


def with_flips(n_columns, logits):
    """A source that has lost three in ten of its positive labels."""
    return TransferProblem(
        features=lambda random, n: random.normal(size=(n, n_columns)),
        eta_target=lambda X: special.expit(logits(X)),
        transfer=lambda z: 0.7 * z,
    )


# One suits each of the source's learners: boosting, regression and neighbours.
PROBLEMS = {
    "Two cells, 20 columns": padded(20),
    "Linear, 60 columns": with_flips(60, lambda X: X.sum(axis=1) / 4),
    "Slanted waves, 4 columns": with_flips(4, lambda X: 3 * np.sin(1.5 * X.sum(axis=1))),
}


def compare(kind, problems, sizes, caps, repeats):
    """Rows of a table. Each cap is lifted on the same samples, so changes are paired."""

    def run(problem, patches, seed):
        data = problem.sample(*sizes, seed)
        with ExitStack() as stack:
            for name, value in patches.items():
                stack.enter_context(mock.patch(f"adaptive_transfer.{name}", value))
            start = time.perf_counter()
            model = kind(random_state=seed).fit(**data)
            return time.perf_counter() - start, problem.excess_error(model, 5000)

    for name, problem in problems.items():
        results = (
            np.array(in_parallel(run, ((problem, patches, s) for s in range(repeats)))).T
            for patches in ({}, *caps.values())
        )
        capped_times, capped = next(results)
        yield name, "None", mean_and_error(capped, digits=2), "", ""
        for cap, (times, errors) in zip(caps, results, strict=True):
            figures = (mean_and_error(e, digits=2) for e in (errors, errors - capped))
            yield "", cap, *figures, f"{np.median(times / capped_times):.1f}x"


def source():
    sampled = ("_source.blending._SAMPLED_ROWS", "_source.regressions._MOST_ADDITIVE_ROWS")
    caps = {
        "Sampled rows": dict.fromkeys(sampled, NO_CAP),
        "Folds averaged": {"_source.folds._BAGGING_VALUES": NO_CAP},
    }
    rows = compare(TransferClassifier, PROBLEMS, (200_000, 200), caps, 4)
    print_table("TransferClassifier, 200,000 + 200 rows", HEADER, rows)


def target():
    caps = {"Landmarks": {"_target.correction._MOST_LANDMARKS": NO_CAP}}
    rows = compare(TransferClassifier, PROBLEMS, (2000, 4000), caps, 4)
    print_table("TransferClassifier, 2,000 + 4,000 rows", HEADER, rows)


def lists():
    caps = {"Length of lists": {"_paper.candidates._SHORTEST_LIST": NO_CAP}}
    problems = {"Two cells, 2 columns": padded(2), "Two cells, 6 columns": padded(6)} | {
        name: PROBLEMS[name] for name in list(PROBLEMS)[1:]
    }
    rows = compare(ATLClassifier, problems, (30_000, 400), caps, 12)
    print_table("ATLClassifier, 30,000 + 400 rows", HEADER, rows)


if __name__ == "__main__":
    run_parts(source, target, lists)
