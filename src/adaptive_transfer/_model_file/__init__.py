"""Model files: fitted state without pickle, so that opening one runs no code."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from .codec import Record, build, describe, pack, rewrite, unpack
from .container import is_model_file, read_container, write_container
from .upgrades import upgrade

__all__ = ["Contents", "describe_old_rows", "is_model_file", "read_model", "write_model"]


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


def describe_old_rows(contents: Contents) -> str:
    """The rows that it holds because some part of it was fitted under format 1, if any."""
    n_source: list[int] = []
    n_target = [0]

    def count(record: Record) -> Record:
        if record.tag == "source rows":
            n_source.append(len(record["centres"]))
        elif record.tag == "correction basis of rows":
            n_target.append(len(record["landmarks"]))
        return record

    rewrite(describe(contents.model), count)
    if not (n_rows := sum(n_source) + max(n_target)):
        return ""
    rows = f"the features of {n_rows:,} rows, as versions before 0.3 kept"
    return f"{rows}, with the labels of those from a source"


def read_model(path: str | os.PathLike[str]) -> Contents:
    version, document, data = read_container(path)
    try:
        described = unpack(document, data)
        return Contents(**build(upgrade(described, version)))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: its contents are not a model.") from error
