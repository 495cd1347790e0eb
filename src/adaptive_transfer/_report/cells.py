"""The transfer map as plain data, with a sentence for each cell."""

from typing import Any

import numpy as np

from .._inference.subgroups import show
from .._outcomes import Binary, Outcome
from .._strings import fold
from .assessment import MapCell
from .text import amount, chance

_NEAR = 0.05  # A threshold this near to the report's means that the source needs no change.
_NEAR_LOG_ODDS = 0.4  # It must be near on the odds scale too, or rare chances would all pass.
_LEAST_CONFUSED = 0.15  # as a share of an answer's rows
_MOST_CONFUSIONS = 3  # in a sentence


def describe_conditions(conditions: list[dict[str, Any]]) -> str:
    """For example, "age < 40 and region == north"."""

    def describe(condition: dict[str, Any]) -> str:
        value = "" if condition["value"] is None else f" {show(condition['value'])}"
        gaps = " (or missing)" if condition.get("or_missing") else ""
        return f"{condition['feature']} {condition['operator']}{value}{gaps}"

    return " and ".join(map(describe, conditions))


def describe_cell(
    cell: MapCell, outcome: Outcome, positive: int, level: float
) -> dict[str, Any]:
    is_binary = isinstance(outcome, Binary)
    reads = cell.reads or "probability"
    curve = cell.curve.copy()
    points = cell.points.copy()
    relation = str(cell.relation)
    if is_binary and not positive:
        curve[1] = 1 - curve[1]
        points[1] = 1 - points[1]
        if reads == "value":  # The source's own number cannot be turned round with the class.
            relation = {"follows": "reversed", "reversed": "follows"}.get(relation, relation)
        else:
            top = 1 if reads == "probability" else 0
            curve[0] = top - curve[0]
            points[0] = top - points[0]
            curve = curve[:, ::-1]
            points = points[:, ::-1]
    is_drawn = relation in ("follows", "reversed") and bool(curve.size)
    conditions = [dict(condition) for condition in cell.conditions]
    data = {
        "conditions": conditions,
        "threshold": _crossing(curve[0], curve[1], level) if is_drawn and is_binary else None,
        "target_rows": cell.n_rows,
        "source": cell.source,
        "relation": relation,
        "reads": reads,
        "curve": {"source": curve[0].tolist(), "target": curve[1].tolist()},
        "observed": [
            {"source": x, "target": y, "rows": int(n)} for x, y, n in points.T.tolist()
        ],
        "confusions": [c | {"truths": [*map(dict, c["truths"])]} for c in cell.confusions],
        "rescaling": _line(curve) if is_drawn and not is_binary and reads == "value" else None,
    }
    place = f"Where {describe_conditions(conditions)}" if conditions else "Everywhere"
    return data | {"sentence": f"{place}, {_reading(data, bool(cell.reads), outcome, level)}."}


def _crossing(source: np.ndarray, target: np.ndarray, level: float) -> float | None:
    steps = np.flatnonzero(np.diff(target >= level))
    if not len(steps):
        return None
    pair = steps[len(steps) // 2] + np.arange(2)
    pair = pair[np.argsort(target[pair])]
    return float(np.interp(level, target[pair], source[pair]))


def _line(curve: np.ndarray) -> dict[str, float] | None:
    """The straight line that is nearest to a curve."""
    x, y = curve - curve.mean(axis=1, keepdims=True)
    if not x.any():
        return None
    slope = float(x @ y / (x @ x))
    return {"slope": slope, "intercept": float(curve[1].mean() - slope * curve[0].mean())}


def _reading(cell: dict[str, Any], is_reached: bool, outcome: Outcome, level: float) -> str:
    """`is_reached` says that the curve spans only what rows reach."""
    if cell["relation"] == "unclear":
        return "nothing can be said yet about how a source relates to the true labels"
    if cell["relation"] == "useless":
        return "the source says next to nothing about the true label"
    if cell["reads"] == "classes":
        return _confusions(cell)
    prefix = "the source is reversed: " if cell["relation"] == "reversed" else ""
    if cell["reads"] == "probability" and (cell["threshold"] is not None or not is_reached):
        return prefix + _threshold(cell, is_reached, level)
    source, target = (cell["curve"][side] for side in ("source", "target"))
    ours, what = (chance, "probability") if isinstance(outcome, Binary) else (amount, "value")
    theirs = chance if cell["reads"] == "probability" else amount
    owner = "the source's" if cell["source"] == "source" else f"{cell['source']}'s"
    sentence = (
        f"{prefix}as {owner} {cell['reads']} goes from {theirs(source[0])} to "
        f"{theirs(source[-1])}, the target's {what} goes from {ours(target[0])} to "
        f"{ours(target[-1])}"
    )
    if line := cell["rescaling"]:
        verb = "add" if line["intercept"] >= 0 else "subtract"
        factor = amount(line["slope"])
        shift = amount(abs(line["intercept"]))
        sentence += f": roughly, multiply by {factor} and {verb} {shift}"
    return sentence


def _threshold(cell: dict[str, Any], is_reached: bool, level: float) -> str:
    odds = "even odds" if level == 0.5 else f"a probability of {level:g}"
    name = cell["source"]
    threshold = cell["threshold"]
    subject = "a source probability" if name == "source" else f"a probability from {name}"
    if threshold is None:
        side = "above" if cell["curve"]["target"][0] >= level else "below"
        return f"the target stays {side} {odds} whatever the source says"
    shown = chance(threshold) if is_reached else f"{threshold:.2f}"
    if cell["relation"] == "reversed":
        return f"{subject} below {shown} means more than {odds}"
    ratio = threshold * (1 - level) / max(level * (1 - threshold), 1e-12)
    is_near = abs(np.log(ratio + 1e-12)) < _NEAR_LOG_ODDS or not is_reached
    if abs(threshold - level) < _NEAR and is_near:
        return f"{subject} of {shown} means {odds}, much as it should"
    if threshold < level:
        return f"{subject} of {shown} already means {odds}"
    return f"it takes {subject} of {shown} to mean {odds}"


def _confusions(cell: dict[str, Any]) -> str:
    """The pairs with the most rows in which the truth is not what the source says."""
    name = "the source" if cell["source"] == "source" else cell["source"]
    pairs = [
        (answer["rows"] * truth["share"], answer["says"], truth["class"], truth["share"])
        for answer in cell["confusions"]
        for truth in answer["truths"]
        if fold(str(truth["class"])) != fold(str(answer["says"]))
        and truth["share"] >= _LEAST_CONFUSED
    ]
    if not cell["confusions"]:
        return f"{name} is related to the true class, but no answer has enough rows to show how"
    if not pairs:
        return f"{name} seldom takes one class for another"
    commonest = sorted(pairs, key=lambda pair: -pair[0])[:_MOST_CONFUSIONS]
    (_, says, truth, share), *others = commonest
    first = f"when {name} says {says!r}, the truth is {truth!r} in {share:.0%} of rows"
    return "; ".join([first, *(f"for {s!r} it is {t!r} in {n:.0%}" for _, s, t, n in others)])
