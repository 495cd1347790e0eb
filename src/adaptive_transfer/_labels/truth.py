"""True labels: one spelling for each, and whether they are classes or a number."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._data.table import as_whole, factorize
from .._data.vectors import present
from .._notation.cells import MISSING, read_cell
from .._notation.numerals import PLAIN_NUMBER
from .._notation.shapes import SHAPES_OF
from .._outcomes import Outcome
from .._strings import as_text, fold
from .codes import MOST_CLASSES, MOST_GRADES
from .naming import Naming
from .spelling import label_key

_MOST_CODES = 2 * MOST_GRADES  # More distinct numbers than this are surely amounts.


def is_given(labels: np.ndarray, classes: Any = None) -> np.ndarray:
    """Which rows have a label. Blank text is a gap too, and so is NA unless it is a class."""
    if labels.dtype.kind not in "OU":
        return labels == labels
    markers = MISSING - {
        fold(as_text(label)) for label in (classes if np.iterable(classes) else ())
    }
    distinct, numbers = factorize(labels.astype(object))
    return np.array([*(fold(as_text(label)) not in markers for label in distinct), False])[
        numbers
    ]


def respell(labels: np.ndarray, classes: Sequence[Any] = (), role: str = "y") -> np.ndarray:
    """Each label as the one of `classes` that it is, or else in its commonest spelling."""
    if labels.dtype.kind in "Mm":
        raise ValueError(f"{role} holds dates or times, not labels. Make them numbers or text.")
    if labels.dtype.kind not in "OU" and not len(classes):
        return labels
    distinct, numbers = factorize(labels)
    counts = Counter(dict(zip(distinct, np.bincount(numbers).tolist(), strict=True)))
    naming = Naming(classes)
    commonest: dict[str, Any] = {}
    spelled = {}
    for label in sorted(counts, key=lambda label: (-counts[label], as_text(label))):
        number = naming.whole(as_text(label))
        usual = commonest.setdefault(label_key(as_text(label)), label)
        spelled[label] = usual if number is None else classes[number]
    if all(new == old and type(new) is type(old) for old, new in spelled.items()):
        return labels
    return present(np.array([spelled[label] for label in distinct], object))[numbers]


def encode_truth(labels: np.ndarray, outcome: Outcome, role: str = "y") -> np.ndarray:
    """Labels with no gaps, as the `y` of an outcome."""
    classes = outcome.classes.tolist()
    named = respell(labels, classes, role) if classes else as_amounts(labels, role)
    return outcome.encode(named, role)


def as_amounts(labels: np.ndarray, role: str) -> np.ndarray:
    """Text that spells numbers counts as those."""
    if labels.dtype.kind not in "biuf":
        for label in dict.fromkeys(labels.tolist()):
            if not PLAIN_NUMBER.fullmatch(as_text(label).strip()):
                raise ValueError(
                    f"{role} must hold numbers, not {label!r:.60}. Classes need a classifier."
                )
    amounts = labels.astype(float)
    if np.isinf(amounts).any():
        raise ValueError(f"{role} holds an infinite value.")
    return amounts


def from_file(labels: np.ndarray, option: str | None, role: str) -> np.ndarray:
    """A file has no types, so numerals are taken for numbers unless they are codes."""
    if labels.dtype != object:
        return as_whole(labels)
    texts = list(dict.fromkeys(labels.tolist()))
    numerals = [text for text in texts if PLAIN_NUMBER.fullmatch(text)]
    are_mostly_numerals = len(numerals) > max(MOST_GRADES, len(texts) / 2)
    if option == "number" or (
        len(numerals) > _MOST_CODES and are_mostly_numerals and not option
    ):
        return as_amounts(labels, role)
    keys = {text: label_key(text) for text in texts}
    if all(key.removeprefix("-").isdecimal() for key in keys.values()):
        return np.array([int(keys[text]) for text in labels.tolist()], np.int64)
    n_distinct = len(set(keys.values()))
    if option or n_distinct <= 2:
        return labels
    if n_distinct > MOST_GRADES and all(read_cell(t).shape in SHAPES_OF["date"] for t in texts):
        raise ValueError(
            f"{role} holds dates, such as {texts[0]!r}, not labels. Make them a number of "
            "days, or say --outcome classes."
        )
    is_fine = any(float(text) % 1 for text in numerals) and 2 * len(numerals) > len(texts)
    if not (is_fine or are_mostly_numerals):
        return labels
    amounts = as_amounts(labels, role)
    if len(np.unique(amounts)) < n_distinct:
        raise ValueError(
            f"{role} spells one number in two ways, as 1.1 and 1.10 do, so it may be the codes "
            "of classes or a number. Say which with --outcome."
        )
    return amounts


def kind_of_outcome(labels: np.ndarray, option: str | None, name: str = "outcome") -> str:
    """Whether labels with no gaps are "classes" or a "number", unless the `option` says."""
    if option not in (None, "classes", "number"):
        raise ValueError(f"{name} must be 'classes' or 'number', not {option!r}.")
    if option:
        return option
    distinct = factorize(labels)[0]
    if labels.dtype.kind not in "iuf":
        are_numerals = all(PLAIN_NUMBER.fullmatch(as_text(label)) for label in distinct)
        return "number" if are_numerals and len(distinct) > MOST_CLASSES else "classes"
    if len(distinct) <= 2:
        return "classes"
    if np.any(labels % 1) or len(distinct) > _MOST_CODES:
        return "number"
    if len(distinct) > MOST_GRADES:
        raise ValueError(
            f"The label has {len(distinct)} distinct whole numbers, so it may be classes or a "
            f"number. Say which with {name}."
        )
    return "classes"


def class_number(label: Any, classes: Sequence[Any], role: str = "pos_label") -> int:
    if (number := Naming(classes).whole(as_text(label))) is None:
        raise ValueError(f"{role} {label!r} is not one of the labels {list(classes)[:20]}.")
    return number
