"""Which outcome some labels have: its classes, or the shape of its number."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.table import as_whole
from .._data.vectors import as_vector, present, refuse_gaps
from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS
from .._outcomes import Numbers, Outcome, of_classes, of_numbers
from .._strings import as_text, fold, listed
from .._warnings import warn
from .answers import Cheap, name_classes, read_answers
from .codes import MOST_CLASSES
from .features import numbers_of
from .spelling import is_abstention, is_doubt, label_key, number_in
from .truth import as_amounts, is_given, kind_of_outcome, respell

_RARE = 2  # rows
_ROWS_PER_GRADE = 3  # Fractions that recur less than this are continuous.
# Classes that a sample should hold so many rows of are all missed one time in 10,000. That
# leaves room for a target in which they are a few times rarer than in the source.
_MOST_MISSED = 9.2


class Received(NamedTuple):
    """A source that comes as a model."""

    outcome: Outcome
    levels: np.ndarray  # that it expects of each target row

    def class_shares(self, sampling: Sampling) -> dict[Any, float]:
        shares = sampling.weights @ self.levels / (sampling.weights.sum() or 1)
        return dict(zip(self.outcome.classes.tolist(), shares.tolist(), strict=False))


class Labels(NamedTuple):
    """All that may say what the outcome is."""

    truth: np.ndarray  # with no gaps
    sampling: Sampling  # of those
    cheap: Sequence[Cheap] = ()
    received: Sequence[Received] = ()
    role: str = "y"


OutcomeFinder = Callable[[Labels], Outcome]


def find_outcome(labels: Labels, option: str | None, classes: Any) -> Outcome:
    """Classes or a number, as the labels' values say unless the user does."""
    if classes is not None and option == "number":
        raise ValueError("classes cannot be given for an outcome that is a number.")
    if classes is None and kind_of_outcome(labels.truth, option) == "number":
        return find_number(labels)
    return find_classes(labels, classes, are_classes=True)


def find_number(labels: Labels) -> Outcome:
    values = as_amounts(labels.truth, labels.role)
    cheap = [each for each in map(_numbers_in, labels.cheap) if len(each.values)]
    if len(values) < FEWEST_ROWS:  # So few cannot show the shape of their distribution.
        parts = [Numbers(values, labels.sampling), *cheap]
        values = np.concatenate([each.values for each in parts])
        if not len(values):
            raise ValueError("There are no numbers to fit: found 0 samples.")
        weights = np.concatenate([each.sampling.counts for each in parts])
        return of_numbers(Numbers(values, Sampling.uniform(len(values)).with_weights(weights)))
    lent: list[tuple[Outcome, Numbers]] = [(of_numbers(each), each) for each in cheap]
    lent += [
        (each.outcome, Numbers(each.levels[:, -1], labels.sampling)) for each in labels.received
    ]
    outcome = of_numbers(Numbers(values, labels.sampling), lent)
    warn_of_wild(labels.role, values[outcome.are_wild(values)])
    return outcome


def warn_of_wild(role: str, wild: np.ndarray) -> None:
    if len(wild):
        warn(
            f"{role} holds {listed(np.unique(wild).tolist(), 5)}, far past all its other "
            "values. No fit or status rests on them, but the figures take them as they are. "
            "Correct any that is a mistake."
        )


def _numbers_in(cheap: Cheap) -> Numbers:
    values = numbers_of(cheap.table, cheap.name)
    is_there = np.isfinite(values)
    return Numbers(values[is_there], cheap.sampling.take(is_there))


def find_classes(
    labels: Labels, given: Any = None, most: int = MOST_CLASSES, are_classes: bool = False
) -> Outcome:
    """Those `given`, or else the true labels' and any that those have missed by chance.

    `are_classes` says that labels with fractions are no amounts.
    """
    _refuse_markers(labels, given)
    if given is not None:
        classes = _check_given(given)
        _refuse_recoded(labels.truth, classes)
        return of_classes(classes)
    truth = respell(labels.truth, role=labels.role)
    seen = _distinct(truth, labels.role, most, are_classes)
    if len(seen) == 2:
        return of_classes(_as_array(seen, truth))
    if seen and truth.dtype == bool:
        return of_classes(np.array([False, True]))
    further = _missed(seen, truth, labels) if seen else _from_cheap_labels(labels)
    found = [*seen, *further]
    if not found:
        raise ValueError("There are no rows to fit: found 0 samples.")
    if found in ([0], [1]):
        return of_classes(_as_array([0, 1], truth))
    if len(found) == 1:
        raise ValueError(
            f"Every label is {found[0]!r}, but for any that under {FEWEST_ROWS} people have in "
            "a source. With one class, the other has no name: list both in classes."
        )
    _distinct(np.array(found, object), labels.role if seen else "y_source", most, True)
    if seen and further:
        warn(
            f"The classes {listed(further, most)} have no true label, and come from the "
            "cheap ones."
        )
    if len(seen) > 2:
        _check_rare_classes(truth, labels)
    return of_classes(_as_array(found, truth))


def _refuse_markers(labels: Labels, classes: Any) -> None:
    if not (is_there := is_given(labels.truth, classes)).all():
        row = is_there.argmin()
        raise ValueError(
            f"{labels.role} has no usable value at row {row}: {str(labels.truth[row])!r} marks "
            "a gap. Leave such rows out or, if it is a class, list them all in classes."
        )


def _refuse_recoded(truth: np.ndarray, classes: np.ndarray) -> None:
    numbers = np.unique(truth).tolist() if truth.dtype.kind == "i" else []
    are_places = len(numbers) > 1 and numbers == list(range(len(numbers)))
    if are_places and None in name_classes(numbers, classes.tolist()):
        raise ValueError(
            f"The true labels are {listed(numbers)}, but the classes are "
            f"{listed(classes.tolist())}. cross_val_predict numbers the labels so: with it, "
            "leave out classes."
        )


def _as_array(classes: list[Any], like: np.ndarray) -> np.ndarray:
    """Sorted, and of the labels' own type where that can hold them."""
    array = np.array(sorted(classes))
    if array.dtype.kind == "U":
        return array if like.dtype.kind == "U" else array.astype(object)
    fits = len(like) and np.array_equal(array, array.astype(like.dtype))
    return array.astype(like.dtype) if fits else array


def _check_given(given: Any) -> np.ndarray:
    if isinstance(given, str) or not np.iterable(given):
        raise ValueError(f"classes must list the classes, not be {given!r:.60}.")
    values = refuse_gaps(
        as_vector(list(given), "classes", len(list(given)), "classes"), "classes"
    )
    classes = _distinct(values, "classes", MOST_CLASSES, are_classes=True)
    if len(classes) < max(len(values), 2):
        raise ValueError(f"classes must list two or more, each once, not {values.tolist()}.")
    return _as_array(classes, np.zeros(0))


def _distinct(labels: np.ndarray, role: str, most: int, are_classes: bool) -> list[Any]:
    unique = labels if labels.dtype == object else np.unique(labels)
    found = list(dict.fromkeys(unique.tolist()))
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError(f"The labels {found[:5]} of {role} mix text and numbers.")
    has_fractions = any(isinstance(value, float) and value % 1 for value in found)
    are_rare = len(found) > max(2, len(labels) / _ROWS_PER_GRADE)
    is_continuous = has_fractions and are_rare and not are_classes
    seen = f"{role} has {len(found)} {'continuous values' if has_fractions else 'classes'}"
    if len(found) > most == 2:
        raise ValueError(f"Only binary classification is supported. {seen}: {found[:5]}.")
    if len(found) > most or is_continuous:
        limit = (
            f"The limit is {most} classes"
            if len(found) > most
            else "List any classes in classes"
        )
        raise ValueError(
            f"{seen}, such as {found[:5]}. {limit}. For a number, use TransferRegressor."
        )
    return found


def _further(seen: list[Any], labels: Labels) -> list[dict[Any, float]]:
    """For each source that speaks in the target's terms, its other answers and their shares."""
    found = []
    for cheap in labels.cheap:
        answers = read_answers(cheap, seen, has_grades=True)
        if answers.n_classes or not seen:
            found.append(answers.further)
    for shares in (each.class_shares(labels.sampling) for each in labels.received):
        places = name_classes(list(shares), seen)
        if not seen or any(place is not None for place in places):
            pairs = zip(shares.items(), places, strict=True)
            found.append({label: share for (label, share), place in pairs if place is None})
    return found


def _missed(seen: list[Any], truth: np.ndarray, labels: Labels) -> list[Any]:
    """The rarest first, for as long as the target could have missed them all by chance."""
    # Where many classes were seen once, about as many rows belong to unseen ones (Good, 1953).
    n_single = sum(count == 1 for count in Counter(truth.tolist()).values())
    room = (_MOST_MISSED + n_single) / labels.sampling.size if len(seen) > 1 else np.inf
    found: dict[str, Any] = {}
    for shares in _further(seen, labels):
        total = 0.0
        for answer in sorted(shares, key=shares.__getitem__):
            text = as_text(answer)
            label = text if isinstance(seen[0], str) else number_in(text)
            if label is None or is_doubt(text) or is_abstention(text):
                continue
            if (total := total + shares[answer]) <= room:
                found.setdefault(label_key(text), label)
    values = np.array(list(found.values()), object if isinstance(seen[0], str) else float)
    return (values if values.dtype == object else as_whole(values)).tolist()


def _from_cheap_labels(labels: Labels) -> list[Any]:
    """With no true label, every answer that enough people have is a class."""
    found: dict[str, Any] = {}
    for shares in _further([], labels):
        found = {label_key(as_text(answer)): answer for answer in shares} | found
    if not found and any(cheap.table.n_rows for cheap in labels.cheap):
        raise ValueError(
            f"y_source has continuous values, or no answer that {FEWEST_ROWS} people have, so "
            "it names no classes. For a number, use TransferRegressor."
        )
    if [key for key in found if key.startswith("-")] == ["-1"] and len(found) > 2:
        problem = (
            f"The source's labels are {listed(sorted(found))}, and -1 may be a class or mean "
            "no answer. List the classes in classes (--classes)."
        )
        if len(labels.cheap) > 1:  # Labellers often abstain so, but one source seldom does.
            raise ValueError(problem)
        warn(f"{problem} It is taken as a class.")
    return present(np.array(list(found.values()), object)).tolist()


def _check_rare_classes(truth: np.ndarray, labels: Labels) -> None:
    counts = Counter(truth.tolist())
    rare = [label for label, count in counts.items() if count <= _RARE]
    for label in (label for label in rare if isinstance(label, str)):
        for other, count in counts.most_common():
            if (
                count > counts[label]
                and _is_slip(label, other)
                and not _is_known(label, labels)
            ):
                raise ValueError(
                    f"The label {label!r} is in only {counts[label]} of the rows, and looks "
                    f"like a slip for {other!r}. Correct it or, if it is a class, list them "
                    "all in classes (--classes)."
                )
    if rare:
        warn(f"These classes have only one or two true labels each: {listed(sorted(rare))}.")


def _is_known(label: str, labels: Labels) -> bool:
    """Whether a source has it too."""
    answers = [answer for shares in _further([], labels) for answer in shares]
    return label_key(label) in {label_key(as_text(answer)) for answer in answers}


def _is_slip(label: str, meant: str) -> bool:
    """One letter of a word is added, lost, changed or swapped. "Stage II" is no slip."""
    label = fold(label)
    meant = fold(meant)
    words = [re.findall(r"[^\W\d_]+|.", text) for text in (label, meant)]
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
