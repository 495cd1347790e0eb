"""What a labeller's numbers mean: a chance in some form, a value, or only an order."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._inference.bins import midranks
from .._inference.glm import fit_glm
from .._inference.sampling import Sampling, weighted_quantiles
from .._inference.summaries import FEWEST_ROWS, smooth_quantiles
from .sample import Sample

LABEL_ODDS = 4.5  # A cheap label starts out as right about four times in five.
LOGITS = np.linspace(-6, 6, 241)

_RANKS = np.linspace(0.02, 0.98, 25)
_TIE_BREAK = 1e-9  # Even odds name the class that they are of.
_FEWEST_VALUES = 10  # Fewer are grades, and never percentages or log odds.
_LARGEST_LOG_ODDS = 30
_LINE_DEVIATION = 2.0  # of the level and the slope with which an order is fitted
_CHANCE_GAIN = 4.6  # in nats: two free parameters gain more one time in a hundred

# How surely a score is of a class, in standard errors of the labels' own evidence.
_NAMED = 4.0  # its column's name mentions the class
_CUSTOM = 2.0  # a probability is of the class called yes, or of a rare one,
_SCORE_CUSTOM = 1.0  # and so, less surely, is any other score
_LEVEL = 4.0  # at most: its mean is near the class's share

_SHARE = 1.5  # at most: one of two answers is about as common as the class

_EXPLAINED = 0.8
_MOST_LABELS = 0.8
_SAME_UNITS = 3  # deviations, or times the deviation, by which equal units may differ


class Scale(NamedTuple):
    """Numbers, and what each says. Straight lines join them."""

    knots: np.ndarray
    scores: np.ndarray  # (n_knots, n_heads)
    meaning: str
    is_stated: bool  # whether the scores are a prediction as they stand
    of: Any = None  # the class that they are about
    predictors: np.ndarray | None = None  # (n_knots, any), whose effects are learnt


class Numbers(NamedTuple):
    """Those that a labeller gives, with how their rows were sampled."""

    values: np.ndarray
    sampling: Sampling

    @classmethod
    def simple(cls, values: np.ndarray) -> "Numbers":
        return cls(values, Sampling.uniform(len(values)))

    @property
    def mean(self) -> float:
        return float(self.sampling.average(self.values))

    @property
    def deviation(self) -> float:
        return self.sampling.deviation(self.values)


def rise(paired: np.ndarray, sample: Sample) -> float:
    """How surely some numbers rise with the labels of one head, in standard errors."""
    rows = sample.rows[~np.isnan(paired[sample.rows])]
    if not len(rows):
        return 0.0
    sample = sample.take(rows)
    both = np.column_stack([midranks(paired[rows]), sample.outcome.ranked_response(sample.y)])
    ranks, labels = (both - sample.average(both))[:, :2].T
    spread = np.sqrt(sample.average(ranks**2) * sample.average(labels**2) / sample.size)
    return float(sample.average(ranks * labels) / spread) if spread > 1e-12 else 0.0


def share_lean(share: float, sample: Sample, most: float = _SHARE) -> float:
    """That what has this share of the rows is the second of two classes."""
    (log_odds,) = sample.baseline
    return float(np.clip(logit(np.clip(share, 0.01, 0.99)) * log_odds, -most, most))


def chance_lean(
    numbers: Numbers, sample: Sample, named: int | None, affirmative: int | None
) -> float:
    """Towards the second of two classes."""
    (log_odds,) = sample.baseline
    custom = np.clip(_side(affirmative) - np.clip(log_odds / 2, -1, 1), -1, 1)
    values, sampling = numbers
    if _are_within(values, 0, 1):
        level = share_lean(numbers.mean, sample, _LEVEL)
        return float(_NAMED * _side(named) + _CUSTOM * custom + level)
    level = 0.0
    if len(np.unique(values)) == 2:
        level = share_lean(float(sampling.average(values == values.max())), sample)
    return float(_NAMED * _side(named) + _SCORE_CUSTOM * custom + level)


def chance_scale(numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int) -> Scale:
    """For two classes. A percentage or log odds must be borne out by the labels."""
    of = sample.outcome.levels[sign > 0]
    distinct = np.unique(numbers.values)

    def stated(knots: np.ndarray, scores: np.ndarray, meaning: str) -> Scale:
        scores = sign * (scores[:, None] + _TIE_BREAK)
        return Scale(knots, scores, meaning.format(of), is_stated=True, of=of)

    if len(distinct) == 1:
        return stated(distinct, np.log([LABEL_ODDS]), "a flag for {!r}")
    if len(distinct) == 2 and not 0 < distinct[0] < distinct[1] < 1:
        votes = np.log(LABEL_ODDS) * np.array([-1, 1])
        return stated(distinct, votes, "two codes, of which the higher means {!r}")
    if _are_within(distinct, 0, 1):
        return stated(expit(LOGITS), LOGITS, "the probability of {!r}")
    knots, ranks = _rank_logits(numbers)
    scores = sample.baseline + sign * ranks[:, None]
    order = Scale(knots, scores, f"a score that rises with {of!r}", is_stated=False, of=of)
    forms = []
    if _are_within(distinct, 0, 100):
        forms.append(stated(100 * expit(LOGITS), LOGITS, "the chance of {!r}, in percent"))
    if _are_within(distinct, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS) and distinct[0] < 0:
        forms.append(stated(LOGITS, LOGITS, "the log odds of {!r}"))
    if (
        len(distinct) > _FEWEST_VALUES
        and forms
        and _is_borne_out(forms[0], order, paired, sample)
    ):
        return forms[0]
    return order


def unplaced_scale(numbers: Numbers, n_heads: int) -> Scale:
    """One number cannot say which of several classes it favours."""
    knots, logits = (
        (expit(LOGITS), LOGITS) if _are_within(numbers.values, 0, 1) else _rank_logits(numbers)
    )
    return Scale(
        knots,
        np.zeros((len(knots), n_heads)),
        "a score whose meaning the true labels teach",
        is_stated=False,
        predictors=logits[:, None] / 2,
    )


def has_same_units(numbers: Numbers, sample: Sample) -> bool:
    """Good guesses at an amount vary less than the labels, and poor ones much less."""
    if len(sample.y) < FEWEST_ROWS:
        return True
    labels = sample.outcome.decode(sample.response)
    spread = sample.deviation(labels) if np.ptp(labels) else sample.outcome.unit
    shift = abs(numbers.mean - sample.average(labels)) / spread
    if not np.ptp(labels):
        return bool(shift < _SAME_UNITS)
    # A few large labels rule their variance, and no guess follows those.
    distances = np.abs(labels - weighted_quantiles(labels, 0.5, sample.weights))
    usual = min(weighted_quantiles(distances, _MOST_LABELS, sample.weights) or spread, spread)
    is_as_wide = usual / _SAME_UNITS**2 < numbers.deviation < _SAME_UNITS * spread
    return bool(shift < _SAME_UNITS and is_as_wide)


def amount_scale(
    own: np.ndarray, numbers: Numbers, paired: np.ndarray, sample: Sample, sign: int
) -> Scale:
    """For a number. `own` holds increasing values, and the labeller's own score of each.

    In other units, the labels may be linear in the values, or their scores linear in those
    scores: the better fit of the two is taken.
    """
    outcome = sample.outcome
    knots, own_scores = own
    if has_same_units(numbers, sample):
        return Scale(knots, outcome.scores_of(knots), "a value in the label's units", True)
    response = sample.response
    labels = outcome.decode(response)
    known = ~np.isnan(paired)

    def standardised(heights: np.ndarray) -> np.ndarray:
        seen = numbers._replace(values=np.interp(numbers.values, knots, heights))
        return sign * (heights - seen.mean) / (seen.deviation or 1)

    def misfit(scores: np.ndarray) -> float:
        fitted = outcome.mean(np.interp(paired[known], knots, scores[:, 0]))
        roots = np.sqrt(sample.weights[known, None])
        line = roots * np.column_stack([np.ones(len(fitted)), fitted])
        best = np.linalg.lstsq(line, roots * response[known])[0]
        return float(np.square(roots * response[known] - line @ best).sum())

    curvature = outcome.curvature(sample.average(response)[None])[0]
    spread = sample.deviation(response[:, 0]) / np.sqrt(curvature)
    in_link = sample.baseline + min(spread, 1) * standardised(own_scores)[:, None]
    # Shrunk, since guesses explain only part of the labels and a mean must stay above 0.
    steps = _EXPLAINED * sample.deviation(labels) * standardised(knots)
    in_mean = outcome.scores_of(sample.average(labels) + steps)
    meaning = f"a score that {'rises' if sign > 0 else 'falls'} with the label"
    return Scale(knots, min(in_link, in_mean, key=misfit), meaning, is_stated=False)


def _is_borne_out(form: Scale, order: Scale, paired: np.ndarray, sample: Sample) -> bool:
    """Whether it does about as well as it stands as the best line through the ranks does."""
    rows = sample.rows[~np.isnan(paired[sample.rows])]
    if not len(rows):
        return False
    sample = sample.take(rows)
    outcome = sample.outcome
    claimed, ranked = (
        np.interp(paired[rows], scale.knots, scale.scores[:, 0])[:, None]
        for scale in (form, order)
    )
    line = _LINE_DEVIATION * np.hstack([np.ones_like(ranked), ranked - sample.baseline])
    fitted = sample.baseline + line @ fit_glm(
        outcome, line, sample.y, sample.counts, sample.baseline
    )
    shortfalls = outcome.misfit(claimed, sample.y) - outcome.misfit(fitted, sample.y)
    return bool(sample.counts @ shortfalls < _CHANCE_GAIN)


def _rank_logits(numbers: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """Some quantiles, and the logit of each one's rank."""
    values, sampling = numbers
    quantiles = smooth_quantiles(values, _RANKS, sampling.people, sampling.weights)
    knots, firsts = np.unique(quantiles, return_index=True)
    return knots, logit(np.add.reduceat(_RANKS, firsts) / np.diff(firsts, append=len(_RANKS)))


def _are_within(numbers: np.ndarray, low: float, high: float) -> bool:
    return bool(low <= numbers.min() and numbers.max() <= high)


def _side(number: int | None) -> int:
    return 0 if number is None else 2 * number - 1
