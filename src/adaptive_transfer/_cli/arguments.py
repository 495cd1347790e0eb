"""The commands and their options."""

import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__


def _probability(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def _column(summary: str, **more: Any) -> dict[str, Any]:
    return {"metavar": "COLUMN", "help": summary, **more}


def _columns(summary: str, **more: Any) -> dict[str, Any]:
    return _column(summary, action="extend", nargs="+", default=[], **more)


def _file(summary: str, **more: Any) -> dict[str, Any]:
    return {"type": Path, "metavar": "FILE", "help": summary, **more}


_OPTIONS: dict[str, dict[str, Any]] = {
    "model": {"type": Path, "help": "a file from atl fit"},
    "file": {
        "type": Path,
        "help": "a table: a file, book.xlsx#Sheet, a folder, or - for stdin",
    },
    "--source": _file(
        "rows with cheap or borrowed labels, or a model file; repeat it for several sources",
        action="append",
        default=[],
    ),
    "--target": _file(
        "rows with true labels; repeat it for more, or omit it to fit a source to share",
        action="append",
        default=[],
    ),
    "--model": _file("write the model here", required=True),
    "--report": _file("write the HTML page here"),
    "--out": _file("write the table here (default: CSV on stdout)"),
    "--scheduler": {
        "metavar": "ADDRESS",
        "help": "a Dask scheduler, whose workers read --source as a folder of Parquet files",
    },
    "--label": _column("the true label", required=True),
    "--outcome": {
        "choices": ("classes", "number"),
        "help": "what the label is (default: told from its values)",
    },
    "--classes": {
        "metavar": "NAME",
        "action": "extend",
        "nargs": "+",
        "default": [],
        "help": "every class, where the true labels may not show them all",
    },
    "--positive": {
        "metavar": "VALUE",
        "help": "the positive one of two classes (default: 1, true or yes, else the rarer)",
    },
    "--source-label": _columns("the source's label, or several labellers' (default: --label)"),
    "--source-positive": {
        "metavar": "VALUE",
        "help": "the source's positive class, if spelled differently",
    },
    "--proxy-feature": _columns("cheap labels or scores that are known at prediction"),
    "--cheap": _columns("cheap labels or scores", required=True),
    "--weight": _column("sampling weights, in each file that has this column"),
    "--group": _column("ids, such as patients, that may repeat"),
    "--time": _column("when each row was observed; the report then measures on later rows"),
    "--by": _column("give figures for each value of this column too"),
    "--categorical": _columns("read these columns as categories"),
    "--ignore": _columns("leave these columns out"),
    "--keep": _columns("copy these columns to the output"),
    "--threshold": {
        "type": _probability,
        "metavar": "P",
        "help": "of two classes, the probability from which a row is positive (default: 0.5)",
    },
    "--level": {
        "type": _probability,
        "metavar": "P",
        "help": "of a number, the share of values that its interval holds (default: 0.9)",
    },
    "--count": {"type": int, "required": True, "metavar": "N", "help": "rows to draw"},
    "--method": {
        "choices": ("transfer", "paper"),
        "default": "transfer",
        "help": "the transfer estimator (the default), or the paper's ATLClassifier",
    },
    "--json": {"action": "store_true", "help": "print JSON"},
    "--encoding": {"default": "utf-8", "metavar": "NAME", "help": "of text (default: utf-8)"},
    "--seed": {"type": int, "default": 0, "metavar": "N", "help": "random seed (default: 0)"},
    "--jobs": {"type": int, "default": -1, "metavar": "N", "help": "threads (default: all)"},
}

# Each command's summary, its options, and those of them that mean something else there.
_COMMANDS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "demo": ("try it on a simulated screening example", "--method --seed --jobs", {}),
    "fit": (
        "fit a model and print its report",
        "--source --target --label --model --report --outcome --classes --positive "
        "--source-label --source-positive --proxy-feature --weight --group --time --by "
        "--categorical --ignore --method --scheduler --json --encoding --seed --jobs",
        {},
    ),
    "predict": (
        "predict each row of a file",
        "model file --out --keep --threshold --level --encoding --jobs",
        {},
    ),
    "report": (
        "print a model's report, or write its page",
        "model --out --threshold --by --json",
        {"--out": _OPTIONS["--report"]},
    ),
    "evaluate": (
        "check a model on new rows; the status is 3 if there are findings",
        "model file --label --by --weight --group --threshold --report --json "
        "--encoding --jobs",
        {"--label": _column("the true label, if the file has it")},
    ),
    "audit": (
        "estimate the true rate in a table, and judge its cheap labels",
        "file --label --cheap --by --out --report --outcome --classes --weight --group "
        "--categorical --ignore --json --encoding --seed --jobs",
        {"--out": _file("write every row here, with its best label")},
    ),
    "suggest": (
        "draw the rows to label next",
        "model file rounds --count --out --encoding --seed --jobs",
        {"rounds": {"type": Path, "nargs": "*", "help": "rows drawn earlier, now labelled"}},
    ),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print(f"atl: error: {message} (see {self.prog} --help)", file=sys.stderr)
        sys.exit(2)


class _Once(Action):
    """Argparse would let a repeated option overrule the first in silence."""

    def __call__(self, parser: Any, options: Namespace, value: Any, flag: Any = None) -> None:
        given = vars(options).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice, and takes only one value")
        setattr(options, self.dest, value)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="atl", description="Learn from many cheap labels and a few true ones."
    )
    parser.add_argument("--version", action="version", version=f"atl {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, options, changes) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{name}: {summary}.")
        for option in options.split():
            settings: dict[str, Any] = {"action": _Once, **(_OPTIONS | changes)[option]}
            command.add_argument(option, **settings)
    return parser
