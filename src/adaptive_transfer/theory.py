"""The rates of Theorem 1 of Reeve, Cannings and Samworth (2021).

These are orders of the worst-case excess error, with unknown constants. They show how
the error scales and which term limits it. They are not predicted errors.
"""

import math
from dataclasses import dataclass
from typing import Literal

__all__ = ["Rate", "confidence_sigma", "minimax_rate"]


@dataclass(frozen=True)
class Rate:
    """The terms of the bound. One that needs rows that there are none of is infinite."""

    source_estimation: float  # from estimating eta_P
    tree_estimation: float  # from finding the partition and its thresholds
    approximation: float  # from the transfer functions' misfit, Delta
    target_only: float  # B: the rate of ignoring the source

    @property
    def transfer(self) -> float:
        """A: the rate of using the source."""
        return self.source_estimation + self.tree_estimation + self.approximation

    @property
    def minimum(self) -> float:
        """The minimax rate: min(A, B, 1)."""
        return min(self.transfer, self.target_only, 1.0)

    @property
    def dominant(self) -> str:
        """The name of the term that sets the rate, or "trivial" if that is 1."""
        if self.minimum == 1:
            return "trivial"
        if self.target_only <= self.transfer:
            return "target_only"
        terms = ("source_estimation", "tree_estimation", "approximation")
        return max(terms, key=lambda term: getattr(self, term))


def minimax_rate(
    *,
    n_source: float,
    n_target: float,
    alpha: float,
    beta: float,
    d_source: float,
    d_target: float,
    gamma_source: float,
    gamma_target: float,
    phi: float,
    delta: float,
    n_cells: int,
    bound: Literal["lower", "upper"] = "lower",
    n_features: int | None = None,
) -> Rate:
    """The order of the worst-case excess error.

    Parameters
    ----------
    n_source, n_target : the sample sizes; either may be 0.
    alpha : the margin exponent, above 0.
    beta : the smoothness, in (0, 1].
    d_source, d_target : the intrinsic dimensions, with 1 <= d_target <= d_source.
    gamma_source, gamma_target : the tail exponents, above 0 and possibly infinite.
    phi : the least slope of a transfer function at 1/2, in (0, 1].
    delta : how far eta_P may be from the transfer functions, in [0, 1).
    n_cells : the number of cells of the partition.
    bound : "upper" adds the logarithmic factors, and needs `n_features`.

    Examples
    --------
    >>> rate = minimax_rate(
    ...     n_source=1e6, n_target=100, alpha=1, beta=1, d_source=4, d_target=4,
    ...     gamma_source=1, gamma_target=1, phi=0.8, delta=0, n_cells=2,
    ... )
    >>> round(rate.transfer, 3), round(rate.target_only, 3), rate.dominant
    (0.062, 0.268, 'tree_estimation')
    """
    _require("n_source", n_source, 0 <= n_source < math.inf, "at least 0")
    _require("n_target", n_target, 0 <= n_target < math.inf, "at least 0")
    _require("alpha", alpha, 0 < alpha < math.inf, "above 0")
    _require("beta", beta, 0 < beta <= 1, "in (0, 1]")
    _require("d_target", d_target, 1 <= d_target < math.inf, "at least 1")
    _require("d_source", d_source, d_target <= d_source < math.inf, "at least d_target")
    _require("gamma_source", gamma_source, gamma_source > 0, "above 0")
    _require("gamma_target", gamma_target, gamma_target > 0, "above 0")
    _require("phi", phi, 0 < phi <= 1, "in (0, 1]")
    _require("delta", delta, 0 <= delta < 1, "in [0, 1)")
    _require("n_cells", n_cells, n_cells >= 1 and n_cells % 1 == 0, "a whole number from 1")
    _require("bound", bound, bound in ("lower", "upper"), "'lower' or 'upper'")
    a0 = a1 = b = 1.0
    if bound == "upper":
        d = n_features or 0
        _require("n_features", n_features, d >= d_source, "at least d_source for this bound")
        a0 = _log_plus(n_source)
        b = _log_plus(n_target)
        a1 = _log_plus(n_cells * d * (n_source + n_target))

    def exponent(dimension: float, gamma: float) -> float:
        return beta * (1 + alpha) / (2 * beta + dimension + alpha * beta / gamma)

    def power(cost: float, n_rows: float, exponent: float) -> float:
        return (cost / n_rows) ** exponent if n_rows else math.inf

    searching = power(n_cells * a1, n_target, (1 + alpha) / (2 + alpha))
    return Rate(
        source_estimation=power(a0, phi**2 * n_source, exponent(d_source, gamma_source)),
        tree_estimation=min(searching, (1 - phi) ** (1 + alpha)),
        approximation=(delta / phi) ** (1 + alpha),
        target_only=power(b, n_target, exponent(d_target, gamma_target)),
    )


def confidence_sigma(n_source: int, confidence: float = 0.95) -> int:
    """The sigma for which the paper's guarantee holds with this probability.

    It is far more cautious than the values that work best in practice.

    >>> confidence_sigma(1000, 0.95)
    10
    """
    _require("n_source", n_source, n_source >= 1, "at least 1")
    _require("confidence", confidence, 0 < confidence < 1, "in (0, 1)")
    return min(math.ceil(3 * math.sqrt(_log_plus(n_source / (1 - confidence)))), n_source)


def _log_plus(x: float) -> float:
    return math.log(max(x, math.e))


def _require(name: str, value: object, holds: bool, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
