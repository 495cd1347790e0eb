"""atl suggest"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.own_columns import DRAWN_WEIGHT
from .._data.table import Table, gaps, is_missing
from .._files import find_column, read_header, stream_table, write_table
from .._labels.spelling import label_key
from .._people.belonging import comparable, compared_columns, find_belonging
from .._strings import as_text
from .._target.suggestion import draw_informative
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import say


class _Survey(NamedTuple):
    """The rows of a file."""

    table: Table
    spread: np.ndarray  # how uncertain each one's label is
    labelled: np.ndarray
    taken: np.ndarray  # Those are, and those that were drawn and wait for a label.
    weights: np.ndarray  # of the labelled


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file, *options.rounds])
    stored = StoredModel(options)
    names = read_header(options.file, options.encoding)
    _refuse_to_lose_labels(options, names)
    pool = _survey(stored, options.file)
    labelled = pool.labelled.copy()
    weights = pool.weights
    if len(labelled) and labelled.all():
        say(f"Every row of {options.file} has a label, so those are taken to be cheap ones.")
        labelled[:] = False
        weights = weights[:0]
    done = []
    for path in options.rounds:
        earlier = _survey(stored, path)
        labelled[_find_again(stored, path, earlier, pool.spread, labelled)] = True
        weights = np.r_[weights, earlier.weights]
        done.append(earlier.table.take(earlier.taken))
    belonging = find_belonging([pool.table, *done])
    copies, of_rounds = np.split(belonging.copies, [len(labelled)])
    open_rows = np.flatnonzero(~np.isin(copies, np.r_[copies[labelled], of_rounds]))
    seed = options.seed + len(done)  # The last round's would draw the same people again.
    drawn, relative = draw_informative(
        pool.spread[open_rows],
        [belonging.people[open_rows], copies[open_rows]],
        options.count,
        np.random.RandomState(seed),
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


def _refuse_to_lose_labels(options: Namespace, names: list[str]) -> None:
    """An earlier draw may be replaced only while its rows are just as the pool has them."""
    out = options.out
    if not out or not out.is_file() or not out.stat().st_size:
        return

    def rows(path: Path, names: list[str]) -> Iterator[tuple[str, ...]]:
        for _, columns in stream_table(path, {}, keep=names, encoding=options.encoding):
            yield from _cells(columns)

    own = [n for n in read_header(out, options.encoding) if not find_column(n, [DRAWN_WEIGHT])]
    is_of_pool = own and all(find_column(name, names) for name in own)
    if not is_of_pool or set(rows(out, own)).difference(rows(options.file, own)):
        raise ValueError(
            f"{out} holds labels or other values that {options.file} does not, which would "
            "be lost. Choose another --out, and name this file after the pool, as a round."
        )


def _cells(columns: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    texts = (
        ["" if is_missing(v) else as_text(v) for v in c.tolist()] for c in columns.values()
    )
    return zip(*texts, strict=True)


def _survey(stored: StoredModel, path: Path) -> _Survey:
    encoding = stored.options.encoding
    model = stored.model
    tables = []
    spreads = []
    for table, means, _ in stored.stream(path, with_ids=True):
        tables.append(table.only(compared_columns(model, table.columns)).columns)
        spreads.append(model.deviations(table, means))
    spread = np.concatenate(spreads)
    columns = {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
    header = read_header(path, encoding)

    def read(name: str | None, kind: str) -> np.ndarray:
        if not name or not find_column(name, header):
            return np.full(len(spread), np.nan)
        everything = stream_table(path, {name: kind}, encoding=encoding)
        return np.concatenate([columns[name] for columns, _ in everything])

    labelled = ~gaps(read(stored.roles.get("label"), "category"))
    drawn, given = (read(name, "number") for name in (DRAWN_WEIGHT, stored.roles.get("weight")))
    return _Survey(
        table=comparable(Table(columns, len(spread)), model),
        spread=spread,
        labelled=labelled,
        taken=labelled | ~np.isnan(drawn),
        weights=np.nan_to_num(np.where(np.isnan(drawn), given, drawn), nan=1)[labelled],
    )


def _find_again(
    stored: StoredModel,
    path: Path,
    earlier: _Survey,
    spread: np.ndarray,
    taken: np.ndarray,
) -> list[int]:
    """The rows of the pool that an earlier round has taken.

    This finds them even where the columns are too coarse to show copies. Such a row has the
    very same uncertainty. Among rows that tie, it has the most cells alike.
    """
    pool = stored.options.file
    encoding = stored.options.encoding
    header = read_header(path, encoding)
    names = [name for name in read_header(pool, encoding) if find_column(name, header)]

    def cells(file: Path, rows: np.ndarray) -> Iterator[set[tuple[str, Any]]]:
        for columns, _ in _pick(file, names, rows, encoding):
            yield from (
                set(zip(names, map(label_key, row), strict=True)) for row in _cells(columns)
            )

    done = earlier.taken
    alike: dict[float, dict[int, set[tuple[str, Any]]]] = defaultdict(dict)
    candidates = np.flatnonzero(np.isin(spread, earlier.spread[done]) & ~taken)
    for row, values in zip(candidates.tolist(), cells(pool, candidates), strict=True):
        alike[spread[row]][row] = values
    found = []
    for key, values in zip(
        earlier.spread[done], cells(path, np.flatnonzero(done)), strict=True
    ):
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
