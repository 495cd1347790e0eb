"""All that differs between two classes, several classes and a number."""

from .base import Curves, Outcome, interpolate
from .binary import BERNOULLI, Binary
from .classes import Classes, of_classes
from .number import Number

__all__ = [
    "BERNOULLI",
    "Binary",
    "Classes",
    "Curves",
    "Number",
    "Outcome",
    "interpolate",
    "of_classes",
]
