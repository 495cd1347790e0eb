"""The rules for users' text: when two spellings are one, and what a terminal may get."""

import unicodedata


def fold(text: str) -> str:
    """What all spellings of one name or level have in common."""
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def printable(line: str, filler: str) -> str:
    """Text from a file must not be able to send a terminal a command."""
    return "".join(c if c.isprintable() else filler for c in line)
