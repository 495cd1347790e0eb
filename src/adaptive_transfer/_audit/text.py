"""An audit's words and tables, which the terminal and the page share."""

import math
from typing import Any, NamedTuple

from .._inference.intervals import Interval
from .._outcomes import Auditor, Outcome, figure
from .._report.map_text import describe_conditions
from .._report.text import in_brackets, join_lines, list_lines, reading_lines, table_lines, wrap

_MOST_CONFUSIONS = 3  # of one labeller, in sentences
_MOST_CHEAP_COLUMNS = 3  # More labellers are shown as their range.
_PADDING = 3  # percent of a plot's width, so that a mark at either end stays whole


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
    lowest: float  # where its axis starts, if that is finite

    @property
    def ends(self) -> tuple[float, float] | None:
        """Of the axis that its intervals share. None if there is nothing to draw."""
        values = [line.interval[end] for line in self.lines for end in ("low", "high")]
        values += [self.lowest, *(mark for line in self.lines for mark in line.marks)]
        values = [value for value in values if value is not None and math.isfinite(value)]
        return (min(values), max(values)) if len(set(values)) > 1 else None

    @staticmethod
    def place(value: float, ends: tuple[float, float]) -> str:
        share = (value - ends[0]) / (ends[1] - ends[0])
        return f"{_PADDING + (100 - 2 * _PADDING) * share:.1f}%"


class Wording(NamedTuple):
    data: dict[str, Any]
    outcome: Outcome
    auditor: Auditor

    def lines(self) -> list[str]:
        """For a terminal."""
        lines = [line for text in (self.headline(), *self.basis()) for line in wrap(text)]
        for section in (*self.rates(), self.labellers()):
            rows = [[row.title, *(in_brackets(*c) for c in row.cells)] for row in section.lines]
            lines += ["", section.heading, *table_lines([["", *section.header], *rows])]
        for heading, sentences in self.remarks().items():
            lines += list_lines(heading, sentences, len(sentences))
        messages = [finding["message"] for finding in self.data["findings"]]
        return [
            *lines,
            *reading_lines(self.data),
            *join_lines(self.data["sampling"]["joined"]),
            *list_lines("Worth a look", messages, len(messages)),
        ]

    def headline(self) -> str:
        figures = self.auditor.unpack(self.data)
        level = max(self.outcome.shown, key=lambda level: figures[level]["high"])
        value, ends = self._figure(figures[level])
        subject = f"The true {self.auditor.level} of {self._subject(level)}"
        if figures[level]["estimate"] is None:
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
        noun = self.auditor.level
        lowest, _ = self.outcome.limits
        names = [labeller["name"] for labeller in data["labellers"]]
        cheap = names if len(names) <= _MOST_CHEAP_COLUMNS else ["Cheap labels"]
        header = ["Estimate", "True labels alone", *cheap]
        levels = enumerate(self.auditor.unpack(data))
        whole = [self._line(self._subject(level), figures) for level, figures in levels]
        sections = [Section(f"What is the true {noun}?", header, whole, lowest)]
        for level in self.outcome.shown if data["segments"] else ():
            lines = [self._segment_line(segment, level) for segment in data["segments"]]
            heading = f"{noun.capitalize()} of {self._subject(level)}, by {data['by']}"
            sections.append(Section(heading, [*header, "Checked"], lines, lowest))
        return sections

    def labellers(self) -> Section:
        titles = self.auditor.error_titles
        lines = []
        for each in self._ranked():
            answered = f"{each['answered_rows'] / self.data['rows']:.0%}"
            cells = [*(self._figure(each[key]) for key in titles), (answered, "")]
            lines.append(Line(each["name"], cells, each["error"], marks=[]))
        return Section(
            "How good is each labeller?", [*titles.values(), "Answers"], lines, lowest=0
        )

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
        failures = failures or ["No region has more errors than chance would explain."]
        found = {"Where do they fail?": failures, "What do they confuse?": confusions}
        return {heading: sentences for heading, sentences in found.items() if sentences}

    def _figure(self, interval: Interval) -> tuple[str, str]:
        return figure(interval, self.outcome.words.level_style)

    def _phrase(self, interval: Interval) -> str:
        value, ends = self._figure(interval)
        return (ends or "unknown") if interval["estimate"] is None else in_brackets(value, ends)

    def _subject(self, level: int) -> str:
        return self.auditor.subject(self.data["label"], level)

    def _ranked(self) -> list[dict[str, Any]]:
        def error(labeller: dict[str, Any]) -> float:
            estimate = labeller["error"]["estimate"]
            return math.inf if estimate is None else estimate

        return sorted(self.data["labellers"], key=error)

    def _segment_line(self, segment: dict[str, Any], level: int) -> Line:
        title = "(missing)" if segment["value"] is None else str(segment["value"])
        line = self._line(title, self.auditor.unpack(segment)[level])
        size = f"{segment['checked_rows']:,} of {segment['rows']:,}"
        return line._replace(cells=[*line.cells, (size, segment["note"] or "")])

    def _line(self, title: str, figures: dict[str, Any]) -> Line:
        width = 0 if figures["low"] is None else figures["high"] - figures["low"]

        def write(value: float | None) -> str:
            return "-" if value is None else self.outcome.words.level_style(value, width)

        given = list(figures["cheap"].values())
        marks = [value for value in given if value is not None]
        cheap = list(map(write, given))
        if len(given) > _MOST_CHEAP_COLUMNS:
            cheap = [f"{write(min(marks))} to {write(max(marks))}" if marks else "-"]
        cells = [self._figure(figures), self._figure(figures["true_labels_alone"])]
        return Line(title, cells + [(text, "") for text in cheap], figures, marks)
