"""Model files: fitted state without pickle, so that opening one runs no code."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from .codec import build, describe, pack, unpack
from .container import is_model_file, read_container, write_container
from .upgrade import from_version_1

__all__ = ["Contents", "is_model_file", "read_model", "write_model"]


class Contents(NamedTuple):
    """All that a model file holds."""

    estimator: str  # its public name
    parameters: dict[str, Any]
    model: Any
    assessment: Any  # None if the estimator gives no report
    positive: int | None  # which class is positive, if the command was told or chose
    roles: Mapping[str, str | None] = {}  # the command's "label" and "weight" columns


def write_model(contents: Contents, path: str | os.PathLike[str]) -> None:
    write_container(path, *pack(describe(contents._asdict())))


def read_model(path: str | os.PathLike[str]) -> Contents:
    version, document, data = read_container(path)
    try:
        described = unpack(document, data)
        return Contents(**build(from_version_1(described) if version == 1 else described))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: its contents are not a model.") from error
