"""Gradient boosting, by LightGBM."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._inference.summaries import FEWEST_ROWS, are_enough
from .._outcomes import Sample
from .trees import Booster, LeafTest, parse_booster

COMMON_SETTINGS = {
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 5,
}

_TINY = 1e-30
_LEAST_LOG = -745.0  # of a float
_PATIENCE = 1.5  # rounds with no gain, times the learning rate
_LEAST_GAIN = 1e-5
_BINNED_ROWS = 20_000  # are plenty for quantiles,
_RARE_ROWS = 50  # with up to this many more for each column's rare values or gaps


def lightgbm() -> Any:
    """LightGBM, imported on first use, so that prediction runs without it."""
    try:
        import lightgbm
    except OSError as error:
        raise OSError(
            "LightGBM needs the OpenMP library. Install it with `apt install libgomp1` "
            "(Debian, Ubuntu), `dnf install libgomp` (Fedora) or `brew install libomp`."
        ) from error
    return lightgbm


class Boosted(NamedTuple):
    """A booster, and what its training showed."""

    booster: Booster
    gains: np.ndarray  # the loss removed by the splits on each column
    n_rounds: int

    @classmethod
    def of(cls, model: Any, is_tiny: np.ndarray, witnesses: "Witnesses") -> "Boosted":
        """`is_tiny` marks the columns that it was given as logs."""
        booster = parse_booster(model.model_to_string(), witnesses.leaf_test(model))
        thresholds = booster.thresholds.copy()
        logs = thresholds[is_tiny[booster.columns]]
        with np.errstate(over="ignore"):
            thresholds[is_tiny[booster.columns]] = np.sign(logs) * np.exp(
                np.abs(logs) + _LEAST_LOG
            )
        return cls(
            booster=replace(booster, thresholds=thresholds),
            gains=model.feature_importance("gain"),
            n_rounds=len(booster.leaves) // booster.n_heads,
        )


class Witnesses(NamedTuple):
    """Rows that a booster has seen, to show which leaves hold enough people."""

    codes: np.ndarray  # as LightGBM gets them
    people: np.ndarray
    rows: np.ndarray
    scale: float = 1.0  # how many of its rows each stands for

    def leaf_test(self, model: Any) -> LeafTest:
        sizes = np.sort(np.bincount(self.people[self.rows]))
        is_repeated = sizes[-1] > 1
        most_of_too_few = sizes[1 - FEWEST_ROWS :].sum() * (self.scale if is_repeated else 1)

        @cache
        def leaves() -> tuple[np.ndarray, np.ndarray]:
            some = np.random.default_rng(0).permutation(self.rows)[:_BINNED_ROWS]
            found = model.predict(self.codes[some], pred_leaf=True, num_threads=1)
            return found.reshape(len(some), -1).T.copy(), self.people[some]

        def is_safe(tree: int, leaf: int, n_rows: int) -> bool:
            # LightGBM only estimates a leaf's rows while it grows, so some end up too small.
            if n_rows < FEWEST_ROWS or n_rows > most_of_too_few:
                return n_rows >= FEWEST_ROWS
            found, people = leaves()
            return are_enough(people[found[tree] == leaf])

        return is_safe


class Binned(NamedTuple):
    """Rows in LightGBM's bins."""

    data: Any
    is_tiny: np.ndarray
    witnesses: Witnesses

    def take(self, rows: np.ndarray) -> "Binned":
        return self._replace(
            data=self.data.subset(rows).construct(),
            witnesses=self.witnesses._replace(rows=rows),
        )


def tiny_columns(codes: np.ndarray) -> np.ndarray:
    """Those with values that LightGBM would take for 0."""
    return np.array([np.any((np.abs(v) < _TINY) & (v != 0)) for v in codes.T], bool)


def with_logs(codes: np.ndarray, is_tiny: np.ndarray) -> np.ndarray:
    """In the same order, but far enough from 0."""
    if not is_tiny.any():
        return codes
    codes = codes.copy()
    values = codes[:, is_tiny]
    sizes = np.log(np.abs(values), where=values != 0, out=np.zeros(values.shape)) - _LEAST_LOG
    codes[:, is_tiny] = np.sign(values) * sizes
    return codes


def binned(
    codes: np.ndarray, sample: Sample, categorical: np.ndarray, settings: dict[str, Any]
) -> Binned:
    labels = sample.outcome.booster_labels(sample.y)
    is_tiny = tiny_columns(codes)
    codes = with_logs(codes, is_tiny)
    options = {
        "categorical_feature": np.flatnonzero(categorical).tolist(),
        "params": COMMON_SETTINGS | settings,
    }
    if len(codes) > _BINNED_ROWS:
        rows = _rows_for_bins(codes)
        options["reference"] = lightgbm().Dataset(codes[rows], labels[rows], **options)
    weights = sample.weights if np.ptp(sample.weights[sample.rows]) else None
    data = lightgbm().Dataset(codes, labels, weight=weights, **options).construct()
    return Binned(data, is_tiny, Witnesses(codes, sample.people, np.arange(len(codes))))


def _rows_for_bins(codes: np.ndarray) -> np.ndarray:
    """A sample, with the rows that it would otherwise take a column not to have."""
    rows = [np.random.default_rng(0).choice(len(codes), _BINNED_ROWS, replace=False)]
    for values in codes.T:
        seen = values[rows[0]]
        if np.isnan(seen).sum() < _RARE_ROWS:
            rows.append(np.flatnonzero(np.isnan(values))[:_RARE_ROWS])
        usual = np.sort(seen[:3])[1]
        if np.isnan(usual) or (seen != usual).sum() < _RARE_ROWS:
            rare = ~np.isnan(values) if np.isnan(usual) else values != usual
            rows.append(np.flatnonzero(rare)[:_RARE_ROWS])
    return np.unique(np.concatenate(rows))


def boost(
    train: Binned, settings: dict[str, Any], n_rounds: int, validation: Binned | None = None
) -> Boosted:
    """Fit for `n_rounds`, or until the loss on `validation` stops falling."""
    patience = round(_PATIENCE / settings["learning_rate"])
    stopping = lightgbm().early_stopping(patience, verbose=False, min_delta=_LEAST_GAIN)
    model = lightgbm().train(
        COMMON_SETTINGS | settings,
        train.data,
        n_rounds,
        valid_sets=[] if validation is None else [validation.data],
        callbacks=[] if validation is None else [stopping],
        keep_training_booster=True,
    )
    return Boosted.of(model, train.is_tiny, train.witnesses)
