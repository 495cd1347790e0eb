"""The columns that an audit adds to a table, so that the next one knows them."""

from .._strings import fold

LABEL, BASIS, PROBABILITY = "atl_label", "atl_basis", "atl_probability"
WRONG, ERROR = "atl_wrong_", "atl_error_"  # each followed by a labeller's name

# What a row's label rests on. A picked row was checked because an earlier audit doubted it.
CHECKED, PICKED, PREDICTED = "checked", "picked", "predicted"


def is_written(name: str) -> bool:
    return fold(name) in (LABEL, BASIS, PROBABILITY) or fold(name).startswith((WRONG, ERROR))
