"""95% intervals.

Every variance comes from an estimate's influence on each row, summed within groups, so
weights and groups are handled in one place.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .sampling import Sampling, effective_size

Interval = dict[str, Any]  # estimate, low and high

# Folds share training rows, so their errors are correlated and vary more than those of
# independent rows. The coverage study in `benchmarks` checks this allowance.
FOLD_WIDENING = 1.2

ENDS = ("estimate", "low", "high")
NORMAL_QUANTILE = 1.96


def unknown() -> Interval:
    return {"estimate": None, "low": None, "high": None}


def from_ends(ends: np.ndarray) -> Interval:
    """One that was stored as an array, with NaN if it is unknown."""
    return unknown() if np.isnan(ends[0]) else dict(zip(ENDS, ends.tolist(), strict=True))


def proportion(hits: np.ndarray, sample: Sampling, widening: float) -> Interval:
    """Wilson's interval, at the smaller of two effective sample sizes."""
    if not len(sample.rows):
        return unknown()
    share, influence = linearize(hits, sample)
    spread = variance(influence, sample)
    matching = share * (1 - share) / spread if spread > 1e-20 else sample.size
    quantile = NORMAL_QUANTILE if sample.within_sites is None else _student(sample)[0]
    pull = (quantile * widening) ** 2 / min(effective_size(sample.weights), matching)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = max(centre - half, 0.0)
    high = min(centre + half, 1.0)
    return {"estimate": share, "low": float(min(low, share)), "high": float(max(high, share))}


def proportion_among(
    hits: np.ndarray, among: np.ndarray, sample: Sampling, widening: float
) -> Interval:
    """If those rows are all of one kind, the next may be of the other, and weigh far more.

    The rest of the rows show how much more.
    """
    part = sample.without(~among)
    is_alike = hits == hits[part.rows].all()
    others = sample.weights[~is_alike]
    if not (len(part.rows) and others.any() and is_alike[part.rows].all()):
        return proportion(hits, part, widening)
    alike = sample.weights[is_alike & ~among]
    alike = alike if alike.any() else part.weights
    ratio = np.average(others, weights=others) / np.average(alike, weights=alike)
    return proportion(hits, part, widening * np.sqrt(max(ratio, 1)))


def mean(values: np.ndarray, sample: Sampling, widening: float) -> Interval:
    estimate, influence = linearize(values, sample)
    return around(estimate, widening * margin(influence, sample))


def positive_mean(values: np.ndarray, sample: Sampling, widening: float) -> Interval:
    """On the log scale, because losses are skewed."""
    estimate, influence = linearize(values, sample)
    if not estimate:
        return around(0, 0)
    return around(np.log(estimate), widening * margin(influence, sample) / estimate, np.exp)


def linearize(values: np.ndarray, sample: Sampling) -> tuple[float, np.ndarray]:
    """The weighted mean, and each row's influence on it."""
    estimate = float(np.average(values, weights=sample.weights))
    return estimate, sample.weights * (values - estimate) / sample.weights.sum()


def variance(influence: np.ndarray, sample: Sampling) -> float:
    """Between the groups or, if people move between them and that is more, the people."""
    units = [sample.groups, *[sample.people] * (sample.within_sites is not None)]
    return max(float(np.square(np.bincount(each, influence)).sum()) for each in units)


def margin(influence: np.ndarray, sample: Sampling, telling: Sampling | None = None) -> float:
    """Half the width of Student's interval, with the groups as its independent units.

    `telling` holds those on which the variance mostly rests, if they are few.
    """
    quantile, inflation = _student(telling or sample)
    return float(quantile * np.sqrt(variance(influence, sample) * inflation))


def _student(sample: Sampling) -> tuple[float, float]:
    """His quantile, and the factor that a variance from so few groups is too small by."""
    freedom = max(effective_size(np.bincount(sample.groups, sample.weights)) - 1, 1)
    return stdtrit(freedom, 0.975), 1 + 1 / freedom


def scaled(interval: Interval, factor: float) -> Interval:
    return {end: None if value is None else value * factor for end, value in interval.items()}


def around(centre: float, half: float, back: Callable[[Any], Any] = float) -> Interval:
    ends = {"estimate": centre, "low": centre - half, "high": centre + half}
    return {name: float(back(value)) for name, value in ends.items()}
