"""A source that stays on a Dask cluster.

The booster trains on every row, through LightGBM's own distributed training. Everything
else needs only a bounded sample, and runs the same code as a local fit.
"""

import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from threading import Thread
from typing import Any, NamedTuple

import dask
import dask.array
import distributed
import numpy as np
import pandas as pd

from .._data.encoder import Encoder
from .._data.frames import as_table
from .._data.table import Table, gaps, spelled
from .._data.vectors import as_vector, check_weights
from .._labels.sources import SourceReader
from .._lazy import blocks, is_dask
from .._learners.boosting import (
    COMMON_SETTINGS,
    Boosted,
    Witnesses,
    lightgbm,
    tiny_columns,
    with_logs,
)
from .._outcomes import N_FOLDS, Predictions, Sample
from .._samples import Given, Samples
from .._strings import id_key
from .blend import Blend
from .blending import MOST_ROUNDS, booster_settings, fit_blend
from .fitting import Learner, SourceRows
from .folds import Folds
from .overlap import Match, Overlap, count_matches, feature_keys

_SAMPLED_ROWS = 100_000
_ROLES = ("X_source", "y_source", "groups_source", "sample_weight_source")
_MORE_ROUNDS = 1.5  # times those that suit the sample
_FEWEST_ROUNDS = 5
_MINUTES_TO_WAIT = 10  # for another worker, before training gives up


class Block(NamedTuple):
    """One partition, encoded."""

    codes: np.ndarray
    y: np.ndarray  # NaN where there is no label
    weights: np.ndarray
    keys: np.ndarray  # (n_rows, 2): of the features, and of the group or the id


class DaskRows:
    """Dask collections, with a uniform sample of them in `sample`."""

    def __init__(self, given: Given, seed: int) -> None:
        try:
            self.client = distributed.get_client()
        except ValueError:
            raise ValueError("A Dask source needs an active dask.distributed.Client.") from None
        X = given.X_source
        self.roles = [role for role in _ROLES if getattr(given, role) is not None]
        parts = []
        for name in self.roles:
            values = getattr(given, name)
            if (
                hasattr(X, "rechunk")
                and hasattr(values, "rechunk")
                and X.shape[0] == values.shape[0]
            ):
                values = values.rechunk({0: X.chunks[0]})
            parts.append(blocks(values) if is_dask(values) else [])
            if len(parts[-1]) != len(parts[0]):
                raise ValueError(
                    f"{name} must be a Dask collection, partitioned like X_source."
                )
        self.parts = list(zip(*parts, strict=True))

        sizes = dask.compute(*map(dask.delayed(len), parts[1]))
        self.n_rows = sum(sizes)
        self.n_weighed = self.n_rows
        if given.sample_weight_source is not None:
            self.n_weighed = int((given.sample_weight_source != 0).sum().compute())
        self._starts = np.cumsum([0, *sizes])
        random = np.random.default_rng(seed)
        n_sampled = min(self.n_rows, _SAMPLED_ROWS)
        self.sampled = np.sort(random.choice(self.n_rows, n_sampled, replace=False))
        picks = zip(self.parts, self.by_block(self.sampled), strict=True)
        pieces = dask.compute(*(dask.delayed(_pick)(*pick) for pick in picks))
        columns = [_concatenate(column) for column in zip(*pieces, strict=True)]
        self.sample = dict(zip(self.roles, columns, strict=True))

    def by_block(self, rows: np.ndarray) -> list[np.ndarray]:
        """Sorted row numbers, as positions within each block."""
        pieces = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        return [piece - start for piece, start in zip(pieces, self._starts, strict=False)]


class DaskLearner(Learner):
    """The built-in learner, with the booster and the search for overlap on every row."""

    def __init__(self, remote: DaskRows, data: SourceRows) -> None:
        super().__init__(data)
        self.remote = remote
        self.client = remote.client
        self._is_tiny = tiny_columns(self.rows.codes)
        table = data.labelled.table
        # Rows with no label or no weight are gone.
        self._kept = np.arange(table.n_rows) if table.positions is None else table.positions
        self._ids = next((name for name in data.ids if name in table.columns), None)
        given = remote.sample.get("sample_weight_source", np.ones(len(remote.sampled)))
        rows = self.sample.rows
        assert data.reader
        context = _Context(
            roles=remote.roles,
            names=tuple(table.columns),
            ids=self._ids,
            encoder=self.encoder,
            reader=data.reader,
            is_tiny=self._is_tiny,
            weight_scale=self.sample.weights[rows].sum() / given[self._kept[rows]].sum(),
        )
        shipped = dask.delayed(context, traverse=False)
        work = [dask.delayed(_encode)(part, shipped) for part in remote.parts]
        self._blocks = self.client.compute(work)
        self._names = _name_keys(
            remote.sample.get("groups_source"), table, self._ids, self._kept
        )

    @property
    def n_rows(self) -> int:
        return self.remote.n_weighed

    def links(self, samples: Samples) -> tuple[list[Match], list[np.ndarray]]:
        """Equal features and ids are found in every row, and near copies in the sample."""
        (by_features, *by_sample), (features, *sampled) = super().links(samples)
        table = samples.target.table
        if "groups_source" in self.remote.roles:
            names = _name_keys(samples.ids, table, ids=None)
        else:
            names = _name_keys(None, table, self._ids)
        ours = np.array([by_features.ours, names])
        counts = [self.client.submit(_count, block, ours, pure=False) for block in self._blocks]
        n_equal, n_named = np.sum(self.client.gather(counts), axis=0)
        matches = [Match(ours[0], n_equal).unless_coarse(), Match(names, n_named * (names > 0))]
        return [*matches, *by_sample], [features, self._names, *sampled]

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> tuple[Blend, Predictions]:
        seed = self.data.seed + part
        retrain = partial(self._boost, sample, overlap, part)
        folds = Folds.split(sample, N_FOLDS, seed, self.data.n_jobs)  # One fold will do.
        return fit_blend(self.encoder, self.rows, folds, seed, retrain)

    def _boost(
        self, sample: Sample, overlap: Overlap, part: int, pilot: Boosted, held: np.ndarray
    ) -> Boosted:
        """Train on all rows but the sampled rows `held` and one part of the overlap.

        Distributed training cannot stop early, so the rounds follow the `pilot`.
        """
        workers = sorted(self.client.nthreads())
        data = self.data
        seen = sample.without(held)
        X, y, weights = self._spread(workers, overlap, part, held, seen)
        is_weighted = "sample_weight_source" in self.remote.roles
        options = {"sample_weight": weights} if is_weighted else {}
        # The classifier would encode labels on each worker, wrongly if it has one class.
        model = lightgbm().DaskLGBMRegressor(
            n_estimators=min(int(_MORE_ROUNDS * pilot.n_rounds) + _FEWEST_ROUNDS, MOST_ROUNDS),
            client=self.client,
            time_out=_MINUTES_TO_WAIT,
            **COMMON_SETTINGS | booster_settings(self.sample, self.n_rows, data.seed),
        )
        columns = np.flatnonzero(self.encoder.categorical).tolist()
        with warnings.catch_warnings():
            # LightGBM says this of its own default, which users would take for ours.
            warnings.filterwarnings("ignore", "Parameter n_jobs will be ignored")
            train = partial(model.fit, X, y, categorical_feature=columns, **options)
            self._watch(train, set(workers))
        codes = with_logs(self.rows.codes, self._is_tiny)
        witnesses = Witnesses(
            codes, seen.people, seen.rows, self.remote.n_rows / len(self.remote.sampled)
        )
        return Boosted.of(model.booster_, self._is_tiny, witnesses)

    def _spread(
        self, workers: list[str], overlap: Overlap, part: int, held: np.ndarray, seen: Sample
    ) -> tuple[Any, Any, Any]:
        """Codes, labels and weights. A worker bins its own rows, so it needs every block's."""
        remote = self.remote
        submit = partial(self.client.submit, pure=False)

        held_keys = self._names[held]
        # A site may be split by its people, so only the sampled rows of it are held out.
        held_keys = held_keys[(held_keys > 0) & (seen.within_sites is None)]
        held_rows = remote.by_block(remote.sampled[self._kept[seen.weights == 0]])
        shards = []
        for block, rows in zip(self._blocks, held_rows, strict=True):
            kept = submit(_without, block, rows, held_keys, overlap, part)
            shards += [
                submit(
                    _shard, kept, i, len(workers), workers=[worker], allow_other_workers=True
                )
                for i, worker in enumerate(workers)
            ]
        sizes = self.client.gather([submit(lambda s: len(s.y), shard) for shard in shards])

        def join(field: int, *width: int) -> Any:
            return dask.array.concatenate(
                [
                    dask.array.from_delayed(dask.delayed(shard)[field], (size, *width), float)
                    for shard, size in zip(shards, sizes, strict=True)
                    if size
                ]
            )

        return join(0, len(self.encoder.features)), join(1), join(2)

    def _watch(self, train: Callable[[], Any], workers: set[str]) -> None:
        """Run `train`, which would wait for ever for a worker that has died."""
        outcome: Future[Any] = Future()

        def run() -> None:
            try:
                outcome.set_result(train())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()
        while True:
            finished = wait([outcome], timeout=0.5).done
            if lost := workers - set(self.client.nthreads()):
                raise RuntimeError(
                    f"The Dask worker {min(lost)} was lost during training, so no model "
                    "was fitted. Check its memory, and fit again."
                )
            if finished:
                return outcome.result()


def _name_keys(
    groups: Any, table: Table, ids: str | None, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """For each row's group or else its id, a key that is the same in every process; or 0."""
    if groups is None and ids not in table.columns:
        return np.zeros(table.n_rows, np.uint64)
    values = table.columns[str(ids)] if groups is None else np.asarray(groups)[rows]
    texts = spelled(values)
    keys = pd.util.hash_array(np.array([id_key(text or "") for text in texts], object))
    return np.where(gaps(texts), np.uint64(0), keys)


def _pick(part: tuple[Any, ...], rows: np.ndarray) -> list[Any]:
    if len({len(values) for values in part}) > 1:
        raise ValueError("The partitions of X_source and y_source differ in length.")
    return [values.take(rows, axis=0) for values in part]


def _concatenate(pieces: tuple[Any, ...]) -> Any:
    pieces = tuple(piece for piece in pieces if len(piece)) or pieces[:1]
    return pd.concat(pieces) if isinstance(pieces[0], pd.DataFrame) else np.concatenate(pieces)


class _Context(NamedTuple):
    """What a worker needs to encode a partition."""

    roles: list[str]
    names: tuple[str, ...]
    ids: str | None
    encoder: Encoder
    reader: SourceReader
    is_tiny: np.ndarray
    weight_scale: float


def _encode(part: tuple[Any, ...], context: _Context) -> Block:
    given = dict(zip(context.roles, part, strict=True))
    encoder = context.encoder
    reader = context.reader
    table = as_table(given["X_source"], "X_source", cheap=encoder.left_out).renamed(
        context.names
    )
    rows = encoder.encode_plain(table, "X_source")
    labels = as_vector(given["y_source"], "y_source", table.n_rows, "X_source")
    labelled, found = reader.read(
        as_table({reader.feature.name: labels}, "y_source", cheap=None)
    )
    y = np.full(table.n_rows, np.nan)
    y[labelled] = reader.outcome.booster_labels(found)
    weights = given.get("sample_weight_source", np.ones(table.n_rows))
    weights = check_weights(weights, "sample_weight_source", table.n_rows, "X_source")
    features = feature_keys(rows, [feature.name for feature in encoder.wide])
    return Block(
        codes=with_logs(rows.codes, context.is_tiny),
        y=y,
        weights=context.weight_scale * weights,
        keys=np.column_stack(
            [features, _name_keys(given.get("groups_source"), table, context.ids)]
        ),
    )


def _count(block: Block, ours: np.ndarray) -> list[np.ndarray]:
    return list(map(count_matches, ours, block.keys[block.weights > 0].T))


def _without(
    block: Block, rows: np.ndarray, keys: np.ndarray, overlap: Overlap, part: int
) -> tuple[Block, np.ndarray]:
    features, names = block.keys.T
    kept = overlap.part_of([features, names, None, None]) != part
    kept &= ~np.isin(names, keys) & ~np.isnan(block.y) & (block.weights > 0)
    kept[rows] = False
    return block, np.flatnonzero(kept)


def _shard(kept: tuple[Block, np.ndarray], place: int, n_shards: int) -> Block:
    block, rows = kept
    return Block(*(values[rows[place::n_shards]] for values in block))
