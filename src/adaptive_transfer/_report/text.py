"""The words and tables that documents share, and their form in a terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from .._inference.intervals import Interval
from .._outcomes import Outcome, decimals, figure
from .._strings import listed
from .joins import join_sentences

_CHECK_NAMES = {
    "leak": "a column that alone gives the label away",
    "units": "columns in other units in the source",
    "left out": "columns that cannot be used",
    "repeated id": "a column that repeats like an id",
    "copies": "rows that are copies",
    "new levels": "worse predictions for new levels of a column",
    "unweighted audit": "audited rows that are unlike the rest",
    "uncovered": "ranges and levels that the source lacks",
    "time": "worse predictions on later dates",
    "drift": "columns that are distributed unlike the target's",
    "unusual values": "values unlike any of the fit",
    "no ranking": "predictions that rank no better than chance",
    "loses to a constant": "a higher loss than a constant has",
    "off in level": "predictions that are off by a quarter",
    "worse": "a higher loss than the report expected",
    "miscalibrated": "predictions that are too high or too low overall",
}
_WIDTH = 88
_MOST_NAMED = 30
_MOST_ITEMS = 8  # of a list in a terminal

LOSS_STYLE = decimals(3)

Figures = dict[str, dict[str, tuple[str, str]]]  # by model, and then by metric


def metric_table(
    models: Mapping[str, Mapping[str, Interval]], outcome: Outcome, order: Sequence[str]
) -> Figures:
    """Each model's figures, under their display names."""
    return {
        title: {
            outcome.metrics[key].title: figure(found[key], outcome.metrics[key].style)
            for key in order
            if key in found
        }
        for title, found in models.items()
    }


def in_brackets(value: str, remark: str) -> str:
    return f"{value} ({remark})" if remark else value


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)) for row in rows]


def reading_sentences(readings: Sequence[Mapping[str, Any]]) -> list[str]:
    """How each column of cheap labels was read. Those that were read alike share a sentence."""
    alike: dict[tuple[str, int], list[str]] = {}
    for reading in readings:
        alike.setdefault((reading["meaning"], reading["abstentions"]), []).append(
            reading["name"]
        )
    return [
        f"{listed(dict.fromkeys(names), _MOST_NAMED)}:  {meaning}."
        + f" {count:,} of its answers are abstentions." * bool(count)
        for (meaning, count), names in alike.items()
    ]


def reading_lines(data: Mapping[str, Any]) -> list[str]:
    sentences = reading_sentences(data["readings"])
    return list_lines("How the cheap labels were read", sentences, len(sentences))


def join_lines(described: Sequence[Mapping[str, Any]]) -> list[str]:
    return list_lines("Rows that belong together", join_sentences(described))


def checks_line(checks: Sequence[str]) -> str:
    names = [_CHECK_NAMES[check] for check in checks if check in _CHECK_NAMES]
    return (
        f"The checks looked for: {'; '.join(names)}. They can miss other faults."
        if names
        else ""
    )


def flag_line(data: Mapping[str, Any]) -> str:
    """A warning that a threshold is past all predictions, or nothing."""
    used = [row for row in data["thresholds"] if row["threshold"] == data["threshold"]]
    if not used or used[0]["flagged"]["estimate"]:
        return ""
    return (
        f"No row reaches the threshold of {data['threshold']:g}, so none is flagged. Choose a "
        "lower one (--threshold) from the table of thresholds."
    )


def wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False)


def list_lines(title: str, items: Sequence[str], most: int = _MOST_ITEMS) -> list[str]:
    """A titled list, or nothing if it is empty."""
    if len(items) > most + 1:
        items = [*items[:most], f"and {len(items) - most} more, in the page and the JSON"]
    wrapped = (
        textwrap.wrap(i, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for i in items
    )
    return ["", title, *(line for lines in wrapped for line in lines)] if items else []


def subgroup_metric(data: Mapping[str, Any]) -> str | None:
    """The main one that subgroups have."""
    known = data["subgroups"][0]["metrics"] if data["subgroups"] else ()
    return next((name for name in data["leading_metrics"] if name in known), None)


def subgroup_lines(data: Mapping[str, Any], outcome: Outcome) -> list[str]:
    def describe(entry: dict[str, Any]) -> str:
        name = f", {entry['class']}" if len(outcome.shown) > 1 else ""
        observed = in_brackets(*figure(entry["observed"], outcome.words.level_style))
        expected = outcome.words.level_style(entry["expected"], 0)
        facts = f"observed {observed}, expected {expected}"
        if key := subgroup_metric(data):
            metric = outcome.metrics[key]
            facts += f", {metric.name} {figure(entry['metrics'][key], metric.style)[0]}"
        return f"{entry['value']}{name}: {facts}, {entry['rows']:,} rows"

    return list_lines(f"By {data['by']}", [*map(describe, data["subgroups"])], 4 * _MOST_ITEMS)
