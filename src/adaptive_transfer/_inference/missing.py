"""The numbers that people write for a missing value."""

_NINES = [10**n_digits - 1 for n_digits in range(1, 10)]

# Each may also be a real value, unless it lies apart from all the others.
MISSING_CODES = (-1, *_NINES, *(-code for code in _NINES))
