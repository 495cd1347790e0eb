"""A document of format version 2, rewritten as one of version 3."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..codec import Record, rewrite


def upgrade(root: dict[str, Any]) -> dict[str, Any]:
    return rewrite(root, lambda record: _STEPS.get(record.tag, _same)(record))


def _same(record: Record) -> Record:
    return record


def _two_classes(old: Record) -> Record:
    return old.changed(old.tag, positive=1, threshold=0.5)


def _number(old: Record) -> Record:
    return old.without("scale").changed(old.tag, size=old["scale"])


def _labeller(old: Record) -> Record:
    """Its column is still matched as plain levels or numbers, so it predicts as it did."""
    column = Record(
        "labeller column",
        feature=old["feature"],
        knots=old["values"],
        scores=old["votes"],
        predictors=old["predictors"],
    )
    return Record(
        "labeller",
        name=old["feature"]["name"],
        columns=(column,),
        meaning="the very answers or numbers that it gave in the fit",
        is_stated=old["is_oriented"],
        of=None,
    )


def _neighbors(old: Record) -> Record:
    return old if old["resolution"] else old.changed("source rows")


def _basis(old: Record) -> Record:
    return old if old["resolution"] else old.changed("correction basis of rows")


def _mixture(old: Record) -> Record:
    """One that had several bases becomes a sum of mixtures with one each."""

    def part(basis: int) -> Record:
        is_in = np.array([(member["basis"] or 0) == basis for member in old["candidates"]])
        members = tuple(
            m.without("basis") for m, kept in zip(old["candidates"], is_in, strict=True) if kept
        )
        return old.without("bases").changed(
            old.tag,
            candidates=members,
            weights=old["weights"][is_in],
            basis=old["bases"][basis] if old["bases"] else None,
        )

    parts = tuple(map(part, range(max(len(old["bases"]), 1))))
    return parts[0] if len(parts) == 1 else Record("sum of mixtures", parts=parts)


def _model(old: Record) -> Record:
    return old.without("proxies", "first_format").changed(old.tag, labellers=old["proxies"])


def _assessment(old: Record) -> Record:
    def pick(key: str) -> tuple[dict[str, Any], ...]:
        return tuple({k: entry[k] for k in ("name", "kind", key)} for entry in old["labellers"])

    subgroups = old["subgroups"]
    if old["sample"]["outcome"].tag == "two classes":
        subgroups = {name: _of_both_classes(each) for name, each in subgroups.items()}
    new = old.without("labellers", "without").changed(
        old.tag,
        ranking=pick("metrics"),
        gains=pick("gain"),
        subgroups=subgroups,
        readings=(),
        notes=(),
    )
    return (
        new
        if old["about"]
        else Record("first report inputs", assessment=new, without=old["without"])
    )


def _of_both_classes(summary: dict[str, Any]) -> dict[str, Any]:
    second = summary["levels"]
    first = 1 - second[..., [0, 1, 3, 2]]  # The ends of the interval change places.
    return summary | {"levels": np.concatenate([first, second], axis=1)}


_STEPS: dict[str, Callable[[Record], Record]] = {
    "two classes": _two_classes,
    "number": _number,
    "proxy column": _labeller,
    "source neighbours": _neighbors,
    "correction basis": _basis,
    "mixture of models": _mixture,
    "transfer model": _model,
    "report inputs": _assessment,
}
