"""Fitted state to plain records, and records to JSON and raw arrays. And back."""

import json
import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from .schema import tag_of, type_of


class Record:
    """A stored object, as plain data."""

    def __init__(self, tag: str, /, **fields: Any) -> None:
        self.tag = tag
        self.fields = fields

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]

    def changed(self, tag: str, /, **changes: Any) -> "Record":
        return Record(tag, **self.fields | changes)

    def without(self, *names: str) -> "Record":
        return Record(self.tag, **{k: v for k, v in self.fields.items() if k not in names})


def describe(state: Any) -> Any:
    """The state with a record for each object."""

    def record(value: Any, inner: Callable[[Any], Any]) -> Record:
        return Record(
            tag_of(value), **{f.name: inner(getattr(value, f.name)) for f in fields(value)}
        )

    return _convert(state, record)


def build(described: Any) -> Any:
    """The inverse of `describe`."""
    return _convert(
        described, lambda record, inner: type_of(record.tag)(**inner(record.fields))
    )


def rewrite(described: Any, change: Callable[[Record], Record]) -> Any:
    """With each record changed, after those that it holds."""
    return _convert(described, lambda old, inner: change(Record(old.tag, **inner(old.fields))))


def _convert(root: Any, convert_object: Callable[[Any, Callable[[Any], Any]], Any]) -> Any:
    """Convert each object once, so that one which is shared stays shared."""
    done: dict[int, Any] = {}

    def convert(value: Any) -> Any:
        if value is None or isinstance(value, str | int | float | np.generic | np.ndarray):
            return value
        if type(value) is tuple:
            return tuple(map(convert, value))
        if isinstance(value, dict):
            return {key: convert(item) for key, item in value.items()}
        if id(value) not in done:
            done[id(value)] = convert_object(value, convert)
        return done[id(value)]

    return convert(root)


def pack(described: Any) -> tuple[bytes, list[bytes]]:
    """A document that lists each record once, after those that it refers to."""
    objects: list[Any] = []
    places: dict[Record, int] = {}
    data: list[bytes] = []

    def encode(value: Any) -> Any:
        match value:
            case np.generic():
                return encode(value.item())
            case float() if not math.isfinite(value):  # JSON has no such numbers.
                return {"float": str(value)}
            case tuple():
                return [encode(item) for item in value]
            case dict():
                return {"dict": {key: encode(item) for key, item in value.items()}}
            case np.ndarray() if value.dtype.kind in "OU":
                return {"values": encode(tuple(value)), "dtype": value.dtype.kind}
            case np.ndarray():
                little = value.astype(value.dtype.newbyteorder("<"), copy=False)
                start = sum(map(len, data))
                data.extend([little.tobytes(), bytes(-value.nbytes % 8)])
                return {"start": start, "dtype": little.dtype.str, "shape": value.shape}
            case Record():
                if value not in places:
                    objects.append([value.tag, encode(value.fields)["dict"]])
                    places[value] = len(objects) - 1
                return {"object": places[value]}
        return value

    root = encode(described)
    return json.dumps({"objects": objects, "root": root}, allow_nan=False).encode(), data


def unpack(document: bytes, data: memoryview) -> Any:
    """What `pack` was given. Arrays are read-only views of `data`."""
    parsed = json.loads(document)
    objects: list[Record] = []

    def decode(value: Any) -> Any:
        match value:
            case list():
                return tuple(decode(item) for item in value)
            case {"float": text}:
                return float(text)
            case {"dict": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"values": list() as items, "dtype": "O" | "U" as kind}:
                return np.array(items, kind)
            case {"start": start, "dtype": dtype, "shape": shape}:
                return np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
            case {"object": place}:
                return objects[place]
        return value

    for tag, state in parsed["objects"]:
        objects.append(Record(tag, **decode({"dict": state})))
    return decode(parsed["root"])
