"""Text, embeddings and several labellers, on tables with real cheap labels.

    ATL_TABLES=FOLDER python benchmarks/text.py [ngrams] [embeddings] [labellers]

Each Parquet file there has a `text` column, the true label `y` in {0, 1} and, as its other
whole-number columns, cheap labels. `embeddings` needs sentence-transformers.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from harness import in_parallel, print_table, run_parts, seconds
from scipy.sparse import hstack, vstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union

from adaptive_transfer import TransferClassifier

SIZES, REPEATS, N_TEST = (50, 200, 800), 6, 700


@cache
def tables():
    """Each table with text, shuffled, and its labellers from the best to the worst."""
    found = {}
    for file in sorted(Path(os.environ["ATL_TABLES"]).glob("*.parquet")):
        table = pd.read_parquet(file).sample(frac=1, random_state=0, ignore_index=True)
        if "text" in table:
            cheap = [c for c in table if c != "y" and table[c].dropna().isin([0, 1]).all()]
            found[file.stem] = table, sorted(cheap, key=lambda c: error(table[c], table.y))
    return found


def error(guesses, y):
    return 100 * np.mean(np.asarray(guesses, float) != np.asarray(y, float))


def cases():
    """The best labeller of each table, and its middle one."""
    for name, (table, cheap) in tables().items():
        for labeller in dict.fromkeys([cheap[0], cheap[len(cheap) // 2]]):
            yield f"{name}, {labeller}", table.dropna(subset=labeller), labeller


def splits(n_rows):
    """Rows that may get a true label, rows with cheap ones, and test rows."""
    for repeat in range(REPEATS):
        order = np.random.default_rng(repeat).permutation(n_rows)
        yield order[: max(SIZES)], order[max(SIZES) : -N_TEST], order[-N_TEST:]


def our_errors(X, table, labeller):
    """For each size. The source is fitted once for all sizes, which changes nothing."""
    y, errors = table.y.to_numpy(int), []
    for pool, theirs, test in splits(len(table)):
        cheap = {"X_source": X.iloc[theirs], "y_source": table[labeller].to_numpy(int)[theirs]}
        source = FrozenEstimator(TransferClassifier(random_state=0).fit(None, None, **cheap))
        for ours in (pool[:size] for size in SIZES):
            model = TransferClassifier(source_estimator=source, random_state=0).fit(
                X.iloc[ours], y[ours]
            )
            errors.append(error(model.predict(X.iloc[test]), y[test]))
    return np.reshape(errors, (REPEATS, -1)).mean(axis=0)


def peer_errors(table, labeller):
    """TF-IDF regressions: on the pooled rows, and a second one on the source's score."""
    settings = {"sublinear_tf": True, "min_df": 2}
    words = TfidfVectorizer(ngram_range=(1, 2), **settings)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), **settings)
    y, cheap, errors = table.y.to_numpy(int), table[labeller].to_numpy(int), []
    for pool, theirs, test in splits(len(table)):
        X = (
            make_union(words, letters)
            .fit(table.text.iloc[theirs])
            .transform(table.text)
            .tocsr()
        )
        source = GridSearchCV(
            LogisticRegression(), {"C": [0.5, 2, 8]}, cv=3, scoring="neg_log_loss"
        )
        score = source.fit(X[theirs], cheap[theirs]).decision_function(X)
        stacked = hstack([X, score[:, None]], "csr")
        for ours in (pool[:size] for size in SIZES):
            pooled = LogisticRegression(max_iter=300, **source.best_params_)
            pooled.fit(vstack([X[theirs], X[ours]]), np.r_[cheap[theirs], y[ours]])
            second = LogisticRegression(max_iter=300).fit(stacked[ours], y[ours])
            guesses = pooled.predict(X[test]), second.predict(stacked[test])
            errors.append([error(each, y[test]) for each in guesses])
    return np.reshape(errors, (REPEATS, len(SIZES), -1)).mean(axis=0).T


def by_size(title, methods, results):
    rows = [
        [
            name * (method == methods[0]),
            method,
            *(f"{e:.1f}" for e in (*errors, np.mean(errors))),
        ]
        for name, found in (results | {"Mean": np.mean(list(results.values()), axis=0)}).items()
        for method, errors in zip(methods, found, strict=True)
    ]
    print_table(title, ["Table, labeller", "", *(f"{n} labels" for n in SIZES), "Mean"], rows)


def ngrams():
    def run(name, table, labeller):
        return name, [
            our_errors(table[["text"]], table, labeller),
            *peer_errors(table, labeller),
        ]

    methods = ["Ours", "TF-IDF, pooled", "TF-IDF, two stages"]
    by_size("Test error in %, from text", methods, dict(in_parallel(run, cases())))


def embed(texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(list(texts))


def embeddings():
    vectors = {name: embed(table.text) for name, (table, _) in tables().items()}
    results = {}
    for name, table, labeller in cases():
        found = vectors[name.partition(",")[0]][table.index]
        forms = {
            "An embedding": pd.DataFrame({"embedding": list(found)}),
            "An embedding and the text": pd.DataFrame(
                {"embedding": list(found), "text": table.text.to_numpy()}
            ),
            "The embedding as 384 columns": pd.DataFrame(found),
        }
        results[name] = in_parallel(our_errors, ((X, table, labeller) for X in forms.values()))
    by_size("Test error in %, from embeddings", list(forms), results)
    y, cheap = table.y.to_numpy(int), table[labeller].to_numpy(int)

    def fit(X):
        source = {"X_source": X[200:3200], "y_source": cheap[200:3200]}
        TransferClassifier(random_state=0, n_jobs=-1).fit(X[:200], y[:200], **source)

    rows = ([name, f"{seconds(lambda X=X: fit(X), 2):.2f}"] for name, X in forms.items())
    print_table("A fit of 3,000 and 200 rows", ["", "Seconds"], rows)


def labellers():
    def run(table, cheap):
        y, X, errors = table.y.to_numpy(int), table[cheap].astype(float), []
        for pool, _, test in splits(len(table)):
            best = min(error(X[name][test], y[test]) for name in cheap)
            vote = error(X.iloc[test].mean(axis=1) >= 0.5, y[test])
            for ours in (pool[:size] for size in SIZES):
                model = TransferClassifier(proxy_feature=cheap, random_state=0).fit(
                    X.iloc[ours], y[ours]
                )
                errors.append([error(model.predict(X.iloc[test]), y[test]), best, vote])
        return np.reshape(errors, (REPEATS, len(SIZES), -1)).mean(axis=0).T

    panels = {
        f"{name}, {title}": (table, chosen)
        for name, (table, cheap) in tables().items()
        if len(cheap) >= 7
        for title, chosen in {
            "all": cheap,
            "the best three": cheap[:3],
            "the middle five": cheap[len(cheap) // 2 - 2 :][:5],
            "the worst five": cheap[-5:],
        }.items()
    }
    results = dict(zip(panels, in_parallel(run, panels.values()), strict=True))
    by_size(
        "Test error in %, from labellers alone", ["Ours", "The best one", "Their vote"], results
    )


if __name__ == "__main__":
    run_parts(ngrams, embeddings, labellers)
