"""The columns that our own commands add to a table. They follow from labels, so no model
may read them.
"""

from collections.abc import Collection

from .._strings import fold

DRAWN_WEIGHT = "sample_weight"  # of `atl suggest`

LABEL = "atl_label"
BASIS = "atl_basis"
PROBABILITY = "atl_probability"
PREFIX = "atl_"
# Each is followed by a labeller's name.
WRONG = "atl_wrong_"
ERROR = "atl_error_"

# What a row's label rests on. A picked row was checked because an earlier audit doubted it.
CHECKED = "checked"
PICKED = "picked"
PREDICTED = "predicted"


def is_written(name: str) -> bool:
    """Whether an audit wrote it."""
    return fold(name) in (LABEL, BASIS, PROBABILITY) or fold(name).startswith((WRONG, ERROR))


def own_columns(names: Collection[str]) -> list[str]:
    """Those of `atl predict` have common names, so they are known by coming together."""
    folded = set(map(fold, names))
    beside = {name for name in folded if name.partition("_")[0] == "probability"}
    beside |= {"low", "high"} if {"low", "high"} <= folded else set()
    predicted = {"prediction", *beside} if beside and "prediction" in folded else set()
    return [n for n in names if is_written(n) or fold(n) in {DRAWN_WEIGHT, *predicted}]
