"""Each source and proxy column on its own: how good it is, and what it adds to the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.sample import Sample
from .._data.table import gaps
from .._inference.intervals import FOLD_WIDENING, unknown
from .._inference.metrics import Predictions, loss_saved, measure
from .._outcomes import Number
from .._source.opinions import Opinion, proxies_opinion
from .._target.fitting import TargetRows
from .._target.posterior import Splits, TreeLikelihood
from .._target.translation import Translation
from .._target.tree import AveragedTree
from .._threads import map_threads
from .assessment import can_judge
from .baselines import recalibrated, stacked
from .folds import Fold, cross_fit, random_folds, rows_of

_SPLITS_PER_COLUMN = 3  # Quartiles are enough to show a source that holds only in part.
_MOST_TREE_ROWS = 500
_WEIGHT_DEVIATION = 0.5


class Labeller(NamedTuple):
    """A source in use, or a proxy column."""

    name: str
    kind: str
    opinion: Opinion
    is_stated: bool  # whether its votes are a prediction as they stand


class CheapLabel(NamedTuple):
    """A column that could be used in place of the model."""

    name: str
    baseline: str
    means: np.ndarray  # NaN where it has no opinion


def find_labellers(target: TargetRows) -> list[Labeller]:
    sources = [
        Labeller(name, "source", target.opinion(name), target.conversions[name].is_stated)
        for name in target.used
    ]
    for proxy in target.proxies:
        opinion = proxies_opinion([proxy], target.rows.table)
        # A number in other units has votes, but they are no prediction.
        in_units = proxy.is_oriented or not isinstance(target.sample.outcome, Number)
        stated = bool(opinion.votes.any()) and in_units
        sources.append(Labeller(proxy.feature.name, "proxy", opinion, stated))
    return sources


def translate(opinion: Opinion, sample: Sample) -> np.ndarray:
    """An opinion's scores, as the labels of `sample` teach to read them."""
    translation = Translation.fit(opinion, sample)
    return translation.scores(opinion) if translation else opinion.stated


def rank_labellers(
    target: TargetRows, labellers: Sequence[Labeller], folds: Sequence[Fold], alone: np.ndarray
) -> tuple[dict[str, Any], ...]:
    """The best first. `alone` are the held-out means of the target's rows alone.

    What one adds is measured in a stack of them all, as a refit for each would take too long.
    """
    rows = rows_of(folds)
    outcome = target.sample.outcome
    sample = target.sample.take(rows)
    features = target.encoder.features
    splits = Splits.propose(
        target.rows.codes, features, np.ones(len(features)), _SPLITS_PER_COLUMN
    )
    each = [
        means[rows]
        for means in map_threads(
            lambda one: _on_its_own(target, one, folds, splits), labellers, target.n_jobs
        )
    ]
    scores = outcome.link(outcome.confine(np.stack([*each, alone[rows]], axis=1)))
    inner = random_folds(sample, target.seed)

    def stack(kept: np.ndarray) -> np.ndarray:
        usual = np.full(kept.shape[1], 1 / kept.shape[1])
        return stacked(inner, kept, usual, _WEIGHT_DEVIATION, lowest=0)

    together = Predictions(stack(scores), sample, 0.5, FOLD_WIDENING)
    found = []
    for number, labeller in enumerate(labellers):
        own = together._replace(means=each[number])
        without = stack(np.delete(scores, number, axis=1))
        entry = {
            "name": labeller.name,
            "kind": labeller.kind,
            "metrics": measure(own, outcome.metrics[:2]),
            "gain": loss_saved(together, without) if can_judge(sample) else unknown(),
        }
        found.append((sample.weights @ own.losses, entry))
    return tuple(entry for _, entry in sorted(found, key=lambda pair: pair[0]))


def _on_its_own(
    target: TargetRows, labeller: Labeller, folds: Sequence[Fold], splits: Splits
) -> np.ndarray:
    """Held-out means from a transfer tree on a source, or from a line on a proxy."""
    codes = target.rows.codes
    outcome = target.sample.outcome

    def predict(fold: Fold) -> np.ndarray:
        scores = translate(labeller.opinion, fold.rest)
        if labeller.kind == "proxy":
            return recalibrated([fold], scores)[fold.rows]
        spare = np.random.default_rng(target.seed).permutation(fold.rest.rows)[_MOST_TREE_ROWS:]
        tree = AveragedTree.fit(
            TreeLikelihood(scores[:, None], fold.rest.without(spare), splits)
        )
        return outcome.confine(tree.means(outcome, codes[fold.rows], scores[fold.rows, None]))

    return cross_fit(folds, predict)


def cheap_labels(target: TargetRows, labellers: Sequence[Labeller]) -> list[CheapLabel]:
    """The proxy columns, and the sources' own labels of the target's rows."""
    ours = target.sample.outcome
    found = []
    for name, kind, opinion, is_stated in labellers:
        if kind == "proxy" and is_stated:
            silent = gaps(target.rows.table.columns[name])
            if not isinstance(ours, Number):
                silent = silent | ~opinion.stated.any(axis=1)
            means = np.where(silent[:, None], np.nan, ours.mean(opinion.stated))
            found.append(CheapLabel(name, "best_proxy", means))
    for name, scored in target.sources.items():
        labels = scored.audit_labels
        theirs = scored.source.outcome
        if labels is not None and (conversion := target.conversions[name]).is_stated:
            scores = theirs.link(theirs.confine(theirs.response(np.nan_to_num(labels))))
            votes = conversion.opinion(theirs.bound(scores)[:, None], theirs, ours).stated
            means = np.where(np.isnan(labels)[:, None], np.nan, ours.mean(votes))
            found.append(CheapLabel(name, "source_label", means))
    return found


def compare(label: CheapLabel, model: Predictions, rows: np.ndarray) -> dict[str, Any] | None:
    """Its error and the model's, on those of the measured `rows` where it has an opinion."""
    speaks = ~np.isnan(label.means[rows, 0])
    if 2 * speaks.sum() < len(rows):  # It cannot stand in for the model.
        return None
    metric = model.sample.outcome.metrics[0]
    theirs, ours = (
        measure(p.take(speaks), (metric,))[metric]["estimate"]
        for p in (model._replace(means=label.means[rows]), model)
    )
    return {
        "name": label.name,
        "kind": "proxy" if label.baseline == "best_proxy" else "source",
        "metric": metric,
        "rows": int(speaks.sum()),
        "label": theirs,
        "model": ours,
    }
