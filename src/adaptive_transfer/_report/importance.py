"""What drives a model: the loss that is added when a column's values are shuffled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.table import Table
from .._inference.bins import midranks
from .._inference.intervals import mean
from .._outcomes import Predictions

MOST_ROWS = 500

_MOST_COLUMNS = 30
_FEWEST_SHUFFLED = 300  # values of a column: fewer rows are shuffled several times
_BATCH_ROWS = 5_000  # A text is read once a batch, however many rows hold it.
_BATCH_CELLS = 5_000_000

# From a table of altered rows, and the target row that each began as, to means.
Predictor = Callable[[Table, np.ndarray], np.ndarray]


def shuffle_columns(
    table: Table,
    names: Sequence[str],
    rows: np.ndarray,
    held_out: Predictions,
    predict: Predictor,
    seed: int,
) -> tuple[dict[str, Any], ...]:
    """Each column's importance on `rows`, the largest first. `held_out` covers all rows."""
    random = np.random.default_rng(seed)
    sample = held_out.sample
    rows = np.tile(rows, -(-_FEWEST_SHUFFLED // len(rows)))
    donors = random.choice(len(sample.y), len(rows), p=sample.weights / sample.weights.sum())
    most_rows = min(_BATCH_ROWS, _BATCH_CELLS // len(table.columns))
    each = max(most_rows // len(rows), 1)
    shuffled = [None, *names]
    means = []
    for batch in (shuffled[at : at + each] for at in range(0, len(shuffled), each)):
        picks = {
            name: np.concatenate([donors if name == other else rows for other in batch])
            for name in batch
            if name is not None
        }
        origins = np.tile(rows, len(batch))
        means += np.split(predict(_reassemble(table, origins, picks), origins), len(batch))
    intact, *altered = (held_out.take(rows)._replace(means=found) for found in means)
    added = [
        mean((p.losses - intact.losses) / intact.dispersion, p.sample, p.widening)
        for p in altered
    ]
    ranked = sorted(zip(names, added, strict=True), key=lambda pair: -pair[1]["estimate"])
    return tuple({"column": name, "loss_added": interval} for name, interval in ranked)


def likeliest_columns(
    names: Sequence[str], encoder: Encoder, rows: Rows, means: np.ndarray, measured: np.ndarray
) -> list[str]:
    """Of too many columns, those that follow the predictions most. No label is read."""
    if len(names) <= _MOST_COLUMNS:
        return list(names)
    centred = means[measured] - means[measured].mean(axis=0)
    strength = {}
    for feature, codes in zip(encoder.features, rows.codes[measured].T, strict=True):
        ranks = midranks(codes) - 0.5
        shapes = np.array([ranks, np.abs(ranks) - np.abs(ranks).mean()])  # a line and a bend
        lengths = np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9
        strength[feature.name] = np.square(shapes / lengths @ centred).sum()
    # Text, vectors and proxies have no such measure, and come first.
    return sorted(names, key=lambda name: -strength.get(name, np.inf))[:_MOST_COLUMNS]


def _reassemble(table: Table, rows: np.ndarray, picks: Mapping[str, np.ndarray]) -> Table:
    """The `rows` of a table, but with some columns taken from other rows."""
    columns = {name: values[picks.get(name, rows)] for name, values in table.columns.items()}
    if table.original is None:
        return replace(table, columns=columns, n_rows=len(rows), positions=None)
    places = np.arange(table.n_rows) if table.positions is None else table.positions
    others = {table.origins[name]: places[some] for name, some in picks.items()}
    original = _reassemble_original(table.original, places[rows], others)
    return replace(table, columns=columns, n_rows=len(rows), positions=None, original=original)


def _reassemble_original(given: Any, rows: np.ndarray, picks: Mapping[int, np.ndarray]) -> Any:
    """The same in the user's own type, which is what the user's own estimator reads."""
    import narwhals.stable.v2 as nw

    if nw.dependencies.is_into_dataframe(given):
        frame = nw.from_native(given)
        columns = (frame[picks.get(place, rows), [place]] for place in range(frame.shape[1]))
        return nw.concat(
            [nw.maybe_reset_index(c) for c in columns], how="horizontal"
        ).to_native()
    if isinstance(given, Mapping):
        pairs = enumerate(given.items())
        return {key: np.asarray(values)[picks.get(at, rows)] for at, (key, values) in pairs}
    if hasattr(given, "tocsr"):  # A sparse matrix is one column.
        return given.tocsr()[picks.get(0, rows)]
    array = np.asarray(given)
    return np.column_stack([array[picks.get(at, rows), at] for at in range(array.shape[1])])
