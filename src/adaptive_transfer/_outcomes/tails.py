"""How far a number's values really go, and which are too wild for the rest to account for."""

import numpy as np

from .._inference.missing import MISSING_CODES
from .._inference.sampling import weighted_quantiles
from .._inference.summaries import are_enough
from .scales import Numbers

_ROOM = 6  # times as far from the median as the 95th percentile: any tail may go on so far
_USUAL_DISTANCE = 0.8  # a quantile of the distances from the median
_FEWEST_IN_TAIL = 10
_TAIL_SHARE = 0.05
_UNLIKELY = 4  # in nats
_LEAST_JUMP = 4  # from one value to the next, as a ratio of distances from the median
_MOST_JUMPS = (10, 30)
_LARGE = 10  # From this median, -1 or -999 as the only negative value stands for a gap.
_SAME_UNITS = 3  # times the body's width, by which equal units may differ
_BODY = [0.15, 0.5, 0.85]


def find_limits(numbers: Numbers) -> tuple[float, float]:
    """They hold every value but the wild ones."""
    values, sampling = numbers
    low, middle, high = weighted_quantiles(values, [0.05, 0.5, 0.95], sampling.weights)
    # Where most values are one, such as zero, the others must set the scale.
    least = max(abs(middle), 1.0)
    if (differs := values != middle).any():
        distances = np.abs(values - middle)[differs]
        least = weighted_quantiles(distances, _USUAL_DISTANCE, sampling.weights[differs])
    below = max(_ROOM * max(middle - low, least), _furthest(numbers, middle, -1))
    above = max(_ROOM * max(high - middle, least), _furthest(numbers, middle, 1))
    negatives = np.unique(values[values < 0])
    if len(negatives) == 1 and middle >= _LARGE and _are_codes(negatives):
        below = middle
    return middle - below, middle + above


def are_alike(ours: Numbers, theirs: Numbers, unit: float) -> bool:
    """Whether most of their values are like most of ours. `unit` is their usual size."""
    one, other = (weighted_quantiles(v, _BODY, each.weights) for v, each in (ours, theirs))
    width = np.ptp(one) or unit / _SAME_UNITS**2
    is_near = abs(one[1] - other[1]) < _SAME_UNITS * width
    return bool(is_near and np.ptp(other) < _SAME_UNITS * width)


def _furthest(numbers: Numbers, middle: float, side: int) -> float:
    """The distance of the last value before a jump that only a few people are past.

    In a Pareto tail the k-th step between logs is exponential, with a mean in 1 / k (Hill,
    1975). The steps further in show how heavy the tail is.
    """
    distances = side * (numbers.values - middle)
    n_tail = max(int(_TAIL_SHARE * len(distances)), _FEWEST_IN_TAIL)
    rows = np.flatnonzero(distances > 0)
    rows = rows[np.argsort(-distances[rows])[: 2 * n_tail]]
    if len(rows) < 2:
        return 0.0
    steps = -np.diff(np.log(distances[rows]))
    heaviness = np.median(steps * np.arange(1, len(rows))) / np.log(2)
    # Among few labels one value does more harm, and their tail is less sure.
    furthest = np.clip(np.sqrt(len(distances)), *_MOST_JUMPS)
    most = np.clip(_UNLIKELY * heaviness, np.log(_LEAST_JUMP), np.log(furthest))
    first_tame = 0
    for n_past in (np.flatnonzero(steps > most) + 1).tolist():
        past = rows[first_tame:n_past]
        if are_enough(numbers.sampling.people[past]) and not _are_codes(numbers.values[past]):
            break
        first_tame = n_past
    return float(distances[rows[first_tame]])


def _are_codes(values: np.ndarray) -> bool:
    return bool(np.isin(values, MISSING_CODES).all())
