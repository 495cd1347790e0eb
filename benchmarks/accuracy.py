"""Excess loss on real tasks: against peers, and with parts removed.

    python benchmarks/suite.py FOLDER
    ATL_SUITE=FOLDER python benchmarks/accuracy.py [peers] [paper] [intervals] [ablation]

Excess is measured from a ceiling: a model that has the label of every target row. The peers'
losses do not depend on this library, so they are kept beside each task.
"""

import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from harness import in_parallel, print_table, run_parts
from peers import CAREFUL, SINGLE, TARGET_ONLY, Peers, loss, predictions_of
from sklearn.frozen import FrozenEstimator
from tasks import load_tasks

from adaptive_transfer import ATLClassifier, TransferClassifier, TransferRegressor
from adaptive_transfer._target import candidates

KINDS = {
    "binary": "Two classes",
    "rare": "Rare positives",
    "classes": "Several classes",
    "numbers": "A number",
}
REPEATS = (3, 2, 1)  # Small samples vary most, and hold most of the excess.


def suite(half, kinds=KINDS):
    folder = Path(os.environ["ATL_SUITE"], half)
    return [
        (task, folder / kind / task.name)
        for kind in kinds
        for task in load_tasks(folder / kind, kind)
    ]


def draws(task, repeats=REPEATS):
    for step, (size, count) in enumerate(zip(task.sizes(), repeats, strict=False)):
        yield from ((step, *task.draw(size, repeat)) for repeat in range(count))


def records(task, method, predict, repeats=REPEATS):
    with warnings.catch_warnings(action="ignore"):
        return [
            {
                "kind": task.kind,
                "task": task.name,
                "step": step,
                "method": method,
                "loss": loss(task, predict(train, test), test),
            }
            for step, train, test in draws(task, repeats)
        ]


def peer_records(task, folder):
    if not (file := folder / "peers.csv").exists():
        with warnings.catch_warnings(action="ignore"):
            rivals = Peers(task)
            ceiling = rivals.ceiling()
        found = records(task, "ceiling", lambda _, test: ceiling[test])
        for name in (*SINGLE, CAREFUL):
            found += records(task, name, lambda *rows, name=name: rivals.predict(name, *rows))
        pd.DataFrame(found).to_csv(file, index=False)
    return pd.read_csv(file).to_dict("records")


def estimator(task, **parameters):
    return (TransferRegressor if task.kind == "numbers" else TransferClassifier)(
        random_state=0, **parameters
    )


def predictor(task, model, **source):
    def predict(train, test):
        model.fit(task.X.iloc[train], task.y[train], **source)
        return predictions_of(task, model, task.X.iloc[test])

    return predict


def means(results):
    """The mean loss of each method, for each task and size."""
    frame = pd.DataFrame([record for result in results for record in result])
    return frame.groupby(["kind", "task", "step", "method"], sort=False).loss.mean().unstack()


def excess(run, kinds=KINDS):
    losses = means(
        in_parallel(
            lambda task, folder: peer_records(task, folder) + run(task),
            suite("held-out", kinds),
        )
    )
    return losses.sub(losses.pop("ceiling"), axis=0)


def peers():
    found = excess(
        lambda task: records(task, "Ours", predictor(task, estimator(task), **task.source))
    )
    by_size = found.groupby(["kind", "step"]).mean()
    overall = by_size.groupby("kind").mean()
    rows = (
        [name, *(f"{overall[name][kind]:.2f}" for kind in KINDS)]
        for name in ("Ours", *SINGLE, CAREFUL)
    )
    print_table("Excess loss x 100 on held-out tables", ["Method", *KINDS.values()], rows)

    def row(kind):
        tables = overall.loc[[kind]], by_size.loc[kind]
        ratios = np.concatenate([t.Ours / t.drop(columns="Ours").min(axis=1) for t in tables])
        by_task = found.loc[kind].groupby("task").mean()
        harm = by_task.Ours - by_task[list(TARGET_ONLY)].min(axis=1)
        return (
            KINDS[kind],
            len(by_task),
            *(f"{ratio:.2f}" for ratio in ratios),
            f"{harm.max():+.1f}",
        )

    header = ["Outcome", "Tasks", "Ratio", "Fewest labels", "Middle", "Most", "Worst harm"]
    print_table("Our excess over the best peer's", header, map(row, KINDS))


def paper():
    found = excess(
        lambda task: records(
            task, "Paper", predictor(task, ATLClassifier(random_state=0), **task.source)
        ),
        ["binary"],
    )
    overall = found.groupby("step").mean().mean()
    print_table(
        "ATLClassifier",
        ["Excess", "Ratio"],
        [[f"{overall.Paper:.2f}", f"{overall.Paper / overall.drop('Paper').min():.2f}"]],
    )


def frozen_source(task):
    """Fitted once for all draws, which changes nothing unless rows are in both samples."""
    return FrozenEstimator(estimator(task).fit(None, None, **task.source))


def intervals():
    levels = (0.5, 0.8, 0.9, 0.95)

    def run(task, _):
        model, found = estimator(task, source_estimator=frozen_source(task)), []
        for step, train, test in draws(task, (6, 3, 1)):
            model.fit(task.X.iloc[train], task.y[train])
            X, y = task.X.iloc[test], task.y[test]
            ends = np.array([model.predict_interval(X, level).T for level in levels])
            wide, errors = (
                np.ptp(ends[2], axis=0) > np.median(np.ptp(ends[2], axis=0)),
                np.abs(y - model.predict(X)),
            )
            covered = ((ends[:, 0] <= y) & (y <= ends[:, 1])).mean(axis=1)
            found.append(
                [task.sizes()[step], *covered, errors[wide].mean() / errors[~wide].mean()]
            )
        return found

    found = (
        pd.DataFrame(np.vstack(in_parallel(run, suite("held-out", ["numbers"]))))
        .groupby(0)
        .mean()
    )
    rows = (
        [int(size), *(f"{c:.1%}" for c in row[:-1]), f"{row[-1]:.2f}"]
        for size, row in zip(found.index, found.to_numpy(), strict=True)
    )
    print_table(
        "Coverage of intervals",
        ["Labels", *(f"{level:.0%}" for level in levels), "Error, wide / narrow"],
        rows,
    )


def keeping(keep):
    return {"_target.candidates.SPECIFICATIONS": tuple(filter(keep, candidates.SPECIFICATIONS))}


def without_deviations(specification):
    if isinstance(prior := specification.addition, candidates.Prior):
        return specification._replace(addition=prior._replace(deviation=0))
    return specification


# Each part is removed by patching names in the package, so that it needs no options.
PARTS = {
    "The source's own level": keeping(lambda s: s.start != "source"),
    "The transfer tree": keeping(lambda s: s.start != "tree"),
    "Its second level": {"_target.tree._SPLIT_PRIORS": (0.8,)},
    "Functions straight in the probability": {"_outcomes.binary_curves._NOISY": -99},
    "Smooth corrections": keeping(lambda s: not isinstance(s.addition, candidates.Prior)),
    "The learners' deviations": {
        "_target.candidates.SPECIFICATIONS": tuple(
            map(without_deviations, candidates.SPECIFICATIONS)
        )
    },
    "The source's column relevance": {"_target.candidates._BORROWED_RELEVANCE": 0},
    "Boosted candidates": keeping(lambda s: s.addition != "boosting"),
    "Target-only candidates": keeping(lambda s: s.start != "nothing"),
    "Source neighbours": {"_source.neighbors._CHANCE": np.inf},
    "Averaging over source folds": {"_source.folds._BAGGING_VALUES": 0},
}


def ablation():
    def run(task, _):
        whole, found = frozen_source(task), []
        for part, patches in ({"Nothing": {}} | PARTS).items():
            with ExitStack() as stack:
                for name, value in patches.items():
                    stack.enter_context(mock.patch(f"adaptive_transfer.{name}", value))
                source = frozen_source(task) if any("_source" in n for n in patches) else whole
                found += records(
                    task,
                    part,
                    predictor(task, estimator(task, source_estimator=source)),
                    (2, 1),
                )
        return found

    losses = means(in_parallel(run, suite("tuning"))).groupby("kind").mean()
    rows = (
        [part, *(f"{losses[part][kind] - losses.Nothing[kind]:+.2f}" for kind in KINDS)]
        for part in PARTS
    )
    print_table("Loss x 100 added by removing one part", ["Removed", *KINDS.values()], rows)


if __name__ == "__main__":
    run_parts(peers, paper, intervals, ablation)
