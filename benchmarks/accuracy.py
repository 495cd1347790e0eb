"""Excess error and log loss on real tasks: against peers, and with parts removed.

    ATL_TASKS=FOLDER python benchmarks/accuracy.py [peers] [ablation]

Excess is measured from a ceiling: a model that has the label of every target row.
"""

import time
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pandas as pd
from harness import in_parallel, print_table, run_parts
from peers import CAREFUL, SINGLE, TARGET_ONLY, Peers
from tasks import load_tasks

from adaptive_transfer import ATLClassifier, TransferClassifier
from adaptive_transfer._data.table import as_table
from adaptive_transfer._estimators import sources
from adaptive_transfer._selection import candidates, mixture
from adaptive_transfer._source import blend, learners
from adaptive_transfer._transfer import averaging, correction, functions

REPEATS = {50: 6, 200: 3, 800: 1}  # Small samples vary most, and hold most of the excess.
OURS = {"`TransferClassifier`": TransferClassifier, "`ATLClassifier`": ATLClassifier}


def keeping(keep):
    return candidates, "RECIPES", tuple(filter(keep, candidates.RECIPES))


def without_dissent(recipe):
    corrects = isinstance(recipe.addition, correction.Prior)
    return recipe._replace(addition=recipe.addition._replace(dissent=0)) if corrects else recipe


# Each part is removed by patching names in the package, so that it needs no options.
TARGET_PARTS = {
    "Nothing": [],
    "The transfer tree": [keeping(lambda r: r.start != "tree")],
    "Its splits": [(averaging, "_SPLIT_PRIORS", (1e-9,))],
    "Its second level": [(averaging, "_SPLIT_PRIORS", averaging._SPLIT_PRIORS[:1])],
    "Functions straight in the probability": [(functions, "_NOISY", -99)],
    "Smooth corrections": [keeping(lambda r: not isinstance(r.addition, correction.Prior))],
    "The learners' dissent": [
        (candidates, "RECIPES", tuple(map(without_dissent, candidates.RECIPES)))
    ],
    "The source's column relevance": [(candidates, "_BORROWED_RELEVANCE", 0)],
    "Boosted candidates": [keeping(lambda r: r.addition != "boosting")],
    "Target-only candidates": [keeping(lambda r: r.start != "nothing")],
    "Averaging (pick one winner)": [(mixture, "_TEMPERATURE", 1e-6)],
}
SOURCE_PARTS = {
    "Source neighbours": [(learners.Neighbors, "logits", lambda _, X: np.zeros((len(X), 4)))],
    "Source regressions": [
        (learners.Regressions, "logits", lambda _, X: np.zeros((len(X), 2)))
    ],
    "Averaging over source folds": [(blend, "_BAGGING_ROWS", 0)],
}


def evaluate(task, ceiling, method, predict):
    """A record for each draw of labelled rows."""

    def losses(p, y):
        chance = np.where(y == 1, p, 1 - p).clip(0.005, 0.995)
        return 100 * np.array([np.mean((p >= 0.5) != y), -np.log(chance).mean()])

    for size in task.sizes():
        for repeat in range(REPEATS[size]):
            train, test = task.draw(size, repeat)
            start, y = time.perf_counter(), task.y[test]
            error, loss = losses(predict(train, test), y) - losses(ceiling[test], y)
            record = {"error": error, "loss": loss, "seconds": time.perf_counter() - start}
            yield record | {"task": task.name, "size": size, "method": method}


def predictor(kind, task):
    def predict(train, test):
        model = kind(random_state=0).fit(task.X.iloc[train], task.y[train], **task.source)
        return model.predict_proba(task.X.iloc[test])[:, 1]

    return predict


def collect(run):
    """Mean results by method, task and size, and then by method and size."""
    records = in_parallel(run, ((task,) for task in load_tasks()))
    frame = pd.DataFrame([record for task in records for record in task])
    by_task = frame.groupby(["method", "task", "size"], sort=False).mean()
    return by_task, by_task.groupby(["method", "size"], sort=False).mean()


def peers():
    def run(task):
        rivals = Peers(task)
        methods = {name: predictor(kind, task) for name, kind in OURS.items()}
        methods |= {n: lambda *rows, n=n: rivals.predict(n, *rows) for n in (*SINGLE, CAREFUL)}
        ceiling = rivals.ceiling()
        return [r for method in methods.items() for r in evaluate(task, ceiling, *method)]

    by_task, by_size = collect(run)
    means = by_size.groupby("method", sort=False).mean()
    best = means.drop(list(OURS)).min()
    rows = (
        [
            name,
            *(f"{e:.2f}" for e in by_size.error[name]),
            f"{mean.error / best.error:.2f}",
            f"{mean.loss / best.loss:.2f}",
            f"{mean.seconds:.2f}",
        ]
        for name, mean in means.iterrows()
    )
    header = [
        "Method",
        *(f"{size} labels" for size in REPEATS),
        "Error ratio",
        "Log-loss ratio",
        "Seconds",
    ]
    print_table("Excess error in points, and ratios to the best peer", header, rows)
    errors = by_task.error.groupby(["task", "method"]).mean().unstack()
    columns = [
        *(errors[name] for name in (*OURS, CAREFUL)),
        errors[list(TARGET_ONLY)].min(axis=1),
    ]
    rows = ([task, *(f"{column[task]:.1f}" for column in columns)] for task in errors.index)
    print_table("Excess error by task", ["Task", *OURS, CAREFUL, "Best target-only peer"], rows)


def ablation():
    def run(task):
        ceiling, records, blends = Peers(task).ceiling(), [], {}
        for part, patches in (TARGET_PARTS | SOURCE_PARTS).items():
            # One source fit serves every draw, and every change to the later stages.
            def fit_once(*arguments, key=part if part in SOURCE_PARTS else None):
                if key not in blends:
                    codes, sample, categorical, seed, *_ = arguments
                    blends[key] = blend.fit_blend(codes, sample, categorical, seed, 1)
                return blends[key]

            with ExitStack() as stack:
                encoder = sources.Encoder.learn(
                    as_table(task.X), as_table(task.source["X_source"])
                )
                fixed = [
                    (sources, "fit_blend", fit_once),
                    (sources.Encoder, "learn", lambda *_, e=encoder: e),
                ]
                fixed += [(sources, "count_matches", lambda known, keys: np.zeros(len(known)))]
                for patch in [*patches, *fixed]:
                    stack.enter_context(mock.patch.object(*patch))
                records += evaluate(task, ceiling, part, predictor(TransferClassifier, task))
        return records

    means = collect(run)[1].groupby("method", sort=False).mean()
    rows = ([part, f"{mean.error:.2f}", f"{mean.loss:.2f}"] for part, mean in means.iterrows())
    print_table(
        "With one part removed", ["Removed", "Excess error", "Excess log loss x 100"], rows
    )


if __name__ == "__main__":
    run_parts(peers, ablation)
