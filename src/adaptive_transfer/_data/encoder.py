"""How a model reads a table."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS
from .._strings import fold
from .features import Feature, learn_feature
from .table import Kind, Table, kind_of
from .wide import WIDE_LEARNERS, WideFeature

SOURCE_ONLY = "is only in the source"


class Rows(NamedTuple):
    """A table, and what some encoder makes of it."""

    table: Table
    codes: np.ndarray  # (n_rows, n_features)
    blocks: tuple[Any, ...] = ()  # a matrix for each wide feature

    def take(self, rows: np.ndarray | slice) -> "Rows":
        """Without the table, which only the user's own estimator reads."""
        return Rows(Table({}, 0), self.codes[rows], tuple(block[rows] for block in self.blocks))


@dataclass(frozen=True)
class Encoder:
    """The columns of a table, and how each is read."""

    names: tuple[str, ...]  # every column, in the order given
    named: bool
    features: tuple[Feature, ...]
    left_out: dict[str, str]  # each unused column, with the reason
    wide: tuple[WideFeature, ...] = ()
    sparse_width: int = 0  # if the table is a sparse matrix

    @classmethod
    def learn(
        cls,
        table: Table,
        sample: Sampling,
        left_out: Mapping[str, str],
        prose: Collection[str] = (),
        role: str = "X",
        fewest: int = FEWEST_ROWS,
    ) -> "Encoder":
        """Describe the columns that are not `left_out`. A level needs `fewest` people."""
        if len(sample.rows) < sample.n_rows:
            table = table.take(sample.rows)
            sample = sample.take(sample.rows)
        names = tuple(table.columns)
        reasons = dict(left_out)
        width = 0
        features: list[Feature] = []
        wide: list[WideFeature] = []
        # Sorted, so that neither the order nor the case of the names changes a model.
        for name in sorted(names, key=lambda n: (fold(n), n)) if table.named else names:
            kind = kind_of(table.columns[name])
            kind = "text" if kind and name in prose else kind
            width = table.columns[name].shape[1] if kind == "sparse" else 0
            if name in reasons:
                continue
            if kind in WIDE_LEARNERS:
                found: Any = WIDE_LEARNERS[kind](name, table, sample.people)
            else:
                found = learn_feature(name, table, sample, role, fewest)
            if isinstance(found, str):
                reasons[name] = found
            else:
                (features if isinstance(found, Feature) else wide).append(found)
        return cls(
            names=names,
            named=table.named,
            features=tuple(features),
            left_out=reasons,
            wide=tuple(wide),
            sparse_width=width,
        )

    @property
    def n_columns(self) -> int:
        return self.sparse_width or len(self.names)

    @property
    def used(self) -> dict[str, Kind]:
        features: tuple[Any, ...] = (*self.features, *self.wide)
        return {feature.name: feature.kind for feature in features}

    @property
    def categorical(self) -> np.ndarray:
        return np.array([feature.kind == "category" for feature in self.features], bool)

    def texts(self, rows: Rows) -> dict[str, Any]:
        """The block of each column of text."""
        pairs = zip(self.wide, rows.blocks, strict=True)
        return {feature.name: block for feature, block in pairs if feature.kind == "text"}

    def narrowed(self, rows: Rows, reasons: Mapping[str, str]) -> tuple["Encoder", Rows]:
        """Without some wide columns, in the encoder and in what it has made."""
        pairs = zip(self.wide, rows.blocks, strict=True)
        blocks = tuple(block for feature, block in pairs if feature.name not in reasons)
        wide = tuple(feature for feature in self.wide if feature.name not in reasons)
        encoder = replace(self, wide=wide, left_out=self.left_out | dict(reasons))
        return encoder, rows._replace(blocks=blocks)

    def encode_plain(self, table: Table, role: str = "X") -> Rows:
        """Only the codes, which spares counting n-grams."""
        return replace(self, wide=()).encode(table, role)

    def encode(self, table: Table, role: str = "X") -> Rows:
        codes = np.empty((table.n_rows, len(self.features)), order="F")
        for column, values in enumerate(self.encode_columns(table, role)):
            codes[:, column] = values
        return Rows(table, codes, tuple(feature.encode(table, role) for feature in self.wide))

    def encode_columns(self, table: Table, role: str) -> Iterator[np.ndarray]:
        """The codes of each feature. Numbers are not copied."""
        if absent := [name for name in self.used if name not in table.columns]:
            raise ValueError(f"{role} lacks the column {', '.join(map(repr, absent))}.")
        return (feature.encode(table, role) for feature in self.features)
