"""Reports on several classes, on a number and on rare positives."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from adaptive_transfer import TransferClassifier, TransferRegressor, datasets


def draw(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    return X, (2 * X.a + random.normal(size=n_rows) / 2).to_numpy()


def grades(values):
    return np.array(["low", "mid", "top"], object)[np.digitize(values, [-1, 1])]


def estimates(data):
    return {name: interval["estimate"] for name, interval in data["metrics"].items()}


(X, Z), (X_SOURCE, Z_SOURCE) = draw(300, 0), draw(1000, 1)


def test_classes_with_a_source_that_confuses_two_in_one_place():
    y, cheap = grades(Z), grades(Z_SOURCE)
    y[0], cheap[(X_SOURCE.b > 0) & (cheap == "top")] = "unique", "low"
    with pytest.warns(UserWarning, match="unique"):
        model = TransferClassifier(random_state=0).fit(X, y, X_source=X_SOURCE, y_source=cheap)
    report = model.report(by="b")
    data, p = report.to_dict(), report.held_out["model"]
    guesses = model.classes_[p.argmax(axis=1)]
    assert estimates(data)["error"] == pytest.approx(np.mean(guesses != y))
    assert estimates(data)["balanced_error"] == pytest.approx(
        1 - metrics.balanced_accuracy_score(y, guesses)
    )
    assert data["confusion"]["rows"] == metrics.confusion_matrix(y, guesses).tolist()
    sentences = [cell["sentence"] for cell in data["cells"]]
    assert sum("says 'low', the truth is 'top'" in sentence for sentence in sentences) == 1
    assert "Which classes does the model confuse?" in report.to_html()


def test_the_map_of_several_classes_has_one_cell():
    data = datasets.triage().sample(2000, 600, 0)
    (cell,) = TransferClassifier(random_state=0).fit(**data).report().to_dict()["cells"]
    assert (cell["conditions"], cell["relation"]) == ([], "follows")
    assert sum(answer["rows"] for answer in cell["confusions"]) == 600


def test_a_number_with_a_source_in_other_units_and_a_wild_value():
    y = 500 + 100 * Z
    y[0] = 1e5
    model = TransferRegressor(random_state=0).fit(X, y, X_source=X_SOURCE, y_source=-Z_SOURCE)
    report = model.report()
    data, p = report.to_dict(), report.held_out["model"]
    slope = np.polyfit(p, y, 1)[0]
    assert estimates(data) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, p),
            "mae": metrics.mean_absolute_error(y, p),
            "r2": metrics.r2_score(y, p),
            "bias": np.mean(p - y),
            "calibration_slope": slope,
        }
    )
    assert "source_only" not in data["baselines"]
    assert data["relevance"] == "related"
    assert "Mean value" in report.to_html()


def test_the_map_says_how_to_rescale_a_number():
    model = TransferRegressor(random_state=0)
    model.fit(X, 100 * Z - 500, X_source=X_SOURCE, y_source=-Z_SOURCE)
    (cell,) = model.report().to_dict()["cells"]
    assert cell["relation"] == "reversed"
    assert cell["rescaling"] == pytest.approx({"slope": -100, "intercept": -500}, rel=0.1)


def test_thresholds_and_sentences_follow_rare_positives():
    random, (X, z), (X_source, z_source) = (
        np.random.default_rng(0),
        draw(1000, 2),
        draw(8000, 3),
    )
    y, y_source = (random.binomial(1, 0.15 * expit(v - 1)) for v in (z, z_source))
    model = TransferClassifier(random_state=0).fit(X, y, X_source=X_source, y_source=y_source)
    report = model.report()
    data = report.to_dict()
    (cell,) = data["cells"]
    assert (cell["relation"], cell["threshold"]) == ("follows", None)
    assert max(cell["curve"]["source"]) <= report.held_out["source_only"].max()
    assert len({row["flagged"]["estimate"] for row in data["thresholds"]}) >= 5
    assert data["decision_curve"][-1]["threshold"] < 0.3
    assert "--threshold" in str(report)
    assert "<th>Recall</th>" not in report.to_html()


@pytest.mark.parametrize("outcome", ["two", "several", "number"])
def test_a_leak_is_found_for_every_outcome(outcome):
    y = {"two": 1 * (Z > 0), "several": grades(Z), "number": Z}[outcome]
    table = X.assign(echo=np.exp(Z))
    if outcome != "number":
        words = np.random.default_rng(0).choice(
            ["seen", "by", "the", "nurse", "today"], (300, 6)
        )
        table["note"] = [
            f"{' '.join(row)} then {v}ish"
            for row, v in zip(
                words,
                grades(Z) if outcome == "several" else np.where(y, "ill", "well"),
                strict=True,
            )
        ]
    kind = TransferRegressor if outcome == "number" else TransferClassifier
    findings = kind(random_state=0).fit(table, y).report().to_dict()["findings"]
    leaks = {f["columns"][0] for f in findings if f["kind"] == "leak"}
    assert leaks == set(table.columns) - set(X.columns)
