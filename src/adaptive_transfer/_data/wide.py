"""Columns that stand for many numbers: text, vectors and sparse matrices.

Each becomes a block of a linear model, scaled so that a typical row has length 1.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._inference.sampling import Sampling
from .._inference.summaries import FEWEST_ROWS, Profile, are_enough, cluster_means, count_groups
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
_OPENING = 100  # characters, which show a text's language
_MOST_GAUGED = 2_000  # rows
_MOST_AXES = 8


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
    profile: Profile | None = None  # of `likeness`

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
        if not parts:
            return TOO_THIN
        return _gauged(
            cls(name, parts, _MOST_CHARACTERS), table, people, np.arange(table.n_rows)
        )

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """The share of each text's opening triples of characters that it knows, or NaN."""

        def share(text: str) -> float:
            triples = [
                f" {word} "[at : at + 3]
                for word in fold(text).split()
                for at in range(len(word))
            ]
            return (
                sum(map(self._known.__contains__, triples)) / len(triples)
                if triples
                else np.nan
            )

        distinct, numbers = table.factors(self.name)
        return np.array([*(share(as_text(text)[:_OPENING]) for text in distinct), np.nan])[
            numbers
        ]

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.parts[-1].vocabulary)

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
    axes: np.ndarray | None = None  # (any, n_dimensions), along which the vectors mostly lie
    profile: Profile | None = None  # of `likeness`

    kind = "vector"

    @classmethod
    def learn(cls, name: str, table: Table, people: np.ndarray) -> "VectorFeature | str":
        vectors = table.columns[name]
        refuse_huge(vectors, f"Column {name!r}")
        whole = ~np.isnan(vectors).any(axis=1)
        if not are_enough(people[whole]):
            return TOO_THIN
        vectors = vectors[whole]
        everyone = people
        people = people[whole]
        is_shared = np.array([are_enough(people[is_set]) for is_set in (vectors != 0).T])
        # The axes come from half of the people, so that the others are as new rows to them.
        is_first_half = np.unique(people, return_inverse=True)[1] % 2 == 0
        some = np.flatnonzero(is_first_half)[:: len(people) // _MOST_GAUGED + 1]
        n_axes = int(np.clip(is_shared.sum() // 4, 1, _MOST_AXES))
        means = cluster_means(vectors[some] * is_shared, people[some], n_axes)
        feature = cls(
            name,
            centre=np.where(is_shared, vectors.mean(axis=0), np.nan),
            scale=np.sqrt(vectors.var(axis=0)[is_shared].sum()) or 1.0,
            axes=np.linalg.qr(means.T)[0].T,
        )
        others = np.r_[np.flatnonzero(whole)[~is_first_half], np.flatnonzero(~whole)[::2]]
        return _gauged(feature, table, everyone, others)

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """How far each vector lies along the axes, less if it is too long; or NaN."""
        assert self.axes is not None
        vectors = self._read(table, role)[:, ~np.isnan(self.centre)]
        squares = np.einsum("ij,ij->i", vectors, vectors)
        along = np.square(vectors @ self.axes.T[~np.isnan(self.centre)]).sum(axis=1)
        usual = self.scale**2 + np.nansum(np.square(self.centre))
        return along / np.maximum(squares, usual) * usual / np.maximum(squares, usual)

    def encode(self, table: Table, role: str) -> np.ndarray:
        return np.nan_to_num((self._read(table, role) - self.centre) / self.scale, copy=False)

    def _read(self, table: Table, role: str) -> np.ndarray:
        vectors = table.columns[self.name]
        if kind_of(vectors) == "category":
            vectors = parse(table, self.name, "vector", role)
        if gaps(vectors).all():
            return np.full((len(vectors), len(self.centre)), np.nan)
        if vectors.shape[1:] != self.centre.shape:
            raise ValueError(
                f"Column {self.name!r} of {role} should hold lists of "
                f"{len(self.centre)} numbers."
            )
        refuse_huge(vectors, f"Column {self.name!r} of {role}")
        return vectors


@dataclass(frozen=True)
class SparseFeature:
    """The columns of a sparse matrix that several people fill."""

    name: str
    columns: np.ndarray
    scales: np.ndarray
    profile: Profile | None = None  # of `likeness`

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
        scales = sizes * np.sqrt((squares / sizes**2).sum() / matrix.shape[0])
        return _gauged(cls(name, kept, scales), table, people, np.arange(table.n_rows))

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """The share of each row's entries that it reads."""
        matrix = table.columns[self.name]
        return np.diff(matrix[:, self.columns].indptr) / np.diff(matrix.indptr).clip(1)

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


def _gauged(feature: Any, table: Table, people: np.ndarray, rows: np.ndarray) -> Any:
    """With the profile of its likeness in some rows."""
    rows = rows[:: len(rows) // _MOST_GAUGED + 1]
    values = feature.likeness(table.only([feature.name]).take(rows), "X")
    if not are_enough(people[rows][~np.isnan(values)]):
        return feature
    sampling = Sampling(weights=np.ones(len(rows)), groups=people[rows])
    gap_share = float(np.isnan(values).mean() or _has_gaps(table, feature.name) / table.n_rows)
    return replace(
        feature, profile=replace(Profile.of(values, sampling, 0), gap_share=gap_share)
    )


def _has_gaps(table: Table, name: str) -> bool:
    values = table.columns[name]
    return kind_of(values) != "sparse" and bool(gaps(values).any())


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
