"""Checking where a command will write, before it does any work."""

import os
from collections.abc import Sequence
from pathlib import Path

from .._files import STANDARD_STREAM, files_behind


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Refuse an output that is an input, another output or impossible to create."""
    taken = [file for path in inputs for file in files_behind(path)]
    for output in filter(None, outputs):
        if output == STANDARD_STREAM:
            continue
        if clash := next((path for path in taken if _is_same(output, path)), None):
            raise ValueError(f"Writing {output} would overwrite {clash}. Choose another name.")
        if output.is_dir():
            raise ValueError(f"Cannot write {output}: it is a folder.")
        if not output.resolve().parent.is_dir():
            raise ValueError(f"Cannot write {output}: its folder does not exist.")
        taken.append(output)


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return os.path.samefile(one, other)
    return one.resolve() == other.resolve()
