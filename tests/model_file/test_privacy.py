"""No file, pickle or worker gets anyone's row."""

import pickle
import re
from dataclasses import fields, is_dataclass

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from adaptive_transfer import TransferClassifier, TransferRegressor, load, save
from adaptive_transfer._inference.summaries import cluster_means, smooth_quantiles


def people(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
    score = 3 * np.sin(2 * (X.a + X.b)) + random.normal(size=n_rows)
    X["number"] = random.integers(10**9, 10**10, n_rows)
    X["town"] = np.where(X.index < 4, f"secretville{seed}", random.choice(["u", "v"], n_rows))
    X["note"] = [
        f"feels {'ill' if s > 0 else 'well'} today zq{seed}x{i}"
        for i, s in enumerate(score + 3 * X.c)
    ]
    return X, score


@pytest.fixture(scope="module", params=[TransferClassifier, TransferRegressor])
def case(request):
    (X, y), (X_source, y_source) = people(150, 0), people(1200, 1)
    if request.param is TransferClassifier:
        y, y_source = y > 0, y_source > 0
    model = request.param(random_state=0).fit(X, y, X_source=X_source, y_source=y_source)
    return model, X, X_source


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        yield from arrays_in([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def test_no_value_or_rare_word_is_in_a_file_or_a_pickle(case, tmp_path):
    model, X, X_source = case
    pickled = pickle.dumps(model)
    save(model, tmp_path / "m.atl")
    values = pd.concat([X, X_source])[["a", "b", "c", "number"]].to_numpy().ravel()
    for content in (pickled, (tmp_path / "m.atl").read_bytes()):
        assert b"feels ill" in content
        assert not re.search(rb"secretville|zq0x\d", content)
        words = [np.frombuffer(content[at:][: (len(content) - at) // 8 * 8]) for at in range(8)]
        assert not np.isin(values, np.concatenate(words)).any()


def test_only_held_out_predictions_are_kept_for_each_row(case, tmp_path):
    model, X, X_source = case
    save(model, tmp_path / "m.atl")
    source = model._model.sources[0].scores(model._table(X), None)[:, 0, 0]
    for copy in (pickle.loads(pickle.dumps(model)), load(tmp_path / "m.atl")):
        assert len(X_source) not in map(len, arrays_in(vars(copy)))
        assert set(copy.report().held_out) <= {"model", "target_only", "majority"}
        per_row = [a.ravel() for a in arrays_in(vars(copy)) if a.size == len(X) and np.ptp(a)]
        assert (
            max(abs(pd.Series(a).corr(pd.Series(source), "spearman")) for a in per_row) < 0.9999
        )


def test_a_worker_gets_no_labels():
    X = np.random.default_rng(0).normal(size=(137, 2))
    lazy = TransferClassifier().fit(X, X[:, 0] > 0).predict_proba(da.zeros((4, 2)))
    assert (1.0 * (X[:, 0] > 0)).tobytes() not in pickle.dumps(dict(lazy.dask))


@pytest.mark.parametrize("n_rows", [1, 4])
def test_a_handful_of_target_rows_leave_no_summary(n_rows):
    (X, y), (X_source, y_source) = people(n_rows, 0), people(100, 1)
    model = TransferClassifier().fit(X, y > 0, X_source=X_source, y_source=y_source > 0)
    assert not model._model.encoder.used


def test_a_level_or_a_word_of_one_group_is_not_kept(tmp_path):
    X, y = people(100, 0)
    X.loc[:9, "town"], X.loc[:9, "note"] = (
        "secretville",
        [f"secret word number {n}" for n in range(10)],
    )
    save(TransferClassifier().fit(X, y > 0, groups=np.arange(100) // 10), tmp_path / "m.atl")
    assert b"secret" not in (tmp_path / "m.atl").read_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_each_cluster_has_five_people_who_count_alike(seed):
    random = np.random.default_rng(seed)
    n_rows = random.integers(10, 200)
    owners = random.integers(n_rows, size=n_rows) * (random.random(n_rows) < 0.7)
    shares = cluster_means(np.eye(n_rows), owners, random.integers(1, 50))
    by_person = shares @ np.eye(n_rows)[owners]
    assert by_person.sum(axis=1) == pytest.approx(1)
    assert by_person.max() <= 0.2 + 1e-9


def test_clusters_are_tight():
    points = np.random.default_rng(0).normal(size=(40, 3)).repeat(8, axis=0)
    assert (
        np.median(cdist(points, cluster_means(points, np.arange(320), 40)).min(axis=1)) < 1e-9
    )


@pytest.mark.parametrize("rows_each", [1, 6])
def test_a_quantile_is_a_shared_value_or_a_mean_of_five(rows_each):
    values = np.r_[np.zeros(5), 2.0 ** np.arange(10)]
    owners = np.arange(15)
    rows = np.r_[owners, np.full(rows_each - 1, 14)]
    found = smooth_quantiles(values[rows], np.linspace(0, 1, 50), owners[rows])
    assert set(found.round(9)) == {0, 31 / 5, 992 / 5}
