"""The fitted state of a transfer estimator."""

from dataclasses import dataclass

import numpy as np

from .._data.encoder import Encoder
from .._data.table import Table
from .._outcomes import Outcome
from .._source.blend import Blend
from .._source.model import Scores, Source
from .._source.proxy import Proxy
from .mixture import Mixture


@dataclass(frozen=True)
class TransferModel:
    """Sources and a proxy that score a row, and a mixture that reads their scores."""

    encoder: Encoder
    sources: tuple[Source, ...]
    proxy: Proxy | None
    mixture: Mixture

    @property
    def outcome(self) -> Outcome:
        return self.mixture.outcome

    def means(self, table: Table, n_jobs: int | None) -> np.ndarray:
        codes = self.encoder.encode(table).codes
        parts = [source.scores(table, n_jobs) for source in self.sources]
        parts += [self.proxy.scores(codes)] if self.proxy else []
        scores = Scores.join(parts, len(codes), self.outcome.n_heads)
        return self.mixture.means(codes, scores, n_jobs)

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        blends = [s for source in self.sources for s in source.scorers if isinstance(s, Blend)]
        n_source = sum(len(b.learners.neighbors.y) for b in blends if b.learners.neighbors)
        n_target = max((len(basis.landmarks) for basis in self.mixture.bases), default=0)
        return (
            f"the features and labels of {n_source:,} source rows, the features of "
            f"{n_target:,} target rows, and the target's labels"
        )
