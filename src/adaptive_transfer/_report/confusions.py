"""The map for several classes: what the truth is, given what the source says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._inference.summaries import are_enough
from .._outcomes import Sample
from .assessment import MapCell, Relation
from .mapping import STRONG_EVIDENCE

_PRIOR_ROWS = 4.0  # the weight of a Dirichlet prior for the true class
_ENOUGH_TO_DISMISS = 200  # rows. With fewer, the evidence favours the simpler table anyway.
_MOST_TRUTHS = 3  # that are named for one answer


def map_confusions(
    name: str, answers: Sequence[Any], says: np.ndarray, sample: Sample
) -> MapCell:
    """`says` is the number of the source's likeliest answer for each row.

    It has one cell. Among rows with one answer the truth depends on every strong predictor,
    so splits would part even a population from itself.
    """
    says = says[sample.rows]
    sample = sample.take(sample.rows)
    truths = sample.response * sample.counts[:, None]
    whole = truths.sum(axis=0)
    tables = {answer: says == answer for answer in np.unique(says)}
    apart = sum(_evidence(truths[rows].sum(axis=0), _prior(whole)) for rows in tables.values())
    evidence = apart - _evidence(whole, _prior(whole))
    relation: Relation = "follows" if evidence > STRONG_EVIDENCE else "unclear"
    if evidence < -STRONG_EVIDENCE and whole.sum() >= _ENOUGH_TO_DISMISS:
        relation = "useless"
    confusions = tuple(
        _confusion(answers[answer], sample.take(rows))
        for answer, rows in tables.items()
        if are_enough(sample.people[rows])
    )
    return MapCell(
        conditions=(),
        n_rows=len(says),
        source=name,
        relation=relation,
        reads="classes",
        confusions=confusions,
    )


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
