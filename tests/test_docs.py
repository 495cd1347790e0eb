"""The manual's examples run, in the order in which a page gives them."""

import re
import shlex
from pathlib import Path

import pytest

from adaptive_transfer._cli import main
from adaptive_transfer._cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(kind, code) for kind, code in blocks if kind == "python" or "atl " in code]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^atl (.*)", code.replace("\\\n", ""), re.M):
            # A command on the reader's own files can only be parsed.
            options = vars(build_parser().parse_args(shlex.split(line)))
            if (file := options.get("target") or options.get("file")) and file.exists():
                assert main(shlex.split(line)) == 0
