"""A report's words and tables, and their form in a terminal."""

import textwrap
from typing import Any

from .._inference.intervals import Interval

_METRIC_NAMES = {
    "error": "Error",
    "log_loss": "Log loss",
    "auc": "AUC",
    "brier": "Brier score",
    "precision": "Precision",
    "recall": "Recall",
    "calibration_slope": "Calibration slope",
}
_MODEL_NAMES = {
    "model": "This model",
    "target_only": "Target only",
    "source_only": "Source only",
    "recalibrated_source": "Source, recalibrated",
    "proxy": "Proxy column",
    "majority": "Majority class",
}
_PERCENTAGES = ("error", "precision", "recall")


def figure(interval: Interval, metric: str = "") -> tuple[str, str]:
    """The estimate and the interval, as text."""
    if interval["estimate"] is None:
        return "-", ""
    form = ".1%" if metric in _PERCENTAGES else ".2f" if "slope" in metric else ".3f"
    estimate, low, high = (format(interval[k], form) for k in ("estimate", "low", "high"))
    return estimate, f"{low} to {high}"


def metric_table(data: dict[str, Any]) -> dict[str, dict[str, tuple[str, str]]]:
    """Each model's figures, under their display names."""
    models = {"model": data["metrics"], **data["baselines"]}
    return {
        title: {name: figure(models[model][key], key) for key, name in _METRIC_NAMES.items()}
        for model, title in _MODEL_NAMES.items()
        if model in models
    }


def sample_line(data: dict[str, Any]) -> str:
    """What the report rests on."""
    line = f"{data['target_rows']:,} true labels"
    if data["effective_rows"] < 0.95 * data["target_rows"]:
        line += f" (worth {data['effective_rows']:,.0f} independent ones)"
    n_source = sum(source["rows"] for source in data["sources"])
    return (
        f"{line}, of which {data['positive_rows']:,} are the positive class "
        f"{data['positive_class']!r}; {n_source:,} source rows."
    )


def report_lines(data: dict[str, Any]) -> list[str]:
    """The report for a terminal."""
    lines = [data["headline"], sample_line(data)]
    if data["gain"]["estimate"] is not None and data["sources"]:
        lines.append("Gain in log loss: {} (95% interval {})".format(*figure(data["gain"])))
    for source in data["sources"] if len(data["sources"]) > 1 else ():
        share = "" if source["share"] is None else f", {source['share']:.0%} of the gain"
        lines.append(f"  {source['name']}: {figure(source['gain'])[0]}{share}")

    lines += ["", "On new target rows, with 95% intervals"]
    if data["baselines"]:
        table = metric_table(data)
        lines += [
            f"  {name:<18}{value:>7}  {ends}"
            for name, (value, ends) in table["This model"].items()
        ]
        shown = ("Error", "Log loss", "AUC")
        lines += ["", f"{'Compared with':<22}" + "".join(f"{name:>10}" for name in shown)]
        lines += [
            f"  {model:<20}" + "".join(f"{row[name][0]:>10}" for name in shown)
            for model, row in table.items()
        ]
    else:
        lines.append("  There are too few true labels to measure anything.")

    sections = {
        "Transfer map": [f"{c['sentence']} ({c['target_rows']:,} rows)" for c in data["cells"]],
        "Worth a look": [finding["message"] for finding in data["findings"]],
    }
    for title, items in sections.items():
        lines += ["", title] if items else []
        for item in items:
            lines += textwrap.wrap(item, 88, initial_indent="  - ", subsequent_indent="    ")
    return lines
