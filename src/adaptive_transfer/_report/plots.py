"""The page's plots, as SVG. No user text is drawn, so none needs escaping here.

Pygal draws them because it is 1 MB, where Matplotlib would add 100 to every install.
"""

import base64
import math
import re
from collections.abc import Sequence
from typing import Any

import pygal
from pygal.style import Style

from .._outcomes import Outcome

_INK = "#1f2933"
_ACCENT = "#0b6e99"
_FAINT = "#b8c2cc"
_LINE = {"show_dots": False}
_DOTTED = {"show_dots": False, "stroke_style": {"dasharray": "2, 4"}}
_DOTS = {"stroke": False, "dots_size": 3.5}
_BELOW_ZERO = 0.25  # of the largest net benefit: any more harm needs no drawing

Ends = tuple[float, float]
Series = tuple[list[Any], str, dict[str, Any]]  # points, colour and how to draw them


def calibration_plot(bins: list[dict[str, Any]], outcome: Outcome) -> str:
    """What was observed, with intervals, against what was predicted."""

    def point(part: dict[str, Any], which: str) -> tuple[float, float]:
        return part["predicted"], part["observed"][which]

    bars: list[Series] = [
        ([point(part, "low"), point(part, "high")], _FAINT, _LINE) for part in bins
    ]
    series: list[Series] = [*bars, ([point(part, "estimate") for part in bins], _ACCENT, _DOTS)]
    values = [value for points, _, _ in bars for pair in points for value in pair]
    ends = _ends(values, outcome)
    return _chart([_diagonal(ends), *series], *outcome.words.calibration_axes, ends, ends)


def transfer_plot(cell: dict[str, Any], outcome: Outcome) -> str:
    """A cell's transfer function, its threshold and the binned target rows.

    The axes follow what the rows reach.
    """
    dots = [(p["source"], p["target"]) for p in cell["observed"]]
    is_drawn = cell["relation"] in ("follows", "reversed")
    curve = list(zip(cell["curve"]["source"], cell["curve"]["target"], strict=True)) * is_drawn
    across, up = zip(*curve, *dots, strict=True)
    is_square = cell["reads"] == "probability"
    x_ends = (0, _top(across + up)) if is_square else _span(across)
    y_ends = x_ends if is_square else _ends(up, outcome)
    level = outcome.decision["threshold"]
    series: list[Series] = [_diagonal(x_ends)] * is_square + [
        (curve, _ACCENT, _LINE)
    ] * is_drawn
    if (threshold := cell["threshold"]) is not None:
        series.append(
            ([(x_ends[0], level), (threshold, level), (threshold, 0)], _ACCENT, _DOTTED)
        )
    y_title = f"Target {outcome.words.mean}"
    return _chart(
        [*series, (dots, _INK, _DOTS)], f"Source {cell['reads']}", y_title, x_ends, y_ends
    )


def decision_plot(curve: list[dict[str, float]]) -> str:
    """The net benefit of the model, of flagging every row and of flagging none."""
    top = max(max(point["model"], point["flag_all"]) for point in curve)
    top = 1.1 * top if top > 0 else 0.01
    right = curve[-1]["threshold"]
    floor = -_BELOW_ZERO * top

    def line(name: str) -> list[tuple[float, float]]:
        return [(p["threshold"], p[name]) for p in curve if p[name] >= floor]

    series: list[Series] = [
        ([(0, 0), (right, 0)], _FAINT, _LINE),
        (line("flag_all"), _INK, _DOTTED),
        (line("model"), _ACCENT, _LINE),
    ]
    return _chart(series, "Threshold", "Net benefit", (0, right), (floor, top))


def _tick(value: float) -> str:
    """Short, so that neighbours do not overlap."""
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{suffix}"
    return f"{round(value, 12):.6g}"


def _ends(values: Sequence[float], outcome: Outcome) -> Ends:
    """An axis for an outcome's levels, which starts at their lower limit if they have one."""
    lowest, _ = outcome.limits
    return (lowest, _top(values)) if math.isfinite(lowest) else _span(values)


def _top(probabilities: Sequence[float]) -> float:
    return min(1.0, 1.1 * max(probabilities)) or 1.0


def _span(values: Sequence[float]) -> Ends:
    room = 0.05 * (max(values) - min(values)) or 1.0
    return min(values) - room, max(values) + room


def _diagonal(ends: Ends) -> Series:
    return [(end, end) for end in ends], _FAINT, _LINE


def _chart(series: list[Series], x_title: str, y_title: str, x_ends: Ends, y_ends: Ends) -> str:
    style = Style(
        background="transparent",
        plot_background="transparent",
        guide_stroke_color="#e4e7eb",
        major_guide_stroke_color="#e4e7eb",
        colors=[colour for _, colour, _ in series],
        font_family="sans-serif",
        label_font_size=12,
        major_label_font_size=12,
        title_font_size=13,
        opacity=1,
        stroke_opacity=1,
        stroke_width=1.7,
    )
    frame = {"width": 340, "height": 320, "margin": 8, "range": y_ends, "xrange": x_ends}
    bare = {
        "js": [],
        "show_legend": False,
        "max_scale": 6,
        "min_scale": 3,
        "truncate_label": -1,
        "value_formatter": _tick,
        "x_value_formatter": _tick,
    }
    chart = pygal.XY(style=style, x_title=x_title, y_title=y_title, **frame, **bare)
    chart.uuid = "plot"  # The same report gives the same bytes.
    for points, _, options in series:
        chart.add("", points, **options)
    image = re.sub(
        rb"<!--.*?-->|<script.*?</script>", b"", chart.render()
    )  # Dates and settings.
    return "data:image/svg+xml;base64," + base64.b64encode(image).decode()
