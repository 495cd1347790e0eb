"""Columns that stand for many numbers: text, vectors and sparse matrices.

Each becomes a block of a linear model, scaled so that a typical row has length 1.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._inference.summaries import FEWEST_ROWS, are_enough, count_groups
from .._strings import as_text, fold
from .features import TOO_THIN, refuse_huge
from .table import Kind, Table, gaps, kind_of
from .written import parse

# The analysers of scikit-learn, and the lengths of their n-grams. Characters serve scripts
# without spaces, inflected words and misspellings.
_ANALYSERS = (("word", 1, 2), ("char_wb", 2, 4))
_WORD = r"^|\w+|[^\w\s]|$"  # Punctuation is a word, and so is each end of a text.
_MOST_NGRAMS = 20_000  # of each analyser
_MOST_TEXTS_READ = 20_000
_MOST_CHARACTERS = 5_000  # of one text


@dataclass(frozen=True)
class Ngrams:
    """The TF-IDF weights of one analyser's n-grams."""

    analyser: str
    lengths: tuple[int, int]
    word_pattern: str
    vocabulary: tuple[str, ...]
    rarity: np.ndarray  # the log of the inverse document frequency

    def weigh(self, texts: list[str]) -> Any:
        from sklearn.preprocessing import normalize

        counts = self._counter.transform(texts)
        counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        return normalize(counts, copy=False) if len(texts) else counts

    @cached_property
    def _counter(self) -> Any:
        return _counter(self.analyser, self.lengths, self.word_pattern, self.vocabulary)


@dataclass(frozen=True)
class TextFeature:
    """Prose, as word and character n-grams."""

    name: str
    parts: tuple[Ngrams, ...]
    most_characters: int

    kind = "text"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "TextFeature | str":
        """Only n-grams of several distinct texts and people are kept."""
        distinct, numbers = table.factors(name)
        firsts = np.unique(numbers, return_index=True)[1][-len(distinct) :]
        pairs = zip(distinct, people[firsts], strict=True)
        group_of = {fold(text[:_MOST_CHARACTERS]): g for text, g in pairs}
        texts = sorted(group_of)[:: len(group_of) // _MOST_TEXTS_READ + 1]
        owners = np.array([group_of[text] for text in texts])
        found = (
            _common_ngrams(analyser, (low, high), texts, owners)
            for analyser, low, high in _ANALYSERS
        )
        parts = tuple(part for part in found if part.vocabulary)
        return cls(name, parts, _MOST_CHARACTERS) if parts else TOO_THIN

    def encode(self, table: Table, role: str) -> Any:
        from scipy.sparse import csr_array, hstack

        distinct, numbers = table.factors(self.name)
        texts = [*(as_text(text)[: self.most_characters] for text in distinct), ""]
        weights = hstack([part.weigh(texts) for part in self.parts], "csr")
        return csr_array(weights / np.sqrt(len(self.parts)))[numbers]


@dataclass(frozen=True)
class VectorFeature:
    """An embedding. Its dimensions keep their relative sizes, and a gap is the centre."""

    name: str
    centre: np.ndarray  # NaN for a dimension that too few people fill, which is not read
    scale: float

    kind = "vector"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "VectorFeature | str":
        vectors = table.columns[name]
        refuse_huge(vectors, f"Column {name!r}")
        whole = ~np.isnan(vectors).any(axis=1)
        if not are_enough(people[whole]):
            return TOO_THIN
        vectors = vectors[whole]
        people = people[whole]
        is_shared = np.array([are_enough(people[is_set]) for is_set in (vectors != 0).T])
        return cls(
            name,
            centre=np.where(is_shared, vectors.mean(axis=0), np.nan),
            scale=np.sqrt(vectors.var(axis=0)[is_shared].sum()) or 1.0,
        )

    def encode(self, table: Table, role: str) -> np.ndarray:
        vectors = table.columns[self.name]
        if kind_of(vectors) == "category":
            vectors = parse(table, self.name, "vector", role)
        if gaps(vectors).all():
            return np.zeros((len(vectors), len(self.centre)))
        if vectors.shape[1:] != self.centre.shape:
            raise ValueError(
                f"Column {self.name!r} of {role} should hold lists of "
                f"{len(self.centre)} numbers."
            )
        refuse_huge(vectors, f"Column {self.name!r} of {role}")
        return np.nan_to_num((vectors - self.centre) / self.scale, copy=False)


@dataclass(frozen=True)
class SparseFeature:
    """The columns of a sparse matrix that several people fill."""

    name: str
    columns: np.ndarray
    scales: np.ndarray

    kind = "sparse"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "SparseFeature | str":
        matrix = table.columns[name]
        rows, columns = matrix.nonzero()
        kept = np.flatnonzero(
            count_groups(columns, people[rows], matrix.shape[1]) >= FEWEST_ROWS
        )
        if not len(kept):
            return TOO_THIN
        squares = matrix.power(2).sum(axis=0)[kept]
        # Weights such as TF-IDF keep their relative sizes, but large units must not dominate.
        sizes = np.maximum(np.sqrt(squares / np.bincount(columns)[kept]), 1)
        return cls(name, kept, sizes * np.sqrt((squares / sizes**2).sum() / matrix.shape[0]))

    def encode(self, table: Table, role: str) -> Any:
        block = table.columns[self.name][:, self.columns]
        block.data /= self.scales[block.indices]
        return block


WideFeature = TextFeature | VectorFeature | SparseFeature

WIDE_LEARNERS: dict[Kind | None, Callable[[str, Table, np.ndarray], WideFeature | str]] = {
    "text": TextFeature.learn,
    "vector": VectorFeature.learn,
    "sparse": SparseFeature.learn,
}


def side_by_side(blocks: Iterable[Any]) -> Any:
    """One matrix, which is sparse if any block is."""
    blocks = list(blocks)
    if len(blocks) == 1:
        return blocks[0]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks], "csr")


def _counter(
    analyser: str, lengths: tuple[int, int], pattern: str, vocabulary: tuple[str, ...] | None
) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(
        preprocessor=fold,
        analyzer=analyser,
        ngram_range=lengths,
        token_pattern=pattern if analyser == "word" else None,
        vocabulary=vocabulary,
        dtype=float,
    )


def _common_ngrams(
    analyser: str, lengths: tuple[int, int], texts: list[str], people: np.ndarray
) -> Ngrams:
    counter = _counter(analyser, lengths, _WORD, None)
    # An extra text, since scikit-learn refuses to find no n-gram at all.
    rows, columns = counter.fit_transform([*texts, "an extra"])[:-1].nonzero()
    ngrams = counter.get_feature_names_out()
    spread = count_groups(columns, people[rows], len(ngrams))
    common = np.flatnonzero((spread >= FEWEST_ROWS) & (ngrams != "") & (ngrams != " "))
    kept = np.sort(common[np.argsort(-spread[common], kind="stable")[:_MOST_NGRAMS]])
    rarity = 1 + np.log(
        (1 + len(texts)) / (1 + np.bincount(columns, minlength=len(ngrams))[kept])
    )
    return Ngrams(analyser, lengths, _WORD, tuple(ngrams[kept]), rarity)
