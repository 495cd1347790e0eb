"""The parts of an assessment that every estimator records alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._data.features import Feature
from .._people.belonging import Joined, id_columns
from .assessment import Assessment
from .baselines import FITTED_BASELINES, condense
from .subgroups import summarize_subgroups

Columns = Sequence[tuple[Feature, np.ndarray]]  # each with its codes


class Origin(NamedTuple):
    """What a reader needs to repeat a fit."""

    estimator: str
    seed: int | None


def describe_model(
    model: Any, seed: int | None, joined: Joined, unused: Sequence[str] = ()
) -> dict[str, Any]:
    return {
        "version": __version__,
        "seed": seed,
        "columns": dict(model.columns),
        "left_out": dict(model.encoder.left_out),
        "proxies": tuple(labeller.name for labeller in model.labellers),
        "grouped_by": next(iter(id_columns([j for j in joined if j["within"][0]])), None),
        "unused": tuple(unused),
    }


def with_summaries(
    assessment: Assessment, columns: Columns, only_ranks: Collection[str] = ()
) -> Assessment:
    """Add all that a report will need once the rows are gone.

    The baselines in `only_ranks` are scores on a scale of their own.
    """
    if not assessment.held_out:
        return assessment
    rows = assessment.measured_rows
    model = assessment.predictions()
    return replace(
        assessment,
        condensed={
            name: condense(name, assessment.predictions(name), name in only_ranks)
            for name in assessment.held_out
            if name not in ("model", *FITTED_BASELINES)
        },
        subgroups={f.name: summarize_subgroups(f, codes[rows], model) for f, codes in columns},
    )
