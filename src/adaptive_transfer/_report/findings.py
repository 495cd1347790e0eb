"""Checks of the data themselves."""

from collections.abc import Sequence

import numpy as np

from .._comparison.inputs import gather
from .._comparison.oddities import Oddity, find_oddities
from .._comparison.units import explain
from .._data.encoder import Encoder
from .._data.features import Feature
from .._data.table import Table
from .._inference.sampling import Sampling
from .._inference.summaries import are_enough
from .._labels.codes import MOST_CLASSES
from .._outcomes import Sample
from .._strings import fold, listed
from .assessment import Finding
from .subgroups import show

FEWEST_TO_COVER = 100  # source rows, below which any region may be empty by chance

_UNCOVERED_SHARE = 0.1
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
    table: Table, ours: Sequence[Feature], theirs: Sequence[Feature], sample: Sampling
) -> list[Finding]:
    """Regions that hold many target rows and next to no rows of any source."""
    features = {fold(feature.name): feature for feature in ours}
    findings = []
    for column in gather(theirs):
        feature = features.get(fold(column.name))
        if feature is None or feature.kind != column.kind:
            continue
        codes = feature.read(table, "X")
        regions: dict[int, tuple[str, float]] = {}
        for oddity, rows in find_oddities(column, table.respelled([column.name])):
            region, rows = _region(oddity, rows, feature, codes)
            share = float(sample.average(rows))
            if (
                region
                and share >= max(_UNCOVERED_SHARE, oddity.least)
                and are_enough(sample.people[rows])
            ):
                regions.setdefault(oddity.side, (region, share))
        for region, share in regions.values():
            message = (
                f"The source has next to no rows where {feature.name} {region}, "
                f"which holds {share:.0%} of the target rows."
            )
            findings.append(Finding("uncovered", (feature.name,), message))
    return findings


def _region(
    oddity: Oddity, rows: np.ndarray, feature: Feature, codes: np.ndarray
) -> tuple[str, np.ndarray]:
    """In words that a file may hold, which leaves out the rows of rare levels."""
    if oddity.kind == "outside":
        edge = np.round(oddity.edge) if feature.kind == "date" else float(f"{oddity.edge:.6g}")
        return f"{'>' if oddity.side > 0 else '<'} {show(feature.decode(edge))}", rows
    if oddity.kind != "new level":
        return "", rows
    rows = rows & (codes < len(feature.levels))
    return f"is {listed(map(feature.decode, np.unique(codes[rows])), most=5)}", rows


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
