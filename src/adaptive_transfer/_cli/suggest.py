"""atl suggest"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._files import find_column, read_header, stream_table, write_table
from .._target.suggestion import draw_informative
from .outputs import check_outputs
from .stored import StoredModel
from .terminal import say


def run(options: Namespace) -> None:
    check_outputs([options.out], [options.model, options.file])
    names = read_header(options.file, options.encoding)
    if find_column("sample_weight", names):
        raise ValueError(f"{options.file} already has a column 'sample_weight'.")
    probabilities = np.concatenate([batch for batch, _ in StoredModel(options).stream()])
    rows, weights = draw_informative(
        probabilities, options.count, check_random_state(options.seed)
    )

    def drawn() -> Iterator[dict[str, Any]]:
        start = 0
        for _, columns in stream_table(options.file, {}, keep=names, encoding=options.encoding):
            end = start + len(columns[names[0]])
            here = (start <= rows) & (rows < end)
            picked = {name: values[rows[here] - start] for name, values in columns.items()}
            yield picked | {"sample_weight": weights[here]}
            start = end

    write_table(drawn(), options.out)
    say("Label these rows and fit with --weight sample_weight. Give uniform draws weight 1.")
