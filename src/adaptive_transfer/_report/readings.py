"""What each source or proxy says of the target's rows, in the terms that its owner uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from .._data.sample import Sample
from .._inference.association import Relevance, find_relevance
from .._inference.bins import even_bins
from .._outcomes import Binary, Classes, Number
from .._source.fitting import ScoredSource
from .._target.fitting import TargetRows
from .assessment import MapCell, can_judge
from .confusions import map_confusions
from .folds import cross_fit, random_folds
from .labellers import Labeller, translate
from .mapping import Reading, blank_map, map_from_evidence, relevance_splits

_MOST_MAPPED = 3  # sources, the best ones: a map of more is slow and no clearer
_ENOUGH_TO_DISMISS = 500  # rows of a source whose labels the features do not predict
_ENOUGH_TO_LEARN = 200  # rows, from which a real source gains more than a fit to noise does,
_CHANCE_GAIN = 8.0  # which is a few nats
_THIRDS = ("a low value", "a middling value", "a high value")


def draw_map(target: TargetRows, ranked: Sequence[Labeller]) -> tuple[MapCell, ...]:
    """Of the best sources or, if none is in use, the best proxies."""
    sample = target.sample
    codes = target.rows.codes
    features = target.encoder.features
    if not ranked and target.sources:
        return blank_map(len(sample.rows), "useless")
    if not (ranked and can_judge(sample)):
        return blank_map(len(sample.rows))
    best = ([one for one in ranked if one.kind == "source"] or ranked)[:_MOST_MAPPED]
    if isinstance(sample.outcome, Classes):
        return map_confusions(codes, best[0].name, *_answers(target, best[0]), sample, features)
    return map_from_evidence(codes, [_reading(target, one) for one in best], sample, features)


def judge_relevance(target: TargetRows, labellers: Sequence[Labeller]) -> Relevance:
    if not can_judge(target.sample) or not (target.sources or target.proxies):
        return "unclear"
    passes = relevance_splits(target.rows.codes, target.encoder.features)
    aside = {name: scored for name, scored in target.sources.items() if _is_noise(scored)}
    heard = [one for one in labellers if one.kind == "proxy" or one.name not in aside]
    scores = [score for one in heard for score in _untaught_scores(target, one)]
    found = find_relevance(scores, target.sample, passes, target.seed)
    # A source that taught nothing may be too small to learn from, or right on audited rows.
    is_open = any(s.source.n_rows < _ENOUGH_TO_DISMISS or s.audit for s in aside.values())
    return "unclear" if found == "unrelated" and is_open else found


def _is_noise(scored: ScoredSource) -> bool:
    """Whether its scores vary no more than a fit to noise would.

    Such a fit may lean on a column that happens to matter in the target, and a test of ranks
    would count that for the source, however faint the leaning is.
    """
    source = scored.source
    scores = scored.scores[:, 0]
    cumulant = source.outcome.cumulant
    gain = source.n_rows * (cumulant(scores).mean() - cumulant(scores.mean(axis=0)[None])[0])
    is_faint = source.n_rows >= _ENOUGH_TO_LEARN and gain < _CHANCE_GAIN
    return bool(is_faint or not source.is_informative)


def _untaught_scores(target: TargetRows, labeller: Labeller) -> list[np.ndarray]:
    """Scores of which the true labels have chosen at most the sign."""
    opinion = labeller.opinion
    if labeller.kind == "source":
        return [opinion.stated if labeller.is_stated else _own_scores(target, labeller)]
    return [part for part in (opinion.stated, opinion.predictors) if part.any()]


def _own_scores(target: TargetRows, labeller: Labeller) -> np.ndarray:
    return target.sources[labeller.name].scores[:, 0]


def _own_values(target: TargetRows, labeller: Labeller) -> np.ndarray | None:
    """A source's number or probability, or a proxy's number. None if it gives classes."""
    if labeller.kind == "proxy":
        (feature,) = (p.feature for p in target.proxies if p.feature.name == labeller.name)
        values = feature.read(target.rows.table, "X")
        if feature.kind != "number" or np.isnan(values).all():
            return None
        return np.where(np.isnan(values), np.nanmean(values), values)
    theirs = target.sources[labeller.name].source.outcome
    means = theirs.mean(_own_scores(target, labeller))
    if isinstance(theirs, Classes):
        return None
    return theirs.decode(means) if isinstance(theirs, Number) else means[:, 0]


def _reading(target: TargetRows, labeller: Labeller) -> Reading:
    sample = target.sample
    scores = labeller.opinion.stated[:, 0]
    if labeller.is_stated and isinstance(sample.outcome, Binary):
        return Reading(labeller.name, scores, expit(scores), "probability")
    values = _own_values(target, labeller)
    if values is None or not np.ptp(scores):
        scores = _taught_scores(labeller, sample, target.seed)
        return Reading(labeller.name, scores, scores, "score")
    # The fit may have turned the scores round, but the map must say that they were reversed.
    if (scores - scores.mean()) @ values < 0:
        scores = 2 * scores.mean() - scores
    return Reading(labeller.name, scores, values, "value")


def _taught_scores(labeller: Labeller, sample: Sample, seed: int) -> np.ndarray:
    folds = random_folds(sample, seed)
    scores = cross_fit(folds, lambda fold: translate(labeller.opinion, fold.rest)[fold.rows])
    return np.nan_to_num(scores[:, 0])


def _answers(target: TargetRows, labeller: Labeller) -> tuple[Sequence[Any], np.ndarray]:
    """The answers that a labeller can give, and the number of each row's."""
    if labeller.kind == "source":
        theirs = target.sources[labeller.name].source.outcome
        if len(theirs.classes):
            chances = theirs.decode(theirs.mean(_own_scores(target, labeller)))
            return theirs.classes.tolist(), chances.argmax(axis=1)
    if (values := _own_values(target, labeller)) is not None:
        return _THIRDS, even_bins(values, len(_THIRDS))
    (feature,) = (p.feature for p in target.proxies if p.feature.name == labeller.name)
    codes = np.nan_to_num(feature.read(target.rows.table, "X"), nan=len(feature.levels))
    return [*feature.levels, "nothing, or something else"], codes.astype(np.int64)
