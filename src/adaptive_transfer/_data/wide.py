"""Columns that stand for many numbers: text, vectors and sparse matrices.

Each becomes a block of a linear model, scaled so that a typical row has length 1.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._inference.summaries import FEWEST_ROWS, Profile, are_enough, count_groups
from .features import TOO_THIN, refuse_huge
from .likeness import MOST_GAUGED, gauged
from .ngrams import TextFeature
from .plane import Plane
from .table import Kind, Table, gaps, kind_of
from .written import parse


@dataclass(frozen=True)
class VectorFeature:
    """An embedding. Its dimensions keep their relative sizes, and a gap is the centre."""

    name: str
    centre: np.ndarray  # NaN for a dimension that too few people fill, which is not read
    scale: float
    plane: Plane | None = None
    profile: Profile | None = None  # of `likeness`

    kind = "vector"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "VectorFeature | str":
        vectors = table.columns[name]
        refuse_huge(vectors, f"Column {name!r}")
        whole = ~np.isnan(vectors).any(axis=1)
        if not are_enough(people[whole]):
            return TOO_THIN
        vectors = vectors[whole]
        owners = people[whole]
        is_shared = np.array([are_enough(owners[is_set]) for is_set in (vectors != 0).T])
        feature = cls(
            name,
            centre=np.where(is_shared, vectors.mean(axis=0), np.nan),
            scale=np.sqrt(vectors.var(axis=0)[is_shared].sum()) or 1.0,
        )
        return feature._with_plane(table, people, whole)

    def _with_plane(
        self, table: Table, people: np.ndarray, whole: np.ndarray
    ) -> "VectorFeature":
        """From half of the people, so that the others are as new rows to them."""
        is_first_half = np.unique(people, return_inverse=True)[1] % 2 == 0
        if not all(
            are_enough(people[whole & half]) for half in (is_first_half, ~is_first_half)
        ):
            return self
        rows = np.flatnonzero(whole & is_first_half)[:: table.n_rows // MOST_GAUGED + 1]
        block = self.encode(table.only([self.name]).take(rows), "X")
        feature = replace(self, plane=Plane.learn(block, people[rows]))
        return gauged(feature, table, people, np.flatnonzero(~is_first_half))

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """From 0 to 1, by how near each vector is to the plane; or NaN."""
        assert self.plane
        vectors = self._read(table, role)
        found = 1 / (1 + self.plane.distances(self._scaled(vectors)))
        return np.where(np.isnan(vectors).all(axis=1), np.nan, found)

    def encode(self, table: Table, role: str) -> np.ndarray:
        return self._scaled(self._read(table, role))

    def _scaled(self, vectors: np.ndarray) -> np.ndarray:
        return np.nan_to_num((vectors - self.centre) / self.scale, copy=False)

    def _read(self, table: Table, role: str) -> np.ndarray:
        vectors = table.columns[self.name]
        if kind_of(vectors) == "category":
            vectors = parse(table, self.name, "vector", role)
        if gaps(vectors).all():
            return np.full((len(vectors), len(self.centre)), np.nan)
        if vectors.shape[1:] != self.centre.shape:
            raise ValueError(
                f"Column {self.name!r} of {role} should hold lists of "
                f"{len(self.centre)} numbers."
            )
        refuse_huge(vectors, f"Column {self.name!r} of {role}")
        return vectors


@dataclass(frozen=True)
class SparseFeature:
    """The columns of a sparse matrix that several people fill."""

    name: str
    columns: np.ndarray
    scales: np.ndarray
    profile: Profile | None = None  # of `likeness`

    kind = "sparse"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "SparseFeature | str":
        matrix = table.columns[name]
        rows, columns = matrix.nonzero()
        kept = np.flatnonzero(
            count_groups(columns, people[rows], matrix.shape[1]) >= FEWEST_ROWS
        )
        if not len(kept):
            return TOO_THIN
        squares = matrix.power(2).sum(axis=0)[kept]
        # Weights such as TF-IDF keep their relative sizes, but large units must not dominate.
        sizes = np.maximum(np.sqrt(squares / np.bincount(columns)[kept]), 1)
        scales = sizes * np.sqrt((squares / sizes**2).sum() / matrix.shape[0])
        return gauged(cls(name, kept, scales), table, people, np.arange(table.n_rows))

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """The share of each row's entries that it reads."""
        matrix = table.columns[self.name]
        return np.diff(matrix[:, self.columns].indptr) / np.diff(matrix.indptr).clip(1)

    def encode(self, table: Table, role: str) -> Any:
        block = table.columns[self.name][:, self.columns]
        block.data /= self.scales[block.indices]
        return block


WideFeature = TextFeature | VectorFeature | SparseFeature

WIDE_LEARNERS: dict[Kind | None, Callable[[str, Table, np.ndarray], WideFeature | str]] = {
    "text": TextFeature.learn,
    "vector": VectorFeature.learn,
    "sparse": SparseFeature.learn,
}


def side_by_side(blocks: Iterable[Any]) -> Any:
    """One matrix, which is sparse if any block is."""
    blocks = list(blocks)
    if len(blocks) == 1:
        return blocks[0]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks], "csr")
