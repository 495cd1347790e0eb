"""atl suggest"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._data.table import gaps
from .._files import find_column, read_header, stream_table, write_table
from .._labels.spelling import label_key
from .._strings import as_text
from .._target.suggestion import draw_informative
from .outputs import check_outputs
from .samples import DRAWN_WEIGHT
from .stored import StoredModel
from .terminal import say


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file, *options.rounds])
    stored = StoredModel(options)
    names = read_header(options.file, options.encoding)
    spread, labelled, weights = _survey(stored, options.file)
    if len(labelled) and labelled.all():
        say(f"Every row of {options.file} has a label, so those are taken to be cheap ones.")
        labelled[:] = False
        weights = weights[:0]
    for path in options.rounds:
        earlier, done, their_weights = _survey(stored, path)
        labelled[_find_again(stored, path, earlier, done, spread, labelled)] = True
        weights = np.r_[weights, their_weights]
    open_rows = np.flatnonzero(~labelled)
    drawn, relative = draw_informative(
        spread[open_rows], options.count, np.random.RandomState(options.seed)
    )
    # On average a new label counts for as much as an earlier one.
    rows = open_rows[drawn]
    weights = relative * (weights.mean() if len(weights) else 1)
    kept = [name for name in names if not find_column(name, [DRAWN_WEIGHT])]
    batches = _pick(options.file, kept, rows, options.encoding)
    write_table(
        (columns | {DRAWN_WEIGHT: weights[here]} for columns, here in batches), options.out
    )
    say("Label these rows, and give them to atl fit as one more --target.")


def _survey(stored: StoredModel, path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's uncertainty and whether it has a label, and the weights of those that do."""
    encoding = stored.options.encoding
    spread = np.concatenate(
        [stored.model.deviations(t, means) for t, means, _ in stored.stream(path)]
    )
    header = read_header(path, encoding)

    def read(name: str | None, kind: str) -> np.ndarray:
        if not name or not find_column(name, header):
            return np.full(len(spread), np.nan)
        everything = stream_table(path, {name: kind}, encoding=encoding)
        return np.concatenate([columns[name] for columns, _ in everything])

    labelled = ~gaps(read(stored.roles.get("label"), "category"))
    drawn, given = (read(name, "number") for name in (DRAWN_WEIGHT, stored.roles.get("weight")))
    return (
        spread,
        labelled,
        np.nan_to_num(np.where(np.isnan(drawn), given, drawn), nan=1)[labelled],
    )


def _find_again(
    stored: StoredModel,
    path: Path,
    earlier: np.ndarray,
    done: np.ndarray,
    spread: np.ndarray,
    taken: np.ndarray,
) -> list[int]:
    """The rows of the pool that an earlier round has labelled.

    A copy has the very same uncertainty. Among rows that tie, it has the most cells alike.
    """
    pool = stored.options.file
    encoding = stored.options.encoding
    header = read_header(path, encoding)
    names = [name for name in read_header(pool, encoding) if find_column(name, header)]

    def cells(file: Path, rows: np.ndarray) -> Iterator[set[tuple[str, Any]]]:
        for columns, _ in _pick(file, names, rows, encoding):
            texts = [
                [label_key(as_text(v)) for v in column.tolist()] for column in columns.values()
            ]
            yield from (set(zip(names, row, strict=True)) for row in zip(*texts, strict=True))

    alike: dict[float, dict[int, set[tuple[str, Any]]]] = defaultdict(dict)
    candidates = np.flatnonzero(np.isin(spread, earlier[done]) & ~taken)
    for row, values in zip(candidates.tolist(), cells(pool, candidates), strict=True):
        alike[spread[row]][row] = values
    found = []
    for key, values in zip(earlier[done], cells(path, np.flatnonzero(done)), strict=True):
        if ties := alike[key]:
            found.append(
                max((len(theirs & values), -row, row) for row, theirs in ties.items())[2]
            )
            del ties[found[-1]]
    return found


def _pick(
    path: Path, names: list[str], rows: np.ndarray, encoding: str
) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Batches of some sorted rows of a file, and which of `rows` each batch holds."""
    start = 0
    for _, columns in stream_table(path, {}, keep=names, encoding=encoding):
        end = start + len(columns[names[0]])
        here = (start <= rows) & (rows < end)
        yield {name: values[rows[here] - start] for name, values in columns.items()}, here
        start = end
