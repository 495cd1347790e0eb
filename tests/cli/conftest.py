import pytest

from adaptive_transfer._cli import main


@pytest.fixture
def atl(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its output."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        found, output = main(command.split()), capfd.readouterr()
        assert found == status, output.err
        return output

    return run
