"""Cheap labels in a column: classes, probabilities or scores, with a gap for no opinion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._outcomes import Binary, Number, Outcome
from .._strings import fold
from .features import Feature, learn_feature
from .sample import Sample
from .summaries import FEWEST_ROWS, smooth_quantiles
from .table import Table, as_text, kind_of

YES = ("1", "true", "yes")
NO = ("0", "false", "no")

_LABEL_ODDS = 4.5  # A cheap label starts out as right about four times in five.
_LOGITS = np.linspace(-6, 6, 241)
_RANKS = np.linspace(0.02, 0.98, 25)
_MOST_ANSWERS = 30  # of a labeller that names no class, each with an effect to learn
_MAIN_ANSWERS = 0.8  # the share of rows from which two answers are a yes and a no
_EXPLAINED = 0.8
_SAME_UNITS = 3  # deviations, or times the deviation, by which equal units may differ


@dataclass(frozen=True)
class Proxy:
    """A labeller. Each of its values has a vote, and predictors whose meaning is learnt."""

    feature: Feature
    values: np.ndarray  # increasing codes, with straight lines between them
    votes: np.ndarray  # (n_values, n_heads) scores
    predictors: np.ndarray  # (n_values, any)
    is_oriented: bool = True  # False if nothing but the data says which way it points

    def read(self, table: Table, role: str = "X") -> tuple[np.ndarray, np.ndarray]:
        """Each row's vote and predictors. A gap says nothing."""
        if self.feature.name not in table.columns:
            raise ValueError(f"{role} lacks the column {self.feature.name!r}.")
        codes = self.feature.read(table, role)
        known = np.hstack([self.votes, self.predictors])
        found = np.column_stack([np.interp(codes, self.values, column) for column in known.T])
        votes, predictors = np.hsplit(
            np.where(np.isnan(codes)[:, None], 0, found), self.votes.shape[1:]
        )
        return votes, predictors


def learn_proxies(
    names: Sequence[str], table: Table, sample: Sample, ask_labels: bool = True
) -> tuple[Proxy, ...]:
    """Labellers that all point the same way.

    They are turned to agree with each other. The labels decide only which way all of them
    point, so that many useless labellers cannot each be turned to suit the labels.
    """
    proxies = [_learn(name, table, sample) for name in names]
    free = np.array([not proxy.is_oriented for proxy in proxies], bool)
    if not free.any():
        return tuple(proxies)
    votes = np.hstack([proxy.read(table)[0] for proxy in proxies])
    votes -= votes.mean(axis=0)
    signs = np.where(np.linalg.eigh(votes.T @ votes)[1][:, -1] < 0, -1, 1)
    guide = (
        votes[:, ~free].sum(axis=1)
        if not free.all() or not ask_labels
        else sample.weights * sample.y
    )
    agreement = (guide if guide.any() else votes.sum(axis=1)) @ (votes * signs)[:, free].sum(
        axis=1
    )
    signs *= 1 if agreement >= 0 else -1
    return tuple(
        proxy if proxy.is_oriented else replace(proxy, votes=sign * proxy.votes)
        for proxy, sign in zip(proxies, signs, strict=True)
    )


def class_named(answer: Any, outcome: Outcome) -> int | None:
    """The number of the class that an answer names, if any."""
    names = [fold(as_text(c)) for c in outcome.classes.tolist()]
    text = fold(as_text(answer))
    synonyms = next((words for words in (YES, NO) if text in words and len(names) == 2), ())
    return next((names.index(word) for word in (text, *synonyms) if word in names), None)


def _learn(name: str, table: Table, sample: Sample) -> Proxy:
    outcome = sample.outcome
    kind = kind_of(table.columns[name])
    if kind not in ("number", "category", None):
        raise ValueError(f"The labeller {name!r} holds {kind}s, not labels or numbers.")
    if kind == "number" and not _are_answers(table.factors(name)[0], outcome):
        return _from_numbers(Feature(name, "number"), table, sample)
    spellings, numbers = table.factors(name)
    texts = np.array([*map(as_text, spellings), None], object)[numbers]
    answers = Table({name: texts}, table.n_rows)
    found = learn_feature(name, answers, Sample.simple(outcome, sample.y), "X", FEWEST_ROWS)
    common = found.levels[:_MOST_ANSWERS] if isinstance(found, Feature) else ()
    # Answers that name a class count even if they are rare, or have yet to be seen.
    known = [*map(as_text, outcome.classes.tolist()), *(YES + NO) * isinstance(outcome, Binary)]
    levels = (
        *common,
        *{fold(a): a for a in known if fold(a) not in map(fold, common)}.values(),
    )
    return _from_answers(
        Feature(name, "category", True, levels, True), len(common), answers, outcome
    )


def _are_answers(distinct: list[float], outcome: Outcome) -> bool:
    """Numbers that name classes, but for a code such as -1 for no opinion."""
    strays = sum(class_named(value, outcome) is None for value in distinct)
    return strays <= 1 and strays < len(distinct)


def _from_answers(feature: Feature, n_common: int, table: Table, outcome: Outcome) -> Proxy:
    named = [class_named(level, outcome) for level in feature.levels]
    codes = feature.read(table, "X")
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(named) + 1)
    is_oriented = any(
        number is not None and count for number, count in zip(named, counts, strict=False)
    )
    if (
        not is_oriented
        and isinstance(outcome, Binary)
        and counts[:2].sum() >= _MAIN_ANSWERS * counts.sum()
    ):
        named[: min(n_common, 2)] = [1, 0][:n_common]
    votes = np.zeros((len(named) + 1, outcome.n_heads))
    for code, number in enumerate(named):
        if number is not None:
            odds = _LABEL_ODDS * max(outcome.n_heads - 1, 1)
            votes[code] = np.log(odds) * (
                2 * number - 1 if outcome.n_heads == 1 else np.eye(outcome.n_heads)[number]
            )
    others = [code for code in range(n_common) if named[code] is None]
    predictors = np.eye(len(votes))[:, others]
    return Proxy(
        feature,
        np.arange(len(votes), dtype=float),
        votes,
        predictors,
        is_oriented or outcome.n_heads > 1,
    )


def _from_numbers(feature: Feature, table: Table, sample: Sample) -> Proxy:
    outcome = sample.outcome
    codes = feature.read(table, "X")
    present = codes[~np.isnan(codes)]
    distinct = np.unique(present)
    if isinstance(outcome, Number):
        own = Number.learn(present)
        values = np.unique(own.decode(own.confine(own.mean(_LOGITS[:, None]))))
        scores, is_oriented = rescale(
            values, own.link(own.response(values))[:, 0], codes, sample
        )
        return Proxy(feature, values, scores[:, None], np.zeros((len(values), 0)), is_oriented)
    if len(distinct) == 2 and not 0 < distinct[0] < distinct[1] < 1:
        values = distinct
        scores = np.log(_LABEL_ODDS) * np.array([-1, 1])
    elif len(distinct) > 1 and distinct[0] >= 0 and distinct[-1] <= 1:
        values = expit(_LOGITS)
        scores = _LOGITS
    else:
        values, firsts = np.unique(smooth_quantiles(present, _RANKS), return_index=True)
        scores = logit(np.add.reduceat(_RANKS, firsts) / np.diff(firsts, append=len(_RANKS)))
        scores = scores if len(distinct) > 1 else np.log([_LABEL_ODDS])
    if outcome.n_heads > 1:  # One number cannot say which of several classes it favours.
        return Proxy(
            feature, values, np.zeros((len(values), outcome.n_heads)), scores[:, None] / 2
        )
    return Proxy(feature, values, scores[:, None], np.zeros((len(values), 0)), False)


def rescale(
    values: np.ndarray, own_scores: np.ndarray, guesses: np.ndarray, sample: Sample
) -> tuple[np.ndarray, bool]:
    """Increasing `values` as scores of the sample's number, and whether they are in its units.

    `guesses` holds the value of each row, or NaN. In other units, the labels may be linear in
    the values, or their scores linear in `own_scores`: the better fit of the two is taken.
    """
    outcome = sample.outcome
    known = ~np.isnan(guesses)
    guesses = guesses[known]
    labels = outcome.decode(outcome.response(sample.y[known]))
    if len(labels) < FEWEST_ROWS or _same_units(guesses, labels):
        return outcome.link(outcome.response(values))[:, 0], True

    def standardised(scale: np.ndarray) -> np.ndarray:
        seen = np.interp(guesses, values, scale)
        sign = 1 if (seen - seen.mean()) @ labels >= 0 else -1
        return sign * (scale - seen.mean()) / (seen.std() or 1)

    def misfit(scores: np.ndarray) -> float:
        fitted = outcome.mean(np.interp(guesses, values, scores)[:, None])[:, 0]
        line = np.column_stack([np.ones(len(labels)), fitted])
        return float(np.square(labels - line @ np.linalg.lstsq(line, labels)[0]).sum())

    response = outcome.response(labels)
    spread = response.std() / np.sqrt(outcome.curvature(response.mean(axis=0)[None])[0])
    in_link = sample.baseline + min(spread, 1) * standardised(own_scores)
    # Shrunk, since guesses explain only part of the labels and a mean must stay above 0.
    in_mean = labels.mean() + _EXPLAINED * labels.std() * standardised(values)
    return min(in_link, outcome.link(outcome.response(in_mean))[:, 0], key=misfit), False


def _same_units(guesses: np.ndarray, labels: np.ndarray) -> bool:
    """Good guesses vary less than the labels, and poor ones much less."""
    shift, ratio = np.array([abs(guesses.mean() - labels.mean()), guesses.std()]) / (
        labels.std() or 1
    )
    return bool(shift < _SAME_UNITS and 1 / _SAME_UNITS**2 < ratio < _SAME_UNITS)
