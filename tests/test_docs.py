"""The manual's examples run, in the order in which a page gives them."""

import re
import shlex
from pathlib import Path

import pytest

from adaptive_transfer._cli import main
from adaptive_transfer._cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that cannot run here says why, in a comment on the line above it.
EXAMPLE = re.compile(r"^(<!-- not run: .+ -->\n)?```(python|sh)\n((?s:.*?))^```", re.M)


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for excuse, kind, code in examples(page):
        if kind == "python":
            program = compile(code, page.name, "exec")
            if not excuse:
                exec(program, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            command, *arguments = shlex.split(line, comments=True)
            if not excuse:
                assert (command, main(arguments)) == ("atl", 0)
            elif command == "atl":
                build_parser().parse_args(arguments)
