"""A case through each way into the product, with results that can be compared."""

import contextlib
import io
import json
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.frozen import FrozenEstimator

from adaptive_transfer import audit, load, save
from adaptive_transfer._cli import main


class Result(NamedTuple):
    predictions: np.ndarray  # (n_new_rows, n_levels), with the classes in the case's order
    error: dict  # an interval
    data: dict  # the plain data of the report, evaluation or audit
    said: str = ""  # in warnings and on standard error
    stored: bytes = b""  # in the model files that were written


def run(case, interface):
    """In a folder of its own."""
    said = io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stderr(said),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        result = INTERFACES[interface](case)
        stored = b"".join(map(Path.read_bytes, Path().glob("*.atl")))
    messages = [said.getvalue(), *(str(warning.message) for warning in caught)]
    return result._replace(said="\n".join(messages), stored=stored)


def _sources(case):
    """Each labeller's share of the source's rows, with its label as `y`."""
    rows = case.part("source")
    shares = np.array_split(np.arange(len(rows)), len(case.labellers))
    return {
        name: rows.assign(y=rows[name]).drop(columns=case.cheap).iloc[share]
        for name, share in zip(case.labellers, shares, strict=True)
    }


def _own(case, part):
    return case.part(part).drop(columns=list(case.labellers))


def _features(case, rows):
    X = rows.drop(columns=["y", case.weight, case.group], errors="ignore")
    return pa.Table.from_pandas(X, preserve_index=False) if case.is_arrow else X


def _in_order(case, model, X):
    if not case.outcome.classes:
        return model.predict(X)[:, None]
    chances = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    return chances[list(case.outcome.classes)].to_numpy()


def _source_arguments(case, rows):
    return {
        "X_source": _features(case, rows),
        "y_source": rows["y"].to_numpy(),
        "groups_source": rows.get(case.group),
        "sample_weight_source": rows.get(case.weight),
    }


def _shared(case):
    """Each source, as a model that has been through a file."""
    for name, rows in _sources(case).items():
        model = case.outcome.estimator(random_state=case.seed)
        save(model.fit(None, None, **_source_arguments(case, rows)), f"{name}.atl")
        yield name, load(f"{name}.atl")


def _fit(case):
    target = _own(case, "target")
    model = case.outcome.estimator(proxy_feature=case.proxy, random_state=case.seed)
    given = {"sample_weight": target.get(case.weight), "groups": target.get(case.group)}
    if case.is_shared:
        model.source_estimator = {name: FrozenEstimator(m) for name, m in _shared(case)}
    else:
        rows = pd.concat(_sources(case))
        given |= _source_arguments(case, rows)
        given["source_names"] = rows.index.get_level_values(0) if case.labellers[1:] else None
    return model.fit(_features(case, target), target["y"].to_numpy(), **given)


def through_python(case):
    model = _fit(case)
    data = model.report().to_dict()
    predictions = _in_order(case, model, _features(case, _own(case, "new")))
    return Result(predictions, data["metrics"][case.outcome.metric], data)


def through_evaluate(case):
    model = _fit(case)
    new = _own(case, "new")
    X = _features(case, new)
    given = {"sample_weight": new.get(case.weight), "groups": new.get(case.group)}
    data = model.evaluate(X, new["y"].to_numpy(), **given).to_dict()
    return Result(_in_order(case, model, X), data["metrics"][case.outcome.metric], data)


def _atl(*arguments):
    printed = io.TextIOWrapper(io.BytesIO(), write_through=True)
    with contextlib.redirect_stdout(printed):
        if status := main([*map(str, arguments), "--jobs", "1"]):
            raise RuntimeError(f"atl {arguments} ended with status {status}.")
    return printed.buffer.getvalue()


def through_command(case):
    def written(name, rows):
        path = f"{name}.parquet" if case.is_arrow else f"{name}.csv"
        (rows.to_parquet if case.is_arrow else rows.to_csv)(path, index=False)
        return path

    fit = ["fit", "--label", "y", "--seed", case.seed]
    fit += ["--group", case.group] if case.group else []
    fit += ["--weight", case.weight] if case.weight else []
    options = ["--target", written("target", _own(case, "target"))]

    options += ["--proxy-feature", case.proxy] if case.proxy else []
    for name, rows in _sources(case).items():
        path = written(name, rows)
        if case.is_shared:
            _atl(*fit, "--source", path, "--model", f"{name}.atl")
        options += ["--source", f"{name}.atl" if case.is_shared else path]
    data = json.loads(_atl(*fit, *options, "--model", "model.atl", "--json"))
    _atl("predict", "model.atl", written("new", _own(case, "new")), "--out", "out.csv")
    out = pd.read_csv("out.csv")
    classes = case.outcome.classes
    if len(classes) == 2:
        chance = out["probability"]
        levels = [chance if name == data["positive_class"] else 1 - chance for name in classes]
    else:
        levels = [out[f"probability_{name}"] for name in classes] or [out["prediction"]]
    return Result(np.column_stack(levels), data["metrics"][case.outcome.metric], data)


def through_audit(case):
    """Only the target is checked. A shared model is one more labeller."""
    parts = case.table["part"]
    table = case.table.drop(columns="part")
    table["y"] = table["y"].where(parts == "target")
    cheap = case.cheap
    if case.is_shared:
        _, model = next(_shared(case))
        table["model"] = model.predict(_features(case, table.drop(columns=cheap)))
        cheap = [*cheap, "model"]
    if case.is_arrow:
        table = pa.Table.from_pandas(table, preserve_index=False)
    result = audit(
        table, "y", cheap, weight=case.weight, group=case.group, random_state=case.seed
    )
    data = result.to_dict()
    (error,) = (each["error"] for each in data["labellers"] if each["name"] == "cheap")
    predictions = result.labels[:, None]
    if classes := case.outcome.classes:
        is_best = predictions == np.array(classes, object)
        chance = result.columns["atl_probability"][:, None]
        predictions = np.where(is_best, chance, (1 - chance) / (len(classes) - 1))
    return Result(predictions[parts == "new"], error, data)


INTERFACES = {
    "python": through_python,
    "command": through_command,
    "audit": through_audit,
    "evaluate": through_evaluate,
}
