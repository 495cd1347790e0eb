"""What a report leads with, and what it says of the samples."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from adaptive_transfer import TransferClassifier, TransferRegressor, load, save
from adaptive_transfer._report.headline import headline


def draw(n_rows, seed, shift=0.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.normal(60, 10, n_rows),
            "ward": random.choice(["north", "north", "south"], n_rows),
        }
    )
    X["bmi"] = np.where(random.random(n_rows) < 0.2, np.nan, random.normal(27, 4, n_rows))
    return X, (X["age"] - 60) / 7 + shift + random.logistic(size=n_rows)


def classifier(shift):
    (X, y), (X_source, y_source) = draw(400, 0, shift), draw(1500, 1, shift + 0.5)
    model = TransferClassifier(random_state=0)
    return model.fit(X, y > 0, X_source=X_source, y_source=y_source > 0), X, y > 0


def test_a_rare_outcome_leads_with_its_ranking_and_calibration():
    model, X, y = classifier(-3.5)
    report = model.report(by="ward")
    data = report.to_dict()
    assert data["leading_metrics"][:2] == ["auc", "calibration_slope"]
    assert "its AUC is" in data["headline"]
    assert "leans" not in data["headline"]
    assert str(report).index("  AUC") < str(report).index("  Error")
    north = X["ward"] == "north"
    found = data["subgroups"][0]["metrics"]["auc"]["estimate"]
    assert found == pytest.approx(
        roc_auc_score(y[north], report.held_out["model"][north]), abs=1e-4
    )
    assert (
        "error"
        not in model.report(by="ward", threshold=0.1).to_dict()["subgroups"][0]["metrics"]
    )


def test_the_samples_stand_side_by_side():
    model, X, y = classifier(0)
    report = model.report()
    target, source = report.to_dict()["samples"]
    assert report.to_dict()["leading_metrics"][0] == "error"
    assert target["outcome"][1] == {"class": True, "mean": pytest.approx(y.mean(), abs=1e-4)}
    assert source["outcome"][1]["mean"] == pytest.approx(
        np.mean(draw(1500, 1, 0.5)[1] > 0), abs=1e-4
    )
    spread = X["age"].quantile(0.75) - X["age"].quantile(0.25)
    age = target["columns"]["age"]
    assert (age["centre"], age["spread"]) == pytest.approx(
        (X["age"].median(), spread), rel=0.02
    )
    assert target["columns"]["bmi"]["gaps"] == pytest.approx(X["bmi"].isna().mean())
    assert source["columns"]["ward"]["centre"] == "north"
    assert "What are the samples like?" in report.to_html()


@pytest.mark.parametrize("rival", ["majority", "target_only"])
def test_a_model_that_loses_is_not_to_be_kept(rival):
    model, *_ = classifier(0)
    data = model.report().to_dict() | {"verdict": "unclear"}
    data["gain"]["estimate"] = 0.01
    data["baselines"]["target_only"]["log_loss"]["estimate"] = 1.0
    assert "Keep it" in headline(data, model._model.outcome)[-1]
    data["baselines"][rival]["log_loss"]["estimate"] = 0.1
    assert "Keep it" not in headline(data, model._model.outcome)[-1]


def test_a_source_alone_reports_on_its_own_labels(tmp_path):
    (X, y), (X_new, y_new) = draw(2000, 0), draw(5000, 1)
    model = TransferRegressor(random_state=0).fit(None, None, X_source=X, y_source=y)
    save(model, tmp_path / "m.atl")
    report = load(tmp_path / "m.atl").report()
    data = report.to_dict()
    rmse = data["metrics"]["rmse"]
    assert rmse["low"] < root_mean_squared_error(y_new, model.predict(X_new)) < rmse["high"]
    assert (data["measured_on"], data["sources"][0]["metrics"]) == (
        "source rows",
        data["metrics"],
    )
    assert "source's own labels" in report.to_html().replace("&#39;", "'")


def test_a_flag_is_described_by_its_share():
    X, y = draw(400, 0)
    X["smokes"] = 1 * (X.index % 5 == 0)
    (target,) = TransferRegressor().fit(X, y).report().to_dict()["samples"]
    smokes = target["columns"]["smokes"]
    assert (smokes["centre"], smokes["spread"]) == pytest.approx((0, 0.2), abs=0.011)
