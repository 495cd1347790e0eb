"""The verdict, and the few sentences that a report leads with."""

from typing import Any

from .._inference.intervals import Interval
from .._outcomes import Outcome, figure
from .assessment import SLIGHT_LOSS
from .text import in_brackets

_NO_SOURCE = "No source was used, so there is nothing to gain from one."
_SOURCE_ALONE = "The model has had no true labels, so its figures are for the source's own."
_N_LEADING = 2
_TOO_FEW = "There are too few true labels to tell whether the source helps."


def judge(relative_gain: Interval, has_source: bool) -> str:
    if not has_source:
        return "no benefit"
    if relative_gain["estimate"] is None:
        return "unclear"
    if relative_gain["low"] > 0:
        return "helps"
    return "no benefit" if relative_gain["high"] < SLIGHT_LOSS else "unclear"


def headline(data: dict[str, Any], outcome: Outcome) -> list[str]:
    """Whether the source is related, the gain, and what to do."""
    gain = data["relative_gain"]
    kinds = [source["kind"] for source in data["sources"]]
    quality = _quality(data, outcome)
    if data["measured_on"] == "source rows":
        return [_SOURCE_ALONE, *quality]
    if not kinds or gain["estimate"] is None:
        return [_TOO_FEW if kinds else _NO_SOURCE, *quality]
    noun = "source" if "source" in kinds else "proxy"
    subject = f"the {noun}" if len(kinds) == 1 else f"at least one {noun}"
    if len(set(kinds)) > 1:
        subject += " or proxy"
    them = "it" if len(kinds) == 1 else "them"
    relation = {
        "related": f"{subject.capitalize()} is related to the true label"
        + (", and helps." if data["verdict"] == "helps" else "."),
        "unrelated": f"The {noun} is unrelated to the true label."
        if len(kinds) == 1
        else f"No {subject.removeprefix('at least one ')} is related to the true label.",
        "unclear": f"It is unclear whether {subject} is related to the true label.",
    }
    estimate, low, high = (_percent(gain[end]) for end in ("estimate", "low", "high"))
    return [
        relation[data["relevance"]],
        *quality,
        f"The gain over the target rows alone is {estimate} of the {outcome.words.loss} "
        f"(95% interval {low} to {high}).",
        _better_label(data["cheap_label"], outcome) or _advice(data, them, outcome),
    ]


def _percent(share: float) -> str:
    """An end of an interval must not seem to be 0 when it is just past it."""
    return f"{share:.1%}" if 0 < abs(share) < 0.01 else f"{share:.0%}"


def _quality(data: dict[str, Any], outcome: Outcome) -> list[str]:
    """The leading figures, where the usual ones would mislead or there is no gain to give."""
    leading = data["leading_metrics"][:_N_LEADING]
    is_usual = (
        leading[0] == next(iter(outcome.metrics)) and data["measured_on"] != "source rows"
    )
    facts = []
    for name in leading:
        metric = outcome.metrics[name]
        if (found := data["metrics"][name])["estimate"] is not None:
            facts.append(f"its {metric.name} is {in_brackets(*figure(found, metric.style))}")
    return [] if is_usual or not facts else [f"On held-out rows {', and '.join(facts)}."]


def _advice(data: dict[str, Any], them: str, outcome: Outcome) -> str:
    loss = outcome.loss_metrics[0]
    ours = data["metrics"][loss]["estimate"]
    beats = {
        name: ours < data["baselines"][name][loss]["estimate"]
        for name in ("majority", "target_only")
    }
    if not beats["majority"] and data["relevance"] != "unrelated":
        return "The model does no better than a constant, so do not rely on it yet."
    if data["verdict"] == "helps" and beats["target_only"]:
        return f"Keep {them}."
    if data["relevance"] == "unrelated":
        return f"You can drop {them}."
    if data["verdict"] == "no benefit":
        return f"You can drop {them}: the target alone does as well."
    if data["relevance"] == "related" and beats["target_only"] and data["gain"]["estimate"] > 0:
        return f"Keep {them}: only more true labels could prove a gain."
    return "More true labels would tell."


def _better_label(found: dict[str, Any] | None, outcome: Outcome) -> str:
    if not (found and found.get("is_clearly_better")):
        return ""
    metric = outcome.metrics[found["metric"]]
    name = found["name"]
    theirs, ours = (metric.style(found[key], 0) for key in ("label", "model"))
    facts = f"beats the model ({metric.name} {theirs} against {ours})"
    if found["kind"] == "proxy":
        return (
            f"The cheap label {name!r} {facts}: use that column as it is, or label more rows."
        )
    owner = "The source's own cheap label" if name == "source" else f"The cheap label {name!r}"
    return (
        f"{owner} {facts}: if new rows will have it, add it as a column and name that in "
        "proxy_feature (--proxy-feature)."
    )
