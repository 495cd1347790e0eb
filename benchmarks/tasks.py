"""Real tasks: a folder with a subfolder for each, as `suite.py` writes them.

A subfolder holds source.parquet and target.parquet, each with the label `y`.
"""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Task(NamedTuple):
    name: str
    X: pd.DataFrame
    y: np.ndarray
    source: dict  # X_source and y_source
    kind: str = "binary"  # or "rare", "classes" or "numbers"

    def draw(self, size, repeat):
        """Rows to label, with a few of each of two classes, and the rest."""
        random, fewest = (
            np.random.default_rng([size, repeat, 1]),
            {"binary": 5, "rare": 2}.get(self.kind),
        )
        while True:
            order = random.permutation(len(self.y))
            if not fewest or fewest <= self.y[order[:size]].sum() <= size - fewest:
                return order[:size], order[size:]

    def sizes(self):
        sizes = (150, 400, 800) if self.kind == "rare" else (50, 200, 800)
        return [size for size in sizes if size <= 0.55 * len(self.y)]


def load_tasks(folder=None, kind="binary"):
    """By default, the binary tasks in the folder that ATL_TASKS names."""
    if not (folder := folder or os.environ.get("ATL_TASKS")):
        print("\nSet ATL_TASKS to a folder of tasks to include real data.", file=sys.stderr)
        return []
    tasks, dtype = [], {"classes": object, "numbers": float}.get(kind, int)
    for file in sorted(Path(folder).glob("*/source.parquet")):
        source, target = map(pd.read_parquet, (file, file.with_name("target.parquet")))
        given = {"y_source": source.pop("y").to_numpy(dtype), "X_source": source}
        y = target.pop("y").to_numpy(dtype)
        tasks.append(Task(file.parent.name, target, y, given, kind))
    return tasks
