"""The fitted state of a transfer estimator."""

from dataclasses import dataclass

import numpy as np

from .._data.encoder import Encoder
from .._data.proxy import Proxy
from .._data.table import Kind, Table
from .._outcomes import Outcome
from .._source.model import Source
from .._source.opinions import Conversion, proxies_opinion
from .mixture import Mixture
from .spread import Spread


@dataclass(frozen=True)
class TransferModel:
    """Sources and proxies with an opinion of each row, and a mixture that hears them."""

    encoder: Encoder  # the target's own
    sources: tuple[Source, ...]
    conversions: tuple[Conversion, ...]  # of each source's scores
    proxies: tuple[Proxy, ...]
    mixture: Mixture
    n_labels: int  # true ones
    spread: Spread | None = None  # of a number about its prediction
    first_format: int = 2  # the version of the file format at the time of the fit

    @property
    def outcome(self) -> Outcome:
        return self.mixture.outcome

    @property
    def encoders(self) -> list[Encoder]:
        return [*(source.encoder for source in self.sources), self.encoder]

    @property
    def columns(self) -> dict[str, Kind]:
        """Every column that prediction reads."""
        found = {name: kind for source in self.sources for name, kind in source.columns.items()}
        return (
            found | self.encoder.used | {p.feature.name: p.feature.kind for p in self.proxies}
        )

    def means(self, table: Table, n_jobs: int | None) -> np.ndarray:
        rows = self.encoder.encode(table)
        opinions = [
            conversion.opinion(source.scores(table, n_jobs), source.outcome, self.outcome)
            for source, conversion in zip(self.sources, self.conversions, strict=True)
        ]
        opinions += [proxies_opinion(self.proxies, table)] if self.proxies else []
        return self.mixture.means(rows, opinions, n_jobs)

    def deviations(self, table: Table, means: np.ndarray) -> np.ndarray:
        """How uncertain each row's label is, on any scale."""
        if self.spread:
            return self.spread.sizes(self.outcome.link(means), self.encoder.encode(table).codes)
        return np.sqrt(self.outcome.curvature(means))

    def interval(self, table: Table, means: np.ndarray, level: float) -> np.ndarray:
        if not self.spread:
            raise ValueError(
                "An interval needs true labels, and this model was fitted with too few."
            )
        return self.spread.interval(
            self.outcome.decode(means), self.deviations(table, means), level
        )

    @property
    def stored_rows(self) -> int:
        """Only what was fitted under format 1 holds any."""
        n_target = max((len(basis.landmarks) for basis in self.mixture.bases), default=0)
        n_source = sum(
            scorer.stored_rows for source in self.sources for scorer in source.scorers
        )
        return n_source + n_target * (self.first_format == 1)

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        labels = f"the {self.n_labels:,} true labels with their held-out predictions"
        if self.stored_rows:
            rows = f"the features of {self.stored_rows:,} rows, as versions before 0.3 kept"
            return f"{rows}, with the labels of those from a source" + f", and {labels}" * bool(
                self.n_labels
            )
        return (
            f"no row's features, but {labels}"
            if self.n_labels
            else "no row's features or label"
        )
