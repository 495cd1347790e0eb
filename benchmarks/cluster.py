"""A source larger than the client's memory, on two worker processes. Needs Linux.

python benchmarks/cluster.py
"""

import resource
import time

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from harness import mean_and_error, print_table
from speed import padded

from adaptive_transfer import TransferClassifier

BLOCK_ROWS, N_COLUMNS = 250_000, 20
CLIENT_CAP = 1500 * 2**20


def block(block_id):
    data = padded(N_COLUMNS).sample(BLOCK_ROWS, 0, block_id[0] + 1)
    return np.column_stack([data["X_source"], data["y_source"]])


def spread(n_blocks):
    shape = ((BLOCK_ROWS,) * n_blocks, (N_COLUMNS + 1,))
    rows = da.map_blocks(block, chunks=shape, meta=np.empty((0, 0)))
    return {"X_source": rows[:, :-1], "y_source": rows[:, -1]}


def against_local(n_blocks, repeats):
    """Errors of both kinds of fit, on the same source and target samples."""
    problem, remote = padded(N_COLUMNS), spread(n_blocks)
    local = {name: values.compute() for name, values in remote.items()}

    def error(source, seed):
        data = problem.sample(0, 200, 1000 + seed) | source
        model = TransferClassifier(random_state=seed, n_jobs=-1).fit(**data)
        return problem.bayes_error() + problem.excess_error(model)

    errors = np.array([[error(s, seed) for seed in range(repeats)] for s in (local, remote)])
    changes = errors[1] - errors[0]
    figures = (mean_and_error(e, digits=2) for e in (*errors, changes))
    return f"{BLOCK_ROWS * n_blocks:,}", *figures, f"{100 * np.abs(changes).max():.2f}"


def row(client, n_blocks):
    problem = padded(N_COLUMNS)
    data = problem.sample(0, 200, 0) | spread(n_blocks)
    start = time.perf_counter()
    model = TransferClassifier(random_state=0).fit(**data)
    seconds, error = (
        time.perf_counter() - start,
        problem.bayes_error() + problem.excess_error(model),
    )
    gigabytes = (data["X_source"].nbytes / 1e9, peak(), sum(client.run(peak).values()))
    n_rows = BLOCK_ROWS * n_blocks
    return f"{n_rows:,}", f"{seconds:.0f}", *(f"{g:.1f}" for g in gigabytes), f"{error:.1%}"


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        uncapped = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (CLIENT_CAP, uncapped[1]))
        header = [
            "Rows",
            "Seconds",
            "Source, GB",
            "Client's peak, GB",
            "Workers' peak, GB",
            "Error",
        ]
        print_table("Fitting on a cluster", header, (row(client, n) for n in (6, 44)))
        resource.setrlimit(resource.RLIMIT_DATA, uncapped)  # a local fit holds the source
        header = ["Rows", "Local error", "Cluster's error", "Change", "Largest change"]
        print_table("Against a local fit", header, [against_local(4, 4)])
