import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adaptive_transfer import ATLClassifier, TransferClassifier
from adaptive_transfer._cli import main


def draw_patients(n_rows, seed, shift=0.0):
    """A table with every kind of column, and labels that depend on most of them."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 90, n_rows),
            "dose": random.lognormal(-7, 0.5, n_rows),
            "smoker": random.random(n_rows) < 0.3,
            "ward": random.choice(["north", "south", "None"], n_rows),
            "seen": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(365, size=n_rows), "D"),
        }
    )
    logits = (X.age - 55) / 10 + 1.5 * X.smoker + 2 * (X.ward == "north") - 1 + shift
    y = np.where(random.random(n_rows) < expit(logits), "yes", "no")
    X.loc[random.random(n_rows) < 0.1, "dose"] = np.nan
    X.loc[random.random(n_rows) < 0.05, "ward"] = None
    return X, y


@pytest.fixture(scope="session")
def patients():
    """The arguments of `fit`. Tests must copy what they change."""
    (X, y), (X_source, y_source) = draw_patients(120, 0), draw_patients(800, 1, shift=-1.5)
    return {"X": X, "y": y, "X_source": X_source, "y_source": y_source}


@pytest.fixture(scope="session")
def new_patients():
    return draw_patients(600, 2)


@pytest.fixture(scope="session", params=[ATLClassifier, TransferClassifier])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def fitted(kind, patients):
    return kind(random_state=0).fit(**patients)


@pytest.fixture
def atl(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its output."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        found, output = main(command.split()), capfd.readouterr()
        assert found == status, output.err
        return output

    return run
