"""From batches of new rows to the plain data of an evaluation."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._data.features import learn_feature
from .._data.proxy import class_named
from .._data.sample import Sample
from .._data.summaries import FEWEST_ROWS
from .._data.table import Table, as_text, factorize, is_missing
from .._inference.metrics import Predictions, measure
from .._inference.subgroups import MOST_VALUES, describe_subgroups, summarize_subgroups
from .._outcomes import Binary, Number, Outcome
from .._report.assessment import Assessment, Finding, can_judge
from .._report.performance import describe_outcome, performance
from .columns import about_drift, about_unusual, find_drift
from .evaluation import Evaluation
from .holding import about_level, about_loss
from .reservoir import Reservoir

# Past these a uniform sample stands for all rows. Its error is far below that of the fit.
_MOST_PREDICTIONS = 1_000_000
_MOST_ROWS = 20_000
_MOST_CELLS = 2_000_000
_FEWEST_LABELS = 2


class Evaluator:
    """Takes batches of rows with the model's means for them, in bounded memory."""

    def __init__(
        self,
        model: Any,
        assessment: Assessment,
        positive: int | None,
        threshold: float,
        by: str | None,
        n_jobs: int | None,
    ) -> None:
        self._model = model
        self._assessment = assessment
        self._n_jobs = n_jobs
        self._positive = (
            1 if positive is None or not isinstance(model.outcome, Binary) else positive
        )
        self._threshold = threshold
        self._by = by
        self._has_labels = False
        wide = [f for encoder in model.encoders for f in encoder.wide if f.kind == "vector"]
        width = len(model.columns) + sum(len(feature.centre) for feature in wide)
        self._features = Reservoir(min(_MOST_ROWS, _MOST_CELLS // max(width, 1)))
        self._labelled = Reservoir(_MOST_PREDICTIONS // model.outcome.n_heads)

    def add(
        self, table: Table, means: np.ndarray, labels: np.ndarray | None, by: np.ndarray | None
    ) -> None:
        """A row whose label is a gap counts for drift alone."""
        self._features.add(table.columns, table.n_rows)
        if labels is not None:
            self._has_labels = True
            y = _encode(self._model.outcome, labels)
            columns = {"y": y, "means": means} | ({} if by is None else {"by": by})
            known = ~np.isnan(y)
            self._labelled.add({k: v[known] for k, v in columns.items()}, int(known.sum()))

    def finish(self) -> Evaluation:
        model = self._model
        assessment = self._assessment
        outcome = self._model.outcome
        if not self._features.n_seen:
            raise ValueError("There are no rows to evaluate.")
        columns = self._features.sample()
        table = Table(columns, next(iter(columns.values())).shape[0] if columns else 0)
        drift = find_drift(model, assessment, table, self._positive, self._n_jobs)
        drifted = [entry for entry in drift if entry["drifted"]]
        steady = [entry["column"] for entry in drift if not entry["drifted"]]
        checks: dict[str, list[Finding]] = {}
        data = self._measure(checks) if self._has_labels else {}
        if drift:
            checks["drift"] = [about_drift(e, isinstance(outcome, Number)) for e in drifted]
            checks["unusual values"] = about_unusual(model, table.only(steady))
        return Evaluation(
            {
                "estimator": assessment.estimator,
                **describe_outcome(outcome, self._positive, self._threshold),
                "rows": self._features.n_seen,
                "labelled_rows": self._labelled.n_seen,
                **data,
                "drift": drift,
                "findings": [f.to_dict() for found in checks.values() for f in found],
                "checks": list(checks),
                "notes": self._notes([entry["column"] for entry in drift], "worse" in checks),
            }
        )

    def _measure(self, checks: dict[str, list[Finding]]) -> dict[str, Any]:
        """The figures that need labels. The checks that can be made are added to `checks`."""
        assessment = self._assessment
        outcome = self._model.outcome
        rows = self._labelled.sample()
        new = expected = None
        if len(rows["y"]) >= _FEWEST_LABELS:
            new = Predictions(rows["means"], Sample.simple(outcome, rows["y"]), self._threshold)
            new = new.oriented(self._positive)
        if assessment.held_out:
            expected = assessment.predictions("model", self._threshold).oriented(self._positive)
        if (
            new
            and expected
            and len(new.means) >= 4 * FEWEST_ROWS
            and can_judge(expected.sample)
        ):
            checks["worse"] = about_loss(new, expected)
            checks["miscalibrated"] = about_level(new, expected)
        return {
            "measured_rows": len(rows["y"]),
            **performance(outcome, new),
            "expected": measure(expected) if expected else None,
            "by": self._by,
            "subgroups": self._subgroups(rows["by"], new)
            if new and self._by is not None
            else [],
        }

    def _subgroups(self, values: np.ndarray, new: Predictions) -> list[dict[str, Any]]:
        name = str(self._by)
        if values.dtype == object and len(factorize(values)[0]) > MOST_VALUES:
            with suppress(ValueError):  # A file's column that no model reads comes as text.
                values = values.astype(float)
        table = Table({name: values}, len(values))
        feature = learn_feature(name, table, new.sample, "X", FEWEST_ROWS)
        if isinstance(feature, str):
            raise ValueError(f"There are no subgroups of {name!r}: it {feature}.")
        summary = summarize_subgroups(feature, feature.read(table, "X"), new)
        return describe_subgroups(summary, new.sample.outcome, 1)

    def _notes(self, compared: list[str], is_judged: bool) -> list[str]:
        """What could not be checked."""
        assessment = self._assessment
        notes = []
        others = [name for name in self._model.columns if name not in compared]
        if assessment.is_version_1:
            notes.append(
                "This model was fitted by a version before 0.3, so its file lacks the "
                "summaries of columns that a check of drift needs. Fit it again for that."
            )
        elif others:
            shown = ", ".join(map(repr, others[:10])) + " and more" * (len(others) > 10)
            notes.append(
                f"Drift was not checked in {shown}. The check leaves out times, text, vectors, "
                "and columns that hardly varied in the fit."
            )
        if not len(assessment.sample.rows):
            notes.append(
                "This model has had no true labels, so it lacks expected figures, and columns "
                "are compared with those of its source."
            )
        elif self._has_labels and not is_judged:
            notes.append("There are too few labels, now or in the fit, to compare the two.")
        if len(np.unique(assessment.sample.weights[assessment.sample.rows])) > 1:
            notes.append(
                "The fit had sampling weights, but the new rows are taken as a uniform sample. "
                "If they were chosen by a score or a cheap label, the comparison does not hold."
            )
        return notes


def _encode(outcome: Outcome, labels: np.ndarray) -> np.ndarray:
    """The labels as `y`, with NaN for a gap."""
    if isinstance(outcome, Number):
        try:
            y = np.array(
                [np.nan if is_missing(v) else v for v in labels]
                if labels.dtype == object
                else labels,
                float,
            )
        except (TypeError, ValueError):
            raise ValueError(
                "The model predicts a number, so the labels must be numbers."
            ) from None
        if np.isinf(y).any():
            raise ValueError("The labels hold an infinite value.")
        return y
    distinct, numbers = factorize(labels)
    exact = {label: number for number, label in enumerate(outcome.classes.tolist())}
    codes = [
        np.nan if is_missing(v) else exact.get(v, class_named(v, outcome)) for v in distinct
    ]
    if None in codes:
        raise ValueError(
            f"The label {as_text(distinct[codes.index(None)])!r} is not one of the model's "
            f"classes, {outcome.classes.tolist()[:20]}."
        )
    return np.array([*codes, np.nan], float)[numbers]
