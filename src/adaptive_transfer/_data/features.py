"""A column as *codes*: one float a row, still in the user's units.

A number is itself, a date is days since 1970, a category is its rank by frequency and
a gap is NaN. Trees split codes directly, so their rules can be read back.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS, Profile, are_enough, count_groups
from .._strings import as_text, fold
from .table import Kind, Table, gaps, kind_of
from .written import parse

LARGEST_VALUE = 1e150  # Beyond this, squared distances overflow.
MOST_LEVELS = 100_000

CONSTANT = "is constant"
TOO_THIN = f"has too few values that {FEWEST_ROWS} people have"

_EPOCH = np.datetime64(0, "us")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Feature:
    """One column that a model uses."""

    name: str
    kind: Kind
    has_gaps: bool = False
    levels: tuple[str, ...] = ()  # Any other level gets the code after theirs.
    matches_numbers: bool = False  # whether "007" and "7" are one level
    fill: float = np.nan  # what a gap is read as, where too few were seen to learn from
    profile: Profile | None = None

    is_cheap_label: ClassVar[bool] = False

    @property
    def n_codes(self) -> int:
        """Of a category, with the one for any other level. Otherwise 0."""
        return len(self.levels) + 1 if self.kind == "category" else 0

    def encode(self, table: Table, role: str) -> np.ndarray:
        codes = self.read(table, role)
        if np.isnan(self.fill) or not (absent := np.isnan(codes)).any():
            return codes
        return np.where(absent, self.fill, codes)

    def read(self, table: Table, role: str) -> np.ndarray:
        """The codes, with every gap as NaN. Numbers are not copied."""
        values = table.columns[self.name]
        if (kind := kind_of(values)) is None:
            return np.full(len(values), np.nan)
        if self.kind == "category" and values.ndim == 1:
            distinct, numbers = table.factors(self.name)
            codes = [self._code(as_text(value), kind == "number") for value in distinct]
            return np.array([*codes, np.nan])[numbers]
        if kind == "category":
            values = parse(table, self.name, self.kind, role)
        elif kind != self.kind:
            example = values[~gaps(values)][:1].tolist()[0]
            raise ValueError(
                f"Column {self.name!r} of {role} should hold {self.kind}s, "
                f"but holds {example!r}."
            )
        if self.kind == "date":
            return (values.astype("datetime64[us]") - _EPOCH) / _DAY
        refuse_huge(values, f"Column {self.name!r} of {role}")
        return values

    def decode(self, code: float) -> Any:
        """The value that a code stands for, as JSON data."""
        if self.kind == "category":
            return self.levels[int(code)]
        if self.kind == "date":
            moment = np.datetime64(round(code * 86400), "s")
            return str(np.datetime_as_string(moment, unit="auto"))
        return float(code)

    @cached_property
    def _codes(self) -> list[dict[str, int]]:
        """Of each level as it is, folded and as a number. The commoner level wins."""
        numbered = list(enumerate(self.levels))[::-1]
        spellings = (str, fold, self._as_number)
        return [{spell(level): code for code, level in numbered} for spell in spellings]

    def _code(self, text: str, is_number: bool) -> int:
        exact, folded, numeric = self._codes
        code = exact.get(text, folded.get(fold(text)))
        if code is None and (is_number or self.matches_numbers):
            code = numeric.get(self._as_number(text))
        return len(self.levels) if code is None else code

    def _as_number(self, text: str) -> str:
        truths = {"false": "0", "true": "1"} if self.matches_numbers else {}
        try:
            # Whole numbers stay exact, however long they are.
            return str(int(text)) if text.isdecimal() else as_text(float(text))
        except ValueError:
            return truths.get(fold(text), text)


def as_dates(codes: np.ndarray) -> np.ndarray:
    return _EPOCH + codes * _DAY.astype("timedelta64[us]")


def refuse_huge(values: np.ndarray, where: str) -> None:
    if (too_large := np.abs(values) > LARGEST_VALUE).any():
        raise ValueError(
            f"{where} holds {values[too_large][0]} at row {np.argwhere(too_large)[0, 0]}. "
            f"Infinity and values past {LARGEST_VALUE} are not supported; use NaN for a "
            "missing value."
        )


def learn_feature(
    name: str, table: Table, sample: Sampling, role: str, fewest: int
) -> Feature | str:
    """A column's feature, or the reason to leave it out. A level needs `fewest` people."""
    if (kind := kind_of(table.columns[name])) is None:
        return CONSTANT
    feature = Feature(name, kind)
    if kind == "category":
        feature = learn_levels(name, table, sample.people, fewest)
    codes = feature.read(table, role)
    is_gap = np.isnan(codes)
    people = sample.people
    if not are_enough(people[~is_gap], fewest) or (kind == "category" and not feature.levels):
        return TOO_THIN
    if np.all(codes == codes[0]):
        return CONSTANT
    n_codes = feature.n_codes
    profile = Profile.of(codes, sample, n_codes)
    usual = 0 if n_codes else profile.values[len(profile.values) // 2]
    has_gaps = are_enough(people[is_gap], fewest)
    # The weight of a column in which only a few people differ would describe those few.
    if fewest >= FEWEST_ROWS and not (
        has_gaps or are_enough(people[(codes != usual) & ~is_gap])
    ):
        return TOO_THIN
    # A booster would read a gap that it has not met as 0, wherever that may lie.
    fill = np.nan if has_gaps or n_codes else usual
    return replace(feature, has_gaps=has_gaps, fill=fill, profile=profile)


def profile_of(feature: Feature, codes: np.ndarray, sample: Sampling) -> Profile | None:
    """None if too few people have a value."""
    if not are_enough(sample.people[~np.isnan(codes)]):
        return None
    return Profile.of(codes, sample, feature.n_codes)


def learn_levels(name: str, table: Table, people: np.ndarray, fewest: int) -> Feature:
    """Spellings that fold alike are one level, named by the commonest of them."""
    distinct, numbers = table.factors(name)
    present = numbers >= 0
    counts = np.bincount(numbers[present], minlength=len(distinct))
    keys, merged = np.unique(
        np.array([fold(text) for text in distinct], object), return_inverse=True
    )
    sizes = count_groups(merged[numbers[present]], people[present], len(keys))
    names: dict[int, str] = {}
    for number in sorted(
        np.flatnonzero(sizes[merged] >= fewest), key=lambda n: (-counts[n], distinct[n])
    ):
        names.setdefault(merged[number], distinct[number])
    if len(names) > MOST_LEVELS:
        raise ValueError(
            f"Column {name!r} has {len(names):,} levels; the limit is {MOST_LEVELS:,}."
        )
    levels = tuple(names[key] for key in sorted(names, key=lambda key: (-sizes[key], key)))
    feature = Feature(name, "category", levels=levels, matches_numbers=True)
    return replace(feature, matches_numbers=len(feature._codes[-1]) == len(levels))
