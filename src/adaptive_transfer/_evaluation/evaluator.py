"""From batches of new rows to the plain data of an evaluation."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._data.features import learn_feature
from .._data.table import Table, factorize, groups_of, spelled
from .._data.vectors import check_weights, rescaled
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS
from .._labels.truth import is_given
from .._outcomes import Predictions
from .._people.belonging import comparable, compared_part, find_belonging
from .._report.assessment import Assessment, Finding, can_judge
from .._report.joins import describe_joins
from .._report.performance import describe_outcome, performance
from .._report.subgroups import MOST_VALUES, describe_subgroups, summarize_subgroups
from .._strings import listed
from .columns import about_drift, about_unusual, compared_inputs, find_drift
from .evaluation import Evaluation
from .labelled import Batch, LabelledRows, Measured
from .reservoir import Reservoir
from .status import Status, judge

# Past these a uniform sample stands for all rows. Its error is far below that of the fit.

_MOST_ROWS = 20_000
_MOST_CELLS = 2_000_000
_FEWEST_LABELS = 2
_FEWEST_TO_JUDGE = 20


class Evaluator:
    """Takes batches of rows with the model's means for them, in bounded memory."""

    def __init__(
        self,
        model: Any,
        assessment: Assessment,
        by: str | None,
        n_jobs: int | None,
    ) -> None:
        self._model = model
        self._assessment = assessment
        self._n_jobs = n_jobs
        self._outcome = assessment.outcome
        self._by = by
        self._has_labels = False
        self._readings: dict[str, dict[str, Any]] = {}
        wide = [f for encoder in model.encoders for f in encoder.wide if f.kind == "vector"]
        width = len(model.columns) + sum(len(feature.centre) for feature in wide)
        self._features = Reservoir(min(_MOST_ROWS, _MOST_CELLS // max(width, 1)))
        self._sampling = Reservoir(self._features.size)  # It keeps the same rows.
        self._labelled = LabelledRows(model, self._outcome, width)
        self._is_weighted = False
        self._n_blank = 0  # weights,
        self._n_unlabelled = 0  # and rows that may have one

    def add(self, batch: Batch) -> None:
        """A row whose label is a gap counts for drift alone, and needs no weight."""
        table = compared_part(batch.table, self._model, also=self._model.columns)
        is_known = np.zeros(table.n_rows, bool)
        if batch.labels is not None:
            is_known = is_given(batch.labels, self._outcome.classes)
        weights = np.ones(table.n_rows)
        if batch.weights is not None:
            self._is_weighted = True
            weights = check_weights(batch.weights, "sample_weight", table.n_rows, "X", is_known)
            self._n_blank += np.isnan(weights).sum()
            self._n_unlabelled += (~is_known).sum()
        rows = np.flatnonzero(weights)
        table = table if weights.all() else table.take(rows)
        sampling = {"weights": weights[rows]}
        if batch.groups is not None:
            sampling["groups"] = spelled(batch.groups[rows])
        self._features.add(table.columns, table.n_rows)
        self._sampling.add(sampling, table.n_rows)
        for labeller in self._model.labellers:
            earlier = self._readings.get(labeller.name, {"abstentions": 0})
            self._readings[labeller.name] = labeller.reading(table) | {"kind": "proxy"}
            self._readings[labeller.name]["abstentions"] += earlier["abstentions"]
        if batch.labels is not None:
            self._has_labels = True
            self._labelled.add(batch, weights, is_known & (weights != 0))

    def finish(self) -> Evaluation:
        model = self._model
        assessment = self._assessment
        outcome = self._outcome
        if not self._features.n_seen:
            why = ": every weight is zero" * self._is_weighted
            raise ValueError(f"There are no rows to evaluate{why}.")
        if 0 < self._n_blank < self._n_unlabelled:
            raise ValueError(
                f"{self._n_blank:,} of the {self._n_unlabelled:,} rows without a label have no "
                "weight. Give a weight to all of them, or to none."
            )
        weights = self._sampling.sample()["weights"]
        table = Table(self._features.sample(), len(weights))
        measured = self._labelled.finish() if self._has_labels else None
        people = self._people(table, measured)
        table = table.only(model.columns)
        # If only the labelled rows have weights, all the rows are the population.
        weights = np.ones(len(weights)) if self._n_blank else rescaled(weights)
        sampling = Sampling.uniform(table.n_rows).with_weights(weights)
        if np.ptp(weights):
            table = table.take(sampling.draw(table.n_rows))
        size = sampling.size * len(np.unique(people)) / len(people)
        drift = find_drift(model, assessment, table, size, self._n_jobs)
        drifted = [entry for entry in drift if entry["drifted"]]
        inputs = compared_inputs(model, assessment)
        steady = [each for each in inputs if all(e["column"] != each.name for e in drifted)]
        checks: dict[str, list[Finding]] = {}
        data = self._measure(measured, checks) if measured else {}
        if inputs:
            checks["drift"] = [about_drift(e, outcome) for e in drifted]
            checks["unusual values"] = about_unusual(steady, table, size)
        return Evaluation(
            {
                "status": "unknown",
                "cause": None,
                "doubts": [],
                "estimator": assessment.estimator,
                **describe_outcome(outcome),
                "rows": self._features.n_seen,
                "labelled_rows": self._labelled.n_seen,
                **data,
                "readings": list(self._readings.values()),
                "joined": describe_joins(measured.joined if measured else (), ["rows"]),
                "drift": drift,
                "findings": [f.to_dict() for found in checks.values() for f in found],
                "checks": list(checks),
                "notes": self._notes(
                    [each.name for each in inputs if each.is_typical],
                    "worse" in checks,
                ),
            },
            outcome,
        )

    def _people(self, table: Table, measured: Measured | None) -> np.ndarray:
        """Of the rows that are tested for drift, or of all if they are known already."""
        if measured and len(measured.predictions.means) == self._features.n_seen:
            return measured.predictions.sample.people
        given = Table(self._sampling.sample(), table.n_rows)
        groups = groups_of(given, "groups") if "groups" in given.columns else None
        return find_belonging([comparable(table, self._model)], [groups]).people

    def _measure(self, measured: Measured, checks: dict[str, list[Finding]]) -> dict[str, Any]:
        """The figures that need labels. The checks that can be made are added to `checks`."""
        assessment = self._assessment
        outcome = self._outcome
        n_rows = len(measured.predictions.means)
        new = measured.predictions if n_rows >= _FEWEST_LABELS else None
        expected = assessment.predictions() if assessment.held_out else None
        status = Status("unknown", None, [])
        if new and new.sample.size >= _FEWEST_TO_JUDGE:
            fit = expected if expected and can_judge(expected.sample) else None
            status, found = judge(new, fit)
            checks |= found
        return {
            **status._asdict(),
            "measured_rows": n_rows,
            **performance(outcome, new),
            "expected": expected.measure() if expected else None,
            "by": self._by,
            "subgroups": self._subgroups(measured.by, new)
            if new and measured.by is not None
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
        return describe_subgroups(summary, new.outcome)

    def _notes(self, compared: list[str], is_judged: bool) -> list[str]:
        """What could not be checked."""
        assessment = self._assessment
        notes = list(assessment.notes)
        others = [name for name in self._model.columns if name not in compared]
        if others:
            notes.append(
                f"Drift was not checked in {listed(others)}. The check leaves out times, and "
                "columns of which the model has no summary."
            )
        if not len(assessment.sample.rows):
            notes.append(
                "This model has had no true labels, so it lacks expected figures, and columns "
                "are compared with those of its source."
            )
        elif self._has_labels and not is_judged:
            notes.append("There are too few labels, now or in the fit, to compare the two.")
        if not self._labelled.are_compared:
            notes.append("Among so many labelled rows, copies were not looked for.")
        was_weighted = len(np.unique(assessment.sample.weights[assessment.sample.rows])) > 1
        if was_weighted and not self._is_weighted:
            notes.append(
                "The fit had sampling weights, but the new rows are taken as a uniform sample. "
                "If they were chosen by a score or a cheap label, give their weights."
            )
        return notes
