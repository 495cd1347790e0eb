"""Whether a column of text is worth keeping."""

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.scaling import Scaler
from .._data.signal import association
from .._inference.glm import fit_glm
from .._outcomes import Sample

USELESS_TEXT = "is text that gains nothing on held-out rows"

_MOST_ROWS = 2_000
_DESIGN_DEVIATION = 0.3
_INTERCEPT_DEVIATION = 3.0
_CLIP = 3.0  # standard deviations
_CHANCE = 2.0  # standard errors


def useless_text(
    encoder: Encoder, rows: Rows, sample: Sample, seed: int, has_opinion: bool = False
) -> dict[str, str]:
    """Text columns whose n-grams do not predict what the plain columns leave unexplained.

    Text is kept if there is nothing else to learn from.
    """
    blocks = encoder.texts(rows)
    if not blocks:
        return {}
    kept = np.random.default_rng(seed).permutation(sample.rows)[:_MOST_ROWS]
    sample = sample.take(kept)
    codes = rows.codes[kept]
    design = Scaler.learn(codes, encoder.categorical, _CLIP).transform(codes)
    line = np.column_stack(
        [np.full(len(kept), _INTERCEPT_DEVIATION), _DESIGN_DEVIATION * design]
    )
    outcome = sample.outcome
    scores = line @ fit_glm(outcome, line, sample.y, sample.counts)
    residuals = sample.weights[:, None] * outcome.gradient(scores, sample.y)
    useless = [
        name
        for name, block in blocks.items()
        if association(block[kept], residuals, sample.people) <= _CHANCE
    ]
    is_all_there_is = len(useless) == len(encoder.used) and not has_opinion
    return {} if is_all_there_is else dict.fromkeys(useless, USELESS_TEXT)
