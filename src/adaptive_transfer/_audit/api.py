"""The steps of an audit."""

from collections.abc import Sequence
from typing import Any

from .._estimators.base import draw_seed
from .._threads import serial_blas
from .evidence import gather_evidence
from .fitted import Fitted
from .inputs import Request, check_input
from .predictions import predict_each_row
from .result import Audit
from .selection import infer_selection
from .summary import summarize


def audit(
    table: Any,
    label: str,
    cheap: str | Sequence[str],
    *,
    by: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    outcome: str | None = None,
    classes: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Audit:
    """Estimate a table's true rates or mean, judge its cheap labels and fill in the rest.

    A model predicts the true label from the cheap ones and the other columns. Its errors
    on checked rows that it has not seen correct the estimates, so the 95% intervals do not
    rely on the model being right. They are about this table, not a wider population.

    Parameters
    ----------
    table : dataframe or dict of columns
        Every column without another role is a feature, text and embeddings included.
    label : str
        The column of true labels, with a gap where nobody checked.
    cheap : str or list of str
        The columns of cheap labels or scores. A gap, or an answer that names no class,
        is an abstention.
    by : str, optional
        A column whose values each get figures of their own.
    weight : str, optional
        A column with 1 / the chance that a row was checked, on any scale. Without it, the
        figures are adjusted if the checked rows are unusual in `cheap` or `by`.
    group : str, optional
        A column of ids, such as patients, whose rows are not independent.
    outcome : {"classes", "number"}, optional
        What the label is. By default that is told from its values.
    classes : list, optional
        Every class, where the true labels may not show them all.
    random_state : int, RandomState or None, default=None
        Seeds the folds and the learners.
    n_jobs : int or None, default=None
        Threads. None means 1, and -1 means every core.

    Examples
    --------
    >>> table = {"rule": [1, 0, 0, 0] * 100, "human": [1, 0, 0, 0] * 10 + [None] * 360}
    >>> result = audit(table, label="human", cheap="rule", random_state=0)
    >>> round(result.to_dict()["rates"][1]["estimate"], 2)
    0.25
    >>> result.labels[-4:]
    array([1, 0, 0, 0])
    """
    seed = draw_seed(random_state)
    request = Request(
        label=label,
        cheap=cheap,
        by=by,
        weight=weight,
        group=group,
        outcome=outcome,
        classes=classes,
    )
    with serial_blas():
        data = check_input(table, request)
        selection = infer_selection(data)
        evidence = gather_evidence(data, seed, n_jobs)
        expected = predict_each_row(evidence, data, selection.census, seed, n_jobs)
        fitted = Fitted(data, selection, expected)
        return Audit(summarize(fitted), fitted)
