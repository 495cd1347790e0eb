"""Checks of the data themselves."""

from collections.abc import Sequence

import numpy as np

from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.table import Table
from .._data.units import explain
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS, are_enough
from .._labels.codes import MOST_CLASSES
from .._outcomes import Sample
from .._strings import fold, listed
from .assessment import Finding
from .subgroups import show

FEWEST_TO_COVER = 100  # source rows, below which any region may be empty by chance

_UNCOVERED_SHARE = 0.1
_BEYOND_A_PERCENTILE = 0.3  # of the target, where the source has one row in a hundred
_FEWEST_AUDITED = 20
_CHANCE = 3.3  # standard errors: one time in a thousand


def about_units(rescaled: list[str]) -> list[Finding]:
    return [Finding("units", tuple(rescaled), explain(rescaled))] if rescaled else []


def about_left_out(encoder: Encoder) -> list[Finding]:
    return [
        Finding("left out", (name,), f"{name!r} was left out: it {reason}.")
        for name, reason in encoder.left_out.items()
    ]


def about_absent(source: str, names: Sequence[str]) -> Finding:
    message = (
        f"The source {source!r} reads {listed(names)}, which the target lacks. "
        "It scores every row as if that were missing."
    )
    return Finding("missing column", tuple(names), message)


def about_coverage(
    ours: Sequence[tuple[Feature, np.ndarray]], theirs: Sequence[Feature], sample: Sampling
) -> list[Finding]:
    """Regions that hold many target rows and next to no rows of any source."""
    readers: dict[tuple[str, str], list[Feature]] = {}
    for feature in theirs:
        readers.setdefault((fold(feature.name), feature.kind), []).append(feature)
    findings = []
    for feature, codes in ours:
        if not (sources := readers.get((fold(feature.name), feature.kind))):
            continue
        find = _unseen_levels if feature.kind == "category" else _unseen_ranges
        for region, rows in find(feature, codes, sources).items():
            share = sample.average(rows)
            if share >= _UNCOVERED_SHARE and are_enough(sample.people[rows]):
                message = (
                    f"The source has next to no rows where {feature.name} {region}, "
                    f"which holds {share:.0%} of the target rows."
                )
                findings.append(Finding("uncovered", (feature.name,), message))
    return findings


def _unseen_levels(
    feature: Feature, codes: np.ndarray, sources: list[Feature]
) -> dict[str, np.ndarray]:
    """A source names no level of very few rows, so a level that it lacks has next to none."""
    unseen = np.ones(len(feature.levels), bool)
    for source in sources:
        levels = Table({source.name: np.array(feature.levels, object)}, len(unseen))
        shares = np.append(source.profile.values[:-1], 0) if source.profile else np.ones(1)
        unseen &= shares.take(source.read(levels, "X").astype(np.int64), mode="clip") == 0
    found = [code for code in np.flatnonzero(unseen) if (codes == code).sum() >= FEWEST_ROWS]
    shown = listed((feature.levels[code] for code in found), most=5)
    return {f"is {shown}": np.isin(codes, found)}


def _unseen_ranges(
    feature: Feature, codes: np.ndarray, sources: list[Feature]
) -> dict[str, np.ndarray]:
    """Past a source's ends or, since a few wild rows stretch those, far into its tails."""
    quantiles = np.array([s.profile.values for s in sources if s.profile])
    regions = {}
    for sign, operator in ((-1, "<"), (1, ">")):
        end, percentile = (sign * quantiles)[:, ::-sign][:, :2].max(axis=0)
        edge = percentile if np.mean(sign * codes > percentile) >= _BEYOND_A_PERCENTILE else end
        shown = np.round(sign * edge) if feature.kind == "date" else float(f"{sign * edge:.6g}")
        regions[f"{operator} {show(feature.decode(shown))}"] = sign * codes > edge
    return regions


def can_compare(audited: Sample, rest: Sample) -> bool:
    return min(len(audited.rows), len(rest.rows)) >= _FEWEST_AUDITED


def about_audit(audited: Sample, rest: Sample) -> list[Finding]:
    """Whether the cheap labels of audited rows are unlike those of the other rows."""
    outcome = audited.outcome
    ours, others = (part.average(part.response) for part in (audited, rest))
    spread = np.vstack([audited.response, rest.response]).std(axis=0)
    z = np.abs(ours - others) / (spread * np.sqrt(1 / audited.size + 1 / rest.size) + 1e-12)
    if z.max() <= np.sqrt(_CHANCE**2 + 2 * np.log(len(z))):  # The largest of several is larger.
        return []
    level = outcome.shown[z.argmax()]
    means = [
        float(part.average(outcome.observed(part.y)[:, level])) for part in (audited, rest)
    ]
    first, second = (outcome.words.level_style(mean, 0) for mean in means)
    what = outcome.words.observed.format(outcome.levels[level])
    fact = f"The cheap labels' {what} is {first} in the audited rows but {second} in the rest"
    advice = (
        "If rows were chosen for audit by it, give sampling weights, or the model is biased."
    )
    return [Finding("unweighted audit", (), f"{fact}. {advice}")]


def about_noise(source: str) -> Finding:
    """A source that was set aside before any target label was read."""
    message = f"The features do not predict the labels of {source!r}, so it is not used."
    return Finding("unpredictable source", (), message)


def about_unseen(sample: Sample, columns: tuple[str, ...] = ()) -> list[Finding]:
    """Classes that no true label has."""
    outcome = sample.outcome
    totals = outcome.observed(sample.y[sample.rows]).sum(axis=0)
    pairs = zip(outcome.classes.tolist(), totals, strict=False)
    unseen = [label for label, total in pairs if not total]
    message = f"No true label is of the class {listed(unseen, MOST_CLASSES)}."
    return [Finding("unseen class", columns, message)] if unseen else []
