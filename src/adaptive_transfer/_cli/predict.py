"""atl predict"""

from argparse import Namespace
from typing import Any

import numpy as np

from .._files import find_column, write_table
from .outputs import check_outputs
from .stored import StoredModel


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file])
    for name in options.keep:
        if find_column(name, ["prediction", "probability"]):
            raise ValueError(f"--keep {name!r} would clash with an output column.")
    model = StoredModel(options)
    labels = model.classes[[1 - model.positive, model.positive]]

    def output(probabilities: np.ndarray, kept: dict[str, Any]) -> dict[str, Any]:
        predictions = labels[(probabilities >= (options.threshold or 0.5)).astype(int)]
        return {**kept, "prediction": predictions, "probability": probabilities}

    write_table((output(*batch) for batch in model.stream(options.keep)), options.out)
