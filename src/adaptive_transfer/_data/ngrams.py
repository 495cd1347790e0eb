"""A column of prose, as a block of n-grams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._inference.summaries import FEWEST_ROWS, Profile, count_groups
from .._strings import as_text, fold
from .features import TOO_THIN
from .likeness import gauged
from .table import Table

# The analysers of scikit-learn, and the lengths of their n-grams. Characters serve scripts
# without spaces, inflected words and misspellings.
_ANALYSERS = (("word", 1, 2), ("char_wb", 2, 4))
_WORD = r"^|\w+|[^\w\s]|$"  # Punctuation is a word, and so is each end of a text.
_MOST_NGRAMS = 20_000  # of each analyser
_MOST_TEXTS_READ = 20_000
_MOST_CHARACTERS = 5_000  # of one text
_OPENING = 100  # characters, which show a text's language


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
        feature = cls(name, parts, _MOST_CHARACTERS)
        return gauged(feature, table, people, np.arange(table.n_rows))

    def likeness(self, table: Table, role: str) -> np.ndarray:
        """The share of each text's opening triples of characters that it knows, or NaN."""

        distinct, numbers = table.factors(self.name)
        shares = [self._known_share(as_text(text)[:_OPENING]) for text in distinct]
        return np.array([*shares, np.nan])[numbers]

    def _known_share(self, text: str) -> float:
        words = [f" {word} " for word in fold(text).split()]
        triples = [word[at : at + 3] for word in words for at in range(len(word) - 2)]
        return sum(map(self._known.__contains__, triples)) / len(triples) if triples else np.nan

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.parts[-1].vocabulary)

    def encode(self, table: Table, role: str) -> Any:
        from scipy.sparse import csr_array, hstack

        distinct, numbers = table.factors(self.name)
        texts = [*(as_text(text)[: self.most_characters] for text in distinct), ""]
        weights = hstack([part.weigh(texts) for part in self.parts], "csr")
        return csr_array(weights / np.sqrt(len(self.parts)))[numbers]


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
