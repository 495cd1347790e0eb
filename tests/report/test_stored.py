"""What a file holds for the report, and that the report is the same from it."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from adaptive_transfer import TransferClassifier, load, save
from adaptive_transfer._report.baselines import _safe_cuts


@pytest.fixture(scope="module")
def model(patients):
    hunch = np.random.default_rng(0).normal(patients["y"] == "yes", 1)
    X = patients["X"].assign(
        hunch=hunch, ward=patients["X"].ward.mask(np.arange(120) < 3, "icu")
    )
    return TransferClassifier(proxy_feature="hunch", random_state=0).fit(**patients | {"X": X})


def test_no_score_of_a_row_is_stored_but_the_report_is_the_same(model, tmp_path):
    save(model, tmp_path / "model.atl")
    fresh = model.report().held_out
    for copy in (load(tmp_path / "model.atl"), pickle.loads(pickle.dumps(model))):
        assert set(copy.report().held_out) == {"model", "target_only", "majority"}
        for options in ((), ("no", 0.23, "ward"), ("yes", 0.9, "AGE")):
            assert copy.report(*options).to_dict() == model.report(*options).to_dict()
    assert {"source_only", "recalibrated_source", "proxy"} < set(fresh)
    assert fresh["source_only"][:2].tobytes() not in pickle.dumps(model)


@pytest.mark.parametrize(("label", "threshold"), [("yes", 0.5), ("no", 0.5), ("no", 0.33)])
def test_a_stored_baseline_is_exact_at_the_threshold_it_states(
    model, patients, label, threshold
):
    report = model.report(label, threshold)
    data, y = report.to_dict(), patients["y"] == label
    used = data["baseline_thresholds"].get("source_only", threshold)
    assert (used == threshold) == (threshold == 0.5)
    flagged = report.held_out["source_only"] >= used
    found = data["baselines"]["source_only"]
    assert found["error"]["estimate"] == pytest.approx(np.mean(flagged != y))
    assert found["recall"]["estimate"] == pytest.approx(flagged[y].mean())


def test_stored_thresholds_single_out_no_small_set_of_rows():
    p = np.sort(np.random.default_rng(0).random(80))
    counts = np.histogram(p, np.r_[0, np.sort(_safe_cuts(p)), 1])[0]
    assert len(counts) > 3
    assert counts[counts > 0].min() >= 10


def test_every_stored_summary_has_five_rows(model):
    data = model.report(by="ward").to_dict()
    parts = [*data["subgroups"], *(p for cell in data["cells"] for p in cell["observed"])]
    assert min(part["rows"] for part in parts) >= 5
    assert b"icu" not in pickle.dumps(model)


def test_a_version_1_model_says_what_it_is():
    old = load(Path(__file__).parents[1] / "model_file/saved/v1-transfer.atl")
    report = old.report()
    (note,) = report.to_dict()["notes"]
    assert note in report.to_html().replace("&#39;", "'")
    assert "before 0.3" in str(report)
    with pytest.raises(ValueError, match=r"a version before 0\.3"):
        old.report(by="age")
