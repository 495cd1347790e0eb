"""Declared groups, and whether they are people or sites that each hold many people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.ids import agreements_of, many_valued
from .._data.table import Table, number_values
from .._inference.summaries import FEWEST_ROWS, count_groups
from .._outcomes import N_FOLDS
from .._strings import id_key

_FEWEST_PEOPLE = 10  # Fewer declared groups are sites.
_LEAST_REST = 1 / 3  # of the rows, that a fold must leave to learn from


class Declared(NamedTuple):
    """Each table's groups. The numbers are the same in all."""

    numbers: list[np.ndarray]  # -1 in a table that has none
    are_sites: list[bool]

    @classmethod
    def of(cls, tables: Sequence[Table], given: Sequence[np.ndarray | None]) -> "Declared":
        _, numbered = number_values(*given, *[None] * (len(tables) - len(given)), spell=id_key)
        # A source alone is fitted to be sent away, so there a group is a person if it can be.
        fewest = _FEWEST_PEOPLE if tables[0].n_rows else FEWEST_ROWS
        pairs = zip(tables, numbered, strict=True)
        return cls(
            numbers=[each if len(each) else np.full(table.n_rows, -1) for table, each in pairs],
            are_sites=[0 < len(np.unique(each)) < fewest for each in numbered],
        )

    @property
    def people(self) -> np.ndarray:
        """For the rows of all the tables, with -1 where none is declared."""
        pairs = zip(self.numbers, self.are_sites, strict=True)
        return np.concatenate([np.where(is_site, -1, each) for each, is_site in pairs])

    @property
    def sites(self) -> np.ndarray:
        """Also in a table whose other groups are people."""
        everyone = np.concatenate(self.numbers)
        return np.where(np.isin(everyone, everyone[self.people < 0]), everyone, -1)

    def as_sites(self) -> "Declared":
        return self._replace(are_sites=[bool(np.any(each >= 0)) for each in self.numbers])

    def yields_to(self, tables: Sequence[Table], name: str) -> bool:
        """Whether an id is more like a person than the groups, which may be doctors."""
        for table, numbers in zip(tables, self.numbers, strict=True):
            column = many_valued(table, name)
            if (
                column
                and numbers.max() >= 0
                and column.numbers.max() >= len(np.unique(numbers))
            ):
                ours = agreements_of(table, name, numbers).sum()
                return column.is_person or bool(column.agreements.sum() > ours)
        return False


def can_be_held_out(sites: np.ndarray, people: np.ndarray) -> bool:
    """A fold of sites takes with it every row of their people, which may leave too few."""
    rows = np.flatnonzero(sites >= 0)
    folds = np.unique(sites[rows], return_inverse=True)[1] % N_FOLDS
    n_touched = count_groups(people[rows], folds, people.max() + 1)[people[rows]]
    return bool(n_touched.max() == 1 or 1 - n_touched.mean() / (folds.max() + 1) > _LEAST_REST)
