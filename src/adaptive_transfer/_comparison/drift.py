"""Whether a column of new rows is distributed as its profile says.

A profile rests on few rows and is smoothed, so every test is of two samples, with some slack.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov, ndtr, xlogy

from .._data.features import Feature
from .._inference.summaries import FEWEST_ROWS, Profile

_GRID_SLACK = 0.005  # Quantiles are a hundredth apart.
_WELL_KNOWN = 2 * FEWEST_ROWS  # rows, from which a level was not named by luck


class Difference(NamedTuple):
    """One way in which a column may differ."""

    p_value: float
    what: str
    before: float
    now: float
    is_share: bool = True


class Sizes(NamedTuple):
    """How many independent rows each sample is worth."""

    before: float
    now: float

    @property
    def harmonic(self) -> float:
        return self.before * self.now / (self.before + self.now)


def compare(feature: Feature, profile: Profile, codes: np.ndarray, sizes: Sizes) -> Difference:
    """The surest difference, with a p-value that allows for the others that were tried."""
    present = codes[~np.isnan(codes)]
    gap_share = 1 - len(present) / len(codes)
    p_value = _two_shares(profile.gap_share, gap_share, sizes)
    found = [Difference(p_value, "share missing", profile.gap_share, gap_share)]
    if len(present):
        sizes = Sizes(sizes.before * (1 - profile.gap_share), sizes.now * (1 - gap_share))
        if feature.kind == "category":
            found.insert(0, _levels(feature, profile.values, present, sizes))
        else:
            found[:0] = _numbers(profile.values, present, sizes)
    best = min(found, key=lambda each: each.p_value)
    if feature.kind == "vector" and best.what != "share missing":
        best = best._replace(what=f"likeness to the fit's vectors ({best.what})")
    return best._replace(p_value=min(len(found) * best.p_value, 1.0))


def _numbers(quantiles: np.ndarray, values: np.ndarray, sizes: Sizes) -> list[Difference]:
    """Wilcoxon's test for a shift, and Kolmogorov and Smirnov's for any other change."""
    # To the digits of a float32, in which a file may have kept the same values.
    quantiles, values = (_narrowed(each) for each in (quantiles, values))
    ours = np.sort(values)
    pooled = np.union1d(quantiles, values)
    old, new = (
        np.array(
            [np.searchsorted(sample, pooled, side) / len(sample) for side in ("left", "right")]
        )
        for sample in (quantiles, ours)
    )
    # The mean of a block of rows stands for each of them, which moves a share by half a block.
    slack = _GRID_SLACK + FEWEST_ROWS / 2 / sizes.before
    gaps = np.abs(old[1] - new[1])
    distance = max(gaps.max() - slack, 0) * np.sqrt(sizes.harmonic)

    masses = [np.diff(each, axis=0)[0] for each in (old, new)]
    mixed = (sizes.before * masses[0] + sizes.now * masses[1]) / (sizes.before + sizes.now)
    ranks = np.cumsum(mixed) - mixed / 2
    spread = np.sqrt(mixed @ np.square(ranks - 0.5) / sizes.harmonic) + 1e-12
    shift = max(abs((masses[1] - masses[0]) @ ranks) - _GRID_SLACK - 0.5 / sizes.before, 0)

    at = gaps.argmax()
    medians = (float(np.median(quantiles)), float(np.median(ours)))
    tail = Difference(
        kolmogorov(distance), f"share above {pooled[at]:.4g}", 1 - old[1, at], 1 - new[1, at]
    )
    p_value = 2 * ndtr(-shift / spread)
    if medians[0] == medians[1]:
        return [tail._replace(p_value=p_value), tail]
    return [Difference(p_value, "median", *medians, is_share=False), tail]


def _narrowed(values: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(values)
    return np.ldexp(fractions.astype(np.float32).astype(float), exponents)


def _levels(
    feature: Feature, shares: np.ndarray, codes: np.ndarray, sizes: Sizes
) -> Difference:
    now = np.bincount(codes.astype(np.int64), minlength=len(shares)) / len(codes)
    allowed = shares.copy()
    if shares[-1]:
        # Among many rare levels, some were named by luck. Those will shrink, as others grow.
        lucky = np.append(shares[:-1] * sizes.before < _WELL_KNOWN, False)
        allowed[lucky] = np.minimum(shares, now)[lucky]
        allowed[-1] = np.clip(now[-1], shares[-1], shares[-1] + shares[lucky].sum())
    p_values = [_two_shares(*pair, sizes) for pair in zip(allowed, now, strict=True)]
    best = int(np.lexsort((-np.abs(now - shares), p_values))[0])
    name = repr(feature.levels[best]) if best < len(feature.levels) else "rare or new levels"
    n_tests = max(int(np.count_nonzero(shares + now)) - 1, 1)
    return Difference(n_tests * p_values[best], f"share of {name}", shares[best], now[best])


def _two_shares(before: float, now: float, sizes: Sizes) -> float:
    """The likelihood-ratio test with Yates' correction, which holds far into the tails."""
    before, now = np.clip([before, now], 0, 1)
    pooled = (sizes.before * before + sizes.now * now) / (sizes.before + sizes.now)
    kept = 1 - 0.5 / sizes.harmonic / max(abs(now - before), 1e-12)
    if kept <= 0:
        return 1.0
    shares = pooled + kept * (np.array([before, now]) - pooled)
    each = xlogy(shares, shares / pooled) + xlogy(1 - shares, (1 - shares) / (1 - pooled))
    return float(2 * ndtr(-np.sqrt(max(2 * np.array(sizes) @ each, 0))))
