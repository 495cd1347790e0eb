"""The target stage's predictions for rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._data.sample import Sample
from .._target.candidates import CandidateFit, CandidateFitter
from .._target.mixture import Mixture
from .._target.weighting import weigh
from .._threads import map_threads
from .folds import Fold, cross_fit, random_folds

_MANY_ROWS = 2_000  # With more, a few weights are the same whichever rows choose them.


class Refitter:
    """Fits the candidates once to each fold's rest, and weights them without the fold.

    The weights come from the other rows' cross-fitted means. The fits behind those have seen
    the fold, but `benchmarks/honesty.py` shows that so faint a trace does not flatter.
    """

    def __init__(
        self,
        fitter: CandidateFitter,
        sample: Sample,
        n_jobs: int | None,
        cross_fitted: np.ndarray | None = None,
    ) -> None:
        self._fitter, self._sample, self._n_jobs = fitter, sample, n_jobs
        self._fits: dict[bytes, CandidateFit] = {}
        self._cross_fitted = self._cross_fit(sample) if cross_fitted is None else cross_fitted

    def at_random(self) -> np.ndarray:
        """Means in the fit's own folds, which takes no further fit."""
        return cross_fit(
            random_folds(self._sample, self._fitter.seed),
            lambda fold: np.tensordot(self._weights(fold), self._cross_fitted[:, fold.rows], 1),
        )

    def means(self, folds: Sequence[Fold], nested: bool = False) -> np.ndarray:
        """If `nested`, the weights too come only from fits to a fold's rest."""
        self._fit([fold.rest for fold in folds])

        def predict(fold: Fold) -> np.ndarray:
            (fit,) = self._fit([fold.rest])
            return np.tensordot(self._weights(fold, nested), fit.means[:, fold.rows], 1)

        return cross_fit(folds, predict)

    def mixtures(self, folds: Sequence[Fold]) -> list[Mixture]:
        """For each fold, a model that was fitted without it."""
        found = []
        for fold, (mixture, _) in zip(folds, self._fit([f.rest for f in folds]), strict=True):
            weights = self._weights(fold)
            kept = tuple(mixture.candidates[number] for number in np.flatnonzero(weights))
            found.append(replace(mixture, candidates=kept, weights=weights[weights > 0]))
        return found

    def _weights(self, fold: Fold, nested: bool = False) -> np.ndarray:
        nested &= len(self._sample.rows) < _MANY_ROWS
        means = self._cross_fit(fold.rest) if nested else self._cross_fitted
        return weigh(self._fitter, fold.rest, means)

    def _cross_fit(self, sample: Sample) -> np.ndarray:
        """Each candidate's means: (n_candidates, n_rows, n_heads)."""
        folds = random_folds(sample, self._fitter.seed)
        fits = self._fit([fold.rest for fold in folds])
        means = fits[0].means.copy()
        for fold, fit in zip(folds, fits, strict=True):
            means[:, fold.rows] = fit.means[:, fold.rows]
        return means

    def _fit(self, samples: Sequence[Sample]) -> list[CandidateFit]:
        wanted = [(sample.rows.tobytes(), sample) for sample in samples]
        new = {key: sample for key, sample in wanted if key not in self._fits}
        fits = map_threads(self._fitter.fit, new.values(), self._n_jobs)
        self._fits.update(zip(new, fits, strict=True))
        return [self._fits[key] for key, _ in wanted]
