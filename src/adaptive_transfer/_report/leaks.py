"""Columns that on their own give the label away."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inference.bins import midranks
from .._inference.summaries import FEWEST_ROWS
from .._outcomes import Sample
from .._source.fitting import ScoredSource
from .._target.refitting import random_folds
from .assessment import Finding, can_judge

_PERFECT = 0.99  # of the best agreement of ranks: of two classes, an AUC of 0.995
_ROWS_PER_VALUE = 10  # With fewer, each value's mean label would fit by chance.
_MOST_ROWS = 2_000
_PHRASE = 3  # words
_SHARPNESS = 7  # a power of the correlations, so that only the strongest n-grams count


def about_leaks(
    columns: Mapping[str, np.ndarray], texts: Mapping[str, Any], sample: Sample
) -> list[Finding]:
    """`columns` holds codes, and `texts` the weights of n-grams."""
    advice = "gives the label away. If it is not known when you predict, remove it."
    names = _find_leaks(columns, texts, sample)
    return [Finding("leak", (name,), f"{name!r} {advice}") for name in names]


def about_stated_labels(scored: ScoredSource) -> list[Finding]:
    """A labeller's reasons, left in the table. A short code or a number may be its rule's."""
    if not (scored.excerpt and can_judge(scored.excerpt[1])):
        return []
    rows, sample = scored.excerpt
    encoder = scored.source.encoder
    phrases = {
        feature.name: codes
        for feature, codes in zip(encoder.features, rows.codes.T, strict=True)
        if feature.levels and min(len(level.split()) for level in feature.levels) >= _PHRASE
    }
    advice = (
        f"states the label of the source {scored.source.name!r}. If the labeller wrote it, it "
        "is a cheap label too: remove it or, if new rows will have it, name it as a proxy."
    )
    names = _find_leaks(phrases, encoder.texts(rows), sample)
    return [Finding("leak", (name,), f"{name!r} {advice}") for name in names]


def _find_leaks(
    columns: Mapping[str, np.ndarray], texts: Mapping[str, Any], sample: Sample
) -> list[str]:
    rows = np.random.default_rng(0).permutation(sample.rows)[:_MOST_ROWS]
    sample = sample.take(rows)
    labels = _labels(sample)
    orders = {name: _read_codes(codes[rows], labels) for name, codes in columns.items()}
    orders |= {name: [_read_text(block[rows], labels, sample)] for name, block in texts.items()}
    centred = labels - labels.mean(axis=0)
    best = _covariances(labels, centred)
    return [
        name
        for name, found in orders.items()
        if any(
            np.mean(np.abs(_covariances(each, centred)) / best) >= _PERFECT for each in found
        )
    ]


def _labels(sample: Sample) -> np.ndarray:
    """A number's ranks, or a column for each class that has enough rows to tell."""
    response = sample.outcome.ranked_response(sample.y)
    common = response.sum(axis=0) >= FEWEST_ROWS
    return response[:, common] if common.any() else response[:, response.any(axis=0)]


def _covariances(orders: np.ndarray, centred: np.ndarray) -> np.ndarray:
    return np.array([midranks(r) @ y for r, y in zip(orders.T, centred.T, strict=True)]) + 1e-12


def _read_codes(codes: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """By their order, or the distance from each class's middle, and by each value's labels."""
    distinct, values = np.unique(codes, return_inverse=True)
    ranks = midranks(values)[:, None]
    if labels.shape[1] > 1:
        ranks = np.abs(ranks - (ranks * labels).sum(axis=0) / labels.sum(axis=0))
    if len(distinct) > max(len(codes) / _ROWS_PER_VALUE, 2 * labels.shape[1]):
        return [ranks]
    means = np.column_stack([np.bincount(values, y) / np.bincount(values) for y in labels.T])
    return [ranks, means[values]]


def _read_text(block: Any, labels: np.ndarray, sample: Sample) -> np.ndarray:
    """Held-out scores from the n-grams that go most closely with the label."""
    present = (block > 0).astype(float)
    scores = np.zeros(labels.shape)
    for rows, rest in random_folds(sample):
        seen = present[rest.rows]
        centred = labels[rest.rows] - labels[rest.rows].mean(axis=0)
        shares = seen.mean(axis=0)[:, None]
        links = (seen.T @ centred) / np.sqrt(shares * (1 - shares) + 1e-9)
        weights = (links / (np.abs(links).max(axis=0) + 1e-12)) ** _SHARPNESS
        found = present @ weights
        # On one scale in every fold.
        found = (found - found[rest.rows].mean(axis=0)) / (found[rest.rows].std(axis=0) + 1e-12)
        scores[rows] = found[rows]
    return scores
