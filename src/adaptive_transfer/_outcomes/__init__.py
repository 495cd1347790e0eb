"""All that differs between two classes, several classes and a number.

Other code makes an outcome with `of_classes` or `of_numbers`, and never asks which it has.
"""

from .auditing import Auditor, centred
from .base import Outcome
from .classes import of_classes
from .conversion import Conversion, match_classes
from .likelihood import GRID, interpolate
from .number import of_numbers, of_sizes
from .opinion import Opinion
from .sample import N_FOLDS, Metric, Predictions, Sample
from .scales import LABEL_ODDS, Numbers, Scale, rise, share_lean
from .wording import Style, amount, chance, decimals, figure

__all__ = [
    "GRID",
    "LABEL_ODDS",
    "N_FOLDS",
    "Auditor",
    "Conversion",
    "Metric",
    "Numbers",
    "Opinion",
    "Outcome",
    "Predictions",
    "Sample",
    "Scale",
    "Style",
    "amount",
    "centred",
    "chance",
    "decimals",
    "figure",
    "interpolate",
    "match_classes",
    "of_classes",
    "of_numbers",
    "of_sizes",
    "rise",
    "share_lean",
]
