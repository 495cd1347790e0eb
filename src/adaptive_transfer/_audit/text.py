"""An audit's words and tables, and their form in a terminal."""

import math
import textwrap
from typing import Any, NamedTuple

from .._inference.intervals import Interval
from .._report.cells import describe_conditions
from .._report.text import figure, list_lines
from .rates import figures_of

_WIDTH = 88
_MOST_CONFUSIONS = 3  # of one labeller, in sentences
_MOST_CHEAP_COLUMNS = 3  # More labellers are shown as their range.
_DIGITS = 4  # significant ones, of a number that is known exactly
_ROUNDING = 1e-9  # An interval narrower than this share of its value is a point.


class Line(NamedTuple):
    """A row of a table: its title, cells of a value and a remark, and what to plot."""

    title: str
    cells: list[tuple[str, str]]
    interval: Interval
    marks: list[float]  # what the cheap labels say


class Section(NamedTuple):
    heading: str
    header: list[str]
    lines: list[Line]


class Wording:
    """The sentences and tables that the terminal and the page share."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.is_number = data["outcome"] == "number"
        # Of two classes, the second says it all.
        self.shown = list(range(len(figures_of(data))))[
            -1 if len(figures_of(data)) == 2 else 0 :
        ]

    def headline(self) -> str:
        data = self.data
        first = figures_of(self.data)[self.shown[0]]
        if len(self.shown) > 1:
            first = max(data["rates"], key=lambda rate: rate["high"])
        value, ends = self.figure(first)
        subject = (
            f"The true mean of {data['label']}"
            if self.is_number
            else f"The true rate of {self._class(first)}"
        )
        if first["estimate"] is None:
            return f"{subject} can only be bounded: {ends}."
        return f"{subject} is {value} (95% interval {ends})."

    def basis(self) -> list[str]:
        data = self.data
        line = f"{data['checked_rows']:,} true labels among {data['rows']:,} rows."
        if data["more_labels_to_halve"]:
            line += (
                f" With the cheap labels they are worth {data['worth_labels']:,}. About "
                f"{data['more_labels_to_halve']:,} more, drawn in the same way, would halve "
                "the interval."
            )
        return [line, data["sampling"]["assumption"]]

    def rates(self) -> list[Section]:
        data = self.data
        names = [labeller["name"] for labeller in self.data["labellers"]]
        cheap = names if len(names) <= _MOST_CHEAP_COLUMNS else ["Cheap labels"]
        header = ["Estimate", "True labels alone", *cheap]
        whole = [
            self._line("All rows" if self.is_number else self._class(f), f)
            for f in figures_of(data)
        ]
        sections = [
            Section(f"What is the true {'mean' if self.is_number else 'rate'}?", header, whole)
        ]
        for place in self.shown if data["segments"] else ():
            lines = []
            for segment in data["segments"]:
                title = "(missing)" if segment["value"] is None else str(segment["value"])
                line = self._line(title, figures_of(segment)[place])
                size = f"{segment['checked_rows']:,} of {segment['rows']:,}"
                lines.append(line._replace(cells=[*line.cells, (size, segment["note"] or "")]))
            subject = (
                "Mean" if self.is_number else f"Rate of {self._class(data['rates'][place])}"
            )
            sections.append(Section(f"{subject}, by {data['by']}", [*header, "Checked"], lines))
        return sections

    def labellers(self) -> Section:
        keys = (
            {"Mean absolute error": "error", "Bias": "bias"}
            if self.is_number
            else {"Error": "error"}
        )
        lines = []
        for each in self._ranked():
            answered = f"{each['answered_rows'] / self.data['rows']:.0%}"
            cells = [*(self.figure(each[key]) for key in keys.values()), (answered, "")]
            lines.append(Line(each["name"], cells, each["error"], []))
        return Section("How good is each labeller?", [*keys, "Answers"], lines)

    def remarks(self) -> dict[str, list[str]]:
        """Lists of sentences, under their headings."""
        confusions = [
            f"{each['name']} says {c['cheap']} for {self._phrase(c)} of the rows that are "
            f"truly {c['true']}."
            for each in self._ranked()
            for c in each["confusions"][:_MOST_CONFUSIONS]
            if c["checked_rows"]
        ]
        failures = [
            f"Where {describe_conditions(f['conditions'])}, the error of {each['name']} is "
            f"{self._phrase(f['error'])}, against {self._phrase(f['error_elsewhere'])} "
            f"elsewhere; {f['checked_rows']:,} rows were checked there."
            for each in self._ranked()
            for f in each["failures"]
        ]
        found = {
            "Where do they fail?": failures
            or ["No region has more errors than chance would explain."],
            "What do they confuse?": confusions,
        }
        return {heading: sentences for heading, sentences in found.items() if sentences}

    def figure(self, interval: Interval) -> tuple[str, str]:
        """The estimate and the interval, which may be bounds without an estimate."""
        if interval["low"] is None:
            return figure(interval)
        value = (
            "-" if interval["estimate"] is None else self.value(interval["estimate"], interval)
        )
        return value, " to ".join(
            self.value(interval[end], interval) for end in ("low", "high")
        )

    def value(self, value: float, interval: Interval) -> str:
        """A number gets enough digits to tell the ends of its interval apart."""
        if not self.is_number:
            return f"{value:.2%}" if 0 < value < 0.001 or 0.999 < value < 1 else f"{value:.1%}"
        width = interval["low"] is not None and interval["high"] - interval["low"]
        unit = (
            width if width > _ROUNDING * abs(value) else abs(value) / 10 ** (_DIGITS - 2) or 1
        )
        return f"{value:,.{max(1 - math.floor(math.log10(unit)), 0)}f}"

    def _phrase(self, interval: Interval) -> str:
        value, ends = self.figure(interval)
        return (ends or "unknown") if interval["estimate"] is None else f"{value} ({ends})"

    def _class(self, rate: dict[str, Any]) -> str:
        return f"{self.data['label']} = {rate['class']}"

    def _ranked(self) -> list[dict[str, Any]]:
        def error(labeller: dict[str, Any]) -> float:
            return (
                math.inf
                if labeller["error"]["estimate"] is None
                else labeller["error"]["estimate"]
            )

        return sorted(self.data["labellers"], key=error)

    def _line(self, title: str, figures: dict[str, Any]) -> Line:
        given = list(figures["cheap"].values())
        marks = [value for value in given if value is not None]
        cheap = ["-" if value is None else self.value(value, figures) for value in given]
        if len(given) > _MOST_CHEAP_COLUMNS:
            cheap = [
                " to ".join(self.value(end(marks), figures) for end in (min, max))
                if marks
                else "-"
            ]
        cells = [self.figure(figures), self.figure(figures["true_labels_alone"])]
        return Line(title, cells + [(text, "") for text in cheap], figures, marks)


def audit_lines(data: dict[str, Any]) -> list[str]:
    """The audit for a terminal."""
    words = Wording(data)
    lines = [
        line
        for text in (words.headline(), *words.basis())
        for line in textwrap.wrap(text, _WIDTH)
    ]
    warnings = {"Worth a look": [finding["message"] for finding in data["findings"]]}
    for heading, header, rows in (*words.rates(), words.labellers()):
        cells = [[row.title, *(f"{a} ({b})" if b else a for a, b in row.cells)] for row in rows]
        cells.insert(0, ["", *header])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += [
            "",
            heading,
            *("  " + "  ".join(map(str.ljust, row, widths)) for row in cells),
        ]
    for heading, sentences in (words.remarks() | warnings).items():
        lines += list_lines(heading, sentences, len(sentences))
    return lines
