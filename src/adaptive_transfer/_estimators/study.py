"""The target stage's inputs, kept until a report has been computed from them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from .._data.encoder import Feature
from .._report import findings
from .._report.evidence import Evidence, Finding, can_judge, can_measure, plain_baselines
from .._sampling import Sample
from .._selection.candidates import Workshop
from .._selection.mixture import held_out_probabilities
from .._source.scores import Proxy, Scores
from .._transfer.mapping import blank_map, map_from_evidence


@dataclass(frozen=True)
class Study:
    """Target rows with each source's reading of them, enough to refit on any subset."""

    codes: np.ndarray
    sample: Sample
    features: tuple[Feature, ...]
    readings: dict[str, np.ndarray]
    importances: dict[str, np.ndarray]  # of the shared features, for each source in use
    proxy: Proxy | None
    source_rows: dict[str, int]
    source_codes: np.ndarray  # a few thousand, to tell what the source covers
    notes: tuple[Finding, ...]
    seed: int
    n_jobs: int | None

    @property
    def used(self) -> list[str]:
        return list(self.importances)

    def scores(self, sources: list[str]) -> Scores:
        readings = [self.readings[name] for name in sources]
        readings += [self.proxy.read(self.codes)] if self.proxy else []
        return Scores.join(readings, len(self.codes))

    def workshop(self, sources: list[str]) -> Workshop:
        """The target stage, as it is with only these sources."""
        importance = np.zeros(len(self.features))
        for name in sources:
            importance[: len(self.importances[name])] += self.importances[name]
        importance /= max(importance.sum(), 1)
        return Workshop(self.codes, self.scores(sources), self.features, importance, self.seed)

    def evidence(self) -> Evidence:
        codes, sample, features = self.codes, self.sample, self.features
        held_out, without = self._hold_out() if can_measure(sample) else ({}, {})
        proxies = [features[self.proxy.column].name] if self.proxy else []
        cells = blank_map(len(sample.rows))
        if self.readings and not self.used:
            cells = blank_map(len(sample.rows), "useless")
        elif can_judge(sample) and (names := self.used or proxies):
            scores = self.scores(self.used).main[:, : len(names)]
            cells = map_from_evidence(codes, scores, names, sample, features)
        leaks = findings.about_leaks(codes, sample, features)
        found = (
            *(leak for leak in leaks if list(leak.columns) != proxies),
            *self.notes,
            *findings.about_coverage(codes, self.source_codes, features),
        )
        return Evidence(
            "TransferClassifier", sample, self.source_rows, held_out, without, cells, found
        )

    def _hold_out(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Held-out probabilities of the model and baselines, and without each source."""

        @cache
        def using(*sources: str) -> np.ndarray:
            return held_out_probabilities(
                self.workshop(list(sources)), self.sample, self.n_jobs
            )

        scores = [reading[:, 0] for reading in self.readings.values()]
        held_out = {"model": using(*self.used), "target_only": using()}
        held_out |= plain_baselines(
            self.sample, self.seed, np.mean(scores, axis=0) if scores else None
        )
        if self.proxy:
            held_out["proxy"] = expit(self.proxy.read(self.codes)[:, 0])
        several = self.readings if len(self.readings) > 1 else ()
        without = {name: using(*(n for n in self.used if n != name)) for name in several}
        return held_out, without
