"""Fitted state to JSON and raw arrays, and back.

Only the types below can be built from a file. Their names and fields are the format:
to change one, raise FORMAT_VERSION and migrate the older document.
"""

import json
import math
from dataclasses import fields
from typing import Any

import numpy as np

from .._data.encoder import Encoder, Feature
from .._data.scaling import Scaler
from .._estimators.fitting import TransferModel
from .._estimators.paper import PaperModel
from .._kernels.index import NeighborIndex
from .._learners.boosting import Booster
from .._report.evidence import Evidence, Finding
from .._sampling import Sample
from .._selection.candidates import Candidate
from .._selection.mixture import Mixture
from .._selection.neighborhood import Choice
from .._source.blend import Blend
from .._source.learners import Neighbors, Ramps, Regressions
from .._source.lepski import LepskiRule
from .._source.scores import Proxy, Source
from .._transfer.averaging import AveragedTree
from .._transfer.cells import Condition
from .._transfer.correction import Basis
from .._transfer.mapping import MapCell
from .._transfer.thresholds import ThresholdTree

_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(Encoder, Feature, Scaler, Sample, Booster, NeighborIndex),
        *(Blend, Neighbors, Ramps, Regressions, LepskiRule, Proxy, Source),
        *(AveragedTree, Basis, Condition, MapCell, ThresholdTree),
        *(Candidate, Choice, Mixture, PaperModel, TransferModel, Evidence, Finding),
    )
}


def pack(contents: Any) -> tuple[bytes, list[bytes]]:
    """A document that lists each object once, after those that it refers to."""
    objects: list[Any] = []
    places: dict[int, int] = {}
    data: list[bytes] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        if isinstance(value, dict):
            return {"dict": {key: encode(item) for key, item in value.items()}}
        if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
            return {"values": encode(tuple(value)), "dtype": value.dtype.kind}
        if isinstance(value, np.ndarray):
            little = value.astype(value.dtype.newbyteorder("<"), copy=False)
            start = sum(map(len, data))
            data.extend([little.tobytes(), bytes(-value.nbytes % 8)])
            return {"start": start, "dtype": little.dtype.str, "shape": value.shape}
        if _TYPES.get(type(value).__name__) is not type(value):
            raise TypeError(f"A {type(value).__name__} cannot be stored in a model file.")
        if id(value) not in places:
            state = {f.name: encode(getattr(value, f.name)) for f in fields(value)}
            places[id(value)] = len(objects)
            objects.append([type(value).__name__, state])
        return {"object": places[id(value)]}

    root = encode(contents)
    return json.dumps({"objects": objects, "root": root}).encode(), data


def unpack(document: bytes, data: memoryview) -> Any:
    """What `pack` was given. Arrays are read-only views of `data`."""
    parsed = json.loads(document)
    objects: list[Any] = []

    def decode(value: Any) -> Any:
        match value:
            case list():
                return tuple(decode(item) for item in value)
            case {"dict": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"values": list() as items, "dtype": "O" | "U" as kind}:
                return np.array(items, kind)
            case {"start": start, "dtype": dtype, "shape": shape}:
                return np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
            case {"object": place}:
                return objects[place]
        return value

    for name, state in parsed["objects"]:
        objects.append(_TYPES[name](**{field: decode(item) for field, item in state.items()}))
    return decode(parsed["root"])
