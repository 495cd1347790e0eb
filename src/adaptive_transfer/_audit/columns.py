"""The columns that an audit adds to a table, so that the next one knows them."""

from .._strings import fold

LABEL = "atl_label"
BASIS = "atl_basis"
PROBABILITY = "atl_probability"
PREFIX = "atl_"
# Each is followed by a labeller's name.
WRONG = "atl_wrong_"
ERROR = "atl_error_"

# What a row's label rests on. A picked row was checked because an earlier audit doubted it.
CHECKED = "checked"
PICKED = "picked"
PREDICTED = "predicted"


def is_written(name: str) -> bool:
    return fold(name) in (LABEL, BASIS, PROBABILITY) or fold(name).startswith((WRONG, ERROR))
