"""How far a change in one column moves a model's predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._data.features import as_dates
from .._data.table import Table
from .inputs import Gauge, Input, Summary

_N_TRIED = 64  # rows
_MUCH = 0.1  # deviations of a label: at even odds, five points


def moves_predictions(model: Any, column: Input, odd: Table, n_jobs: int | None) -> bool:
    """Whether some odd rows would get other predictions with ordinary values in a column."""
    summary = column.summaries[-1]
    if not can_restore(model, summary):
        return True
    table = odd.take(np.resize(np.arange(odd.n_rows), _N_TRIED))
    now = model.means(table, n_jobs)
    before = predict_restored(model, summary, table, np.full(_N_TRIED, np.nan), n_jobs)
    deviations = np.sqrt(model.outcome.curvature((now + before) / 2))
    return bool(np.mean(np.abs(now - before).max(axis=1) / deviations) > _MUCH)


def can_restore(model: Any, summary: Summary) -> bool:
    """No text can be made up. And the user's own pipeline reads the table as it was given."""
    scorers = [scorer for source in model.sources for scorer in source.scorers]
    has_pipeline = any(hasattr(each, "estimator") and not each.scaler for each in scorers)
    return not (has_pipeline or isinstance(summary.feature, Gauge))


def predict_restored(
    model: Any, summary: Summary, table: Table, codes: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """The rows' means with a column's `codes` distributed as in the fit."""
    restored = replace(
        table, columns=table.columns | {summary.feature.name: _restore(summary, codes)}
    )
    return model.means(restored, n_jobs)


def _restore(summary: Summary, codes: np.ndarray) -> np.ndarray:
    """Values with the profile's distribution, as near to the rows' own as may be."""
    feature, profile = summary
    random = np.random.default_rng(0)
    absent = np.isnan(codes)
    if feature.kind == "category":
        restored = _restore_levels(profile.values, codes, random)
    else:
        ranks = random.random(len(codes))
        order = np.lexsort((ranks[~absent], codes[~absent]))  # Ties are broken at random.
        ranks[np.flatnonzero(~absent)[order]] = (np.arange(len(order)) + 0.5) / max(
            len(order), 1
        )
        restored = profile.values[np.round(ranks * (len(profile.values) - 1)).astype(np.int64)]
    n_gaps = round(profile.gap_share * len(codes))
    gaps = np.lexsort((random.random(len(codes)), ~absent))[:n_gaps]  # Present gaps come first.
    if feature.kind == "category":  # A level that no model knows stands for the rare ones.
        restored = np.array([*feature.levels, "\0"], object)[restored]
    restored[gaps] = None if feature.kind == "category" else np.nan
    return as_dates(restored) if feature.kind == "date" else restored


def _restore_levels(
    shares: np.ndarray, codes: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Rows move only from levels that have grown, and from gaps, to those that have shrunk."""
    levels = np.nan_to_num(codes, nan=len(shares)).astype(np.int64)
    now = np.bincount(levels, minlength=len(shares) + 1) / len(codes)
    moves = random.random(len(codes)) * now[levels] >= np.append(shares, 0)[levels]
    lacking = np.maximum(shares - now[:-1], 0) + 1e-12
    levels[moves] = random.choice(len(shares), moves.sum(), p=lacking / lacking.sum())
    return levels
