"""All that differs from one kind of label to another."""

from .base import Curves, Outcome, interpolate
from .binary import BERNOULLI, Binary

__all__ = ["BERNOULLI", "Binary", "Curves", "Outcome", "interpolate"]
