"""Large fits and large files, timed on all cores.

python benchmarks/speed.py [rivals] [memory] [files]
"""

import sys
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import duckdb
import numpy as np
from harness import print_table, run_command, run_parts, seconds
from lightgbm import LGBMClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from adaptive_transfer import ATLClassifier, TransferClassifier, datasets

ATL = Path(sys.executable).with_name("atl")
SEEDS = count()  # Every timed fit gets fresh data.


def padded(n_columns):
    """The two-cell reference problem, with columns of noise added."""
    return replace(
        datasets.two_cells(), features=lambda random, n: random.random((n, n_columns))
    )


def pooled(data):
    """Both samples, and five folds that test only on target rows."""
    X, y = np.vstack([data["X"], data["X_source"]]), np.r_[data["y"], data["y_source"]]
    tests = [test for _, test in KFold(5).split(data["X"])]
    return X, y, [(np.delete(np.arange(len(y)), test), test) for test in tests]


def race(problem, n_source, n_target, ours, theirs, repeats):
    """The median seconds of each, on the same fresh samples, and our mean error."""
    times, errors = [], []
    for _ in range(repeats):
        data = problem.sample(n_source, n_target, next(SEEDS))
        our_time = seconds(lambda data=data: ours.fit(**data), 1)
        errors.append(problem.bayes_error() + problem.excess_error(ours, 3000))
        both = pooled(data)
        times.append((our_time, seconds(lambda both=both: theirs(*both), 1)))
    return *np.median(times, axis=0), f"{np.mean(errors):.1%}"


def rivals():
    def boosting(X, y, folds):
        cross_val_score(LGBMClassifier(verbose=-1, n_jobs=-1), X, y, cv=folds)
        LGBMClassifier(verbose=-1, n_jobs=-1).fit(X, y)

    def grid_search(X, y, folds):
        grid = {"n_neighbors": [2**power for power in range(3, 11)]}
        GridSearchCV(KNeighborsClassifier(n_jobs=-1), grid, cv=folds).fit(X, y)

    def rows():
        problem, model = padded(20), TransferClassifier(random_state=0, n_jobs=-1)
        paper = ATLClassifier(random_state=0, n_jobs=-1)
        for estimator in (model, paper):
            estimator.fit(**problem.sample(2000, 100, 0))  # Compiles the kernels.
        for n in (10**5, 10**6):
            yield f"fit, {n:,} source rows", *race(problem, n, 200, model, boosting, 2)
            data = problem.sample(n, 3000, next(SEEDS))
            knn = KNeighborsClassifier(int(np.sqrt(n)), n_jobs=-1)
            knn.fit(data["X_source"], data["y_source"])
            times = [seconds(lambda m=m, X=data["X"]: m.predict_proba(X)) for m in (model, knn)]
            yield f"predict_proba, {n:,} source rows", *times, ""
        for d in (2, 20):
            yield (
                f"ATLClassifier.fit, {d} columns",
                *race(padded(d), 10**5, 2000, paper, grid_search, 2),
            )
        commands = ([ATL, "--help"], [sys.executable, "-c", "import sklearn"])
        yield "atl --help", *(min(run_command(*c)[0] for _ in range(3)) for c in commands), ""

    table = (
        (name, f"{a:.3f}", f"{b:.3f}", f"{b / a:.1f}x", error) for name, a, b, error in rows()
    )
    print_table("Against rivals", ["", "Ours, s", "Rival, s", "Speed-up", "Our error"], table)


def memory():
    def peak(kind, n_rows):
        code = (
            f"import numpy as np; from adaptive_transfer import {kind} as Model\n"
            f"X = np.random.default_rng(0).random(({n_rows}, 20)); y = X[:, 0] > X[::-1, 1]\n"
            "Model(n_jobs=-1).fit(X[:200] + 1e-3, y[:200], X_source=X, y_source=y)"
        )
        return run_command(sys.executable, "-c", code)[1]

    def row(kind, n_rows):
        return (
            f"`{kind}`",
            f"{n_rows:,}",
            f"{(peak(kind, n_rows) - peak(kind, 300)) * 2**20 / (160 * n_rows):.1f}x",
        )

    sizes = (10**5, 10**6)
    rows = (row(kind, n) for kind in ("TransferClassifier", "ATLClassifier") for n in sizes)
    print_table(
        "Peak memory above a tiny fit, with the source", ["", "Rows", "Source sizes"], rows
    )


def files():
    def write(path, n_rows, shift):
        columns = ", ".join(f"round(random(), 6) AS x{i}" for i in range(19))
        features = (
            f"SELECT {columns}, ['a', 'b', 'c'][1 + range % 3] AS kind FROM range({n_rows})"
        )
        label = f"(random() < 0.5 + 0.4 * sin(12 * x0) + {shift})::INT AS y"
        duckdb.sql(f"COPY (SELECT *, {label} FROM ({features})) TO '{path}'")

    def rows(folder):
        source, target, model, out = (
            Path(folder, n) for n in ("s.csv", "t.csv", "m.atl", "o.csv")
        )
        write(target, 500, 0)
        for n_rows in (580_000, 5_800_000):
            write(source, n_rows, 0.1)
            for command in (
                [
                    "fit",
                    "--source",
                    source,
                    "--target",
                    target,
                    "--label",
                    "y",
                    "--model",
                    model,
                ],
                ["predict", model, source, "--out", out],
                ["suggest", model, source, "--count", 100],
                ["report", model, "--out", out],
            ):
                time, peak = run_command(ATL, *command)
                yield (
                    f"atl {command[0]}",
                    f"{source.stat().st_size / 1e6:,.0f}",
                    f"{time:.1f}",
                    f"{peak:,.0f}",
                )

    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Commands on a CSV file", ["", "File, MB", "Seconds", "Peak MB"], rows(folder)
        )


if __name__ == "__main__":
    run_parts(rivals, memory, files)
