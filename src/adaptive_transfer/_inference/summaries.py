"""What a model may keep of its rows: summaries that each stand for several people."""

from dataclasses import dataclass

import numpy as np

from .sampling import Sampling

FEWEST_ROWS = 5  # behind any stored value, each of another person

_QUANTILES = np.linspace(0, 1, 101)
_MOST_ROWS_READ = 50_000
_FIRST_ROWS = 64
_POWER_STEPS = 3  # A rough principal direction splits a cluster as well as the exact one.


@dataclass(frozen=True)
class Profile:
    """The distribution of one column."""

    size: float  # how many independent rows it rests on
    gap_share: float
    # Evenly spaced quantiles from 0 to 1 or, of a category, each code's share of the values.
    values: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, sample: Sampling, n_codes: int) -> "Profile":
        """`n_codes` is 0 unless the column is a category."""
        rows = np.flatnonzero(~np.isnan(codes))
        weights = sample.weights[rows]
        gap_share = float(1 - weights.sum() / sample.weights.sum())
        if n_codes:
            shares = np.bincount(codes[rows].astype(np.int64), weights, n_codes) / weights.sum()
            return cls(sample.size, gap_share, shares)
        some = rows[:: len(rows) // _MOST_ROWS_READ + 1]
        quantiles = smooth_quantiles(
            codes[some], _QUANTILES, sample.people[some], sample.weights[some]
        )
        return cls(sample.size, gap_share, quantiles)


def smooth_quantiles(
    values: np.ndarray,
    levels: np.ndarray,
    people: np.ndarray,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Quantiles, each a value that several people share or else the mean of several people."""
    order = np.argsort(values, kind="stable")
    ranked = values[order]
    people = people[order]
    totals = np.cumsum(np.ones(len(values)) if weights is None else weights[order])
    places = np.searchsorted(totals, levels * totals[-1]).clip(max=len(values) - 1)
    # Blocks, since overlapping means could be solved for their rows.
    blocks = _blocks(people)
    means = means_of_people(ranked[:, None], blocks, people)[:, 0]
    ties = np.cumsum(np.r_[False, ranked[1:] != ranked[:-1]])
    is_shared = count_groups(ties, people, ties[-1] + 1)[ties[places]] >= FEWEST_ROWS
    return np.sort(np.where(is_shared, ranked[places], means[blocks[places]]))


def _blocks(people: np.ndarray) -> np.ndarray:
    """Numbers for runs of rows that each hold enough people. The last takes what is left."""
    if not repeats(people):
        return (np.arange(len(people)) // FEWEST_ROWS).clip(
            max=max(len(people) // FEWEST_ROWS - 1, 0)
        )
    blocks = []
    n_full = 0
    seen = set()
    for person in people.tolist():
        blocks.append(n_full)
        seen.add(person)
        if len(seen) == FEWEST_ROWS:
            n_full += 1
            seen = set()
    return np.minimum(blocks, max(n_full - 1, 0))


def means_of_people(points: np.ndarray, sets: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each set's mean, in which a person counts once however many rows they have."""
    shares = np.ones(len(sets))
    if repeats(people):
        pairs = sets * (people.max() + 1) + people
        _, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        shares /= counts[places]
    sums = np.column_stack([np.bincount(sets, shares * column) for column in points.T])
    return sums / np.maximum(np.bincount(sets, shares), 1)[:, None]


def repeats(people: np.ndarray) -> bool:
    return bool(np.bincount(people).max(initial=0) > 1)


def are_enough(people: np.ndarray, fewest: int = FEWEST_ROWS) -> bool:
    """Whether some rows are of so many people. The first few usually show it."""
    return len(set(people[:_FIRST_ROWS].tolist())) >= fewest or len(np.unique(people)) >= fewest


def count_groups(items: np.ndarray, groups: np.ndarray, n_items: int) -> np.ndarray:
    """How many groups each item occurs in, given the item and group of each occurrence."""
    n_groups = groups.max(initial=0) + 1
    pairs = np.sort(items.astype(np.int64) * n_groups + groups)  # np.unique is far slower.
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // n_groups, minlength=n_items)


def cluster_means(points: np.ndarray, people: np.ndarray, n_clusters: int) -> np.ndarray:
    """The means of up to `n_clusters` sets of rows that are near each other.

    A set is halved only for as long as both halves hold enough people.
    """
    if not (points.size and are_enough(people)):
        return points[:0]
    pending = [(np.arange(len(points)), min(n_clusters, len(points) // FEWEST_ROWS))]
    sets = np.zeros(len(points), np.int64)
    n_found = 0
    while pending:
        rows, n_parts = pending.pop()
        if n_parts > 1:
            rows = rows[np.argsort(_along_widest(points[rows]), kind="stable")]
            n_first = n_parts // 2
            cut = len(rows) * n_first // n_parts
            if are_enough(people[rows[:cut]]) and are_enough(people[rows[cut:]]):
                pending += [(rows[:cut], n_first), (rows[cut:], n_parts - n_first)]
                continue
        sets[rows] = n_found
        n_found += 1
    return means_of_people(points, sets, people)


def _along_widest(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    places = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_STEPS):
        places = centred @ (places @ centred)
        places /= np.abs(places).max() or 1
    return places
