"""Whether a column that has the look of an id says anything about the labels."""

import re
from typing import Any

import numpy as np
from scipy.special import fdtrc

from .._inference.bins import even_bins
from .._notation.cells import read_cell
from .._outcomes import Sample
from .ngrams import TextFeature
from .table import Table

SIGNIFICANT = 1e-3

_BIN_COUNTS = (4, 12)  # for a trend, and for finer shapes
_SUGGESTIVE = 0.01
_ROUGH = 0.2  # Of the variance between unordered levels, half lies within pairs of them.
_MOST_TEXTS = 1_000
_SURE = 5.0  # standard errors, of a statistic with a long tail
_NUMERAL = r"\d+(?:[.,]\d+)*"
# A number with a word or a sign set apart from it, or two numbers. P123 and P-123 are codes.
_DISGUISED = re.compile(
    rf"(?:\D{{0,8}}[^\w-])?({_NUMERAL})(?:\s*[-/:x]\s*({_NUMERAL}))?(?:[^\d-]\D{{0,8}})?"
)
_PADDED = re.compile(r"(?:^|-)0\d\d")  # Only codes are written so.


def order_predicts(values: np.ndarray, sample: Sample, cells: np.ndarray | None = None) -> bool:
    """Whether labels differ between ranges of a column, or of a number within its `cells`."""
    rows = _one_row_each(values if cells is None else cells, ~np.isnan(values), sample)
    if len(rows) < 2 * _BIN_COUNTS[0]:
        return False
    binnings = [even_bins(values[rows], count) for count in _BIN_COUNTS]
    p_value = min(explained(bins, sample.take(rows))[1] for bins in binnings)
    return p_value * len(binnings) < SIGNIFICANT


def spelling_predicts(table: Table, name: str, sample: Sample) -> bool:
    """Whether distinct values that are spelled alike have alike labels."""
    numbers = table.factors(name)[1]
    rows = _one_row_each(numbers, numbers >= 0, sample)
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_TEXTS]
    if len(rows) < 2 * _BIN_COUNTS[0]:
        return False
    table = Table({name: table.columns[name][rows]}, len(rows))
    sample = sample.take(rows)
    feature = TextFeature.learn(name, table, sample.people)
    if isinstance(feature, str):
        return False
    residuals = sample.weights[:, None] * (sample.response - sample.average(sample.response))
    return association(feature.encode(table, "X"), residuals, sample.people) > _SURE


def hidden_numbers(table: Table, name: str) -> np.ndarray:
    """The first two numbers in each cell, if most are little else: (2 or 0, n_rows)."""
    cells, numbers = table.factors(name)
    firsts = [_numbers_in(cell)[0] for cell in cells[:_MOST_TEXTS]]
    if np.isnan(firsts).mean() > 0.5 or any(map(_PADDED.search, cells[:_MOST_TEXTS])):
        return np.zeros((0, table.n_rows))
    return np.array([*map(_numbers_in, cells), (np.nan, np.nan)])[numbers].T


def explained(
    bins: np.ndarray, sample: Sample, wider: np.ndarray | None = None
) -> tuple[float, float]:
    """The share of the labels' variance that lies between bins, and its p-value.

    Given `wider` bins that hold them, it is a share of the variance within those.
    """
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    _, outer, sizes = np.unique(
        0 * bins if wider is None else wider, return_inverse=True, return_counts=True
    )
    share = 0.0
    for values in sample.response.T:
        centred = values - (np.bincount(outer, values) / sizes)[outer]
        between = (np.bincount(bins, centred) ** 2 / counts).sum()
        share = max(share, min(between / (centred @ centred or 1), 1 - 1e-12))
    freedom_between = max(len(counts) - len(sizes), 1)
    freedom_within = max(len(bins) - len(counts), 1)
    ratio = share / (1 - share) * freedom_within / freedom_between
    return share, float(fdtrc(freedom_between, freedom_within, ratio) * sample.outcome.n_heads)


def values_act_as_levels(ranks: np.ndarray, sample: Sample) -> bool:
    """Whether labels differ between adjacent values much as they do between any."""
    ranks = np.unique(ranks, return_inverse=True)[1]
    whole = explained(ranks, sample)[0]
    within_pairs, p_value = explained(ranks, sample, wider=ranks // 2)
    rough = (1 - whole) * within_pairs / (1 - within_pairs)
    return p_value < _SUGGESTIVE and rough > _ROUGH * whole


def association(block: Any, residuals: np.ndarray, groups: np.ndarray) -> float:
    """How surely rows with alike texts have alike residuals, leaving out each row's group.

    This is the held-out gain of a ridge regression as its prior narrows, against its spread
    under no association.
    """
    alike = (block @ block.T).toarray()
    alike -= alike.mean(axis=0)
    alike -= alike.mean(axis=1, keepdims=True)
    terms = np.where(groups[:, None] == groups, 0, alike * (residuals @ residuals.T))
    return float(terms.sum() / (np.sqrt(2 * np.square(terms).sum()) or 1))


def _one_row_each(values: np.ndarray, is_present: np.ndarray, sample: Sample) -> np.ndarray:
    """Of each value and of each person: a value's rows may be one person's, with one label."""
    rows = sample.rows[is_present[sample.rows]]
    rows = rows[np.unique(values[rows], return_index=True)[1]]
    return rows[np.sort(np.unique(sample.people[rows], return_index=True)[1])]


def _numbers_in(cell: str) -> tuple[float, float]:
    parsed = read_cell(cell)
    value = parsed.other if parsed.usual is None else parsed.usual
    if value is not None:
        return value if isinstance(value, float) else value.toordinal(), np.nan
    if not (match := _DISGUISED.fullmatch(cell.strip())):
        return np.nan, np.nan
    first, second = (_roughly(numeral or "") for numeral in match.groups())
    return first, second


def _roughly(numeral: str) -> float:
    parsed = read_cell(numeral)
    return next((v for v in (parsed.usual, parsed.other) if isinstance(v, float)), np.nan)
