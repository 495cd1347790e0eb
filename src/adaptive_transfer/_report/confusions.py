"""The map for several classes: what the truth is, given what the source says, and where."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._data.features import Feature
from .._data.partition import Cell
from .._inference.summaries import are_enough
from .._outcomes import Sample
from .assessment import MapCell, Relation
from .mapping import STRONG_EVIDENCE, grow_map, propose

_PRIOR_ROWS = 4.0  # the weight of a Dirichlet prior for the true class
_ENOUGH_TO_DISMISS = 200  # rows. With fewer, the evidence favours the simpler table anyway.
_MOST_TRUTHS = 3  # that are named for one answer


def map_confusions(
    codes: np.ndarray,
    name: str,
    answers: Sequence[Any],
    says: np.ndarray,
    sample: Sample,
    features: tuple[Feature, ...],
) -> tuple[MapCell, ...]:
    """`says` is the number of the source's likeliest answer for each row."""
    splits = propose(codes, features)
    rows = sample.rows
    splits = splits._replace(passes=splits.passes[:, rows])
    says = says[rows]
    counts = sample.counts[rows]
    sample = sample.take(rows)
    truths = sample.response * counts[:, None]

    def tables(inside: np.ndarray) -> list[np.ndarray]:
        return [inside & (says == answer) for answer in np.unique(says[inside])]

    def bayes_factors(inside: np.ndarray) -> np.ndarray:
        factors = np.zeros(len(splits.passes))
        for some in tables(inside):
            whole = truths[some].sum(axis=0)
            passing = splits.passes[:, some] @ truths[some]
            prior = _prior(whole)
            factors += _evidence(passing, prior) + _evidence(whole - passing, prior)
            factors -= _evidence(whole, prior)
        return factors

    def describe(cell: Cell, inside: np.ndarray) -> MapCell:
        whole = truths[inside].sum(axis=0)
        apart = sum(
            _evidence(truths[some].sum(axis=0), _prior(whole)) for some in tables(inside)
        )
        evidence = apart - _evidence(whole, _prior(whole))
        relation: Relation = "follows" if evidence > STRONG_EVIDENCE else "unclear"
        if evidence < -STRONG_EVIDENCE and whole.sum() >= _ENOUGH_TO_DISMISS:
            relation = "useless"
        confusions = tuple(
            _confusion(answers[says[some][0]], sample.take(some))
            for some in tables(inside)
            if are_enough(sample.people[some])
        )
        conditions = tuple(condition.describe(features) for condition in cell)
        return MapCell(
            conditions=conditions,
            n_rows=int(inside.sum()),
            source=name,
            relation=relation,
            reads="classes",
            confusions=confusions,
        )

    return grow_map(splits, sample.people, bayes_factors, describe)


def _prior(counts: np.ndarray) -> np.ndarray:
    smoothed = counts + 1 / len(counts)
    return _PRIOR_ROWS * smoothed / smoothed.sum()


def _evidence(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The log probability of labels with these counts, under a Dirichlet prior."""
    each = (gammaln(np.maximum(counts, 0) + prior) - gammaln(prior)).sum(axis=-1)
    return each - gammaln(counts.sum(axis=-1) + prior.sum()) + gammaln(prior.sum())


def _confusion(answer: Any, sample: Sample) -> dict[str, Any]:
    """The commonest true classes among the rows with one answer."""
    shares = sample.average(sample.outcome.observed(sample.y))
    classes = sample.outcome.levels
    common = [int(c) for c in np.argsort(-shares, kind="stable")[:_MOST_TRUTHS] if shares[c]]
    truths = tuple({"class": classes[c], "share": round(float(shares[c]), 4)} for c in common)
    return {"says": answer, "rows": len(sample.y), "truths": truths}
