"""Totals, averages and notes under a table, which must not be taken for observations."""

import re
from collections.abc import Sequence

_TOTAL = r"(grand |sub-?)?totals?|sum"
_AVERAGE = r"average|avg|mean|median"
_OTHER_STATISTIC = r"min(imum)?|max(imum)?|count|n|sd|std|st\.? ?dev|standard deviation"
_QUALIFIER = r"\s*(\(.*\))?[.:]?\s*"
_NOTE = re.compile(r"\s*([*†‡#©]|\(?\d+ rows|\w+( \w+)?:\s|n\s*=)", re.IGNORECASE)
_ROWS_THAT_SHOW_ALL_LEVELS = 30

SUMMARY = rf"(?i)\s*({_TOTAL}|{_AVERAGE}|{_OTHER_STATISTIC}){_QUALIFIER}"


def footer_problem(cells: list[str], above: Sequence[str], follows_gap: bool) -> str | None:
    """Why one of a table's last rows is no data.

    `cells` start at the table's first column, and `above` are the first cells of data rows.
    """
    first, *rest = (cell.strip() for cell in cells)
    if not first and rest:  # The label stands beside a column of ids, which are never blank.
        return footer_problem(rest, above, follows_gap=True) if all(above) else None
    if re.fullmatch(f"(?i)({_TOTAL}){_QUALIFIER}", first):
        return "the last row holds totals"
    if re.fullmatch(f"(?i)({_AVERAGE}){_QUALIFIER}", first):
        # In a short table, "Average" may be a level that happens to occur only here.
        is_no_level = (
            len(above) > _ROWS_THAT_SHOW_ALL_LEVELS or len(set(above)) == len(above) > 3
        )
        if follows_gap or is_no_level or not all(rest):
            return "the last row holds averages"
    if rest and not any(rest) and any(map(str.isalpha, first)):
        is_marked = _NOTE.match(first) and not any(map(_NOTE.match, above))
        most_words = max((len(cell.split()) for cell in above), default=0)
        is_wordy = most_words <= 3 and len(first.split()) > 2 * most_words + 1
        if follows_gap or is_marked or is_wordy:
            return f"{first[:40]!r} is a note under the table"
    return None
