"""What a transfer model's predictions rest on: which columns, and how far on its sources."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.table import Table
from .._inference.metrics import Predictions
from .._source.fitting import ScoredSource
from .._source.opinions import proxies_opinion
from .._strings import fold as fold_name
from .._target.fitting import TargetRows
from .._target.model import TransferModel
from .folds import Fold, rows_of
from .held_out import Refitter
from .importance import MOST_ROWS, likeliest_columns, shuffle_columns


def column_importance(
    target: TargetRows,
    model: TransferModel,
    refitter: Refitter,
    folds: Sequence[Fold],
    held_out: Predictions,
) -> tuple[dict[str, Any], ...]:
    """Through the sources too, with as few refits as give enough held-out rows."""
    measured = rows_of(folds)
    table = target.rows.table
    n_short = int((np.cumsum([len(fold.rows) for fold in folds]) < MOST_ROWS).sum())
    folds = folds[: n_short + 1]
    rows = np.random.default_rng(target.seed).permutation(rows_of(folds))[:MOST_ROWS]
    mixtures = refitter.mixtures(folds)
    scorers = [scorer for source in model.sources for scorer in source.scorers]
    unnamed = [n for s in scorers for n in getattr(s, "names", ()) if n in table.columns]
    if not unnamed:  # Only the user's own estimator reads the table as it was given.
        table = replace(table, original=None)
    parts = {name: _blind_scorers(target.sources[name], table, rows) for name in target.used}

    def predict(altered: Table, origins: np.ndarray) -> np.ndarray:
        opinions = [
            conversion.opinion(
                source.scores(altered, target.n_jobs, parts[name][origins]),
                source.outcome,
                model.outcome,
            )
            for name, source, conversion in zip(
                target.used, model.sources, model.conversions, strict=True
            )
        ]
        opinions += [proxies_opinion(model.proxies, altered)] if model.proxies else []
        encoded = target.encoder.encode(altered)
        means = np.empty((len(origins), model.outcome.n_heads))
        for fold, mixture in zip(folds, mixtures, strict=True):
            if len(some := np.flatnonzero(np.isin(origins, fold.rows))):
                heard = [opinion.take(some) for opinion in opinions]
                means[some] = mixture.means(encoded.take(some), heard, target.n_jobs)
        return means

    read = set(map(fold_name, [*model.columns, *unnamed]))
    names = [name for name in table.columns if fold_name(name) in read]
    names = likeliest_columns(names, target.encoder, target.rows, held_out.means, measured)
    return shuffle_columns(table, names, rows, held_out, predict, target.seed)


def reliance(target: TargetRows, model: TransferModel) -> float:
    """The opinions' share in how far the predictions move, beside that of the columns."""
    if not target.opinions:
        return 0.0
    random = np.random.default_rng(target.seed)
    sample = target.sample
    ours, others = random.choice(
        len(sample.y), (2, 2 * MOST_ROWS), p=sample.weights / sample.weights.sum()
    )

    def means(rows: np.ndarray, heard: np.ndarray) -> np.ndarray:
        opinions = [opinion.take(heard) for opinion in target.opinions]
        return model.mixture.means(target.rows.take(rows), opinions, target.n_jobs)

    intact = means(ours, ours)
    by_opinions, by_columns = (
        np.square(means(*pair) - intact).sum() for pair in ((ours, others), (others, ours))
    )
    return float(by_opinions / (by_opinions + by_columns or 1))


def _blind_scorers(scored: ScoredSource, table: Table, rows: np.ndarray) -> np.ndarray:
    """Which scorer has not seen each of `rows`, told by its score; -1 if none has seen it."""
    source = scored.source
    parts = np.full(table.n_rows, -1)
    for part, scorer in enumerate(source.scorers if len(source.scorers) > 1 else ()):
        scores = replace(source, scorers=(scorer,)).scores(table.take(rows), None)
        parts[rows[np.isclose(scores[:, 0], scored.scores[rows, 0]).all(axis=1)]] = part
    return parts
