import hashlib
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from adaptive_transfer import AdaptiveNeighborsClassifier, TransferClassifier, load, save
from adaptive_transfer._model_file import container


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.atl"


def resealed(content):
    return content[:-32] + hashlib.sha256(content[:-32]).digest()


def test_a_loaded_model_is_the_same(fitted, new_patients, path):
    save(fitted, path)
    loaded, X = load(path), new_patients[0]
    assert_array_equal(loaded.predict_proba(X), fitted.predict_proba(X))
    assert loaded.report("no", 0.3).to_dict() == fitted.report("no", 0.3).to_dict()
    assert loaded.get_params() == fitted.get_params()
    assert vars(loaded).keys() == vars(fitted).keys()
    save(loaded, path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


def test_a_neighbour_model_is_the_same(path):
    X = np.random.default_rng(0).random((200, 7))
    model = AdaptiveNeighborsClassifier(1.5).fit(X, X[:, 0] > 0.5, thresholds=X[:, 1])
    save(model, path)
    assert_array_equal(load(path).neighbor_counts(X), model.neighbor_counts(X))


def test_any_damage_is_an_error(fitted, path):
    save(fitted, path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for place in [*range(30), *random.integers(len(whole), size=60), len(whole) - 1]:
        flipped = bytes([whole[place] ^ 1 << random.integers(8)])
        for middle, end in ((flipped, place + 1), (b"", len(whole)), (b"\0", place)):
            path.write_bytes(whole[:place] + middle + whole[end:])
            with pytest.raises(ValueError, match="damaged"):
                load(path)


def test_newer_foreign_and_oversized_files_are_refused(fitted, path):
    save(fitted, path)
    whole = path.read_bytes()
    for content, message in (
        (resealed(whole[:8] + b"\x04" + whole[9:]), "newer format version 4"),
        (resealed(whole.replace(b'"columns"', b'"Popen"  ')), "not a model"),
        (pickle.dumps(fitted), "not an adaptive-transfer model"),
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and a memory cap")
def test_a_file_past_the_limit_is_refused_without_being_read(path):
    path.write_bytes(container._MAGIC)
    os.truncate(path, container.MOST_BYTES + 1)
    code = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32));"
        "from adaptive_transfer import load; load(sys.argv[1])"
    )
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, timeout=60)
    assert b"past the limit" in done.stderr


def test_a_failed_save_leaves_the_old_file(fitted, path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*model\.atl"):
        save(fitted, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_ids_and_free_text_stay_out_of_the_file(patients, path):
    ids = [f"secret-{row // 2}" for row in range(120)]
    X = patients["X"].assign(note=[f"secret note {row}" for row in range(120)])
    save(TransferClassifier().fit(**patients | {"X": X}, groups=ids), path)
    assert b"secret" not in path.read_bytes()


def test_a_users_estimator_is_refused(patients, path):
    model = TransferClassifier(source_estimator=LogisticRegression()).fit(**patients)
    with pytest.raises(ValueError, match="proxy_feature"):
        save(model, path)
    assert not path.exists()


def test_prediction_in_threads_forks_and_joblib(kind, patients, new_patients):
    model, X = kind(random_state=0, n_jobs=2).fit(**patients), new_patients[0]
    expected = model.predict_proba(X)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.predict_proba, [X] * 8))
    results += joblib.Parallel(2)(joblib.delayed(model.predict_proba)(X) for _ in range(2))
    if sys.platform == "linux":
        with multiprocessing.get_context("fork").Pool(1) as pool:
            results.append(pool.apply_async(model.predict_proba, [X]).get(timeout=60))
    for result in results:
        assert_array_equal(result, expected)
