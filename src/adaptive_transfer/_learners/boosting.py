"""Gradient boosting, kept as LightGBM's text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

COMMON_SETTINGS = {
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 5,
}


def lightgbm() -> Any:
    """LightGBM, imported on first use, so that the paper's procedure runs without it."""
    try:
        import lightgbm
    except OSError as error:
        raise OSError(
            "LightGBM needs the OpenMP library. Install it with `apt install libgomp1` "
            "(Debian, Ubuntu), `dnf install libgomp` (Fedora) or `brew install libomp`."
        ) from error
    return lightgbm


@dataclass(frozen=True)
class Booster:
    """A fitted booster."""

    text: str

    @cached_property
    def _model(self) -> Any:
        return lightgbm().Booster(model_str=self.text)

    @property
    def gains(self) -> np.ndarray:
        """The loss removed by the splits on each column."""
        return self._model.feature_importance("gain")

    @property
    def n_rounds(self) -> int:
        return self._model.current_iteration()

    def scores(self, codes: np.ndarray) -> np.ndarray:
        if not len(codes):
            return np.zeros((0, self._model.num_model_per_iteration()))
        # With more threads, LightGBM hangs in a forked process.
        return self._model.predict(codes, raw_score=True, num_threads=1).reshape(len(codes), -1)


def binned(
    codes: np.ndarray, y: np.ndarray, categorical: np.ndarray, settings: dict[str, Any]
) -> Any:
    """The rows in LightGBM's bins, from which each fold takes a `subset`."""
    return (
        lightgbm()
        .Dataset(
            codes,
            y,
            categorical_feature=np.flatnonzero(categorical).tolist(),
            params=COMMON_SETTINGS | settings,
        )
        .construct()
    )


def boost(
    train: Any, settings: dict[str, Any], n_rounds: int, validation: Any = None
) -> Booster:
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
    return Booster(model.model_to_string())
