"""What each source or proxy says of the target's rows, in the terms that its owner uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inference.bins import even_bins
from .._outcomes import Sample
from .._source.fitting import ScoredSource
from .._target.fitting import TargetRows
from .._target.refitting import cross_fit, random_folds
from .assessment import MapCell, can_judge
from .association import Relevance, find_relevance
from .confusions import map_confusions
from .contributors import Contributor, translate
from .mapping import Mapped, blank_map, map_from_evidence, relevance_splits

_MOST_MAPPED = 3  # sources, the best ones: a map of more is slow and no clearer
_ENOUGH_TO_DISMISS = 500  # rows of a source whose labels the features do not predict
_ENOUGH_TO_LEARN = 200  # rows, from which a real source gains more than a fit to noise does,
_CHANCE_GAIN = 8.0  # which is a few nats
_THIRDS = ("a low value", "a middling value", "a high value")


def draw_map(target: TargetRows, ranked: Sequence[Contributor]) -> tuple[MapCell, ...]:
    """Of the best sources or, if none is in use, the best proxies."""
    sample = target.sample
    codes = target.rows.codes
    features = target.encoder.features
    if not ranked and target.sources:
        return blank_map(len(sample.rows), "useless")
    if not (ranked and can_judge(sample)):
        return blank_map(len(sample.rows))
    best = ([one for one in ranked if one.kind == "source"] or ranked)[:_MOST_MAPPED]
    if sample.outcome.n_heads > 1:  # No curve can show several scores.
        return (map_confusions(best[0].name, *_answers(target, best[0]), sample),)
    return map_from_evidence(codes, [_mapped(target, one) for one in best], sample, features)


def judge_relevance(target: TargetRows, contributors: Sequence[Contributor]) -> Relevance:
    if not can_judge(target.sample) or not (target.sources or target.labellers):
        return "unclear"
    passes = relevance_splits(target.rows.codes, target.encoder.features)
    aside = {name: scored for name, scored in target.sources.items() if _is_noise(scored)}
    heard = [one for one in contributors if one.kind == "proxy" or one.name not in aside]
    scores = [score for one in heard for score in _untaught_scores(target, one)]
    found = find_relevance(scores, target.sample, passes, target.seed)
    # A source that taught nothing may be too small to learn from, or right on audited rows.
    is_open = any(s.source.n_rows < _ENOUGH_TO_DISMISS or s.audited for s in aside.values())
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


def _untaught_scores(target: TargetRows, contributor: Contributor) -> list[np.ndarray]:
    """Scores of which the true labels have chosen at most the sign."""
    opinion = contributor.opinion
    if contributor.kind == "source":
        return [opinion.stated if contributor.is_stated else _own_scores(target, contributor)]
    return [part for part in (opinion.stated, opinion.predictors) if part.any()]


def _own_scores(target: TargetRows, contributor: Contributor) -> np.ndarray:
    return target.sources[contributor.name].scores[:, 0]


def _own_values(target: TargetRows, contributor: Contributor) -> np.ndarray | None:
    """A source's number or probability, or a proxy's number. None if it gives classes."""
    if contributor.labeller:
        values = contributor.labeller.numbers(target.rows.table)
        is_gap = np.isnan(values)
        return None if is_gap.all() else np.where(is_gap, np.nanmean(values), values)
    theirs = target.sources[contributor.name].source.outcome
    if theirs.n_heads > 1:
        return None
    return theirs.expected(theirs.mean(_own_scores(target, contributor)))[:, -1]


def _mapped(target: TargetRows, contributor: Contributor) -> Mapped:
    sample = target.sample
    scores = contributor.opinion.stated[:, 0]
    outcome = sample.outcome
    n_rows = np.inf  # for a proxy, and for the user's own fitted estimator
    if contributor.kind == "source":
        n_rows = target.sources[contributor.name].source.n_rows or np.inf
    if contributor.is_stated and outcome.reads_as_stated:
        return Mapped(
            contributor.name, scores, outcome.mean(scores), outcome.words.mean, n_rows
        )
    values = _own_values(target, contributor)
    if values is None or not np.ptp(scores):
        scores = _taught_scores(contributor, sample)
        return Mapped(contributor.name, scores, scores, "score", n_rows)
    # The fit may have turned the scores round, but the map must say that they were reversed.
    if (scores - scores.mean()) @ values < 0:
        scores = 2 * scores.mean() - scores
    return Mapped(contributor.name, scores, values, "value", n_rows)


def _taught_scores(contributor: Contributor, sample: Sample) -> np.ndarray:
    folds = random_folds(sample)
    scores = cross_fit(folds, lambda fold: translate(contributor.opinion, fold.rest)[fold.rows])
    return np.nan_to_num(scores[:, 0])


def _answers(target: TargetRows, contributor: Contributor) -> tuple[Sequence[Any], np.ndarray]:
    """The answers that a contributor can give, and the number of each row's."""
    table = target.rows.table
    if not contributor.labeller:
        theirs = target.sources[contributor.name].source.outcome
        if len(theirs.levels) > 1:
            chances = theirs.expected(theirs.mean(_own_scores(target, contributor)))
            return theirs.levels, chances.argmax(axis=1)
    if (values := _own_values(target, contributor)) is not None:
        return _THIRDS, even_bins(values, len(_THIRDS))
    assert contributor.labeller
    names, codes = contributor.labeller.answers(table, target.sample.outcome)
    return [*names, "nothing, or something else"], codes
