"""Simulated transfer problems whose truth is known."""

from ._examples import (
    audit,
    covariate_shift,
    label_noise,
    label_shift,
    manifold,
    one_cell,
    reversed_source,
    screening,
    two_cells,
    useless_source,
)
from ._outcomes import rents, triage
from ._problem import Split, TransferProblem

__all__ = [
    "Split",
    "TransferProblem",
    "audit",
    "covariate_shift",
    "label_noise",
    "label_shift",
    "manifold",
    "one_cell",
    "rents",
    "reversed_source",
    "screening",
    "triage",
    "two_cells",
    "useless_source",
]
