"""Codes to a *design*: columns on one scale, for distances and linear models."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from .._inference.summaries import are_enough

MOST_INDICATORS = 24  # per categorical feature
_BLOCK_ROWS = 4096
_MOST_ROWS_READ = 20_000


@dataclass(frozen=True)
class Scaler:
    """Standardises numbers, and adds an indicator for each common level and for gaps.

    A missing number goes to the centre. An indicator is 0 or 1, so two levels are as
    far apart as two typical values of a number.
    """

    origins: np.ndarray  # the feature behind each design column; numbers come first
    centres: np.ndarray  # of each number
    scales: np.ndarray
    levels: np.ndarray  # the code that each indicator marks, or NaN for a gap
    limit: float  # in standard deviations, at which numbers are clipped

    @classmethod
    def learn(
        cls,
        codes: np.ndarray,
        categorical: np.ndarray,
        limit: float = 1e6,
        people: np.ndarray | None = None,
    ) -> "Scaler":
        """Given each row's person, no indicator marks too few of them."""
        some = slice(None, None, len(codes) // _MOST_ROWS_READ + 1)
        codes = codes[some]
        numbers = []
        centres = []
        scales = []
        marked = []
        levels = []
        for column, values in enumerate(codes.T):
            present = values[~np.isnan(values)]
            found = [np.nan] if 0 < len(present) < len(values) else []
            if categorical[column]:
                seen, counts = np.unique(present, return_counts=True)
                common = np.argsort(-counts, kind="stable")[:MOST_INDICATORS]
                found += list(seen[common])
            elif len(present):
                # Tails are trimmed so that one wild value cannot flatten a column.
                trimmed = present.clip(*np.quantile(present, [0.001, 0.999], method="nearest"))
                usable = trimmed if np.ptp(trimmed) > 0 else present
                numbers.append(column)
                centres.append(usable.mean())
                scales.append(usable.std() if np.ptp(usable) > 1e-150 else 1.0)
            if people is not None:
                marks = (np.isnan(values) if np.isnan(at) else values == at for at in found)
                found = list(
                    compress(found, [are_enough(people[some][each]) for each in marks])
                )
            marked += [column] * len(found)
            levels += found
        origins = np.array(numbers + marked, np.int64)
        return cls(origins, np.array(centres), np.array(scales), np.array(levels), limit)

    def transform(self, codes: np.ndarray) -> np.ndarray:
        design = np.empty((len(codes), len(self.origins)))
        n_numbers = len(self.centres)
        marks_gaps = np.isnan(self.levels)
        for start in range(0, len(codes), _BLOCK_ROWS):  # Keeps temporaries small.
            rows = slice(start, start + _BLOCK_ROWS)
            numbers, marked = np.split(codes[rows].T[self.origins], [n_numbers])
            numbers -= self.centres[:, None]
            numbers /= self.scales[:, None]
            numbers[np.isnan(numbers)] = 0
            design[rows, :n_numbers] = numbers.clip(-self.limit, self.limit, out=numbers).T
            marks = marked == self.levels[:, None]
            marks[marks_gaps] = np.isnan(marked[marks_gaps])
            design[rows, n_numbers:] = marks.T
        return design
