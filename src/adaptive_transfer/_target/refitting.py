"""The target stage on folds: for a fit's weights, a report's figures and an audit's errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._inference.summaries import are_enough
from .._outcomes import N_FOLDS, Sample
from .._threads import map_threads
from .candidates import CandidateFit, CandidateFitter
from .mixture import Mixture
from .weighting import keep, weigh

# Weights that are chosen from the fit's own cross-fitted means have seen a trace of every
# fold. It is worth about a third of a nat in all (see `benchmarks/honesty.py`), so it matters
# only with few rows. Those get weights from fits that have not seen the fold at all.
_FEW_ROWS = 150
_FEW_ROWS_IN_TIME = 2_000  # Later rows may differ in kind, so their trace is worth more.


class Fold(NamedTuple):
    """Some rows, and the sample that may be fitted to predict them."""

    rows: np.ndarray
    rest: Sample


def random_folds(sample: Sample, n_folds: int = N_FOLDS) -> list[Fold]:
    """The same under every seed, so that no seed can be picked for its verdict."""
    return [Fold(rows, sample.apart_from(rows)) for rows in sample.folds(n_folds, seed=0)]


def rows_of(folds: Sequence[Fold]) -> np.ndarray:
    return np.sort(np.concatenate([fold.rows for fold in folds]))


def cross_fit(folds: Sequence[Fold], fit: Callable[[Fold], np.ndarray]) -> np.ndarray:
    """Collect the means that `fit` predicts for the rows of each fold."""
    sample = folds[0].rest
    held_out = np.full((sample.n_rows, sample.outcome.n_heads), np.nan)
    for fold in folds:
        held_out[fold.rows] = fit(fold)
    return held_out


class Refitter:
    """Fits the candidates to each fold's rest, and weights them by the other rows' losses."""

    def __init__(
        self,
        fitter: CandidateFitter,
        folds: list[Fold],
        n_jobs: int | None,
        cross_fitted: np.ndarray | None = None,
    ) -> None:
        self.folds = folds
        self._fitter = fitter
        self._sample = fitter.sample
        self._n_jobs = n_jobs
        self._fits: dict[bytes, CandidateFit] = {}
        self._cross_fitted = cross_fitted

    @property
    def cross_fitted(self) -> np.ndarray:
        """Each candidate's means in its own folds: (n_candidates, n_rows, n_heads)."""
        if self._cross_fitted is None:
            self._cross_fitted = self._cross_fit(self.folds)
        return self._cross_fitted

    def whole(self) -> Mixture:
        """The model of all rows."""
        fit, *_ = self._fit([self._sample, *(fold.rest for fold in self.folds)])
        held_out = self.cross_fitted if self.folds else None
        return keep(fit.mixture, weigh(self._fitter, self._sample, held_out))

    def blended(self) -> np.ndarray:
        """The cross-fitted means, under weights that have seen them."""
        weights = weigh(self._fitter, self._sample, self.cross_fitted)
        return np.tensordot(weights, self.cross_fitted, 1)

    def at_random(self) -> np.ndarray:
        """Means in its own folds. With many rows this takes no further fit."""
        weights = self._weights(self.folds, is_nested=self._sample.size < _FEW_ROWS)
        return self._mix(self.folds, weights, [self.cross_fitted] * len(self.folds))

    def forward(self, folds: Sequence[Fold], is_nested: bool) -> np.ndarray:
        """Means in other folds. If `is_nested`, the weights too have seen only their rests."""
        weights = self._weights(folds, is_nested and len(self._sample.rows) < _FEW_ROWS_IN_TIME)
        fits = self._fit([fold.rest for fold in folds])
        return self._mix(folds, weights, [fit.means for fit in fits])

    def mixtures(self, folds: Sequence[Fold], is_nested: bool) -> list[Mixture]:
        """For each fold, a model that was fitted without it."""
        fits = self._fit([fold.rest for fold in folds])
        weights = self._weights(folds, is_nested)
        return [keep(fit.mixture, each) for fit, each in zip(fits, weights, strict=True)]

    def _mix(
        self, folds: Sequence[Fold], weights: list[np.ndarray], means: list[np.ndarray]
    ) -> np.ndarray:
        mixed = np.full(means[0].shape[1:], np.nan)
        for fold, shares, each in zip(folds, weights, means, strict=True):
            mixed[fold.rows] = np.tensordot(shares, each[:, fold.rows], 1)
        return mixed

    def _weights(self, folds: Sequence[Fold], is_nested: bool) -> list[np.ndarray]:
        if not is_nested:
            return [weigh(self._fitter, fold.rest, self.cross_fitted) for fold in folds]
        inner = [self._inner_folds(fold) for fold in folds]
        self._fit(
            [fold.rest for some in inner for fold in some]
        )  # all at once, for the threads
        pairs = zip(folds, inner, strict=True)
        return [weigh(self._fitter, fold.rest, self._cross_fit(some)) for fold, some in pairs]

    def _inner_folds(self, fold: Fold) -> list[Fold]:
        """The other outer folds if it is one, so the fit that goes without two serves both."""
        others = [other.rows for other in self.folds if other is not fold]
        inner = [Fold(rows, fold.rest.apart_from(rows)) for rows in others]
        if len(others) < len(self.folds) and all(
            are_enough(f.rest.people[f.rest.rows]) for f in inner
        ):
            return inner
        # Among a few sites, one may be all that is left.
        return random_folds(replace(fold.rest, groups=fold.rest.people))

    def _cross_fit(self, folds: Sequence[Fold]) -> np.ndarray:
        """Each fold's means from the fit that went without it."""
        fits = self._fit([fold.rest for fold in folds] or [self._sample])
        means = fits[0].means.copy()
        for fold, fit in zip(folds, fits, strict=False):
            means[:, fold.rows] = fit.means[:, fold.rows]
        return means

    def _fit(self, samples: Sequence[Sample]) -> list[CandidateFit]:
        wanted = [(sample.rows.tobytes(), sample) for sample in samples]
        new = {key: sample for key, sample in wanted if key not in self._fits}
        fits = map_threads(self._fitter.fit, new.values(), self._n_jobs)
        self._fits.update(zip(new, fits, strict=True))
        return [self._fits[key] for key, _ in wanted]
