"""What a transfer model's predictions rest on: which columns, and how far on its sources."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.table import Table
from .._outcomes import Predictions
from .._strings import fold as fold_name
from .._target.fitting import TargetRows
from .._target.model import TransferModel
from .._target.refitting import Fold, Refitter, rows_of
from .importance import MOST_ROWS, Predictor, likeliest_columns, shuffle_columns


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
    scorers = [scorer for source in model.sources for scorer in source.scorers]
    unnamed = [n for s in scorers for n in getattr(s, "names", ()) if n in table.columns]
    if not unnamed:  # Only the user's own estimator reads the table as it was given.
        table = replace(table, original=None)

    read = set(map(fold_name, [*model.columns, *unnamed]))
    names = [name for name in table.columns if fold_name(name) in read]
    names = likeliest_columns(names, target.encoder, target.rows, held_out.means, measured)
    predict = predictor(target, model, refitter, folds)
    return shuffle_columns(table, names, rows, held_out, predict, target.seed)


def predictor(
    target: TargetRows, model: TransferModel, refitter: Refitter, folds: Sequence[Fold]
) -> Predictor:
    """The whole model, with each stage blind to the target row that an altered row began as."""
    mixtures = refitter.mixtures(folds, is_nested=False)

    def predict(altered: Table, origins: np.ndarray) -> np.ndarray:
        parts = [target.sources[name].parts[origins] for name in target.used]
        opinions = model.opinions(altered, target.n_jobs, parts)
        encoded = target.encoder.encode(altered)
        means = np.empty((len(origins), model.outcome.n_heads))
        for fold, mixture in zip(folds, mixtures, strict=True):
            if len(some := np.flatnonzero(np.isin(origins, fold.rows))):
                heard = [opinion.take(some) for opinion in opinions]
                means[some] = mixture.means(encoded.take(some), heard, target.n_jobs)
        return means

    return predict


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
