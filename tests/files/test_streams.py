"""The command's own streams and signals, with a stand-in for the work of a command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from adaptive_transfer._cli.outputs import check_outputs

SCRIPT = """
import signal, sys, types
from pathlib import Path
from adaptive_transfer._cli import main
from adaptive_transfer._files import read_tables, write_table

def run(options):
    {}

sys.modules["adaptive_transfer._cli.demo"] = types.SimpleNamespace(run=run)
sys.exit(main(["demo"]))
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout and SIGHUP")


def command(work, **options):
    return subprocess.run([sys.executable, "-c", SCRIPT.format(work)], **options)


@on_posix
def test_standard_output_by_name_is_appended_to(save):
    log = save("before\n", "log")
    with log.open("ab") as output:
        work = "write_table(read_tables(['-']), Path('/dev/stdout'))"
        command(work, input=b"a\nx\n", stdout=output, check=True)
    assert log.read_text() == "before\na\nx\n"


@on_posix
@pytest.mark.parametrize(("handler", "status"), [("SIG_DFL", 130), ("SIG_IGN", 0)])
def test_a_hang_up_leaves_nothing_unless_it_is_ignored(tmp_path, handler, status):
    work = (
        "write_table((signal.raise_signal(signal.SIGHUP) or table "
        "for table in read_tables(['-'])), Path('out.csv'))"
    )
    script = f"import signal; signal.signal(signal.SIGHUP, signal.{handler})" + SCRIPT.format(
        work
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=b"a\nx\n",
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert done.returncode == status
    assert os.listdir(tmp_path) == ([] if status else ["out.csv"])


def test_a_name_prints_in_any_encoding():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = command(r"print('\u0141\xf3d\u017a')", env=narrow, capture_output=True)
    assert (done.returncode, done.stdout.decode("cp1252").strip()) == (0, r"\u0141ód\u017a")


def test_text_files_need_no_heavy_import(save):
    heavy = {"pandas", "pyarrow", "python_calamine", "tqdm"}
    path = save("a,b\n" + "x,1\n" * 5000)
    work = (
        f"write_table(read_tables([{str(path)!r}]), None); "
        f"print(sys.modules.keys() & {heavy}, file=sys.stderr)"
    )
    assert command(work, capture_output=True, text=True).stderr == "set()\n"


def test_a_workbook_is_protected_when_a_sheet_is_named(save_book):
    path = save_book(data=[["a"]])
    with pytest.raises(ValueError, match="would overwrite"):
        check_outputs([path], [Path(f"{path}#data")])
