"""Whether the claims of the report and of `evaluate` hold, by simulation.

python benchmarks/honesty.py [real] [simulated] [relevance] [nesting] [dates] [maps]
    [suggestions] [speed]

Unless audited rows are in it, a source is fitted once and reused, as only the target varies.
"""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import situations
from harness import in_parallel, mean_and_error, print_table, run_parts
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss
from tasks import load_tasks

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets
from adaptive_transfer._data.features import Feature
from adaptive_transfer._outcomes import Sample, of_classes
from adaptive_transfer._report.association import find_relevance
from adaptive_transfer._report.mapping import relevance_splits
from adaptive_transfer._target import refitting

CLAIMS = ["Related", "Unrelated", "Helps", "Covers", "Estimate - truth"]
N_FRESH = 200  # rows for each evaluation


def reusing(source, kind=TransferClassifier):
    """A maker of estimators that share one fitted source."""
    given = {name: source[name] for name in ("X_source", "y_source")}
    fitted = FrozenEstimator(kind(random_state=0).fit(None, None, **given))
    return partial(kind, source_estimator=fitted, random_state=0)


def claims(model, truth, metric="error"):
    """What the report says, whether its interval holds the truth, and how far off it is."""
    data = model.report().to_dict()
    found = data["metrics"][metric]
    return (
        data["relevance"] == "related",
        data["relevance"] == "unrelated",
        data["verdict"] == "helps",
        found["low"] <= truth <= found["high"],
        found["estimate"] - truth,
    )


def shares(results):
    return [f"{share:.1%}" for share in np.nanmean(np.array(results, float), axis=0)]


def summary(results):
    *said, bias = np.transpose(results)
    return len(results), *shares(np.transpose(said)), mean_and_error(bias)


def alarms(model, X, y):
    """Any finding on few and on many fresh rows; a shifted column found, and named alone."""

    def named(rows, labels=None):
        return [f["columns"] for f in model.evaluate(rows, labels).to_dict()["findings"]]

    few = X.iloc[:N_FRESH]
    false = bool(named(few, y[:N_FRESH])), bool(named(X, y))
    ranked = (entry["column"] for entry in model.report().to_dict()["importance"])
    numbers = (name for name in ranked if X[name].dtype.kind in "if" and X[name].nunique() > 2)
    if (column := next(numbers, None)) is None:
        return *false, np.nan, np.nan
    found = named(few.assign(**{column: few[column] + X[column].std()}))
    return *false, [column] in found, found == [[column]]


def real():
    def run(task, make, size, repeat):
        labelled, rest = task.draw(size, repeat)
        model = make().fit(task.X.iloc[labelled], task.y[labelled])
        X, y = task.X.iloc[rest], task.y[rest]
        with warnings.catch_warnings(action="ignore"):  # of unusual values
            return claims(model, np.mean(model.predict(X) != y)), alarms(model, X, y)

    runs = {}
    for task in load_tasks():
        make = reusing(task.source)
        # Tasks whose source is known to be useless, or reversed in part, say so in their names.
        kind = next(
            (k for k in ("shuffled", "part-reversed") if task.name.endswith(k)), "other"
        )
        for size, repeats in ((60, 10), (200, 4)):
            cases = ((task, make, size, repeat) for repeat in range(repeats))
            runs.setdefault((kind, size), []).extend(in_parallel(run, cases))
    rows = [(*key, *summary([said for said, _ in runs[key]])) for key in sorted(runs)]
    print_table("Real tasks", ["Source", "Labels", "Runs", *CLAIMS], rows)
    pooled = {}
    for (_, size), results in runs.items():
        pooled.setdefault(size, []).extend(found for _, found in results)
    header = ["Labels", "Runs", "Alarm, 200 rows", "Alarm, all rows", "Shift found", "Alone"]
    print_table("Evaluate", header, [(n, len(r), *shares(r)) for n, r in pooled.items()])


def simulated():
    def whole(make, size, seed):
        situation = make(seed, n_target=size)
        model = situation.fit(TransferClassifier(random_state=0))
        return claims(model, situation.error(model))

    def target_only(make, size, seed):
        situation = situations.sources(seed, ["good"], n_target=size)
        model = make().fit(situation.data["X"], situation.data["y"])
        return claims(model, situation.error(model))

    def draw(seed, n_rows, reads, is_number):
        random = np.random.default_rng([seed, n_rows])
        X = random.normal(size=(n_rows, situations.N_COLUMNS))
        y = reads(X) + random.normal(size=n_rows)
        return X, y if is_number else np.digitize(y, [-1, 1])

    def other_outcome(make, is_number, size, seed):
        model = make().fit(*draw(seed, size, situations.signal, is_number))
        X, y = draw(seed, 3000, situations.signal, is_number)
        if is_number:
            return claims(model, np.abs(model.predict(X) - y).mean(), "mae")
        return claims(model, np.mean(model.predict(X) != y))

    def rows():
        def row(name, work, size, n_runs):
            return name, size, *summary(in_parallel(work, ((size, s) for s in range(n_runs))))

        unrelated = reusing(situations.sources(10_000, ["unrelated"]).data)
        for size, n_runs in ((60, 100), (200, 80), (1000, 20)):
            yield row("Irrelevant source", partial(target_only, unrelated), size, n_runs)
        for name, kind in (("classes", TransferClassifier), ("number", TransferRegressor)):
            X, y = draw(10_000, 1500, lambda X: 2 * X[:, 4], name == "number")
            make = reusing({"X_source": X, "y_source": y}, kind)
            work = partial(other_outcome, make, name == "number")
            yield row(f"Irrelevant source, {name}", work, 60, 40)
        yield row("Audited rows in the source", partial(whole, situations.audit), 200, 30)
        yield row("Weights", partial(whole, situations.stratified), 400, 30)
        yield row("Groups of five", partial(whole, situations.patients), 300, 30)

    print_table("Simulated data", ["Data", "Labels", "Runs", *CLAIMS], rows())


def relevance():
    """The test alone, which is cheap enough to show its rate of false alarms closely."""

    def run(score, size, seed):
        data = situations.sources(seed, ["good"], n_target=size).data
        sample = Sample.simple(of_classes(np.arange(2)), 1.0 * data["y"])
        features = tuple(Feature(str(n), "number") for n in range(situations.N_COLUMNS))
        passes = relevance_splits(data["X"], features)
        return [find_relevance([score(data["X"])], sample, passes, seed) == "related"]

    source = situations.sources(10_000, ["unrelated"]).data
    fitted = reusing(source)().source_estimator

    def row(size, n_runs):
        cases = ((lambda X: fitted.predict_proba(X)[:, 1:], size, s) for s in range(n_runs))
        return size, n_runs, *shares(in_parallel(run, cases))

    print_table("An irrelevant source", ["Labels", "Runs", "Related"], [row(60, 2000)])


def nesting():
    """What it costs to choose a fold's weights from the fit's own cross-fitted means."""

    def run(make, size, seed):
        situation, found = situations.sources(seed, ["good"], n_target=size), []
        for few in (0, np.inf):
            usual, refitting._FEW_ROWS = refitting._FEW_ROWS, few
            model = make().fit(situation.data["X"], situation.data["y"])
            found.append(model.report().to_dict()["metrics"]["log_loss"]["estimate"])
            refitting._FEW_ROWS = usual
        p, eta = model.predict_proba(situation.X_test)[:, 1], situation.eta
        truth = -np.mean(eta * np.log(p) + (1 - eta) * np.log1p(-p))
        return found[0] - found[1], found[0] - truth

    def row(make, size):
        results = np.array(in_parallel(run, ((make, size, seed) for seed in range(25))))
        return size, len(results), *(mean_and_error(v, digits=2) for v in results.T)

    make = reusing(situations.sources(10_000, ["unrelated"]).data)
    header = ["Labels", "Runs", "Reused - nested", "Reused - truth"]
    print_table("Log loss x 100", header, (row(make, size) for size in (60, 150)))


def dates():
    rules = {
        "The date says nothing": lambda X, t: 2 * X[:, 0] + X[:, 1],
        "A date of birth, and risk rises with age": lambda X, t: 2 * X[:, 0] + 3 * (0.5 - t),
        "One column's effect passes to another": lambda X, t: (
            3 * ((1 - t) * X[:, 0] + t * X[:, 1])
        ),
        "One column's effect turns round": lambda X, t: 6 * (0.6 - t) * X[:, 0] + X[:, 1],
    }

    def run(rule, seed):
        random = np.random.default_rng(seed)
        X, t = random.normal(size=(300, 4)), random.random(300)
        table = pd.DataFrame(X).add_prefix("x")
        table["date"] = pd.Timestamp("1950-01-01") + pd.to_timedelta(np.round(15_000 * t), "D")
        model = TransferClassifier(random_state=0).fit(
            table, random.binomial(1, expit(rule(X, t)))
        )
        return [any(f["kind"] == "time" for f in model.report().to_dict()["findings"])]

    rows = (
        (name, n_runs, *shares(in_parallel(run, ((rule, seed) for seed in range(n_runs)))))
        for (name, rule), n_runs in zip(rules.items(), (100, 100, 30, 30), strict=True)
    )
    print_table("300 labels with a date column", ["Data", "Runs", "Finding"], rows)


def speed():
    def draw(n_rows, seed):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(n_rows, 15))).add_prefix("x")
        y = random.binomial(1, expit(situations.signal(X.to_numpy())))
        return X.assign(**{f"c{n}": random.choice(list("abcde"), n_rows) for n in range(5)}), y

    def row(n_target, n_source, n_sources):
        (X, y), (X_source, y_source) = draw(n_target, 0), draw(n_source, 1)
        names = np.arange(n_source) % n_sources if n_sources > 1 else None
        start, model = time.process_time(), TransferClassifier(random_state=0)
        model.fit(X, y, X_source=X_source, y_source=y_source, source_names=names)
        fitted = time.process_time()
        model.report()
        seconds = (fitted - start, time.process_time() - fitted)
        return f"{n_target:,}", f"{n_source:,}", n_sources, *(f"{s:.1f}" for s in seconds)

    cases = [(300, 50_000, 1), (10_000, 50_000, 1), *((300, 1000 * n, n) for n in (3, 12, 30))]
    header = ["Target rows", "Source rows", "Sources", "Fit", "Report"]
    print_table("Seconds on one core, 20 columns", header, (row(*case) for case in cases))


def maps():
    def is_true(problem, seed):
        model = TransferClassifier(random_state=0).fit(**problem.sample(20_000, 1000, seed))
        cells = model.report().to_dict()["cells"]
        found = [cell["threshold"] or np.nan for cell in cells]
        return (
            len(cells) == len(problem.thresholds)
            and np.allclose(found, problem.thresholds, rtol=0, atol=0.07)
            and all(
                c["feature"] == "x1" and abs(c["value"] - 0.5) <= 0.05
                for cell in cells
                for c in cell["conditions"]
            )
        )

    def row(make):
        return (
            make.__name__,
            f"{np.mean(in_parallel(is_true, ((make(), s) for s in range(20)))):.0%}",
        )

    title = "True maps from 20,000 source and 1,000 target rows, 20 runs"
    print_table(title, ["Problem", "True"], map(row, (datasets.one_cell, datasets.two_cells)))


def suggestions():
    def run(task, make, repeat):
        """Test error and log loss after 100 uniform labels and 100 more, chosen each way."""
        first, rest = task.draw(100, repeat)
        pool, test = np.array_split(rest, 2)

        def fit(rows, weights=None):
            return make().fit(task.X.iloc[rows], task.y[rows], sample_weight=weights)

        rows, weights = fit(first).suggest(task.X.iloc[pool], 100, random_state=repeat)
        uniform = fit(np.r_[first, pool[:100]])
        guided = fit(np.r_[first, pool[rows]], np.r_[np.ones(100), weights])
        p, y = (
            [m.predict_proba(task.X.iloc[test])[:, 1] for m in (uniform, guided)],
            task.y[test],
        )
        return [[np.mean((q > 0.5) != y), log_loss(y, q)] for q in p]

    if tasks := load_tasks():
        makers = [(task, reusing(task.source)) for task in tasks]
        results = np.array(in_parallel(run, ((*pair, r) for pair in makers for r in range(4))))
        parts = {
            "Uniform": results[:, 0],
            "Suggested": results[:, 1],
            "Gain": -np.diff(results, axis=1)[:, 0],
        }
        rows = (
            (name, *(mean_and_error(v, digits=2) for v in part.T))
            for name, part in parts.items()
        )
        print_table("100 more labels", ["", "Error, %", "Log loss x 100"], rows)


if __name__ == "__main__":
    run_parts(real, simulated, relevance, nesting, dates, maps, suggestions, speed)
