"""Exact adaptive neighbours against libraries at a fixed k = sqrt(n), on one thread.

python benchmarks/neighbors.py [reference] [awkward] [real] [noise] [threads]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import faiss
import numpy as np
import pandas as pd
from harness import print_table, run_parts, seconds
from peers import encode
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from tasks import load_tasks

from adaptive_transfer import AdaptiveNeighborsClassifier

N_ROWS = 100_000
HEADER = ["Input", "Ours, µs a query", "Fastest library", "Its µs", "Speed-up"]

faiss.cvar.distance_compute_blas_threshold = 1


def libraries(X):
    """For each library, a function from queries and k to the nearest rows, in order."""
    flat = faiss.IndexFlatL2(X.shape[1])
    flat.add(X.astype(np.float32))
    sklearn = NearestNeighbors().fit(X)
    found = {
        "faiss": lambda q, k: flat.search(q.astype(np.float32), k)[1],
        "scikit-learn": lambda q, k: sklearn.kneighbors(q, k, return_distance=False),
    }
    if X.shape[1] < 128:  # pykdtree's limit, and far past where trees pay
        scipy_tree, tree = cKDTree(X), KDTree(np.ascontiguousarray(X))
        found["cKDTree"] = lambda q, k: scipy_tree.query(q, k)[1]
        found["pykdtree"] = lambda q, k: tree.query(np.ascontiguousarray(q), k)[1]
    return found


def compare(name, X, y, queries, threshold=0.625, rival=None):
    """One row of a table. A library that is far behind on a few queries is spared the rest."""
    model = AdaptiveNeighborsClassifier(1.0, n_jobs=1).fit(X, y, thresholds=threshold)
    k, searches = int(np.sqrt(len(X))), libraries(X)
    rival = rival or (lambda search, q: y[search(q, k)].mean(axis=1) >= threshold)

    def cost(library, q, repeats):
        return seconds(lambda: rival(searches[library], q), repeats) / len(q)

    rough = {library: cost(library, queries[:50], 1) for library in searches}
    close = [library for library in searches if rough[library] < 4 * min(rough.values())]
    theirs, best = min((cost(library, queries, 2), library) for library in close)
    ours = seconds(lambda: model.predict(queries), 4) / len(queries)
    return name, f"{1e6 * ours:.1f}", best, f"{1e6 * theirs:.0f}", f"{theirs / ours:.2f}x"


def one_cell(points, n_queries, signal=None):
    """Rows, the one-cell problem's source labels and queries."""
    random = np.random.default_rng(1)
    points = points(random, N_ROWS + n_queries)
    eta = 0.6 + 0.4 * np.sin(4 * np.pi * (signal(points) if signal else points[:, 0]))
    return points[:N_ROWS], (random.random(len(eta)) < eta)[:N_ROWS], points[N_ROWS:]


def uniform(n_columns):
    return lambda random, n: random.random((n, n_columns))


def reference():
    cases = ((2, 20_000), (8, 4000), (16, 4000), (64, 4000))
    rows = (compare(f"{d} columns", *one_cell(uniform(d), m)) for d, m in cases)
    print_table("The one-cell reference problem", HEADER, rows)


def awkward():
    def outlier(d):
        return lambda random, n: np.vstack([np.full(d, 1e9), random.random((n - 1, d))])

    def duplicates(d):
        return lambda random, n: random.random((500, d))[random.integers(500, size=n)]

    def binary(d):
        return lambda random, n: 1.0 * random.integers(2, size=(n, d))

    def one_hot(random, n):
        return np.eye(8)[random.integers(8, size=(n, 5))].reshape(n, -1)

    def embeddings(random, n):
        decaying = random.normal(size=(n, 384)) / np.sqrt(np.arange(1, 385))
        turned = decaying @ np.linalg.qr(random.normal(size=(384, 384)))[0]
        return turned / np.linalg.norm(turned, axis=1, keepdims=True)

    def steps(points):
        return points[:, :3] @ [0.1, 0.2, 0.35]

    cases = {
        "3 binary columns": (binary(3), steps),
        "20 binary columns": (binary(20), steps),
        "5 one-hot categories of 8": (one_hot, steps),
        "500 distinct rows, 2 columns": (duplicates(2), None),
        "500 distinct rows, 16 columns": (duplicates(16), None),
        "One far outlier, 2 columns": (outlier(2), None),
        "One far outlier, 16 columns": (outlier(16), None),
        "384-column simulated embeddings": (embeddings, None),
    }
    rows = (compare(name, *one_cell(p, 1000, signal)) for name, (p, signal) in cases.items())
    print_table("Awkward inputs", HEADER, rows)


def real():
    def row(task):
        X, queries = np.split(
            encode(pd.concat([task.source["X_source"], task.X[:2000]])),
            [len(task.source["y_source"])],
        )
        return compare(task.name, X, task.source["y_source"], queries, 0.5)

    print_table("Encoded real tasks", HEADER, map(row, load_tasks()))


def noise():
    def row(d):
        X, _, queries = one_cell(uniform(d), 200)
        y = np.random.default_rng(2).random(N_ROWS) < 0.5

        def growing_k(search, pending):
            for k in (64, 256, 1024, 4096, 16384, N_ROWS):
                if len(pending):
                    sums = np.cumsum(y[search(pending, k)] - 0.5, axis=1)
                    pending = pending[~(sums**2 > np.arange(1, k + 1)).any(axis=1)]

        return compare(f"{d} columns", X, y, queries, 0.5, growing_k)

    print_table("Labels that are noise, against the same rule", HEADER, map(row, (2, 16)))


def threads():
    def row(d, n_queries):
        X, y, queries = one_cell(uniform(d), n_queries)
        model = AdaptiveNeighborsClassifier().fit(X, y, thresholds=0.625)
        one, two = (
            seconds(lambda n=n: model.set_params(n_jobs=n).predict(queries)) for n in (1, 2)
        )
        return d, f"{n_queries:,}", f"{one / two:.2f}x"

    rows = (row(*case) for case in ((2, 200_000), (8, 10_000), (64, 4000)))
    print_table("Two threads against one", ["Columns", "Queries", "Speed-up"], rows)


if __name__ == "__main__":
    run_parts(reference, awkward, real, noise, threads)
