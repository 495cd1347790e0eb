"""Timing, parallel runs and Markdown tables, for every benchmark."""

import os
import platform
import subprocess
import sys
import time

import numpy as np
from joblib import Parallel, delayed


def seconds(work, repeats=3):
    """The shortest of several runs. With more than one, compilation is left out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


# A child's peak memory starts from its parent's, so a small process must start it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
assert status in (0, 3), status  # atl evaluate gives 3 if it has findings.
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
"""


def run_command(*arguments, **options):
    """Seconds and peak megabytes of a process, on Linux."""
    command = [sys.executable, "-c", LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True, **options)
    return tuple(map(float, done.stdout.split()))


def in_parallel(work, cases):
    """`work(*case)` for each case, on every core."""
    return Parallel(-1)(delayed(work)(*case) for case in cases)


def mean_and_error(values, scale=100, digits=1):
    """The mean, and its standard error in brackets."""
    values = scale * np.asarray(values, float)
    return (
        f"{values.mean():.{digits}f} ({values.std(ddof=1) / np.sqrt(len(values)):.{digits}f})"
    )


def print_table(title, header, rows):
    """Print each row as soon as it is known."""
    print(
        f"\n{title}\n\n| " + " | ".join(map(str, header)) + " |\n" + "|---" * len(header) + "|"
    )
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def run_parts(*parts):
    """Run the parts that the command line names, or all of them."""
    known = {part.__name__: part for part in parts}
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"The parts are: {', '.join(known)}")
        known[name]()
