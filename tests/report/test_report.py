import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import situations
from sklearn import metrics
from sklearn.frozen import FrozenEstimator

from adaptive_transfer import TransferClassifier, datasets
from adaptive_transfer._estimators import transfer
from adaptive_transfer._target.suggestion import draw_informative


def fit(**data):
    return TransferClassifier(random_state=0).fit(**data)


def report(**data):
    return fit(**data).report().to_dict()


def test_metrics_equal_scikit_learns(patients):
    weights = np.random.default_rng(0).uniform(1, 4, 120)
    result = fit(**patients, sample_weight=weights).report(pos_label="no", threshold=0.3)
    p, y, given = result.held_out["model"], patients["y"] == "no", {"sample_weight": weights}
    expected = {
        "error": metrics.zero_one_loss(y, p >= 0.3, **given),
        "log_loss": metrics.log_loss(y, p, **given),
        "auc": metrics.roc_auc_score(y, p, **given),
        "brier": metrics.brier_score_loss(y, p, **given),
        "precision": metrics.precision_score(y, p >= 0.3, **given),
        "recall": metrics.recall_score(y, p >= 0.3, **given),
    }
    found = result.to_dict()["metrics"]
    assert {name: found[name]["estimate"] for name in expected} == pytest.approx(expected)
    assert all(m["low"] < m["estimate"] < m["high"] for m in found.values())


def test_a_useless_source_is_not_credited_and_the_error_is_covered():
    source = situations.sources(100, ["unrelated"]).data
    frozen = FrozenEstimator(
        fit(X=None, y=None, X_source=source["X_source"], y_source=source["y_source"])
    )
    said, covered = [], []
    for seed in range(20):
        situation = situations.sources(seed, ["unrelated"], n_target=160)
        model = TransferClassifier(source_estimator=frozen, random_state=0)
        data = model.fit(situation.data["X"], situation.data["y"]).report().to_dict()
        error = data["metrics"]["error"]
        said += [data["verdict"], data["relevance"]]
        covered.append(error["low"] <= situation.error(model) <= error["high"])
    assert said.count("helps") <= 1
    assert said.count("related") <= 3
    assert sum(covered) >= 17


def test_held_out_predictions_of_noise_are_no_better_than_chance(kind):
    random = np.random.default_rng(0)
    model = kind(random_state=0).fit(random.random((200, 20)), random.integers(2, size=200))
    assert model.report().to_dict()["metrics"]["auc"]["low"] < 0.5


def test_the_map_finds_the_true_cells():
    (only,) = report(**datasets.one_cell().sample(20_000, 1000, 0))["cells"]
    assert (only["conditions"], only["threshold"]) == ([], pytest.approx(0.6, abs=0.07))
    model = fit(**datasets.two_cells().sample(20_000, 1000, 0))
    cells = model.report().to_dict()["cells"]
    split = {"feature": "x1", "value": pytest.approx(0.5, abs=0.05)}
    assert [c["conditions"] for c in cells] == [[split | {"operator": o}] for o in ("<", ">=")]
    thresholds = np.array([cell["threshold"] for cell in cells])
    assert thresholds == pytest.approx([0.75, 0.25], abs=0.07)
    assert [c["threshold"] for c in model.report(0).to_dict()["cells"]] == pytest.approx(
        1 - thresholds
    )
    assert sum(cell["target_rows"] for cell in cells) == 1000


@pytest.mark.parametrize(
    ("name", "verdict"), [("reversed", "helps"), ("useless", "no benefit")]
)
def test_the_map_shows_a_reversed_or_useless_source(name, verdict):
    data = report(
        **getattr(datasets, f"{name}_source")().sample(
            8000, 150 if name == "reversed" else 1500, 0
        )
    )
    assert [cell["relation"] for cell in data["cells"]] == [name]
    assert data["verdict"] == verdict
    assert data["relevance"] == ("related" if name == "reversed" else "unrelated")


@pytest.mark.parametrize("n_target", [0, 1, 6])
def test_with_too_few_labels_it_invents_nothing(kind, n_target):
    result = kind(random_state=0).fit(**datasets.one_cell().sample(300, n_target, 0)).report()
    data = json.loads(result.to_json())
    assert (data["verdict"], data["gain"]["estimate"]) == ("unclear", None)
    assert data["measured_on"] == "source rows" or data["metrics"]["error"]["estimate"] is None
    assert [cell["threshold"] for cell in data["cells"]] == [None]
    assert data["relevance"] == "unclear"
    assert "leak" not in data["checks"]
    reason = "no true labels" if data["measured_on"] == "source rows" else "too few"
    assert reason in str(result)
    assert reason in result.to_html()


def test_the_work_is_done_once_and_only_on_demand(patients, monkeypatch):
    calls, assess = [], transfer.assess_transfer
    monkeypatch.setattr(
        transfer, "assess_transfer", lambda *fit: calls.append(1) or assess(*fit)
    )
    model = fit(**patients)
    assert not calls
    model.report(), model.report("no")
    assert len(calls) == 1


def test_findings(fitted, patients):
    assert fitted.report().to_dict()["findings"] == []
    X = patients["X"]
    X = X.assign(billed=patients["y"], patient_id=np.arange(120) // 3, age=X.age + 30)
    found = {f["kind"]: f["columns"] for f in report(**patients | {"X": X})["findings"]}
    ids = ["patient_id"]
    assert found == {
        "leak": ["billed"],
        "left out": ids,
        "repeated id": ids,
        "uncovered": ["age"],
    }


@pytest.mark.parametrize("name", ["patient", "ref_id"])
def test_ids_that_repeat_only_in_the_target_are_noticed(patients, name):
    X = patients["X"].assign(**{name: np.arange(120) // 3})
    X_source = patients["X_source"].assign(**{name: 1000 + 7 * np.arange(800)})
    findings = report(**patients | {"X": X, "X_source": X_source})["findings"]
    assert [finding["kind"] for finding in findings] == ["left out", "repeated id"]


def test_an_unweighted_stratified_audit_is_noticed():
    def kinds(situation, without):
        model = situation.fit(TransferClassifier(random_state=0), without)
        return [finding["kind"] for finding in model.report().to_dict()["findings"]]

    assert kinds(situations.stratified(0), ["sample_weight"]) == ["unweighted audit"]
    assert kinds(situations.stratified(0), []) == kinds(situations.audit(0), []) == []


@pytest.mark.parametrize("sets", [np.arange(12), np.arange(12) % 10])
def test_suggestions_have_their_stated_chances(sets):
    p, random = np.r_[0.5, np.linspace(0.001, 0.2, 11)], np.random.RandomState(0)
    totals = np.zeros(12)
    for _ in range(4000):
        rows, weights = draw_informative(p, [sets], 8, random)
        assert len(set(sets[rows])) == 8
        totals[rows] += weights
    assert totals / 4000 == pytest.approx(np.full(12, 8 / 12), abs=0.05)


def test_suggestions_favour_uncertain_rows(fitted, new_patients):
    X = new_patients[0]
    rows, weights = fitted.suggest(X, 200, random_state=0)
    sureness = np.abs(fitted.predict_proba(X)[:, 1] - 0.5)
    assert np.corrcoef(sureness[rows], weights)[0, 1] > 0.7
    with pytest.raises(ValueError, match="600 rows"):
        fitted.suggest(X, 601)


@pytest.fixture(scope="module")
def hostile():
    """A report whose column and class names are markup."""
    X, y, X_source, y_source = datasets.two_cells().sample(3000, 300, 0).values()
    names, labels = ["a", "<script>document.title='ran'</script>\x1b"], np.array(["<i>", "<u>"])
    X, X_source = (pd.DataFrame(rows, columns=names) for rows in (X, X_source))
    return fit(X=X, y=labels[y], X_source=X_source, y_source=labels[y_source]).report()


def test_users_text_stays_text(hostile):
    page = hostile.to_html()
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<u>", page + hostile._repr_html_())
    assert all(
        link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page)
    )
    assert "\x1b" not in str(hostile)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(hostile, tmp_path, width):
    hostile.write_html(tmp_path / "report.html")
    (tmp_path / "frame.html").write_text(f"""
        <iframe src="report.html" width={width} height=667 onload="
          const page = this.contentDocument, view = page.documentElement;
          document.body.textContent = JSON.stringify([
            page.title,
            page.querySelector('h1').getBoundingClientRect().bottom < 667,
            view.scrollWidth <= view.clientWidth,
            [...page.images].map(image => image.naturalWidth > 0),
            this.contentWindow.performance.getEntriesByType('resource').length])"></iframe>""")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}",
    ]
    dom = subprocess.run(
        [*command, tmp_path / "frame.html"], capture_output=True, text=True, timeout=90
    )
    seen = json.loads(re.search("<body>(.*)</body>", dom.stdout)[1])
    verdict = hostile.to_dict()["verdict"]
    assert seen == [f"Transfer report: {verdict}", True, True, [True] * 4, 0]
