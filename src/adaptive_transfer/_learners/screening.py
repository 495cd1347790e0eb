"""Whether a column of text is worth keeping."""

from typing import Any

import numpy as np

from .._data.encoder import Encoder, Rows
from .._data.sample import Sample
from .._data.scaling import Scaler
from .glm import fit_glm

USELESS_TEXT = "is text that gains nothing on held-out rows"

_MOST_ROWS = 2_000
_DESIGN_DEVIATION = 0.3
_INTERCEPT_DEVIATION = 3.0
_CHANCE = 2.0  # standard errors


def useless_text(
    encoder: Encoder, rows: Rows, sample: Sample, seed: int, has_opinion: bool = False
) -> dict[str, str]:
    """Text columns whose n-grams do not predict what the plain columns leave unexplained.

    Text is kept if there is nothing else to learn from.
    """
    blocks = {
        f.name: b for f, b in zip(encoder.wide, rows.blocks, strict=True) if f.kind == "text"
    }
    if not blocks:
        return {}
    kept = np.random.default_rng(seed).permutation(sample.rows)[:_MOST_ROWS]
    sample = sample.take(kept)
    codes = rows.codes[kept]
    design = Scaler.learn(codes, encoder.categorical, 3).transform(codes)
    line = np.column_stack(
        [np.full(len(kept), _INTERCEPT_DEVIATION), _DESIGN_DEVIATION * design]
    )
    outcome = sample.outcome
    fitted = outcome.mean(line @ fit_glm(outcome, line, sample.y, sample.counts))
    residuals = sample.weights[:, None] * (outcome.response(sample.y) - fitted)
    useless = [
        name
        for name, block in blocks.items()
        if not _predicts(block[kept], residuals, sample.groups)
    ]
    return (
        {}
        if len(useless) == len(encoder.used) and not has_opinion
        else dict.fromkeys(useless, USELESS_TEXT)
    )


def _predicts(block: Any, residuals: np.ndarray, groups: np.ndarray) -> bool:
    """Whether rows with alike texts have alike residuals, leaving out each row's own group.

    This is the held-out gain of a ridge regression as its prior narrows, against its spread
    under no association.
    """
    alike = (block @ block.T).toarray()
    alike -= alike.mean(axis=0)
    alike -= alike.mean(axis=1, keepdims=True)
    terms = np.where(groups[:, None] == groups, 0, alike * (residuals @ residuals.T))
    return bool(terms.sum() > _CHANCE * np.sqrt(2 * np.square(terms).sum()))
