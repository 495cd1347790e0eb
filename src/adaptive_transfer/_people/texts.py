"""Texts that are copies, and the same for the rows of a sparse matrix.

Each is a set of tokens. A token weighs the log of its rarity, so that what a template gives
every text counts for nothing. MinHash (Broder, 1997) finds the pairs to compare.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._data.table import factorize
from .._inference.sampling import components, pairs_of
from .keys import row_keys

# What a repost adds, and then a word or a character of a script that has no spaces.
_TOKEN = re.compile(
    r"https?://\S+|@\w+|^rt\b|([\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]|\w+|[^\x00-\u2500])"
)
_MOST_CHARACTERS = 1_500
_FEWEST_TOKENS = 9  # as five words and their pairs are. Less may be a title that many hold.
_UNLIKELY = 5.0  # in nats, past what the best of all pairs shares by chance
_ALIKE = 0.5  # the share of their tokens' weight that two copies have in common
_N_BANDS = 12  # of two hashes each. They miss one such pair in thirty, and fewer closer ones.
_CORE = 0.75  # of a set's texts have each token of its core
_LARGE_SET = 50  # texts
_BATCH_PAIRS = 20_000


def tokens_of(texts: Sequence[str]) -> Any:
    """Which words and pairs of words each text has."""
    words = [list(filter(None, _TOKEN.findall(text[:_MOST_CHARACTERS]))) for text in texts]
    rows = np.repeat(np.arange(len(texts)), list(map(len, words)))
    distinct, numbers = factorize(np.fromiter(chain.from_iterable(words), object, len(rows)))
    is_pair = rows[1:] == rows[:-1]
    pairs = ((numbers[1:] + 1) * len(distinct) + numbers[:-1])[is_pair]
    return as_sets(np.r_[rows, rows[1:][is_pair]], np.r_[numbers, pairs], len(texts))


def as_sets(rows: np.ndarray, tokens: np.ndarray, n_rows: int) -> Any:
    """A matrix of 0 and 1, with a column for each token that occurs."""
    distinct, columns = np.unique(tokens, return_inverse=True)
    entries = np.ones(len(rows), np.float32), (rows, columns)
    sets = csr_array(entries, shape=(n_rows, len(distinct)))
    sets.sum_duplicates()
    sets.data[:] = 1
    return sets


def find_alike(sets: Any) -> np.ndarray:
    """A number that copies share, for each distinct set; -1 if it says too little to tell."""
    n_sets = sets.shape[0]
    weights = np.log(n_sets / np.bincount(sets.indices, minlength=sets.shape[1]).clip(1))
    totals = sets @ weights
    enough = 2 * np.log(n_sets) + _UNLIKELY
    rows = np.flatnonzero((totals > enough) & (np.diff(sets.indptr) >= _FEWEST_TOKENS))
    numbers = np.full(n_sets, -1)
    if not len(rows):
        return numbers
    sets = sets[rows]
    totals = totals[rows]
    pairs = _likely_pairs(sets, weights)
    batches = np.split(pairs, range(_BATCH_PAIRS, pairs.shape[1], _BATCH_PAIRS), axis=1)
    shared = np.concatenate([(sets[one] * sets[other]) @ weights for one, other in batches])
    are_alike = (shared > enough) & (shared >= _ALIKE * (totals[pairs].sum(axis=0) - shared))
    found = components(pairs[:, are_alike], len(rows))
    is_one_text = _have_a_core(sets, weights, found)[found]
    is_large = np.bincount(found)[found] > _LARGE_SET
    if 2 * is_large.sum() > n_sets:  # Most texts are a few forms, filled in.
        is_one_text &= ~is_large
    numbers[rows] = np.where(is_one_text, found, len(rows) + np.arange(len(rows)))
    return numbers


def _likely_pairs(sets: Any, weights: np.ndarray) -> np.ndarray:
    """Two sets have the same least token as often as their weights overlap."""
    random = np.random.default_rng(0)

    def least() -> np.ndarray:
        draws = random.exponential(size=len(weights)) / (weights + 1e-9)
        return np.minimum.reduceat(draws.astype(np.float32)[sets.indices], sets.indptr[:-1])

    n_sets = sets.shape[0]
    found = []
    for _ in range(_N_BANDS):
        keys = row_keys([least(), least()], n_sets) >> np.uint64(1)
        ends = np.sort(pairs_of(keys.astype(np.int64)), axis=0)
        found.append(ends[0] * n_sets + ends[1])
    return np.array(np.divmod(np.unique(np.concatenate(found)), n_sets))


def _have_a_core(sets: Any, weights: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Copies all share most of one text. Stock sentences in many blends only form a chain."""
    sizes = np.bincount(found)
    rows = np.flatnonzero(sizes[found] > 2)
    members = csr_array((1 / sizes[found[rows]], (found[rows], rows)), (len(sizes), len(found)))
    shares = members @ sets
    return (shares * (shares >= _CORE)) @ weights >= _ALIKE * (shares @ weights)
