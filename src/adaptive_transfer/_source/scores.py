"""Every cheap opinion about a row: each source's score, and the proxy column."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from .._data.encoder import Feature
from .._data.table import as_text
from .._strings import fold
from .blend import Blend
from .external import External, Rows

_LABEL_LOGIT = 1.5  # A cheap label starts out as right four times in five.


@dataclass(frozen=True)
class Scores:
    """Logits of the second class, on the source's terms."""

    main: np.ndarray  # (n_rows, n_scores)
    dissent: np.ndarray  # (n_rows, any) how far single learners are from their blend

    @classmethod
    def join(cls, readings: list[np.ndarray], n_rows: int) -> "Scores":
        """From a reading for each source: its score, and then its dissent."""
        empty = np.zeros((n_rows, 0))
        main = np.hstack([empty, *(reading[:, :1] for reading in readings)])
        return cls(main, np.hstack([empty, *(reading[:, 1:] for reading in readings)]))

    def directions(self) -> np.ndarray:
        """What a transfer function may read: each score, and their mean if they are
        several. With no score it reads zeros, and a transfer tree is a plain tree."""
        n_rows, n_scores = self.main.shape
        if n_scores == 1:
            return self.main
        mean = sum(self.main.T, np.zeros(n_rows)) / max(n_scores, 1)
        return np.column_stack([self.main, mean])


@dataclass(frozen=True)
class Source:
    """One source's models. Each has gone without a different part of the linked rows."""

    name: str
    models: tuple[Blend | External, ...]

    @property
    def importance(self) -> np.ndarray:
        shares = [m.importance for m in self.models if isinstance(m, Blend)]
        return np.mean(shares, axis=0) if shares else np.zeros(0)

    @property
    def is_informative(self) -> bool:
        """False if its own labels could not be predicted from the features."""
        return any(not isinstance(m, Blend) or m.weights.any() for m in self.models)

    def read(
        self, rows: Rows, n_jobs: int | None, parts: np.ndarray | None = None
    ) -> np.ndarray:
        """The models' mean reading, or for a linked row that of the one blind to it."""
        readings = [
            m.read(rows.codes, n_jobs) if isinstance(m, Blend) else m.read(rows)
            for m in self.models
        ]
        width = min(reading.shape[1] for reading in readings)
        stacked = np.array([reading[:, :width] for reading in readings])
        mean = stacked.mean(axis=0)
        if parts is None:
            return mean
        return np.where(parts[:, None] < 0, mean, stacked[parts, np.arange(len(parts))])


@dataclass(frozen=True)
class Proxy:
    """A feature that holds a cheap label, a probability or a score on any scale."""

    column: int
    values: np.ndarray  # increasing codes, and
    logits: np.ndarray  # the logit at each, with straight lines between

    @classmethod
    def learn(
        cls,
        column: int,
        feature: Feature,
        codes: np.ndarray,
        y: np.ndarray,
        classes: np.ndarray,
    ) -> "Proxy":
        present = codes[~np.isnan(codes[:, column]), column]
        distinct = np.unique(present)
        signs = np.array([-_LABEL_LOGIT, _LABEL_LOGIT])
        if feature.kind == "category":
            levels = [fold(level) for level in feature.levels]
            names = [fold(as_text(label)) for label in classes]
            if len(levels) == 2 and not set(names) & set(levels):
                # The words do not say which way round it is, so the true labels must.
                agrees = (codes[:, column] == 1) @ (y - y.mean()) >= 0
                names = levels if agrees else levels[::-1]
            known = dict(zip(names, signs, strict=True))
            logits = np.array([*(known.get(level, 0.0) for level in levels), 0.0])
            return cls(column, np.arange(len(logits), dtype=float), logits)
        if len(distinct) == 2 and not 0 < distinct[0] < distinct[1] < 1:
            return cls(column, distinct, signs)
        if np.all((distinct >= 0) & (distinct <= 1)):
            logits = np.linspace(-6, 6, 241)
            return cls(column, 1 / (1 + np.exp(-logits)), logits)
        ranks = np.linspace(0.02, 0.98, 25)
        values, firsts = np.unique(np.quantile(present, ranks), return_index=True)
        middles = np.add.reduceat(ranks, firsts) / np.diff(firsts, append=len(ranks))
        return cls(column, values, logit(middles))

    def read(self, codes: np.ndarray) -> np.ndarray:
        """The score of each row, as one column. A gap says nothing."""
        score = np.interp(codes[:, self.column], self.values, self.logits)
        return np.nan_to_num(score).reshape(-1, 1)
