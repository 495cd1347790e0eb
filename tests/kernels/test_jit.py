import os
import subprocess
import sys

import pytest

HELPER = """
from adaptive_transfer._kernels.jit import inlined

@inlined
def step():
    return {}
"""
KERNEL = """
from adaptive_transfer._kernels.jit import kernel
from helper import step

@kernel
def advance(n):
    return n + step()
"""
REPORT = "from work import advance as f; print(f(1), sum(f.stats.cache_hits.values()))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    (tmp_path / "work.py").write_text(KERNEL)

    def run(code=REPORT, **settings):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | settings
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).strip()

    return run


def test_a_changed_helper_is_compiled_again(run, tmp_path):
    assert [run(), run()] == ["2 0", "2 1"]
    (tmp_path / "helper.py").write_text(HELPER.format(100))
    assert run() == "101 0"


def test_a_damaged_cache_is_replaced(run, tmp_path):
    run()
    for pattern in ("*.nbi", "*.nbc"):
        [file] = tmp_path.rglob(pattern)
        file.write_bytes(b"")
        assert run() == "2 0"
    assert run() == "2 1"


def test_kernels_import_and_run_with_compiling_turned_off(run):
    code = (
        "from adaptive_transfer import TransferClassifier; import work; print(work.advance(1))"
    )
    assert run(code, NUMBA_DISABLE_JIT="1") == "2"
