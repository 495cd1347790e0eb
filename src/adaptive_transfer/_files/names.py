"""Column names, which match whatever their letter case and padding."""

import difflib
from collections.abc import Iterable, Sequence

from .._notation.formulas import restored
from .._strings import fold, listed

MOST_COLUMNS = 10_000


def find_column(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `name`, but for letter case and padding."""
    return next((other for other in names if fold(other) == fold(name)), None)


def require(wanted: Iterable[str], names: Sequence[str], where: str) -> None:
    """Refuse a name that matches no column, and say what may have been meant."""
    known = {fold(name): name for name in names}
    if absent := [name for name in wanted if fold(name) not in known]:
        near = difflib.get_close_matches(fold(absent[0]), known)
        hint = (
            f"Did you mean {listed([known[key] for key in near])}?"
            if near
            else f"The columns are {listed(list(known.values()))}."
        )
        raise ValueError(f"There is no column {listed(absent)} in {where}. {hint}")


def name_columns(header: Sequence[str], path: str) -> list[str]:
    """A header's cells as distinct, trimmed names."""
    if len(header) > MOST_COLUMNS:
        raise ValueError(f"{path} has {len(header):,} columns; the limit is {MOST_COLUMNS:,}.")
    names: dict[str, str] = {}
    for position, cell in enumerate(header):
        name = restored(cell) or f"Unnamed: {position}"
        if fold(name) in names:
            raise ValueError(f"{path} has two columns named {name!r}. Rename one.")
        names[fold(name)] = name
    return list(names.values())
