"""What `report()` returns."""

from itertools import takewhile
from typing import Any

import numpy as np

from .._outcomes import Outcome, figure
from .assessment import Assessment
from .baselines import threshold_metrics
from .document import Document
from .samples import side_by_side
from .summary import summarize
from .text import (
    Figures,
    flag_line,
    join_lines,
    list_lines,
    metric_table,
    reading_lines,
    subgroup_lines,
    table_lines,
    wrap,
)

_MODEL_NAMES = {
    "model": "This model",
    "target_only": "Target only",
    "source_only": "Source only",
    "recalibrated_source": "Source, recalibrated",
    "source_label": "Source's own label",
    "proxy": "Proxy column",
    "best_proxy": "Best proxy column",
}
_MEASURED_ON = {
    "random folds": "new target rows",
    "later rows": "later target rows",
    "source rows": "held-out source rows",
}
_MOST_DESCRIBED = 8  # lines, and
_MOST_SAMPLES = 3  # samples, in a terminal
_NEARLY_ALL = 0.95
_N_COMPARED = 3  # metrics, in a terminal
_N_DRIVERS = 5  # columns


class Report(Document):
    """Whether the source helped, how good the model is and where the samples differ.

    Print it, leave it at the end of a notebook cell, or call a method.

    Attributes
    ----------
    held_out : dict of str to ndarray
        For "model" and each baseline, a prediction for each target row, in the order given
        to `fit`, from a fit that did not see the row: the probability of the positive class,
        a probability for each of several classes, or a number. It is NaN for a row that was
        not measured. A model that was saved lacks the baselines that read a source or proxy.
    """

    def __init__(self, assessment: Assessment, by: str | None) -> None:
        outcome = assessment.outcome
        shown = outcome.shown if len(outcome.shown) > 1 else outcome.shown[0]
        gaps = assessment.absent - np.arange(len(assessment.absent))
        self.held_out = {
            name: np.insert(outcome.expected(means)[:, shown], gaps, np.nan, axis=0)
            for name, means in assessment.held_out.items()
        }
        super().__init__(summarize(assessment, by), outcome)

    def to_html(self) -> str:
        table = _table(self._data, self._outcome)
        return self._page(
            "report.html",
            table=table,
            basis=_basis(self._data),
            side_by_side=side_by_side(self._data["samples"], self._outcome),
        )

    def _lines(self) -> list[str]:
        data = self._data
        outcome = self._outcome
        lines = [*wrap(data["headline"]), *wrap(_basis(data))]
        lines += ["", f"On {_MEASURED_ON[data['measured_on']]}, with 95% intervals"]
        lines += (
            _metric_lines(data, outcome)
            if data["measured_rows"]
            else ["  There are too few true labels to measure anything."]
        )
        sure = takewhile(lambda entry: entry["loss_added"]["low"] > 0, data["importance"])
        drivers = [entry["column"] for entry in sure]
        if drivers:
            lines += ["", *wrap(f"It rests most on {', '.join(drivers[:_N_DRIVERS])}.")]
        cells = [f"{cell['sentence']} ({cell['target_rows']:,} rows)" for cell in data["cells"]]
        messages = [finding["message"] for finding in data["findings"]]
        return [
            *lines,
            *list_lines("Sources and proxies, the best first", _source_items(data, outcome)),
            *list_lines(
                "Transfer map", cells if data["sources"] and data["target_rows"] else []
            ),
            *_sample_lines(data, outcome),
            *subgroup_lines(data, outcome),
            *reading_lines(data),
            *join_lines(data["joined"]),
            *list_lines("Worth a look", messages, len(messages)),
            *list_lines("Notes", [*filter(None, [flag_line(data)]), *data["notes"]]),
        ]


def _table(data: dict[str, Any], outcome: Outcome) -> Figures:
    names = _MODEL_NAMES | {"majority": outcome.words.constant}
    if sum(source["kind"] == "proxy" for source in data["sources"]) > 1:
        names["proxy"] = "Vote of the proxies"
    for name, threshold in data["baseline_thresholds"].items():
        names[name] += f" (at {threshold:g})"
    models = {"model": data["metrics"], **data["baselines"]}
    if data["thresholds"] and all(m["precision"]["estimate"] is None for m in models.values()):
        # Nothing flags a row, so these would be the same all the way down.
        moved = threshold_metrics(outcome)
        models = {
            model: {name: value for name, value in metrics.items() if name not in moved}
            for model, metrics in models.items()
        }
    titled = {title: models[name] for name, title in names.items() if name in models}
    if data["measured_on"] == "source rows" and data["sources"][1:]:
        titled = {each["name"]: each["metrics"] for each in data["sources"] if each["metrics"]}
    return metric_table(titled, outcome, data["leading_metrics"])


def _sample_lines(data: dict[str, Any], outcome: Outcome) -> list[str]:
    if not data["samples"]:
        return []
    rows = side_by_side(data["samples"][:_MOST_SAMPLES], outcome)
    places = {entry["column"]: place for place, entry in enumerate(data["importance"])}
    columns = {name for sample in data["samples"] for name in sample["columns"]}
    rows.sort(key=lambda row: places.get(row[0], len(places)) if row[0] in columns else -1)
    return [
        "",
        "The samples: medians with the spread of the middle half, or commonest levels",
        *table_lines(rows[:_MOST_DESCRIBED]),
    ]


def _basis(data: dict[str, Any]) -> str:
    """What the report rests on."""
    line = f"{data['target_rows']:,} true labels"
    if data["effective_rows"] < _NEARLY_ALL * data["target_rows"]:
        line += f" (worth {data['effective_rows']:,.0f} independent ones)"
    if data["positive_rows"] is not None and data["target_rows"]:
        n_positive = data["positive_rows"]
        name = data["positive_class"]
        line += f", of which {n_positive:,} are the positive class {name!r}"
    line += f"; {sum(source['rows'] for source in data['sources']):,} source rows."
    if data["measured_on"] == "later rows":
        line += f" Measured on {data['measured_rows']:,} later rows, by fits to earlier ones."
    return line


def _metric_lines(data: dict[str, Any], outcome: Outcome) -> list[str]:
    table = _table(data, outcome)
    (ours,) = metric_table({"": data["metrics"]}, outcome, data["leading_metrics"]).values()
    lines = [f"  {name:<18}{value:>9}  {ends}" for name, (value, ends) in ours.items()]
    if len(table) < 2:
        return lines
    shown = list(next(iter(table.values())))[:_N_COMPARED]
    step = max(12, *(len(name) + 2 for name in shown))
    width = max(map(len, table)) + 2
    return [
        *lines,
        "",
        f"{'Compared with':<{width + 2}}" + "".join(f"{name:>{step}}" for name in shown),
        *(
            f"  {model:<{width}}" + "".join(f"{row[name][0]:>{step}}" for name in shown)
            for model, row in table.items()
        ),
    ]


def _source_items(data: dict[str, Any], outcome: Outcome) -> list[str]:
    alone = {(entry["name"], entry["kind"]): entry["metrics"] for entry in data["labellers"]}
    sources = {(source["name"], source["kind"]): source for source in data["sources"]}
    items = []
    for key in {**alone, **sources} if len(sources) > 1 else ():
        measured = [
            (outcome.metrics[name], found) for name, found in alone.get(key, {}).items()
        ]
        facts = [
            f"{metric.name} {figure(found, metric.style)[0]}" for metric, found in measured
        ]
        share = sources[key]["share"]
        facts += ["no gain of its own" if not share else f"{share:.0%} of the gain"]
        items.append(f"{key[0]}: {', '.join(facts)}")
    return items
