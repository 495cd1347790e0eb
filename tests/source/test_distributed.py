import os
from types import SimpleNamespace

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy.special import expit

from adaptive_transfer import (
    ATLClassifier,
    TransferClassifier,
    TransferRegressor,
    datasets,
    load,
    save,
)
from adaptive_transfer._cli import main
from adaptive_transfer._source import distributed

PROBLEM = datasets.screening()


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as c, Client(c) as client:
        yield client


@pytest.fixture(scope="module")
def data():
    """A source sorted by label, so that some partitions hold only one class."""
    X, y, X_source, y_source = PROBLEM.sample(20_000, 300, 0).values()
    source = pd.DataFrame(X_source).assign(y=y_source).sort_values("y", ignore_index=True)
    return pd.DataFrame(X), y, source


def fit(X, y, source, **more):
    model = TransferClassifier(random_state=0)
    return model.fit(X, y, X_source=source.drop(columns="y"), y_source=source["y"], **more)


@pytest.fixture
def rows_seen(monkeypatch):
    """By the root of the first tree of each booster that the cluster trains."""
    counts, convert = [], distributed.Boosted.of

    def counted(model, *more):
        counts.append(model.dump_model()["tree_info"][0]["tree_structure"]["internal_count"])
        return convert(model, *more)

    monkeypatch.setattr(distributed, "Boosted", SimpleNamespace(of=counted))
    return counts


def test_a_sorted_source_with_empty_partitions(client, data, tmp_path, monkeypatch, rows_seen):
    X, y, source = data
    monkeypatch.setattr(distributed, "_SAMPLED_ROWS", 3000)
    pieces = [source[:0], source[:9000], source[:0], source[9000:15_000], source[15_000:]]
    model = fit(X, y, dd.from_map(pd.DataFrame, pieces))
    assert rows_seen[0] > 19_000
    assert PROBLEM.excess_error(model) < PROBLEM.excess_error(fit(*data)) + 0.01
    save(model, tmp_path / "model.atl")
    assert b"127.0.0.1" not in (tmp_path / "model.atl").read_bytes()
    assert load(tmp_path / "model.atl").report().to_dict()["sources"][0]["rows"] == 20_000


def test_arrays_and_groups_keep_linked_rows_out(client, rows_seen):
    X, y, X_source, y_source = datasets.one_cell().sample(8000, 100, 0).values()
    lazy = {"X_source": da.from_array(X_source, (3000, 1)), "y_source": da.from_array(y_source)}
    groups = {"groups": np.arange(100), "groups_source": da.arange(8000) // 8}
    TransferClassifier(random_state=0).fit(X, y, **lazy, **groups)
    assert rows_seen[0] == pytest.approx(0.8 * 7200, rel=0.02)  # A fifth is held out.


def test_an_id_keeps_linked_rows_out(client, rows_seen, monkeypatch):
    monkeypatch.setattr(distributed, "_SAMPLED_ROWS", 2000)
    X, y, X_source, y_source = datasets.one_cell().sample(8000, 100, 0).values()
    X = pd.DataFrame({"x": X[:, 0], "patient_id": [f"P{n}" for n in range(100)]})
    ids = [f"P{n // 8}" for n in range(8000)]
    source = pd.DataFrame({"x": X_source[:, 0], "patient_id": ids, "y": y_source})
    fit(X, y, dd.from_pandas(source, 3))
    assert rows_seen[0] < 0.85 * 7200


def test_weights_reach_every_row(client, monkeypatch):
    monkeypatch.setattr(distributed, "_SAMPLED_ROWS", 2000)
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 2))
    y = 1 * (np.sin(4 * X[:, 0]) * X[:, 1] + random.normal(size=6000) / 2 > 0)
    weights = np.where(y == 1, 1, 9) * (np.arange(6000) % 10 > 0)
    given = {"X_source": X, "y_source": y, "sample_weight_source": weights}
    lazy = {name: da.from_array(values) for name, values in given.items()}
    model = TransferClassifier(random_state=0).fit(None, None, **lazy)
    (booster,) = model._model.sources[0].scorers[0].learners.boosters
    for risks in (model.predict_proba(X)[:, 1], expit(booster.scores(X)[:, 0])):
        assert np.average(risks, weights=weights) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("name", "estimator"), [("triage", TransferClassifier), ("rents", TransferRegressor)]
)
def test_other_outcomes(client, name, estimator):
    problem = getattr(datasets, name)()
    X, y, X_source, y_source = problem.sample(4000, 60, 0).values()
    source = dd.from_pandas(
        pd.DataFrame(X_source).assign(y=y_source).sort_values("y"), 3, sort=False
    )
    lazy = estimator(random_state=0).fit(
        X, y, X_source=source.drop(columns="y"), y_source=source["y"]
    )
    local = estimator(random_state=0).fit(X, y, X_source=X_source, y_source=y_source)
    new = problem.sample(0, 2000, 1)
    assert lazy.score(new["X"], new["y"]) == pytest.approx(
        local.score(new["X"], new["y"]), abs=0.02
    )
    assert_array_equal(
        lazy.predict(dd.from_pandas(pd.DataFrame(X), 2)).compute(), lazy.predict(X)
    )


def test_prediction_is_lazy_and_equal(client, fitted, new_patients):
    X = new_patients[0]
    lazy = dd.from_map(pd.DataFrame, [X[:200], X[:0], X[200:]])
    assert isinstance(fitted.predict(lazy), da.Array)
    assert_array_equal(fitted.predict(lazy).compute(), fitted.predict(X))
    assert_array_equal(fitted.predict_proba(lazy).compute(), fitted.predict_proba(X))


def test_what_a_dask_source_cannot_do(client, data):
    X, y, source = data
    lazy = dd.from_pandas(source, 2)
    with pytest.raises(TypeError, match="Use TransferClassifier"):
        ATLClassifier().fit(X, y, X_source=lazy, y_source=lazy["y"])
    with pytest.raises(ValueError, match="y_source must be a Dask collection"):
        TransferClassifier().fit(X, y, X_source=lazy, y_source=source["y"])


def test_the_command_reads_a_folder_on_the_workers(client, data, tmp_path):
    X, y, source = data
    folder = tmp_path / "source[1]"
    folder.mkdir()
    named = source.assign(y=source.y.map({0: "no", 1: "YES "}).mask(source.index < 10))
    for part in range(3):
        named[part::3].rename(columns=str.upper).to_parquet(folder / f"{part}.parquet")
    X.assign(y=np.where(y, "yes", "no")).to_csv(tmp_path / "target.csv", index=False)
    files = {"--source": folder, "--target": tmp_path / "target.csv", "--model": tmp_path / "m"}
    options = [str(word) for pair in files.items() for word in pair]
    assert main(["fit", *options, "--label", "y", "--scheduler", client.scheduler.address]) == 0
    report = load(tmp_path / "m").report().to_dict()
    assert (report["verdict"], report["sources"][0]["rows"]) == ("helps", 19_990)


def test_a_worker_that_dies_in_training_is_an_error(client, data):
    def die_in_training():
        import lightgbm.sklearn

        lightgbm.sklearn.train = lambda *_, **__: os._exit(1)

    X, y, source = data
    client.run(die_in_training, workers=[min(client.nthreads())])
    with pytest.raises(RuntimeError, match="lost during training"):
        fit(X, y, dd.from_pandas(source, 4))
