"""The procedure on users' tables."""

from dataclasses import dataclass

import numpy as np

from .._data.encoder import Encoder, encode_columns
from .._data.sample import Sample
from .._data.samples import Samples
from .._data.scaling import Scaler
from .._data.table import Table
from .._outcomes import Binary
from .candidates import Candidate, Neighborhood, gather
from .procedure import choose

_SCALING_ROWS = 20_000  # of the source, which are plenty for a mean and a deviation


@dataclass(frozen=True)
class PaperModel:
    """The fitted state of `ATLClassifier`."""

    encoder: Encoder
    outcome: Binary
    chosen: Candidate

    def means(self, table: Table, n_jobs: int | None) -> np.ndarray:
        return self.chosen.probability(self.encoder.encode(table).codes, n_jobs)[:, None]

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        rows = f"{len(self.chosen.rule.residuals):,} {self.chosen.sample} rows"
        return f"the features and labels of {rows}, and the target's labels"


class PaperFit:
    """Both samples, shuffled and indexed, so that the procedure can run on any target rows."""

    def __init__(self, samples: Samples, shuffle: bool, seed: int, n_jobs: int | None) -> None:
        self.seed, self.n_jobs, self.rescaled = seed, n_jobs, samples.rescaled
        encoder = Encoder.learn(samples.table, samples.source_table)
        self.features, self.sample = encoder.features, samples.target
        self.codes = encoder.encode(samples.table).codes
        columns, y_source = list(self.codes[:0].T), np.zeros(0)
        if samples.source_table:
            columns = list(encode_columns(self.features, samples.source_table, "X_source"))
            y_source = samples.sources["source"].y
        random = np.random.default_rng(seed)
        self._order, source_order = (
            random.permutation(len(y)) if shuffle else np.arange(len(y))
            for y in (self.sample.y, y_source)
        )
        pooled = np.vstack([self.codes, gather(columns, source_order[:_SCALING_ROWS])])
        scaler = Scaler.learn(pooled, encoder.categorical)
        labels = y_source.astype(np.uint8)[source_order]
        self.source = Neighborhood(columns, source_order, labels, scaler)
        self._lists = self.source.list_neighbors(self.codes, n_jobs)
        assert isinstance(self.sample.outcome, Binary)
        chosen = self.choose(self.sample, self.source)
        self.model = PaperModel(encoder, self.sample.outcome, chosen)
        self.source.detach()

    def choose(self, sample: Sample, source: Neighborhood) -> Candidate:
        rows = self._order[sample.weights[self._order] > 0]
        target = self.codes[rows], sample.y[rows]
        return choose(*target, source, self._lists[rows], self.features, self.n_jobs)
