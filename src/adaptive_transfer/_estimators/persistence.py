"""Estimators to model files, and back."""

import os
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._model_file import Contents, read_model, write_model
from .neighbors import AdaptiveNeighborsClassifier
from .paper import ATLClassifier
from .transfer import TransferClassifier

_ESTIMATORS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (AdaptiveNeighborsClassifier, ATLClassifier, TransferClassifier)
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, with its report. A failure leaves an old file whole.

    The file holds some training data: the rows that a neighbour model or a correction
    needs, and for the report each target row's label and held-out probabilities.
    """
    write_model(contents_of(model), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` or `atl fit` wrote. No code in the file is run."""
    contents = read_model(path)
    estimator = _ESTIMATORS[contents.estimator](**contents.parameters)
    estimator._adopt(contents.model, contents.assessment, contents.positive)
    return estimator


def contents_of(estimator: Any) -> Contents:
    """What a file would hold of a fitted estimator."""
    name = type(estimator).__name__
    if type(estimator) not in _ESTIMATORS.values():
        raise TypeError(f"save takes one of {list(_ESTIMATORS)}, not {name}.")
    check_is_fitted(estimator)
    parameters = estimator.get_params(deep=False)
    if parameters.get("source_estimator") is not None:
        raise ValueError(
            "A model with a source_estimator cannot be stored without code. Put that "
            "estimator's probabilities in a column, and name it in proxy_feature."
        )
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # The fit has used it up.
    return Contents(name, parameters, *estimator._state())
