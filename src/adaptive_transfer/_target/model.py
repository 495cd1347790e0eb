"""The fitted state of a transfer estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.table import Kind, Table
from .._labels.labeller import Labeller, joint_opinion
from .._outcomes import Conversion, Opinion, Outcome
from .._people.fingerprint import Fingerprint
from .._source.model import Source
from .mixture import Mixture
from .spread import Spread


@dataclass(frozen=True, kw_only=True)
class TransferModel:
    """Sources and labellers with an opinion of each row, and a mixture that hears them."""

    encoder: Encoder  # the target's own
    sources: tuple[Source, ...]
    conversions: tuple[Conversion, ...]  # of each source's scores
    labellers: tuple[Labeller, ...]  # the proxies
    mixture: Mixture
    n_labels: int  # true ones
    spread: Spread | None = None  # of a number about its prediction
    fingerprints: tuple[Fingerprint, ...] = ()  # of all the rows that it has learnt from
    gap_shares: dict[str, float] = field(default_factory=dict)  # of the target's unread columns

    @property
    def outcome(self) -> Outcome:
        return self.mixture.outcome

    @property
    def encoders(self) -> list[Encoder]:
        return [*(source.encoder for source in self.sources), self.encoder]

    @property
    def features(self) -> list[Feature]:
        """Every plain column, as each part reads it. The target's come last."""
        theirs = [feature for encoder in self.encoders for feature in encoder.features]
        return [*theirs, *(feature for each in self.labellers for feature in each.features)]

    @property
    def columns(self) -> dict[str, Kind]:
        """Every column that prediction reads."""
        found = {name: kind for source in self.sources for name, kind in source.columns.items()}
        cheap = {f.name: f.kind for labeller in self.labellers for f in labeller.features}
        return found | self.encoder.used | cheap

    def opinions(
        self, table: Table, n_jobs: int | None, parts: Sequence[np.ndarray] | None = None
    ) -> list[Opinion]:
        """`parts` says, for each source, which of its scorers is to score each row."""
        found = []
        for place, source in enumerate(self.sources):
            scores = source.scores(table, n_jobs, None if parts is None else parts[place])
            found.append(self.conversions[place].opinion(scores, source.outcome, self.outcome))
        return found + ([joint_opinion(self.labellers, table)] if self.labellers else [])

    def means(self, table: Table, n_jobs: int | None) -> np.ndarray:
        rows = self.encoder.encode(table)
        return self.mixture.means(rows, self.opinions(table, n_jobs), n_jobs)

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        labels = f"the {self.n_labels:,} true labels with their held-out predictions"
        return (
            f"no row's features, but {labels}"
            if self.n_labels
            else "no row's features or label"
        )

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
