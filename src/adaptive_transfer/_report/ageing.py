"""Whether a model does worse on later rows than random folds suggest."""

import numpy as np

from .._data.table import kind_of
from .._inference.bins import midranks
from .._outcomes import Predictions, Sample
from .._target.fitting import TargetRows
from .._target.refitting import Fold, Refitter, rows_of
from .assessment import SLIGHT_LOSS, Finding, can_judge, can_measure
from .performance import contrast

# The shares of the rows at which later periods start. Half must be there to learn from.
_PERIODS = np.array([1 / 2, 2 / 3, 5 / 6])
_MOST_DATES = 2  # columns that are tried, since each takes refits
_MANY_ROWS = 2_000  # With more, the last period is enough.
_SAME_ORDER = 0.99  # a correlation of ranks
_MOST_GAPS = 0.1

UNMEASURED = Finding(
    "time",
    (),
    "There are too few earlier rows, of other groups, to measure on later ones. These figures "
    "come from random folds, and may be too optimistic for later rows.",
)


def forward_folds(sample: Sample, time: np.ndarray) -> list[Fold]:
    """Each late period, after the earlier rows of other groups. Equal times stay together."""
    times = np.sort(time[sample.rows])
    starts = times[(_PERIODS * len(times)).astype(np.int64)]
    # If one moment holds most of the rows, the later ones start after it.
    after_first = times[min(np.searchsorted(times, times[0], "right"), len(times) - 1)]
    starts = np.unique(np.maximum(starts, after_first))
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        rows = np.flatnonzero((time >= start) & (time < end) & (sample.weights > 0))
        is_known = (time < start) & ~np.isin(sample.groups, sample.groups[rows])
        rest = sample.apart_from(rows).without(~is_known)
        if can_measure(rest):
            folds.append(Fold(rows, rest))
    return folds if folds and can_measure(sample.take(rows_of(folds))) else []


def date_columns(target: TargetRows) -> dict[str, np.ndarray]:
    """As numbers. A row without a date counts as early, so it is never measured."""
    found = {}
    for name, values in target.rows.table.columns.items():
        if kind_of(values) == "date" and np.isnat(values).mean() <= _MOST_GAPS:
            found[name] = values.astype("datetime64[us]").astype(np.int64).astype(float)
    # The latest dates are the likeliest to say when a row was observed.
    latest = sorted(found, key=lambda name: (-np.median(found[name]), name))
    return {name: found[name] for name in latest[:_MOST_DATES]}


def about_ageing(
    target: TargetRows, refitter: Refitter, at_random: Predictions
) -> tuple[list[Finding], bool]:
    """The finding for the first date column that gives one, and whether any was tried."""
    was_tried = False
    for name, time in date_columns(target).items():
        folds = forward_folds(target.sample, time)
        folds = folds[-1:] if len(time) > _MANY_ROWS else folds
        if not folds or not can_judge(target.sample.take(rows := rows_of(folds))):
            continue
        was_tried = True
        usual = at_random.take(rows)
        later = usual._replace(means=refitter.forward(folds, is_nested=False)[rows])
        loss = later.mean_loss / later.dispersion
        if usual.loss_saved(later.means)["low"] > SLIGHT_LOSS * loss:
            # Earlier rows are also fewer. As few from any time must do better.
            control = refitter.forward(_from_any_time(folds, target), is_nested=False)
            if usual._replace(means=control[rows]).loss_saved(later.means)["low"] > 0:
                return [_describe(name, later, usual)], True
    return [], was_tried


def time_columns(target: TargetRows) -> tuple[str, ...]:
    """Columns of numbers that are in the order of the given times."""
    if target.time is None or len(np.unique(target.time)) < 2:
        return ()
    ranks = midranks(target.time)
    return tuple(
        feature.name
        for feature, codes in zip(target.encoder.features, target.rows.codes.T, strict=True)
        if feature.kind == "number"
        and abs(np.corrcoef(midranks(codes), ranks)[0, 1]) > _SAME_ORDER
    )


def _from_any_time(folds: list[Fold], target: TargetRows) -> list[Fold]:
    """The same periods, each held out in halves from fits to as many rows as came before it."""
    sample = target.sample
    random = np.random.default_rng(target.seed)
    controls = []
    for rows, earlier in folds:
        for half in sample.take(rows).folds(2, target.seed) or [np.arange(len(rows))]:
            others = sample.without(np.isin(sample.groups, sample.groups[rows[half]]))
            # Whole groups, since a few rows from each of many would teach more.
            turns = random.permutation(sample.groups.max() + 1)[sample.groups[others.rows]]
            spare = others.rows[np.argsort(turns, kind="stable")][len(earlier.rows) :]
            controls.append(Fold(rows[half], others.without(spare)))
    return controls


def _describe(name: str, later: Predictions, usual: Predictions) -> Finding:
    message = (
        f"Fitted on rows with an earlier {name!r}, the model does worse on later ones than in "
        f"random folds ({contrast(later, usual)}). If that column says when a row was "
        "observed, these figures are too optimistic: pass it as time (--time)."
    )
    return Finding("time", (name,), message)
