"""Whether a model does worse where a column of many levels, such as an author, has new ones."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._data.signal import explained, values_act_as_levels
from .._data.table import Table, gaps, kind_of
from .._inference.sampling import merged
from .._outcomes import Predictions
from .._target.fitting import TargetRows
from .._target.model import TransferModel
from .._target.refitting import Refitter, random_folds
from .assessment import SLIGHT_LOSS, Finding
from .drivers import predictor
from .performance import contrast

_FEWEST_LEVELS = 15  # Fewer are kinds, which new rows will have too.
_FEWEST_ROWS_EACH = 1.5
_MOST_COLUMNS = 2  # that are tried, since each takes refits
_SUGGESTIVE = 0.01  # a p-value, for labels that differ between levels
_NEW_LEVEL = "\0"


class NewLevels(NamedTuple):
    figures: tuple[dict[str, Any], ...]
    findings: list[Finding]
    was_tried: bool


def about_new_levels(
    target: TargetRows, model: TransferModel, refitter: Refitter, usual: Predictions
) -> NewLevels:
    """`usual` are the held-out means in folds that let a level recur."""
    sample = target.sample
    table = target.rows.table
    figures = []
    findings = []
    suspects = _suspects(target)
    for name, groups in suspects.items():
        regrouped = replace(sample, groups=groups, within_sites=sample.people)
        folds = random_folds(regrouped)
        altered = _with_new_level(table, name)
        means = predictor(target, model, refitter, folds)(altered, np.arange(table.n_rows))
        new = usual._replace(means=means, sample=regrouped)
        shortfall = new._replace(means=usual.means).loss_saved(means)
        if shortfall["low"] > SLIGHT_LOSS * new.mean_loss / new.dispersion:
            figures.append({"column": name, "metrics": new.measure()})
            message = (
                f"For a {name!r} that it has not met, the model does worse than these figures "
                f"say ({contrast(new, usual)}). If new rows will mostly have a new one, pass "
                "that column as groups (--group)."
            )
            findings.append(Finding("new levels", (name,), message))
    return NewLevels(tuple(figures), findings, bool(suspects))


def _with_new_level(table: Table, name: str) -> Table:
    """So that no source has met it either. A number cannot be made new."""
    values = table.columns[name]
    if values.dtype != object:
        return table
    unknown = np.where(gaps(values), np.array(None), np.array(_NEW_LEVEL, object))
    return replace(table, columns=table.columns | {name: unknown})


def _suspects(target: TargetRows) -> dict[str, np.ndarray]:
    """The columns whose levels say most of the label, with the groups that each would make."""
    sample = target.sample
    table = target.rows.table
    skipped = {f.name for each in target.labellers for f in each.features}
    skipped |= {feature.name for feature in target.encoder.wide}
    firsts = np.unique(sample.people, return_index=True)[1]
    found = []
    for name in sorted(table.columns.keys() - skipped):
        kind = kind_of(table.columns[name])
        if kind not in ("category", "number"):
            continue
        levels = table.factors(name)[1]
        groups = merged(sample.groups, levels)
        if not _FEWEST_LEVELS <= groups.max() + 1 <= len(firsts) / _FEWEST_ROWS_EACH:
            continue
        if kind == "category" or values_act_as_levels(levels[firsts], sample.take(firsts)):
            found.append((explained(groups[firsts], sample.take(firsts))[1], name, groups))
    found.sort(key=lambda each: each[:2])
    return {
        name: groups for p_value, name, groups in found[:_MOST_COLUMNS] if p_value < _SUGGESTIVE
    }
