"""What a report, an evaluation and an audit say of the rows that belong together."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._people.belonging import Joined
from .._people.link import COPIES, GROUPS, ID, SITES, SPLIT_SITES
from .assessment import Finding

_MANY_COPIES = 5  # rows. Fewer are listed, but are no finding.
_DECLARED = {
    GROUPS: "the same declared group as another row",
    SITES: "declared groups that are taken for sites, so the figures are for a new site",
    SPLIT_SITES: "declared groups that most people have several of, so people were held out",
}


def describe_joins(joined: Joined, keys: Sequence[str]) -> list[dict[str, Any]]:
    """As plain data, with each table's count of rows under its key."""
    return [
        {"reason": each["reason"], "column": each["column"]}
        | dict(zip(keys, (*each["rows"], 0), strict=False))
        for each in joined
    ]


def join_sentences(described: Sequence[Mapping[str, Any]]) -> list[str]:
    sentences = []
    for each in described:
        counts = [
            f"{count:,} {key.replace('_', ' ').removesuffix('s' * (count == 1))}"
            for key, count in each.items()
            if key.endswith("rows") and count
        ]
        sentences.append(f"{' and '.join(counts)}: {_why(each)}.")
    return sentences


def about_joins(joined: Joined) -> dict[str, list[Finding]]:
    """Repeats within the target. Rows that are only in the source too are no surprise."""
    checks: dict[str, list[Finding]] = {"repeated id": [], "copies": []}
    for each in (each for each in joined if each["within"][0]):
        columns = tuple(filter(None, [each["column"]]))
        if each["reason"] == ID:
            message = (
                f"{each['column']!r} repeats like the id of a patient or a customer, so its "
                "rows were held out together. If that is wrong, remove it from the table."
            )
            checks["repeated id"].append(Finding("repeated id", columns, message))
        elif each["reason"] == SPLIT_SITES:
            message = (
                "Most people have rows in several of the declared groups, so no group can be "
                "held out with its people. The figures are for new people in the same groups."
            )
            checks["split groups"] = [Finding("split groups", (), message)]
        elif each["reason"] == COPIES and each["within"][0] >= _MANY_COPIES:
            message = (
                f"{each['within'][0]:,} target rows are {_why(each)}. Each was held out with "
                "its copies, and they do not count as independent labels."
            )
            checks["copies"].append(Finding("copies", columns, message))
    return checks


def _why(join: Mapping[str, Any]) -> str:
    if join["reason"] in _DECLARED:
        return _DECLARED[join["reason"]]
    if join["reason"] == ID:
        return f"the same {join['column']!r} as another row"
    where = f"in {join['column']!r}" if join["column"] else "in their columns"
    return f"copies, equal or nearly so {where}"
