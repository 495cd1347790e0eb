"""The parts of an assessment that every estimator records alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import __version__
from .._data.features import Feature
from .._data.sample import Sample
from .._data.summaries import FEWEST_ROWS, Profile
from .._inference.subgroups import summarize_subgroups
from .assessment import Assessment, measured_rows
from .baselines import FITTED_BASELINES, condense

Columns = Sequence[tuple[Feature, np.ndarray]]  # each with its codes


def describe_model(model: Any, seed: int | None, **more: Any) -> dict[str, Any]:
    columns = dict(model.columns)
    left_out = dict(model.encoder.left_out)
    return {
        "version": __version__,
        "seed": seed,
        "columns": columns,
        "left_out": left_out,
        **more,
    }


def profiles_of(columns: Columns, sample: Sample) -> dict[str, Profile]:
    """How the target's rows alone are distributed in each column."""
    return {
        feature.name: Profile.of(
            codes[sample.rows],
            sample.weights[sample.rows],
            sample.size,
            len(feature.levels) + 1 if feature.kind == "category" else 0,
        )
        for feature, codes in columns
        if (~np.isnan(codes[sample.rows])).sum() >= FEWEST_ROWS
    }


def with_summaries(assessment: Assessment, columns: Columns) -> Assessment:
    """Add all that a report will need once the rows are gone."""
    if not assessment.held_out:
        return assessment
    rows = measured_rows(assessment.sample, assessment.held_out["model"])
    model = assessment.predictions()
    return replace(
        assessment,
        condensed={
            name: condense(name, assessment.predictions(name))
            for name in assessment.held_out
            if name not in ("model", *FITTED_BASELINES)
        },
        subgroups={f.name: summarize_subgroups(f, codes[rows], model) for f, codes in columns},
    )
