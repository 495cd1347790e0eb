"""Labels, and other values that come one to a row."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._outcomes import Binary, Number, Outcome, of_classes
from .._strings import fold
from .table import Table, as_text, is_missing

MOST_CLASSES = 100
MOST_WHOLE_CLASSES = 10  # More distinct whole numbers than this may well be a number.

_RARE = 2  # rows


def as_vector(values: Any, role: str, n_rows: int, table_role: str) -> np.ndarray:
    """Check that there is one value for each row of a table, and no gap."""
    from sklearn.utils import column_or_1d  # The command's prediction need not wait for it.

    if values is None:
        raise ValueError(f"fit requires {role} to be passed, but the target {role} is None.")
    if np.ma.is_masked(values):
        raise ValueError(f"{role} is masked at row {np.ma.getmaskarray(values).argmax()}.")
    if hasattr(values, "to_numpy"):
        values = values.to_numpy()
    vector = column_or_1d(values, warn=True)
    vector = vector.astype(object) if vector.dtype.kind == "T" else vector
    if len(vector) != n_rows:
        raise ValueError(
            f"{table_role} has {n_rows} rows, but {role} has {len(vector)} values."
        )
    if vector.dtype == object and set(map(type, vector)) - {str}:
        absent = np.array([is_missing(value) for value in vector], bool)
        if not absent.any() and not any(isinstance(value, str) for value in vector):
            vector = np.array(vector.tolist())
    else:
        absent = ~np.isfinite(vector) if vector.dtype.kind == "f" else vector != vector
    if absent.any():
        row = absent.argmax()
        raise ValueError(f"{role} has no usable value at row {row}: {vector[row]}.")
    return vector


def refuse_other_order(values: Any, role: str, X: Any, table_role: str) -> None:
    """Rows are paired by position, which would scramble a reordered pandas object."""
    ours: Any = getattr(X, "index", None)
    theirs: Any = getattr(values, "index", None)
    if not (hasattr(ours, "equals") and hasattr(theirs, "equals")) or ours.equals(theirs):
        return
    if len(ours) == len(theirs) and ours.isin(theirs).all():
        raise ValueError(
            f"{role} has the index of {table_role} in another order. Pass "
            f"{role}.loc[{table_role}.index], or {role}.to_numpy() to pair rows by position."
        )


def find_classes(
    y: np.ndarray, sources: Sequence[np.ndarray] = (), most: int = MOST_CLASSES
) -> np.ndarray:
    """The target's labels, sorted, or the sources' where those include them all."""
    ours = _distinct(y, "y", most)
    as_classes = [
        labels for labels in sources if not (len(y) and is_numeric(labels, len(ours)))
    ]
    named = [_distinct(labels, "y_source", most) for labels in as_classes]
    theirs = list(dict.fromkeys(label for labels in named for label in labels))
    typed = next((labels for labels in (y, *as_classes) if len(labels)), y)
    if not ours and not theirs:
        raise ValueError("There are no rows to fit: found 0 samples.")
    if {*ours, *theirs} <= {0, 1}:
        return np.array([0, 1], typed.dtype)
    for labels in named if len(ours) <= 2 else ():
        shared = set(ours) & set(labels)
        if ours and 0 < len(labels) <= 2 and (len({*ours, *labels}) > 2 or not shared):
            raise ValueError(
                f"The source's labels {labels} are named unlike the target's {ours}. "
                "Give both samples the same two labels."
            )
    found = theirs if set(ours) <= set(theirs) else ours
    if set(found) <= {0, 1}:
        return np.array([0, 1], typed.dtype)
    if len(found) == 1:
        raise ValueError(f"Every label is {found[0]!r}. With one class, the other has no name.")
    if len(found) > 2:
        _check_rare_classes(y, theirs)
    return np.array(sorted(found), object if typed.dtype == object else None)


def kind_of_outcome(labels: np.ndarray, option: str | None, name: str = "outcome") -> str:
    """Whether labels with no gaps are "classes" or a "number", unless the `option` says."""
    if option not in (None, "classes", "number"):
        raise ValueError(f"{name} must be 'classes' or 'number', not {option!r}.")
    if option or labels.dtype.kind not in "iuf" or len(distinct := np.unique(labels)) <= 2:
        return option or "classes"
    if np.any(distinct % 1) or len(distinct) > 2 * MOST_WHOLE_CLASSES:
        return "number"
    if len(distinct) > MOST_WHOLE_CLASSES:
        raise ValueError(
            f"The label has {len(distinct)} distinct whole numbers, so it may be classes or a "
            f"number. Say which with {name}."
        )
    return "classes"


def as_numbers(labels: np.ndarray, role: str) -> np.ndarray:
    if labels.dtype.kind not in "biuf":
        example = labels[:1].tolist()
        raise ValueError(f"{role} must hold numbers, not {example}. Classes need a classifier.")
    return labels.astype(float)


def is_numeric(labels: np.ndarray, n_classes: int) -> bool:
    """Whether a source's labels are amounts, beside a target of so many classes."""
    if labels.dtype.kind not in "iuf" or len(distinct := np.unique(labels)) <= 2:
        return False
    return bool(np.any(distinct % 1)) or len(distinct) > max(MOST_WHOLE_CLASSES, 3 * n_classes)


def source_outcome(labels: np.ndarray, target: Outcome) -> Outcome:
    """What a source's own model predicts."""
    is_number = isinstance(target, Number) and labels.dtype.kind in "iuf"
    if is_number or is_numeric(labels, len(target.classes)):
        return Number.learn(labels.astype(float))
    found = _distinct(labels, "y_source", MOST_CLASSES)
    if set(found) <= set(target.classes.tolist()) and (
        isinstance(target, Binary) or len(found) == 1
    ):
        return target
    if len(found) == 1:
        raise ValueError(f"Every label of a source is {found[0]!r}, so it can teach nothing.")
    return of_classes(np.array(sorted(found), object if labels.dtype == object else None))


def positive_index(classes: np.ndarray, label: Any) -> int:
    """Which of the classes `label` is."""
    if label not in classes.tolist():
        raise ValueError(f"{label!r} is not one of the labels {classes.tolist()}.")
    return int(classes.tolist().index(label))


def number_values(*vectors: np.ndarray | None) -> tuple[list[str], list[np.ndarray]]:
    """The distinct ids or names in some vectors, and each value's number among them.

    Numbers follow first appearance, so they say nothing of the values themselves.
    """
    known: dict[str, int] = {}
    numbered = []
    for vector in vectors:
        values = [] if vector is None else vector.tolist()
        numbers = {
            value: known.setdefault(as_text(value), len(known))
            for value in dict.fromkeys(values)
        }
        numbered.append(np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)))
    return list(known), numbered


def groups_of(table: Table, name: str) -> np.ndarray:
    """Numbers for the groups that a column names. A row with a gap is a group of its own."""
    numbers = table.factors(name)[1]
    return number_values(np.where(numbers < 0, -1 - np.arange(table.n_rows), numbers))[1][0]


def _distinct(labels: np.ndarray, role: str, most: int) -> list[Any]:
    unique = labels if labels.dtype == object else np.unique(labels)
    found = list(dict.fromkeys(unique.tolist()))
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError(f"The labels {found[:5]} of {role} mix text and numbers.")
    fractions = any(isinstance(value, float) and value % 1 for value in found)
    kind = "continuous values" if fractions else "classes"
    seen = f"{role} has {len(found)} {kind}, such as {found[:5]}."
    if len(found) > most == 2:
        raise ValueError(f"Only binary classification is supported. {seen}")
    if len(found) > most or (fractions and len(found) > 2):
        raise ValueError(
            f"{seen} The limit is {most} classes. For a number, use TransferRegressor."
        )
    return found


def _check_rare_classes(y: np.ndarray, in_source: list[Any]) -> None:
    counts = Counter(y.tolist())
    rare = [label for label, count in counts.items() if count <= _RARE]
    for label in (label for label in rare if isinstance(label, str) and label not in in_source):
        for other, count in counts.most_common():
            if count > counts[label] and _is_slip(label, other):
                raise ValueError(
                    f"The label {label!r} is in only {counts[label]} of the rows, and looks "
                    f"like a slip for {other!r}. Correct it, or give the class another name."
                )
    if rare:
        message = f"These classes have only one or two true labels each: {sorted(rare)[:10]}."
        warnings.warn(message, stacklevel=5)


def _is_slip(label: str, meant: str) -> bool:
    """One letter of a word is added, lost, changed or swapped. "Stage II" is no slip."""
    label = fold(label)
    meant = fold(meant)
    words = [re.findall(r"[^\W\d_]+|.", text) for text in (label, meant)]
    if label == meant or label.strip(".,;'") == meant:
        return True
    changed = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if len(words[0]) != len(words[1]) or len(changed) != 1:
        return False
    typed, word = changed[0]
    if (
        not word.isalpha()
        or (len(word) < 3 and word != "no")
        or re.fullmatch("[ivx]+|[a-d]+", word + typed)
    ):
        return False
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    edits |= {
        head + letter + tail[lost:]
        for head, tail in cuts
        for letter in ["", *typed]
        for lost in (0, 1)
    }
    return typed in edits
