"""Numbers among cheap labels: the codes of classes, a scale, or codes for no answer."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._inference.missing import MISSING_CODES

MOST_CLASSES = 100
MOST_GRADES = 10  # More distinct whole numbers than this may well be amounts.
STRAY_SHARE = 0.05  # Beside answers that name classes, others are strays below this share.

_SIGNS = ({-1, 1}, {-1, 0, 1})
_STRAY_FRACTIONS = 0.01  # More of them make the codes of classes a scale.
_CHANCES = (-0.5, 1.5)  # A number past these is no probability, however it was rounded.


def most_grades(classes: Sequence[Any]) -> int:
    return max(MOST_GRADES, 3 * len(classes)) if len(classes) else MOST_CLASSES


def are_unnamed(places: Sequence[int | None]) -> np.ndarray:
    return np.array([place is None for place in places], bool)


def are_signs(
    values: np.ndarray,
    places: Sequence[int | None],
    classes: Sequence[Any],
    peers: Iterable[np.ndarray] = (),
) -> bool:
    """Whether -1 is an answer. It is not if the others name every class, or a peer abstains."""
    own = _distinct(values)
    if own not in _SIGNS or len(set(places) - {None}) == len(classes):
        return False
    return all(theirs == own for theirs in map(_distinct, peers) if -1 in theirs)


def are_for_no_answer(values: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Such as 99, far from all others, or -1 where no other is negative."""
    known = [label for label in classes if not isinstance(label, str)]
    everything = _distinct(values).union(known)
    found = np.zeros(len(values), bool)
    for code in everything.intersection(MISSING_CODES).difference(known):
        others = np.array([value for value in everything if value != code])
        others = others[(np.abs(others) < abs(code)) | ~np.isin(others, MISSING_CODES)]
        # With no classes to go by, a small code among a few whole numbers may be one of them.
        is_telling = len(classes) or abs(code) > MOST_GRADES or len(others) > MOST_CLASSES
        if len(others) and is_telling and _stands_apart(code, others):
            found |= values == code
    return found


def _stands_apart(code: float, others: np.ndarray) -> bool:
    if code < 0 <= others.min():
        return True
    return bool(np.abs(others - code).min() > max(np.ptp(others), 1))


def as_codes(
    values: np.ndarray, counts: np.ndarray, places: list[int | None], classes: Sequence[Any]
) -> list[int | None]:
    """The classes that numbers name, or none if they are a scale, or a coding, of their own."""
    given = (counts > 0) & ~np.isnan(values)
    is_stray = given & are_unnamed(places)
    strays = np.unique(values[is_stray])
    codes = np.unique(values[given])
    are_many = len(strays) > 1 if len(classes) == 2 else len(codes) > most_grades(classes)
    are_common = counts[is_stray].sum() >= STRAY_SHARE * counts.sum()
    are_fine = counts[is_stray & (values % 1 > 0)].sum() >= _STRAY_FRACTIONS * counts.sum()
    # As with 1 and 2 for the classes 0 and 1.
    named = [pair for pair in zip(values, places, strict=True) if pair[1] is not None]
    is_shifted = (
        len(strays)
        and len(codes) == len(classes)
        and any(np.searchsorted(codes, value) != place for value, place in named)
    )
    is_its_own = are_fine or (are_common and are_many) or is_shifted
    return [None] * len(places) if is_its_own else places


def are_grades(values: np.ndarray, classes: Sequence[Any], has_grades: bool) -> bool:
    """Whether they are a few answers, each with a meaning of its own."""
    distinct = np.array(list(_distinct(values)))
    if len(distinct) <= 2:
        return has_grades
    most = most_grades(classes) if has_grades else len(classes)
    return len(distinct) <= most and not np.any(distinct % 1)


def bounds(values: np.ndarray, classes: Sequence[Any]) -> tuple[float, float]:
    """Of the scores that are answers. The ends themselves are not."""
    values = values[~np.isnan(values)]
    is_code = are_for_no_answer(values, classes)
    codes = values[is_code]
    others = values[~is_code]
    inside = others[(others > _CHANCES[0]) & (others < _CHANCES[1])]
    are_chances = np.all((inside >= 0) & (inside <= 1)) and np.any(inside % 1)
    if classes and are_chances and len(inside) > (1 - STRAY_SHARE) * len(others):
        return _CHANCES
    middle = np.median(others) if len(others) else 0
    return (
        float(codes[codes < middle].max(initial=-np.inf)),
        float(codes[codes > middle].min(initial=np.inf)),
    )


def _distinct(values: np.ndarray) -> set[float]:
    return set(np.unique(values[~np.isnan(values)]).tolist())
