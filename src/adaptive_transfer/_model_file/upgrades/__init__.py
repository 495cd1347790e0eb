"""A chain of steps, each from one format to the next.

A step reads and writes plain records and imports nothing else, so once its format has been
released it never changes.
"""

from typing import Any

from . import to_2, to_3

_STEPS = (to_2.upgrade, to_3.upgrade)


def upgrade(document: dict[str, Any], version: int) -> dict[str, Any]:
    for step in _STEPS[version - 1 :]:
        document = step(document)
    return document
