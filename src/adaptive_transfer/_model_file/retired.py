"""What only files of format 1 need. No fit makes any of these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._data.encoder import Rows
from .._learners.distances import nearest
from .._outcomes import Opinion, Outcome
from .._report.assessment import Assessment, can_judge
from .._report.association import find_relevance
from .._report.summary import gain_over
from .._source.neighbors import Neighbors
from .._target.correction import Basis
from .._target.mixture import Candidate, Mixture

_NOTE = (
    "This model was fitted by a version before 0.3. Its file holds the source's score of each "
    "target row, and any proxy column is in both of the models that its gain compares. It has "
    "no importances, subgroups or summaries for a check of drift. Fit it again for those."
)


@dataclass(frozen=True)
class SourceRowsKept(Neighbors):
    """Neighbours that are single rows, at exact distances."""

    def find(self, design: np.ndarray) -> np.ndarray:
        points = (design * self.stretch)[:, self.stretch > 0]
        measure = partial(cdist, XB=self.centres, metric="sqeuclidean")
        return nearest(points, self.centres, self.counts[-1], measure)


@dataclass(frozen=True)
class BasisOfRows(Basis):
    """Its landmarks are target rows, at exact distances."""

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        return cdist(points, self.landmarks, "sqeuclidean")


@dataclass(frozen=True)
class MixtureSum:
    """A mixture whose candidates had several bases. The weights of all parts sum to 1."""

    parts: tuple[Mixture, ...]

    @property
    def outcome(self) -> Outcome:
        return self.parts[0].outcome

    @property
    def candidates(self) -> list[Candidate]:
        return [candidate for part in self.parts for candidate in part.candidates]

    @property
    def weights(self) -> np.ndarray:
        return np.concatenate([part.weights for part in self.parts])

    def means(self, rows: Rows, opinions: Sequence[Opinion], n_jobs: int | None) -> np.ndarray:
        return np.asarray(sum(part.means(rows, opinions, n_jobs) for part in self.parts))


def first_assessment(assessment: Assessment, without: dict[str, np.ndarray]) -> Assessment:
    """`without` holds the held-out means of the model less each of several sources."""
    gains = []
    for name, means in without.items():
        rivals = replace(assessment, held_out=assessment.held_out | {"rival": means})
        gains.append({"name": name, "kind": "source", "gain": gain_over(rivals, "rival")})
    about: dict[str, Any] = {
        "version": "before 0.3",
        "seed": None,
        "columns": {},
        "left_out": {},
    }
    return replace(
        assessment,
        about=about | {"proxies": (), "grouped_by": None, "unused": ()},
        relevance=_relevance(assessment),
        gains=tuple(gains),
        notes=(_NOTE,),
    )


def _relevance(assessment: Assessment) -> str:
    """Without the features, a source that is reversed in part cannot be ruled out."""
    scores = assessment.held_out.get("source_only")
    if scores is None or not can_judge(assessment.sample):
        return "unclear"
    found = find_relevance([scores], assessment.sample, np.zeros((0, len(scores))), seed=0)
    return "related" if found == "related" else "unclear"
