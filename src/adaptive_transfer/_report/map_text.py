"""The transfer map as plain data, with a sentence for each cell."""

from typing import Any

import numpy as np

from .._outcomes import Outcome, amount, chance
from .._strings import fold
from .assessment import MapCell
from .subgroups import show

_OPPOSITE = {"follows": "reversed", "reversed": "follows"}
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


def describe_cell(cell: MapCell, outcome: Outcome) -> dict[str, Any]:
    reads = cell.reads or "probability"
    curve, is_reversed = outcome.turn_curve(cell.curve, reads)
    points, _ = outcome.turn_curve(cell.points, reads)
    relation = _OPPOSITE.get(cell.relation, cell.relation) if is_reversed else cell.relation
    conditions = [dict(condition) for condition in cell.conditions]
    data = {
        "conditions": conditions,
        "threshold": None,
        "target_rows": cell.n_rows,
        "source": cell.source,
        "relation": relation,
        "reads": reads,
        "curve": {"source": curve[0].tolist(), "target": curve[1].tolist()},
        "observed": [
            {"source": x, "target": y, "rows": int(n)} for x, y, n in points.T.tolist()
        ],
        "confusions": [c | {"truths": [*map(dict, c["truths"])]} for c in cell.confusions],
        "rescaling": None,
    }
    if relation in _OPPOSITE and curve.size:
        data |= outcome.describe_curve(curve, reads)
    place = f"Where {describe_conditions(conditions)}" if conditions else "Everywhere"
    return data | {"sentence": f"{place}, {_relation(data, bool(cell.reads), outcome)}."}


def _relation(cell: dict[str, Any], is_reached: bool, outcome: Outcome) -> str:
    """`is_reached` says that the curve spans only what rows reach."""
    if cell["relation"] == "unclear":
        return "nothing can be said yet about how a source relates to the true labels"
    if cell["relation"] == "useless":
        return "the source says next to nothing about the true label"
    if cell["reads"] == "classes":
        return _confusions(cell)
    prefix = "the source is reversed: " if cell["relation"] == "reversed" else ""
    if cell["reads"] == "probability" and (cell["threshold"] is not None or not is_reached):
        return prefix + _threshold(cell, is_reached, outcome.decision["threshold"])
    source, target = (cell["curve"][side] for side in ("source", "target"))
    ours = outcome.words.mean_style
    theirs = chance if cell["reads"] == "probability" else amount
    owner = "the source's" if cell["source"] == "source" else f"{cell['source']}'s"
    sentence = (
        f"{prefix}as {owner} {cell['reads']} goes from {theirs(source[0])} to "
        f"{theirs(source[-1])}, the target's {outcome.words.mean} goes from "
        f"{ours(target[0], 0)} to "
        f"{ours(target[-1], 0)}"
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
