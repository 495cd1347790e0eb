"""A document of format version 1, rewritten as one of version 2.

Version 1 left some of what prediction reads in the code. The numbers below are the values
that its releases had, so they must never follow a change elsewhere.
"""

from typing import Any

import numpy as np

from ..codec import Record

_LARGEST_SCORE = 9.0
_BLEND_KNOTS = (-15.0, -9, -6, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6, 9, 15)
_NEIGHBOR_COUNTS = (2, 8, 32, 128)
_REGRESSION_INTERCEPT = 50.0
_SOURCE_CLIP = 4.0
_TARGET_CLIP = 3.0
_PAPER_CLIP = 1e6
_MOST_CURVED_COLUMNS = 60
_UNRECORDED: dict[str, Any] = {
    "files": (),
    "about": {},
    "checks": (),
    "is_forward": False,
    "condensed": {},
    "relevance": "unclear",
    "reliance": None,
    "labellers": (),
    "cheap_label": None,
    "importance": (),
    "subgroups": {},
    "profiles": {},
    "time_columns": (),
}


def upgrade(root: dict[str, Any]) -> dict[str, Any]:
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
        "roles": {},
    }


def _column(old: Record) -> Record:
    return old.changed("column", fill=np.nan, profile=None)


def _encoder(old: Record, n_features: int | None = None) -> Record:
    features = tuple(map(_column, old["features"][:n_features]))
    return Record(
        "columns",
        names=old["names"],
        named=old["named"],
        features=features,
        left_out=old["left_out"],
        wide=(),
        sparse_width=0,
    )


def _cells(old: tuple[tuple[Record, ...], ...]) -> tuple[tuple[Record, ...], ...]:
    return tuple(tuple(condition.changed("condition") for condition in cell) for cell in old)


def _rule(old: Record) -> Record:
    return old.changed("adaptive neighbours", index=old["index"].changed("points"))


def _paper(old: Record, outcome: Record) -> Record:
    choice = old["choice"]
    chosen = choice.changed(
        "paper candidate",
        tree=choice["tree"].changed("threshold tree", cells=_cells(choice["tree"]["cells"])),
        rule=_rule(choice["rule"]),
        scaler=choice["scaler"].changed("scaling", limit=_PAPER_CLIP),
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
            blanked=(),
        )
        for source in old["sources"]
    )
    proxies = (_proxy(old["proxy"], old["encoder"]["features"]),) if old["proxy"] else ()
    return Record(
        "transfer model",
        encoder=_encoder(old["encoder"]),
        sources=sources,
        conversions=(
            Record("source conversion", curve=None, shares=None, effect=0.0, is_stated=True),
        )
        * len(sources),
        proxies=proxies,
        mixture=_mixture(old["mixture"], outcome, len(sources) + len(proxies)),
        n_labels=np.count_nonzero(evidence["sample"]["weights"]),
        spread=None,
        first_format=1,
    )


def _proxy(old: Record, features: tuple[Record, ...]) -> Record:
    return Record(
        "proxy column",
        feature=_column(features[old["column"]]),
        values=old["values"],
        votes=old["logits"][:, None],
        predictors=np.zeros((len(old["values"]), 0)),
        is_oriented=True,
    )


def _blend(old: Record, outcome: Record) -> Record:
    learners = Record(
        "source learners",
        scaler=old["scaler"].changed("scaling", limit=_SOURCE_CLIP),
        boosters=tuple(map(_booster, old["boosters"])),
        regressions=_regressions(old["regressions"]),
        neighbors=old["neighbors"] and _neighbors(old["neighbors"]),
        wide=None,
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
    return Record("LightGBM text", text=old["text"])


def _regressions(old: Record) -> Record:
    linear, additive = (
        np.r_[_REGRESSION_INTERCEPT * old[name][0], old[name][1:]][:, None]
        for name in ("linear", "additive")
    )
    ramps = old["ramps"].changed("piecewise basis")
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
            as_stated=False,
            adds_tree=bool(member["tree"]),
            basis=member["basis"] and bases.index(member["basis"]),
            coefficients=member["basis"] and member["coefficients"][:, None],
            wide_coefficients=None,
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
        and tree.changed(
            "transfer tree", cells=_cells(tree["cells"]), grid=grid, baseline=np.zeros(1)
        ),
        bases=tuple(map(_basis, bases)),
    )


def _basis(old: Record) -> Record:
    numbers = old["stretch"][: len(old["quantiles"])]
    return old.changed(
        "correction basis",
        scaler=old["scaler"].changed("scaling", limit=_TARGET_CLIP),
        curved=np.argsort(-numbers, kind="stable")[:_MOST_CURVED_COLUMNS],
        knots=np.linspace(-2.5, 2.5, 9),
        bump_width=0.5,
        bump_height=1 / np.sqrt(1.4),
        length_scale=1.5,
        resolution=0.0,
    )


def _assessment(old: Record, outcome: Record) -> Record:
    return old.changed(
        "report inputs",
        sample=old["sample"].changed("labels", outcome=outcome),
        held_out={name: p[:, None] for name, p in old["held_out"].items()},
        without={name: p[:, None] for name, p in old["without"].items()},
        cells=tuple(
            cell.changed("report cell", reads="", confusions=()) for cell in old["cells"]
        ),
        findings=tuple(finding.changed("report finding") for finding in old["findings"]),
        **_UNRECORDED,
    )
