"""Each source and proxy on its own: how good it is, and what it adds to the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.partition import Splits
from .._inference.intervals import FOLD_WIDENING, Interval, mean, unknown
from .._labels.labeller import Labeller
from .._outcomes import Opinion, Predictions, Sample
from .._target.fitting import TargetRows
from .._target.posterior import TreeLikelihood
from .._target.refitting import Fold, cross_fit, random_folds, rows_of
from .._target.translation import Translation
from .._target.tree import AveragedTree
from .._threads import map_threads
from .assessment import can_judge
from .baselines import recalibrated, stacked

_SPLITS_PER_COLUMN = 3  # Quartiles are enough to show a source that holds only in part.
_MOST_TREE_ROWS = 500
_WEIGHT_DEVIATION = 0.5
_N_RANKED_METRICS = 2


class Contributor(NamedTuple):
    """A source in use, or a proxy."""

    name: str
    opinion: Opinion
    is_stated: bool  # whether its scores are a prediction as they stand
    labeller: Labeller | None = None  # if it is a proxy

    @property
    def kind(self) -> str:
        return "proxy" if self.labeller else "source"

    @property
    def key(self) -> dict[str, str]:
        return {"name": self.name, "kind": self.kind}


class CheapLabel(NamedTuple):
    """A column that could be used in place of the model."""

    name: str
    baseline: str
    means: np.ndarray  # NaN where it has no opinion


class Ranked(NamedTuple):
    contributor: Contributor
    metrics: dict[str, Interval]  # on its own
    gain: Interval  # that the others would lose without it


def find_contributors(target: TargetRows) -> list[Contributor]:
    sources = [
        Contributor(name, target.opinion(name), target.conversions[name].is_stated)
        for name in target.used
    ]
    proxies = [
        Contributor(each.name, each.opinion(target.rows.table), each.is_stated, each)
        for each in target.labellers
    ]
    return sources + proxies


def translate(opinion: Opinion, sample: Sample) -> np.ndarray:
    """An opinion's scores, as the labels of `sample` teach to read them."""
    translation = Translation.fit(opinion, sample)
    return translation.scores(opinion) if translation else opinion.stated


def rank_contributors(
    target: TargetRows,
    contributors: Sequence[Contributor],
    folds: Sequence[Fold],
    alone: np.ndarray,
) -> list[Ranked]:
    """The best first. `alone` are the held-out means of the target's rows alone.

    What one adds is measured in a stack of them all, as a refit for each would take too long.
    """
    rows = rows_of(folds)
    sample = target.sample.take(rows)
    outcome = sample.outcome
    splits = Splits.propose(target.rows.codes, target.encoder.features, _SPLITS_PER_COLUMN)
    each = map_threads(
        lambda one: _on_its_own(target, one, folds, splits)[rows], contributors, target.n_jobs
    )
    scores = outcome.link(outcome.confine(np.stack([*each, alone[rows]], axis=1)))
    inner = random_folds(sample)

    def stack(kept: np.ndarray) -> np.ndarray:
        usual = np.full(kept.shape[1], 1 / kept.shape[1])
        return stacked(inner, kept, usual, _WEIGHT_DEVIATION, lowest=0)

    together = Predictions(stack(scores), sample, FOLD_WIDENING)
    found = []
    for number, contributor in enumerate(contributors):
        own = together._replace(means=each[number])
        without = stack(np.delete(scores, number, axis=1))
        ranked = Ranked(
            contributor,
            metrics=own.measure(*outcome.leading_metrics(sample)[:_N_RANKED_METRICS]),
            gain=together.loss_saved(without) if can_judge(sample) else unknown(),
        )
        found.append((own.mean_loss, ranked))
    return [ranked for _, ranked in sorted(found, key=lambda pair: pair[0])]


def _on_its_own(
    target: TargetRows, contributor: Contributor, folds: Sequence[Fold], splits: Splits
) -> np.ndarray:
    """Held-out means from a transfer tree on a source, or from a line on a proxy."""
    codes = target.rows.codes
    outcome = target.sample.outcome

    def predict(fold: Fold) -> np.ndarray:
        scores = translate(contributor.opinion, fold.rest)
        if contributor.labeller:
            return recalibrated([fold], scores)[fold.rows]
        spare = np.random.default_rng(target.seed).permutation(fold.rest.rows)[_MOST_TREE_ROWS:]
        tree = AveragedTree.fit(
            TreeLikelihood(scores[:, None], fold.rest.without(spare), splits)
        )
        return outcome.confine(tree.means(outcome, codes[fold.rows], scores[fold.rows, None]))

    return cross_fit(folds, predict)


def cheap_labels(target: TargetRows) -> list[CheapLabel]:
    """The proxies, and the sources' own labels of the target's rows."""
    ours = target.sample.outcome
    table = target.rows.table
    found = []
    for labeller in (each for each in target.labellers if each.is_stated):
        means = ours.mean(labeller.opinion(table).stated)
        is_silent = np.isnan(labeller.guesses(table, ours))[:, None]
        found.append(
            CheapLabel(labeller.name, "best_proxy", np.where(is_silent, np.nan, means))
        )
    for name, scored in target.sources.items():
        theirs = scored.source.outcome
        conversion = target.conversions[name]
        if scored.audited and conversion.is_stated:
            responses = scored.audited.responses
            scores = theirs.bound(theirs.link(theirs.confine(np.nan_to_num(responses))))
            means = ours.mean(conversion.opinion(scores[:, None], theirs, ours).stated)
            is_silent = np.isnan(responses[:, :1])
            found.append(CheapLabel(name, "source_label", np.where(is_silent, np.nan, means)))
    return found


def compare(label: CheapLabel, model: Predictions, rows: np.ndarray) -> dict[str, Any] | None:
    """Its error and the model's, on those of the measured `rows` where it has an opinion."""
    speaks = ~np.isnan(label.means[rows, 0])
    if 2 * speaks.sum() < len(rows):  # It cannot stand in for the model.
        return None
    name, metric = next(iter(model.outcome.metrics.items()))
    theirs = model._replace(means=label.means[rows]).take(speaks)
    ours = model.take(speaks)
    saved = model.outcome.misses(ours) - model.outcome.misses(theirs)
    return {
        "name": label.name,
        "kind": "proxy" if label.baseline == "best_proxy" else "source",
        "metric": name,
        "rows": int(speaks.sum()),
        "label": metric.measure(theirs)["estimate"],
        "model": metric.measure(ours)["estimate"],
        "is_clearly_better": mean(saved, ours.sample, ours.widening)["low"] > 0,
    }
