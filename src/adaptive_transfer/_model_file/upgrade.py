"""A document of format version 1, rewritten as one of today's.

Version 1 left some of what prediction reads in the code. The numbers below are the values
that its releases had, so they must never follow a change elsewhere.
"""

from typing import Any

import numpy as np

from .._learners.trees import Booster
from .codec import Record, describe

_LARGEST_SCORE = 9.0
_BLEND_KNOTS = (-15.0, -9, -6, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6, 9, 15)
_NEIGHBOR_COUNTS = (2, 8, 32, 128)
_REGRESSION_INTERCEPT = 50.0
_SOURCE_CLIP = 4.0
_TARGET_CLIP = 3.0
_PAPER_CLIP = 1e6
_MOST_CURVED_COLUMNS = 60


def from_version_1(root: dict[str, Any]) -> dict[str, Any]:
    estimator = root["estimator"]
    state = root["state"]
    assessment = None
    if estimator == "AdaptiveNeighborsClassifier":
        model: Any = state | {"_rule": _rule(state["_rule"])}
    else:
        old = state["model"]
        outcome = Record("two classes", classes=old["classes"], largest_score=_LARGEST_SCORE)
        evidence = state["evidence"]
        is_paper = estimator == "ATLClassifier"
        model = _paper(old, outcome) if is_paper else _transfer(old, outcome, evidence)
        assessment = _assessment(evidence, outcome)
    return {
        "estimator": estimator,
        "parameters": root["parameters"],
        "model": model,
        "assessment": assessment,
        "positive": root["notes"].get("positive"),
    }


def _retag(tag: str, old: Record, **changes: Any) -> Record:
    return Record(tag, **old.fields | changes)


def _encoder(old: Record, n_features: int | None = None) -> Record:
    features = tuple(_retag("column", feature) for feature in old["features"][:n_features])
    return Record(
        "columns",
        names=old["names"],
        named=old["named"],
        features=features,
        left_out=old["left_out"],
    )


def _cells(old: tuple[tuple[Record, ...], ...]) -> tuple[tuple[Record, ...], ...]:
    return tuple(tuple(_retag("condition", condition) for condition in cell) for cell in old)


def _rule(old: Record) -> Record:
    return _retag("adaptive neighbours", old, index=_retag("points", old["index"]))


def _paper(old: Record, outcome: Record) -> Record:
    choice = old["choice"]
    chosen = _retag(
        "paper candidate",
        choice,
        tree=_retag("threshold tree", choice["tree"], cells=_cells(choice["tree"]["cells"])),
        rule=_rule(choice["rule"]),
        scaler=_retag("scaling", choice["scaler"], limit=_PAPER_CLIP),
    )
    return Record(
        "paper model", encoder=_encoder(old["encoder"]), outcome=outcome, chosen=chosen
    )


def _transfer(old: Record, outcome: Record, evidence: Record) -> Record:
    # The sources read the first of the target's features.
    shared = _encoder(old["encoder"], old["encoder"]["n_shared"])
    sources = tuple(
        Record(
            "source",
            name=source["name"],
            outcome=outcome,
            encoder=shared,
            scorers=tuple(_blend(blend, outcome) for blend in source["models"]),
            n_rows=evidence["source_rows"][source["name"]],
        )
        for source in old["sources"]
    )
    proxies = (_proxy(old["proxy"], old["encoder"]["features"]),) if old["proxy"] else ()
    return Record(
        "transfer model",
        encoder=_encoder(old["encoder"]),
        sources=sources,
        conversions=(Record("source conversion"),) * len(sources),
        proxies=proxies,
        mixture=_mixture(old["mixture"], outcome, len(sources) + len(proxies)),
        n_labels=np.count_nonzero(evidence["sample"]["weights"]),
        first_format=1,
    )


def _proxy(old: Record, features: tuple[Record, ...]) -> Record:
    return Record(
        "proxy column",
        feature=_retag("column", features[old["column"]]),
        values=old["values"],
        votes=old["logits"][:, None],
        predictors=np.zeros((len(old["values"]), 0)),
    )


def _blend(old: Record, outcome: Record) -> Record:
    learners = Record(
        "source learners",
        scaler=_retag("scaling", old["scaler"], limit=_SOURCE_CLIP),
        boosters=tuple(map(_booster, old["boosters"])),
        regressions=_regressions(old["regressions"]),
        neighbors=old["neighbors"] and _neighbors(old["neighbors"]),
        outcome=outcome,
    )
    return Record(
        "source blend",
        learners=learners,
        weights=old["weights"],
        knots=np.array(_BLEND_KNOTS),
        calibration=old["calibration"][None],
        # A source that had learnt nothing was told by its weights.
        importance=old["importance"] + 1e-12 * old["weights"].any(),
    )


def _booster(old: Record) -> Record:
    return describe(Booster.parse(old["text"]))


def _regressions(old: Record) -> Record:
    linear, additive = (
        np.r_[_REGRESSION_INTERCEPT * old[name][0], old[name][1:]][:, None]
        for name in ("linear", "additive")
    )
    ramps = _retag("piecewise basis", old["ramps"])
    return Record("source regressions", ramps=ramps, linear=linear, additive=additive)


def _neighbors(old: Record) -> Record:
    """Each row is a cluster of one."""
    y = old["y"]
    return Record(
        "source neighbours",
        stretch=old["stretch"],
        resolution=0.0,
        centres=old["index"]["X"][:, : np.count_nonzero(old["stretch"])],
        sizes=np.ones(len(y), np.uint8),
        totals=y[:, None],
        prior=np.array([(np.count_nonzero(y) + 0.5) / (len(y) + 1)]),
        counts=np.minimum(_NEIGHBOR_COUNTS, len(y)),
    )


def _mixture(old: Record, outcome: Record, n_opinions: int) -> Record:
    members = old["candidates"]
    tree = next((member["tree"] for member in members if member["tree"]), None)
    bases = list(dict.fromkeys(member["basis"] for member in members if member["basis"]))
    candidates = tuple(
        Record(
            "mixture member",
            name=member["name"],
            level=np.array([member["level"]]),
            slopes=member["slopes"],
            adds_tree=bool(member["tree"]),
            basis=member["basis"] and bases.index(member["basis"]),
            coefficients=member["basis"] and member["coefficients"][:, None],
            booster=member["booster"] and _booster(member["booster"]),
        )
        for member in members
    )
    grid = np.linspace(-_LARGEST_SCORE, _LARGEST_SCORE, 73)
    return Record(
        "mixture of models",
        outcome=outcome,
        candidates=candidates,
        weights=old["weights"],
        translations=(None,) * n_opinions,
        tree=tree
        and _retag(
            "transfer tree", tree, cells=_cells(tree["cells"]), grid=grid, baseline=np.zeros(1)
        ),
        bases=tuple(map(_basis, bases)),
    )


def _basis(old: Record) -> Record:
    numbers = old["stretch"][: len(old["quantiles"])]
    return _retag(
        "correction basis",
        old,
        scaler=_retag("scaling", old["scaler"], limit=_TARGET_CLIP),
        curved=np.argsort(-numbers, kind="stable")[:_MOST_CURVED_COLUMNS],
        knots=np.linspace(-2.5, 2.5, 9),
        bump_width=0.5,
        bump_height=1 / np.sqrt(1.4),
        length_scale=1.5,
        resolution=0.0,
    )


def _assessment(old: Record, outcome: Record) -> Record:
    return _retag(
        "report inputs",
        old,
        sample=_retag("labels", old["sample"], outcome=outcome),
        held_out={name: p[:, None] for name, p in old["held_out"].items()},
        without={name: p[:, None] for name, p in old["without"].items()},
        cells=tuple(_retag("report cell", cell) for cell in old["cells"]),
        findings=tuple(_retag("report finding", finding) for finding in old["findings"]),
    )
