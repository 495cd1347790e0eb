"""Each row's best label, and how doubtful its cheap labels are."""

import numpy as np

from .columns import BASIS, CHECKED, ERROR, LABEL, PICKED, PREDICTED, PROBABILITY, WRONG
from .fitted import Fitted
from .labellers import chance_wrong


def describe_each_row(fitted: Fitted) -> dict[str, np.ndarray]:
    """Columns to add to the table. A checked row keeps its true label, without any doubt."""
    data = fitted.data
    checked = fitted.data.checked
    bases = np.array([PREDICTED, PICKED, CHECKED], object)
    basis = {BASIS: bases[checked.astype(np.int64) + (fitted.design.weights > 0)]}
    if fitted.is_number:
        values = np.where(checked, data.y, fitted.predicted[:, 0])
        errors = {ERROR + name: given - values for name, given in data.verdicts.items()}
        return {LABEL: values} | basis | errors
    probabilities = fitted.predicted.copy()
    probabilities[checked] = np.eye(probabilities.shape[1])[data.y[checked].astype(np.int64)]
    return {
        LABEL: data.outcome.classes[probabilities.argmax(axis=1)],
        **basis,
        PROBABILITY: probabilities.max(axis=1),
        **{WRONG + name: chance_wrong(probabilities, v) for name, v in data.verdicts.items()},
    }
