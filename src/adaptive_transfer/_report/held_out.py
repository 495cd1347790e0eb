"""The target stage's predictions for rows that it has not seen."""

from collections.abc import Sequence

import numpy as np

from .._data.sample import Sample
from .._target.candidates import CandidateFit, CandidateFitter
from .._target.mixture import Mixture
from .._target.weighting import collect, keep, weigh
from .._threads import map_threads
from .folds import Fold, cross_fit, random_folds

# Weights that are chosen from the fit's own cross-fitted means have seen a trace of every
# fold. It is worth about a third of a nat in all (see `benchmarks/honesty.py`), so it matters
# only with few rows. Those get weights from fits that have not seen the fold at all.
_FEW_ROWS = 150
_FEW_ROWS_IN_TIME = 2_000  # Later rows may differ in kind, so their trace is worth more.


class Refitter:
    """Fits the candidates to each fold's rest, and weights them by the other rows' losses."""

    def __init__(
        self,
        fitter: CandidateFitter,
        sample: Sample,
        n_jobs: int | None,
        cross_fitted: np.ndarray | None = None,
    ) -> None:
        self._fitter = fitter
        self._sample = sample
        self._n_jobs = n_jobs
        self._fits: dict[bytes, CandidateFit] = {}
        self._folds = random_folds(sample, fitter.seed)
        self._cross_fitted = (
            self._cross_fit(self._folds) if cross_fitted is None else cross_fitted
        )

    def at_random(self) -> np.ndarray:
        """Means in the fit's own folds. With many rows this takes no further fit."""

        def predict(fold: Fold) -> np.ndarray:
            inner = []
            if self._sample.size < _FEW_ROWS:
                # The other outer folds, so the fit that goes without two serves them both.
                others = (other.rows for other in self._folds if other is not fold)
                inner = [Fold(rows, fold.rest.without(rows)) for rows in others]
            return np.tensordot(self._weights(fold, inner), self._cross_fitted[:, fold.rows], 1)

        return cross_fit(self._folds, predict)

    def forward(self, folds: Sequence[Fold], is_nested: bool) -> np.ndarray:
        """Means in other folds. If `is_nested`, the weights too have seen only their rests."""
        is_nested &= len(self._sample.rows) < _FEW_ROWS_IN_TIME
        self._fit([fold.rest for fold in folds])

        def predict(fold: Fold) -> np.ndarray:
            (fit,) = self._fit([fold.rest])
            inner = random_folds(fold.rest, self._fitter.seed) if is_nested else []
            return np.tensordot(self._weights(fold, inner), fit.means[:, fold.rows], 1)

        return cross_fit(folds, predict)

    def mixtures(self, folds: Sequence[Fold]) -> list[Mixture]:
        """For each fold, a model that was fitted without it."""
        fits = zip(folds, self._fit([fold.rest for fold in folds]), strict=True)
        return [keep(fit.mixture, self._weights(fold, [])) for fold, fit in fits]

    def _weights(self, fold: Fold, inner: Sequence[Fold]) -> np.ndarray:
        means = self._cross_fit(inner) if inner else self._cross_fitted
        return weigh(self._fitter, fold.rest, means)

    def _cross_fit(self, folds: Sequence[Fold]) -> np.ndarray:
        """Each candidate's means: (n_candidates, n_rows, n_heads)."""
        fits = self._fit([fold.rest for fold in folds])
        return collect(fits[0].means, [fold.rows for fold in folds], fits)

    def _fit(self, samples: Sequence[Sample]) -> list[CandidateFit]:
        wanted = [(sample.rows.tobytes(), sample) for sample in samples]
        new = {key: sample for key, sample in wanted if key not in self._fits}
        fits = map_threads(self._fitter.fit, new.values(), self._n_jobs)
        self._fits.update(zip(new, fits, strict=True))
        return [self._fits[key] for key, _ in wanted]
