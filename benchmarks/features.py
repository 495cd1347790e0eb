"""Each feature beside what a user would write with scikit-learn and LightGBM, on all cores.

python benchmarks/features.py [commands] [fits] [growth]
"""

import os
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table, run_command, run_parts, seconds
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import ks_2samp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_union

from adaptive_transfer import TransferClassifier, TransferRegressor, audit, save

ATL = Path(sys.executable).with_name("atl")
RANDOM = np.random.default_rng(20)
N_TARGET = 300
PREDICT_SCRIPT = """
import sys, lightgbm, pandas as pd
X = pd.read_csv(sys.argv[1], dtype={f"c{i}": "category" for i in range(5)})
p = lightgbm.Booster(model_file="booster.txt").predict(X)
pd.DataFrame({"prediction": 1 * (p >= 0.5), "probability": p}).to_csv("theirs.csv", index=False)
"""


def mixed(n_rows, n_columns=20):
    """A table in which a quarter of the columns are categories, and a noisy score of it."""
    numbers = RANDOM.normal(size=(n_rows, n_columns * 3 // 4)).round(4)
    codes = RANDOM.integers(8, size=(n_rows, n_columns // 4))
    X = pd.DataFrame(numbers).add_prefix("x")
    levels = {
        f"c{i}": pd.Categorical.from_codes(column, list("abcdefgh"))
        for i, column in enumerate(codes.T)
    }
    score = numbers[:, 0] + np.sin(2 * numbers[:, 1]) + numbers[:, 2] * numbers[:, 3]
    return X.assign(**levels), score + codes[:, 0] % 3 - 1 + RANDOM.logistic(size=n_rows)


def classes(score, n_classes=2):
    """The target's rows come first. The source's labels are shifted."""
    cuts = np.quantile(score, np.arange(1, n_classes) / n_classes)
    return np.digitize(score + 0.5 * (np.arange(len(score)) >= N_TARGET), cuts)


def two_classes(n_rows, n_columns=20, n_classes=2):
    X, score = mixed(n_rows, n_columns)
    return X, classes(score, n_classes)


def texts(n_rows):
    words = np.array(["".join(w) for w in RANDOM.choice(list("aeioubcdlmnrst"), (5000, 6))])
    chosen = (RANDOM.zipf(1.2, (n_rows, 25)) - 1) % len(words)
    score = RANDOM.normal(size=len(words))[chosen].sum(axis=1) / 3
    X = pd.DataFrame({"text": [" ".join(row) for row in words[chosen]]})
    return X, classes(score + RANDOM.logistic(size=n_rows))


def embeddings(n_rows):
    vectors = RANDOM.normal(size=(n_rows, 384)) / np.sqrt(np.arange(1, 385))
    score = vectors @ RANDOM.normal(size=384) + RANDOM.logistic(size=n_rows)
    return pd.DataFrame({"embedding": list(vectors)}), classes(score)


def labelled(n_rows, n_labellers=3):
    X, score = mixed(n_rows)
    cheap = {
        f"l{i}": 1 * (score + RANDOM.logistic(size=n_rows) > 0) for i in range(n_labellers)
    }
    return X.assign(**cheap), 1 * (score > 0)


def labellers_of(X):
    return [name for name in X if name.startswith("l")]


def fit(X, y, n_target=N_TARGET, **source):
    kind = TransferRegressor if y.dtype == float else TransferClassifier
    model = kind(proxy_feature=labellers_of(X) or None, random_state=0, n_jobs=-1)
    source = {"X_source": X[n_target:], "y_source": y[n_target:]} | source
    return model.fit(X[:n_target], y[:n_target], **source)


def booster(y):
    return (LGBMRegressor if y.dtype == float else LGBMClassifier)(verbose=-1, n_jobs=-1)


def target_folds(n_rows):
    tests = [test for _, test in KFold(5).split(range(N_TARGET))]
    return [(np.delete(np.arange(n_rows), test), test) for test in tests]


def pooled_boosting(X, y):
    cross_val_score(booster(y), X, y, cv=target_folds(len(y)))
    booster(y).fit(X, y)


def pooled_regression(X, y):
    if "text" in X:
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2)
        X = make_union(words, letters).fit_transform(X.text)
    else:
        X = np.vstack(X.embedding)
    GridSearchCV(LogisticRegression(), {"C": [0.1, 1, 10]}, cv=target_folds(len(y))).fit(X, y)


def with_gaps(X, y):
    return X.assign(y=pd.Series(y[:N_TARGET]))


def audit_table(X, y):
    return audit(with_gaps(X, y), label="y", cheap=labellers_of(X), random_state=0, n_jobs=-1)


def audit_by_hand(X, y):
    """A cross-fitted booster's mean prediction, corrected by its mean error."""
    ours, truth = X[:N_TARGET], y[:N_TARGET]
    held_out = cross_val_predict(booster(y), ours, truth, method="predict_proba")[:, 1]
    p = booster(y).fit(ours, truth).predict_proba(X)[:, 1]
    return p.mean() + np.mean(truth - held_out)


def evaluate_by_hand(model, before, X, y):
    drift = [ks_2samp(before[name], X[name]).pvalue for name in X.select_dtypes("number")]
    return log_loss(y, model.predict_proba(X)), drift


def compared(name, ours, theirs, *more):
    return name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x", *more


def commands():
    def shortest(*arguments, repeats=3, **options):
        return min(run_command(*arguments, cwd=folder, **options)[0] for _ in range(repeats))

    def rows():
        for n_rows in (10, 10**6):
            mixed(n_rows)[0].to_csv(folder / "new.csv", index=False)
            ours = shortest(ATL, "predict", "model.atl", "new.csv", "--out", "ours.csv")
            theirs = shortest(sys.executable, "-c", PREDICT_SCRIPT, "new.csv")
            yield compared(f"`atl predict`, {n_rows:,} rows", ours, theirs)

    with tempfile.TemporaryDirectory() as name:
        folder, (X, y) = Path(name), two_classes(50_000 + N_TARGET)
        X.assign(y=y)[:N_TARGET].to_csv(folder / "t.csv", index=False)
        X.assign(y=y)[N_TARGET:].to_csv(folder / "s.csv", index=False)
        booster(y).fit(X, y).booster_.save_model(folder / "booster.txt")
        command = [ATL, "fit", "--source", "s.csv", "--target", "t.csv", "--label", "y"]
        command += ["--model", "model.atl", "--report", "report.html"]
        first = shortest(*command, repeats=1, env=os.environ | {"NUMBA_CACHE_DIR": name})
        times = {"With nothing compiled": first, "Again": shortest(*command)}
        print_table("atl fit", ["", "Seconds"], ([k, f"{t:.1f}"] for k, t in times.items()))
        print_table("Against a script", ["", "Ours, s", "Script, s", "Speed-up"], rows())


FITS = {
    "Two classes": (two_classes, pooled_boosting),
    "Five classes": (lambda n: two_classes(n, n_classes=5), pooled_boosting),
    "A number": (mixed, pooled_boosting),
    "Three labellers": (labelled, pooled_boosting),
    "Text": (texts, pooled_regression),
    "An embedding": (embeddings, pooled_regression),
}


def fits():
    def command(*arguments):
        return f"{run_command(ATL, *arguments, cwd=folder)[0]:.1f}"

    def fit_command(X, y, source="s.parquet"):
        X.assign(y=y)[:N_TARGET].to_parquet(folder / "t.parquet")
        X.assign(y=y)[N_TARGET:].to_parquet(folder / "s.parquet")
        proxies = ["--proxy-feature", *labellers_of(X)] if labellers_of(X) else []
        files = ["--source", source, "--target", "t.parquet", "--model", "m.atl"]
        return command("fit", *files, "--label", "y", *proxies)

    def rows(n_rows):
        for name, (make, rival) in FITS.items():
            X, y = make(n_rows + N_TARGET)
            times = (seconds(lambda f=f, X=X, y=y: f(X, y), 1) for f in (fit, rival))
            yield compared(name, *times, fit_command(X, y))

        X, y = two_classes(n_rows + N_TARGET)
        theirs = TransferClassifier(random_state=0).fit(None, None, X_source=X, y_source=y)
        save(theirs, folder / "theirs.atl")
        start = booster(y).fit(X, y)
        shared = TransferClassifier(source_estimator=FrozenEstimator(theirs), n_jobs=-1)
        ours, truth = X[:N_TARGET], y[:N_TARGET]
        tune = {"init_model": start.booster_}
        yield compared(
            "A shared source",
            seconds(lambda: shared.fit(ours, truth)),
            seconds(lambda: cross_val_score(booster(y), ours, truth, params=tune)),
            fit_command(X, y, "theirs.atl"),
        )
        shared.report()
        yield compared(
            "`evaluate`",
            seconds(lambda: shared.evaluate(X, y), 1),
            seconds(lambda: evaluate_by_hand(start, ours, X, y)),
            command("evaluate", "m.atl", "s.parquet", "--label", "y"),
        )

        X, y = labelled(n_rows)
        with_gaps(X, y).to_parquet(folder / "a.parquet")
        times = (seconds(lambda f=f: f(X, y), 1) for f in (audit_table, audit_by_hand))
        cheap = ["--cheap", *labellers_of(X)]
        yield compared("`audit`", *times, command("audit", "a.parquet", "--label", "y", *cheap))

    fit(*two_classes(1000)).report()  # Imports are not timed.
    with tempfile.TemporaryDirectory() as name:
        folder, header = Path(name), ["", "Ours, s", "By hand, s", "Speed-up", "Command, s"]
        for n_rows in (3000, 20_000):
            print_table(f"{n_rows:,} rows and {N_TARGET} true labels", header, rows(n_rows))


def cost(work, *data):
    """Seconds, and the peak of the memory that Python and NumPy allocate."""
    time = seconds(lambda: work(*data), 1)
    tracemalloc.start()
    work(*data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([time, peak])


def growth():
    def many_labellers(X, y):
        return fit(X.drop(columns=labellers_of(X)), y, y_source=X[labellers_of(X)][N_TARGET:])

    cases = {
        "Source rows": (fit, two_classes, 30_000),
        "Columns": (fit, lambda n: two_classes(10_000, n), 20),
        "Classes": (fit, lambda n: two_classes(10_000, n_classes=n), 2),
        "Labellers, as proxies": (fit, lambda n: labelled(10_000, n), 3),
        "Labellers, as sources": (many_labellers, lambda n: labelled(3000, n), 3),
        "Texts": (fit, texts, 1500),
        "Embeddings": (fit, embeddings, 3000),
        "Audited rows": (audit_table, labelled, 10_000),
    }

    def row(name, work, make, size):
        small, large = (cost(work, *make(n)) for n in (size, 10 * size))
        return name, f"{size:,}", f"{small[0]:.1f}", *(f"{r:.1f}x" for r in large / small)

    fit(*two_classes(1000))
    header = ["Ten times the", "From", "Seconds at first", "Time", "Memory"]
    print_table("Growth", header, (row(name, *case) for name, case in cases.items()))


if __name__ == "__main__":
    run_parts(commands, fits, growth)
