"""What `evaluate()` returns."""

from typing import Any

from .._outcomes import Outcome
from .._report.document import Document
from .._report.text import (
    Figures,
    flag_line,
    in_brackets,
    join_lines,
    list_lines,
    metric_table,
    reading_lines,
    subgroup_lines,
    table_lines,
    wrap,
)
from .._strings import listed
from .columns import shown

_MOST_NAMED = 5  # columns, in the headline


class Evaluation(Document):
    """Whether a model still holds on new rows, and which of their columns have drifted.

    Print it, leave it at the end of a notebook cell, or call a method.
    """

    def __init__(self, data: dict[str, Any], outcome: Outcome) -> None:
        status, lead = _judge(data)
        super().__init__(
            {"status": status, "headline": " ".join(lead), "lead": lead} | data, outcome
        )

    def to_html(self) -> str:
        table = _table(self._data, self._outcome)
        return self._page("evaluation.html", table=table, basis=_basis(self._data), shown=shown)

    def _lines(self) -> list[str]:
        data = self._data
        lines = [*wrap(data["headline"]), _basis(data)]
        notes = list(data["notes"])
        if table := _table(data, self._outcome):
            rows = [
                [name, *(in_brackets(*figures[name]) for figures in table.values())]
                for name in table["New rows"]
            ]
            lines += ["", *table_lines([["", *table], *rows])]
            lines += subgroup_lines(data, self._outcome)
            notes += filter(None, [flag_line(data)])
        lines += [*reading_lines(data), *join_lines(data["joined"])]
        messages = [finding["message"] for finding in data["findings"]]
        return [*lines, *list_lines("Worth a look", messages), *list_lines("Notes", notes)]


def _judge(data: dict[str, Any]) -> tuple[str, list[str]]:
    kinds = {finding["kind"] for finding in data["findings"]}
    names = [name for finding in data["findings"] for name in finding["columns"]]
    differ = f"The new rows differ from those of the fit in {listed(names, _MOST_NAMED)}."
    columns = [differ] if names else []
    if "drift" in data["checks"] and not names:
        columns = ["No drift was found in the columns that were checked."]
    if "worse" not in data["checks"]:
        limit = "Whether the model still holds cannot be told without true labels."
        if "metrics" in data:
            limit = "There is too little to compare with to tell whether the model still holds."
        return "unknown", [*columns, limit]
    if "worse" in kinds:
        return "degraded", [
            "The model no longer holds: it does worse than its report expected.",
            *columns,
        ]
    if "miscalibrated" in kinds:
        return "degraded", [
            "The model no longer holds: its predictions are off on average.",
            *columns,
        ]
    return "holds", [
        "The model still holds: it does not do clearly worse than its report expected.",
        *columns,
    ]


def _table(data: dict[str, Any], outcome: Outcome) -> Figures:
    if not data.get("calibration"):
        return {}
    expected = {"Expected by the report": data["expected"]} if data["expected"] else {}
    return metric_table({"New rows": data["metrics"], **expected}, outcome)


def _basis(data: dict[str, Any]) -> str:
    line = f"{data['rows']:,} new rows, {data['labelled_rows']:,} with a true label"
    if data.get("measured_rows", data["labelled_rows"]) < data["labelled_rows"]:
        line += f", of which a random {data['measured_rows']:,} were measured"
    if data["positive_class"] is not None:
        line += f"; the positive class is {data['positive_class']!r}"
    return f"{line}."
