"""The folds of a source's rows, on which its learners are fitted and tuned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from .._outcomes import N_FOLDS, Sample
from .._threads import map_threads

_BAGGING_VALUES = 50_000  # Folds are fitted until they have used about this many labels.
_MOST_HELD_ROWS = 5_000
_MOST_FOLDS = 50
_ENOUGH_TO_TUNE = 2_000  # held-out rows. With fewer, the seed would choose the setting.

Setting = TypeVar("Setting")
Fit = TypeVar("Fit")


@dataclass(frozen=True)
class Folds:
    """For each fold that is used, the rows to fit on and those that it holds out."""

    sample: Sample
    fitted: list[np.ndarray]
    held: list[np.ndarray]
    n_jobs: int | None

    @classmethod
    def split(cls, sample: Sample, n_siblings: int, seed: int, n_jobs: int | None) -> "Folds":
        """`n_siblings` fits like this one will be averaged, so each needs fewer folds."""
        n_rows = len(sample.rows)
        affordable = _BAGGING_VALUES // (n_rows * sample.outcome.n_heads)
        n_folds = int(np.clip(n_rows // _MOST_HELD_ROWS, N_FOLDS, _MOST_FOLDS))
        held = sample.folds(n_folds, seed)[: max(1, min(N_FOLDS, affordable) // n_siblings)]
        return cls(sample, [sample.without(rows).rows for rows in held], held, n_jobs)

    def thinned(self, most: int, seed: int) -> tuple[np.ndarray, "Folds"]:
        """A sample of the rows in random order, and the folds within it.

        Any sample has the same held-out rows, so that all learners can be compared.
        """
        shuffled = np.random.default_rng(seed).permutation(self.sample.rows)
        held = [shuffled[np.isin(shuffled, rows)][:_MOST_HELD_ROWS] for rows in self.held]
        rows = np.r_[shuffled[:most], np.setdiff1d(np.concatenate(held), shuffled[:most])]
        places = np.zeros(len(self.sample.y), np.int64)
        places[rows] = np.arange(len(rows))
        fitted = [np.flatnonzero(~np.isin(rows[:most], out)) for out in self.held]
        return rows, Folds(
            self.sample.take(rows), fitted, [places[h] for h in held], self.n_jobs
        )

    def tune(
        self,
        ladder: Sequence[Setting],
        start: int,
        fit: Callable[[Setting, int], Fit],
        score: Callable[[Fit, np.ndarray], np.ndarray],
    ) -> list[Fit]:
        """`fit(setting, fold)` for each fold, under the setting that suits the first few.

        The loss has one minimum along the ladder, so a walk from `start` finds it.
        """
        sizes = np.cumsum([len(rows) for rows in self.held])
        judges = self.held[: np.searchsorted(sizes, _ENOUGH_TO_TUNE) + 1]
        judged = self.sample.take(np.concatenate(judges))
        fitted = cache(lambda rung, fold: fit(ladder[rung], fold))

        def fits(rung: int, n_folds: int) -> list[Fit]:
            return map_threads(partial(fitted, rung), range(n_folds), self.n_jobs)

        @cache
        def loss(rung: int) -> float:
            scores = list(map(score, fits(rung, len(judges)), judges))
            return mean_loss(judged, np.vstack(scores))

        best = start
        for step in (1, -1):
            while 0 <= best + step < len(ladder) and loss(best + step) < loss(best):
                best += step
        return fits(best, len(self.held))


def mean_loss(sample: Sample, scores: np.ndarray) -> float:
    return float(sample.average(sample.outcome.losses(sample.outcome.mean(scores), sample.y)))


def average(fits: Sequence[Any], *fields: str) -> Any:
    """The first of some linear fits, with their mean coefficients."""
    means = {name: np.mean([getattr(fit, name) for fit in fits], axis=0) for name in fields}
    return replace(fits[0], **means)
