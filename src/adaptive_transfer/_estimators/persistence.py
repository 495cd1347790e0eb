"""Estimators to model files, and back."""

import os
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from .._model_file import Contents, describe_old_rows, read_model, write_model
from .._warnings import warn
from .transfer import TransferEstimator

_NAMES = {
    "TransferClassifier",
    "TransferRegressor",
    "ATLClassifier",
    "AdaptiveNeighborsClassifier",
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, with its report. A failure leaves an old file whole.

    The file of a transfer estimator holds no row's features, but for the report it holds
    each target row's label and held-out predictions. That of `ATLClassifier` or
    `AdaptiveNeighborsClassifier` holds the rows in which it finds neighbours.
    """
    contents = contents_of(model)
    if rows := describe_old_rows(contents):
        warn(f"{path} holds {rows}.")
    write_model(contents, path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` or `atl fit` wrote. No code in the file is run."""
    file = read_model(path)
    return _rebuild(file.estimator, file.parameters, file.model, file.assessment, file.positive)


def contents_of(estimator: Any) -> Contents:
    """What a file would hold of a fitted estimator."""
    name = type(estimator).__name__
    if name not in _NAMES or type(estimator) is not _kind(name):
        raise TypeError(f"save takes one of {sorted(_NAMES)}, not {name}.")
    check_is_fitted(estimator)
    return Contents(name, _parameters(estimator), *estimator._state())


def _kind(name: str) -> Any:
    """Through the package, which imports only the estimator that is asked for."""
    if name not in _NAMES:
        raise ValueError(f"The file holds an unknown estimator, {name!r}.")
    return getattr(import_module("..", __package__), name)


def _parameters(estimator: Any) -> dict[str, Any]:
    parameters = estimator.get_params(deep=False)
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # The fit has used it up.
    for name in ("proxy_feature", "classes"):
        if np.iterable(given := parameters.get(name)) and not isinstance(given, str):
            parameters[name] = np.array(list(given), object)
    if (given := parameters.get("source_estimator")) is not None:
        parameters["source_estimator"] = _each(_describe_frozen, given)
    return parameters


def _describe_frozen(frozen: Any) -> tuple[Any, ...]:
    """Without its report, which holds the other site's labels."""
    inner = frozen.estimator if isinstance(frozen, FrozenEstimator) else None
    if not isinstance(inner, TransferEstimator):
        raise ValueError(
            "A model with this source_estimator cannot be stored without code. Put that "
            "estimator's probabilities in a column, and name it in proxy_feature."
        )
    return type(inner).__name__, _parameters(inner), inner._model, None, None


def _rebuild(name: str, parameters: dict[str, Any], *state: Any) -> Any:
    parameters = {
        k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in parameters.items()
    }
    if (given := parameters.get("source_estimator")) is not None:
        parameters["source_estimator"] = _each(lambda s: FrozenEstimator(_rebuild(*s)), given)
    estimator = _kind(name)(**parameters)
    estimator._adopt(*state)
    return estimator


def _each(change: Callable[[Any], Any], given: Any) -> Any:
    """One model changed, or each in a mapping."""
    if isinstance(given, Mapping):
        return {str(name): change(model) for name, model in given.items()}
    return change(given)
