"""Files that releases wrote. Neither they nor the results beside them may ever change."""

import json
import lzma
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import adaptive_transfer
from adaptive_transfer import TransferClassifier, load, save
from adaptive_transfer._model_file.container import read_container

SAVED = Path(__file__).parent / "saved"
NAMES = sorted(file.name.partition(".")[0] for file in SAVED.glob("*.atl*"))


def contents(name):
    packed = SAVED / f"{name}.xz"
    return (
        lzma.decompress(packed.read_bytes()) if packed.exists() else (SAVED / name).read_bytes()
    )


def released(name, folder):
    """The model, rows to predict and the results that its release gave."""
    (path := folder / f"{name}.atl").write_bytes(contents(path.name))
    model, expected = load(path), json.loads(contents(f"{name}.json"))
    X = pd.DataFrame(expected["X"])
    X = X.assign(**{name: pd.to_datetime(X[name]) for name in expected.get("dates", ())})
    if expected.get("sparse"):
        return model, csr_array(X.to_numpy()), expected
    return model, X if hasattr(model, "feature_names_in_") else X.to_numpy(), expected


def predictions(model, X):
    """The last class's probability, every class's if they are more than two, or an interval."""
    if hasattr(model, "predict_interval"):
        return np.column_stack([model.predict(X), model.predict_interval(X)])
    p = model.predict_proba(X)
    return p[:, 1] if p.shape[1] == 2 else p


def assert_includes(found, expected):
    """Equal, to rounding, but for the headline, and keys that have been added since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key != "headline":
                assert_includes(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_includes(*pair)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_it_predicts_and_reports_as_it_did_even_when_saved_again(name, tmp_path):
    opened, X, expected = released(name, tmp_path)
    save(opened, tmp_path / "again.atl")
    json.loads(read_container(tmp_path / "again.atl")[1], parse_constant=pytest.fail)
    for model in (opened, load(tmp_path / "again.atl")):
        assert_allclose(predictions(model, X), expected["p"], rtol=1e-9)
        assert_includes(vars(model), expected.get("attributes", {}))
        if "log_loss" in expected:
            loss = model.report().to_dict()["metrics"]["log_loss"]["estimate"]
            assert loss == pytest.approx(expected["log_loss"])
        if "report" in expected:
            assert_includes(model.report().to_dict(), expected["report"])
            for baseline, p in expected["held_out"].items():
                found = np.nan_to_num(model.report().held_out[baseline], nan=-1)
                assert_allclose(found, p, atol=1e-8)


def disturb_every_constant(monkeypatch):
    """All but the kernels', which have exact twins, and those that describe old files."""
    for found in pkgutil.walk_packages(adaptive_transfer.__path__, "adaptive_transfer."):
        if re.search("__main__|_kernels|_model_file|_cli|_files", found.name):
            continue
        module = import_module(found.name)
        for name, value in list(vars(module).items()):
            if name.isupper() and isinstance(value, int):
                monkeypatch.setattr(module, name, value // 2 + 2)
            elif name.isupper() and isinstance(value, float | np.ndarray):
                monkeypatch.setattr(
                    module, name, np.asarray(value * 0.75, np.result_type(value))[()]
                )
            elif name.isupper() and type(value) is tuple:
                monkeypatch.setattr(module, name, value[:-1])


@pytest.mark.filterwarnings("ignore")
def test_prediction_reads_no_constant_that_the_file_lacks(patients, tmp_path, monkeypatch):
    save(TransferClassifier(random_state=0).fit(**patients), tmp_path / "new.atl")
    X = patients["X"].assign(flag=np.roll(patients["y"], 1), risk=patients["X"]["age"] / 100)
    with_proxies = TransferClassifier(proxy_feature=["flag", "risk"], random_state=0)
    save(with_proxies.fit(X, patients["y"]), tmp_path / "proxies.atl")

    def predict_all():
        cases = [released(name, tmp_path)[:2] for name in NAMES]
        cases.append((load(tmp_path / "proxies.atl"), X))
        cases.append((load(tmp_path / "new.atl"), patients["X"]))
        return [predictions(*case).ravel() for case in cases]

    before = predict_all()
    disturb_every_constant(monkeypatch)
    assert_allclose(np.hstack(predict_all()), np.hstack(before), rtol=1e-12)
    refitted = TransferClassifier(random_state=0).fit(**patients)
    assert not np.allclose(predictions(refitted, patients["X"]), before[-1])
