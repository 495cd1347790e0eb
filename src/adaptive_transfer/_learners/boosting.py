"""Gradient boosting, kept as LightGBM's text."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._data.summaries import FEWEST_ROWS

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
# What only explains a fit: counts, sums and the columns' extremes.
_DIAGNOSTICS = re.compile(
    r"^(tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n", re.M
)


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
        """The loss removed by the splits on each column. A published booster has none."""
        return self._model.feature_importance("gain")

    @property
    def n_rounds(self) -> int:
        return self._model.current_iteration()

    def scores(self, codes: np.ndarray) -> np.ndarray:
        if not len(codes):
            return np.zeros((0, self._model.num_model_per_iteration()))
        # With more threads, LightGBM hangs in a forked process.
        return self._model.predict(codes, raw_score=True, num_threads=1).reshape(len(codes), -1)

    def published(self) -> "Booster":
        """Only what prediction reads, and no leaf that speaks for a few rows."""
        header, *trees = re.split(r"(?m)^(?=Tree=)", self.text.partition("end of trees")[0])
        header = re.sub(r"\[\S+:\S+\]|(?<=[ =])-?\d+(:-?\d+)+", "none", header)
        text = "".join([header, *map(_without_small_leaves, trees), "end of trees\n"])
        return Booster(_DIAGNOSTICS.sub("", text))


def _without_small_leaves(tree: str) -> str:
    """LightGBM only estimates a leaf's rows while it grows, so some end up too small."""
    fields = dict(line.split("=", 1) for line in tree.splitlines() if "=" in line)
    values = np.array(fields["leaf_value"].split(), float)
    counts = fields["leaf_count"].split()
    children = (fields["left_child"].split(), fields["right_child"].split())
    for parent, *pair in zip(fields["internal_value"].split(), *children, strict=True):
        for leaf in (~int(child) for child in pair if int(child) < 0):
            values[leaf] = values[leaf] if int(counts[leaf]) >= FEWEST_ROWS else float(parent)
    written = " ".join(f"{value:.6g}" for value in values)
    return tree.replace(f"leaf_value={fields['leaf_value']}\n", f"leaf_value={written}\n")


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
