"""Pairs of rows that belong together, and why."""

from typing import NamedTuple

import numpy as np

GROUPS = "groups"
SITES = "sites"
SPLIT_SITES = "split sites"
ID = "id"
COPIES = "copies"


class Link(NamedTuple):
    reason: str
    column: str | None  # None for the plain columns together
    pairs: np.ndarray  # (2, any) rows of the tables, one below the other
