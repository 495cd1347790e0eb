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
_FAULTS = {
    "no ranking": "it ranks no better than chance",
    "off in level": "its predictions are off by a quarter or more",
    "miscalibrated": "its predictions are off on average",
    "loses to a constant": "a constant does better",
    "worse": "it does worse than its report expected",
}
_CAUSES = {
    "changed": "The world has changed since the fit.",
    "never good": "Its report showed the same, so it was probably never good.",
    "unclear": "The fit had too few true labels to show whether it was ever good.",
}


class Evaluation(Document):
    """Whether a model still holds on new rows, and which of their columns have drifted.

    Print it, leave it at the end of a notebook cell, or call a method.
    """

    def __init__(self, data: dict[str, Any], outcome: Outcome) -> None:
        lead = _lead(data)
        super().__init__({"headline": " ".join(lead), "lead": lead} | data, outcome)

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


def _lead(data: dict[str, Any]) -> list[str]:
    kinds = {finding["kind"] for finding in data["findings"]}
    names = [name for finding in data["findings"] for name in finding["columns"]]
    differ = f"The new rows differ from those of the fit in {listed(names, _MOST_NAMED)}."
    columns = [differ] if names else []
    if "drift" in data["checks"] and not names:
        columns = ["No drift was found in the columns that were checked."]
    if data["status"] == "holds":
        return [
            "The model still holds: it ranks the rows, and its level is about right.",
            *columns,
        ]
    if data["status"] == "degraded":
        fault = next(words for kind, words in _FAULTS.items() if kind in kinds)
        return [f"The model does not hold: {fault}.", _CAUSES[data["cause"]], *columns]
    if "metrics" in data:
        doubts = ", or that ".join(_FAULTS[kind] for kind in data["doubts"])
        reason = f"They do not rule out that {doubts}." if doubts else "They are too few."
        return ["These labels cannot tell whether the model holds.", reason, *columns]
    return [*columns, "Whether the model holds cannot be told without true labels."]


def _table(data: dict[str, Any], outcome: Outcome) -> Figures:
    if not data.get("calibration"):
        return {}
    expected = {"Expected by the report": data["expected"]} if data["expected"] else {}
    return metric_table(
        {"New rows": data["metrics"], **expected}, outcome, data["leading_metrics"]
    )


def _basis(data: dict[str, Any]) -> str:
    line = f"{data['rows']:,} new rows, {data['labelled_rows']:,} with a true label"
    if data.get("measured_rows", data["labelled_rows"]) < data["labelled_rows"]:
        line += f", of which a random {data['measured_rows']:,} were measured"
    if data["positive_class"] is not None:
        line += f"; the positive class is {data['positive_class']!r}"
    return f"{line}."
