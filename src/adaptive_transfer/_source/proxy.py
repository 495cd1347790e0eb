"""A cheap label that is known at prediction."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from .._data.encoder import Feature
from .._data.table import as_text
from .._strings import fold
from .model import Scores

_LABEL_LOGIT = 1.5  # A cheap label starts out as right four times in five.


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

    def scores(self, codes: np.ndarray) -> Scores:
        """A gap says nothing."""
        score = np.nan_to_num(np.interp(codes[:, self.column], self.values, self.logits))
        return Scores(score[:, None, None], np.zeros((len(codes), 0)))
