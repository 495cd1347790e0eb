"""Text from a file must not be able to send a terminal a command."""


def printable(line: str, filler: str) -> str:
    return "".join(c if c.isprintable() else filler for c in line)
