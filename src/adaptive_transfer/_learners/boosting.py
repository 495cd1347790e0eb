"""Gradient boosting, by LightGBM."""

from typing import Any, NamedTuple

import numpy as np

from .._data.summaries import FEWEST_ROWS
from .trees import Booster

COMMON_SETTINGS = {
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 5,
}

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
    def of(cls, model: Any) -> "Boosted":
        booster = Booster.parse(model.model_to_string(), FEWEST_ROWS)
        return cls(
            booster, model.feature_importance("gain"), len(booster.leaves) // booster.n_heads
        )


def binned(
    codes: np.ndarray, labels: np.ndarray, categorical: np.ndarray, settings: dict[str, Any]
) -> Any:
    """The rows in LightGBM's bins, from which each fold takes a `subset`."""
    options = {
        "categorical_feature": np.flatnonzero(categorical).tolist(),
        "params": COMMON_SETTINGS | settings,
    }
    if len(codes) > _BINNED_ROWS:
        rows = _rows_for_bins(codes)
        options["reference"] = lightgbm().Dataset(codes[rows], labels[rows], **options)
    return lightgbm().Dataset(codes, labels, **options).construct()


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
    train: Any, settings: dict[str, Any], n_rounds: int, validation: Any = None
) -> Boosted:
    """Fit for `n_rounds`, or until the loss on `validation` stops falling."""
    patience = round(1.5 / settings["learning_rate"])
    stopping = lightgbm().early_stopping(patience, verbose=False, min_delta=1e-5)
    model = lightgbm().train(
        COMMON_SETTINGS | settings,
        train,
        n_rounds,
        valid_sets=[] if validation is None else [validation],
        callbacks=[] if validation is None else [stopping],
        keep_training_booster=True,
    )
    return Boosted.of(model)
