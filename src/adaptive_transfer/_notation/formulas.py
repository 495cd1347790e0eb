"""The apostrophe that keeps a spreadsheet from running text: put on, and taken off."""

import re

_FORMULA = r"[\t\r]|\s*[-+=@]"
_HARMLESS = r"\s*([-+=@]|[-+][.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?)\s*"


def defused(text: str) -> str:
    return "'" + text if _would_run(text) else text


def defused_in_sql(cell: str) -> str:
    return f"""CASE
        WHEN {cell} >= 'A' OR {cell} >= '0' AND {cell} < ':' THEN {cell} -- as most are
        WHEN regexp_matches({cell}, '^({_FORMULA})')
            AND NOT regexp_full_match({cell}, '{_HARMLESS}') THEN '''' || {cell}
        ELSE nullif({cell}, '') END"""


def restored(cell: str) -> str:
    """A cell without its padding, and without any apostrophe that `defused` gave it."""
    text = cell.strip()
    return text[1:].strip() if text[:1] == "'" and _would_run(text[1:]) else text


def _would_run(text: str) -> bool:
    return bool(re.match(_FORMULA, text)) and not re.fullmatch(_HARMLESS, text)
