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
from .._data.vectors import as_vector
from .._labels.sources import SourceReader
from .._lazy import blocks, is_dask
from .._learners.boosting import COMMON_SETTINGS, Boosted, lightgbm, tiny_columns, with_logs
from .._outcomes import N_FOLDS, Sample
from .._samples import Samples
from .._strings import as_text
from .blend import Blend
from .blending import MOST_ROUNDS, booster_settings, fit_blend
from .fitting import Learner, SourceRows
from .folds import Folds
from .overlap import Overlap, count_matches, row_keys

_SAMPLED_ROWS = 100_000
_MORE_ROUNDS = 1.5  # times those that suit the sample
_FEWEST_ROUNDS = 5
_MINUTES_TO_WAIT = 10  # for another worker, before training gives up


class Block(NamedTuple):
    """One partition, encoded."""

    codes: np.ndarray
    y: np.ndarray  # NaN where there is no label
    keys: np.ndarray


class DaskRows:
    """Dask collections, with a uniform sample of them in `X`, `y` and `groups`."""

    def __init__(self, X: Any, y: Any, groups: Any, seed: int) -> None:
        try:
            self.client = distributed.get_client()
        except ValueError:
            raise ValueError("A Dask source needs an active dask.distributed.Client.") from None
        given = {"X_source": X, "y_source": y, "groups_source": groups}
        parts = []
        for name, values in list(given.items())[: 2 if groups is None else 3]:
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
        self._starts = np.cumsum([0, *sizes])
        random = np.random.default_rng(seed)
        n_sampled = min(self.n_rows, _SAMPLED_ROWS)
        self.sampled = np.sort(random.choice(self.n_rows, n_sampled, replace=False))
        picks = zip(self.parts, self.by_block(self.sampled), strict=True)
        pieces = dask.compute(*(dask.delayed(_pick)(*pick) for pick in picks))
        columns = [_concatenate(column) for column in zip(*pieces, strict=True)]
        self.X, self.y, self.groups = [*columns, None][:3]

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
        context = (self.encoder, tuple(data.labelled.table.columns), data.reader, self._is_tiny)
        shipped = dask.delayed(context, traverse=False)
        work = [dask.delayed(_encode)(part, shipped) for part in remote.parts]
        self._blocks = self.client.compute(work)
        positions = data.labelled.table.positions  # Rows with no label are gone.
        self._kept = np.arange(len(remote.sampled)) if positions is None else positions

    @property
    def n_rows(self) -> int:
        return self.remote.n_rows

    def keys(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        if samples.linked_by_group:
            return _hash_groups(samples.ids), _hash_groups(self.remote.groups)[self._kept]
        return super().keys(samples)

    def count_matches(self, known: np.ndarray, keys: np.ndarray) -> np.ndarray:
        counts = [
            self.client.submit(_count, block, known, pure=False) for block in self._blocks
        ]
        return np.sum(self.client.gather(counts), axis=0)

    def fit(self, sample: Sample, overlap: Overlap, part: int) -> Blend:
        seed = self.data.seed + part
        retrain = partial(self._boost, overlap, part)
        folds = Folds.split(sample, N_FOLDS, seed, self.data.n_jobs)  # One fold will do.
        return fit_blend(self.encoder, self.rows, folds, seed, retrain)

    def _boost(self, overlap: Overlap, part: int, pilot: Boosted, held: np.ndarray) -> Boosted:
        """Train on all rows but the sampled rows `held` and one part of the overlap.

        Distributed training cannot stop early, so the rounds follow the `pilot`.
        """
        workers = sorted(self.client.nthreads())
        data = self.data
        X, y = self._spread(workers, overlap, part, self._kept[held])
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
            self._watch(lambda: model.fit(X, y, categorical_feature=columns), set(workers))
        return Boosted.of(model.booster_, self._is_tiny)

    def _spread(
        self, workers: list[str], overlap: Overlap, part: int, held: np.ndarray
    ) -> tuple[Any, Any]:
        """Codes and labels. Each worker bins its own rows, so it gets some of every block."""
        remote = self.remote
        submit = partial(self.client.submit, pure=False)
        held_keys = held[:0] if remote.groups is None else _hash_groups(remote.groups[held])
        held_rows = remote.by_block(np.sort(remote.sampled[held]))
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

        return join(0, len(self.encoder.features)), join(1)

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


def _hash_groups(groups: Any) -> np.ndarray:
    """A key for each id that is the same in every process."""
    return pd.util.hash_array(np.array([as_text(g) for g in groups.tolist()], object))


def _pick(part: tuple[Any, ...], rows: np.ndarray) -> list[Any]:
    if len({len(values) for values in part}) > 1:
        raise ValueError("The partitions of X_source and y_source differ in length.")
    return [values.take(rows, axis=0) for values in part]


def _concatenate(pieces: tuple[Any, ...]) -> Any:
    pieces = tuple(piece for piece in pieces if len(piece)) or pieces[:1]
    return pd.concat(pieces) if isinstance(pieces[0], pd.DataFrame) else np.concatenate(pieces)


def _encode(part: tuple[Any, ...], context: tuple[Encoder, Any, SourceReader, Any]) -> Block:
    encoder, names, reader, is_tiny = context
    table = as_table(part[0], "X_source", cheap=encoder.left_out).renamed(names)
    rows = encoder.encode_plain(table, "X_source")
    labels = as_vector(part[1], "y_source", table.n_rows, "X_source")
    labelled, found = reader.read(
        as_table({reader.feature.name: labels}, "y_source", cheap=None)
    )
    y = np.full(table.n_rows, np.nan)
    y[labelled] = reader.outcome.booster_labels(found)
    wide = [feature.name for feature in encoder.wide]
    keys = _hash_groups(np.asarray(part[2])) if len(part) > 2 else row_keys(rows, wide)
    return Block(with_logs(rows.codes, is_tiny), y, keys)


def _count(block: Block, known: np.ndarray) -> np.ndarray:
    return count_matches(known, block.keys)


def _without(
    block: Block, rows: np.ndarray, keys: np.ndarray, overlap: Overlap, part: int
) -> tuple[Block, np.ndarray]:
    kept = (overlap.part_of(block.keys) != part) & ~np.isin(block.keys, keys.astype(np.uint64))
    kept &= ~np.isnan(block.y)
    kept[rows] = False
    return block, np.flatnonzero(kept)


def _shard(kept: tuple[Block, np.ndarray], place: int, n_shards: int) -> Block:
    block, rows = kept
    return Block(*(values[rows[place::n_shards]] for values in block))
