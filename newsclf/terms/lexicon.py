"""Pretrained word embeddings: a vector for each common term, with all languages in one space.

The file holds each language apart, so that only those in use are read. Terms of like meaning share a
vector, and a vector takes two bits a dimension. models/build_lexicon.py makes it.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, reduce

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.shipped import SHIPPED_FOLDER
from newsclf.terms import matching
from newsclf.terms.ngrams import NO_BIGRAMS
from newsclf.terms.tokenizer import BOUNDARY
from newsclf.terms.vocabulary import Vocabulary

PATH = SHIPPED_FOLDER / "lexicon.npz"
DIMENSIONS = 256

LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32) / np.float32(0.8825 * DIMENSIONS) ** 0.5
"""The four values that lose the least of a normal variable (Lloyd and Max), scaled for unit length."""

STEPS_A_DECADE = 25
"""A frequency is stored in a byte, as -log₁₀ of it in these steps."""

_BYTE_VALUES = LEVELS[np.arange(256)[:, None] >> np.array([0, 2, 4, 6]) & 3]
_SIF_SMOOTHING = 3e-4
_ROWS_AT_ONCE = 512
_MIN_SHARE = 0.05
_MIN_SUPPORT = 2.0
_MIN_OF_THE_MAIN = 0.01  # each language adds about a megabyte to a model


@dataclass(frozen=True, eq=False)
class Lexicon:
    languages: tuple[str, ...]
    vocabulary: Vocabulary
    frequency: Floats
    """Each term's share of the words of its language."""
    clarity: Floats
    """From 0 to 1: low for a term that is part of many unrelated words, as a Chinese character may be."""
    rows: Integers
    """Which of the codes is each term's vector."""
    codes: Integers
    owners: Integers
    """Which of the languages each term is of."""

    @cached_property
    def sif(self) -> Floats:
        """Smooth inverse frequency (Arora et al. 2017): near 0 for "the", and 1 for "goalkeeper"."""
        return self.clarity * _SIF_SMOOTHING / (_SIF_SMOOTHING + self.frequency)

    def only(self, languages: Integers) -> "Lexicon":
        """Give the lexicon with the terms of all but these languages counting for nothing."""
        kept = np.isin(self.owners, languages)
        return replace(self, frequency=self.frequency * kept, clarity=self.clarity * kept)

    def find(self, vocabulary: Vocabulary) -> Integers:
        """Give the lexicon's term for each of another vocabulary's, or -1."""
        return matching.find(self.vocabulary, vocabulary)

    def vectors(self, terms: Integers) -> Floats:
        """Terms × dimensions, centred on zero, and of unit length to within a few percent."""
        return _decoded(self.codes.take(self.rows.take(terms), axis=0))

    def embeddings(self, terms: Integers) -> Floats:
        """Give what each term adds to a text's embedding: its vector times its SIF weight, or 0."""
        return self.vectors(terms) * (self.sif.take(terms) * (terms > 0))[:, None]

    def project(self, coefficients: Floats, terms: Integers | slice = slice(None)) -> Floats:
        """Multiply the terms' vectors, by default all, by a matrix of dimensions × scores."""
        rows = self.rows[terms]
        wanted = np.bincount(rows, minlength=len(self.codes)) > 0  # terms share their vectors
        parts = np.array_split(self.codes[wanted], np.count_nonzero(wanted) // _ROWS_AT_ONCE + 1)
        narrow = coefficients.astype(np.float32)
        products = np.concatenate([_decoded(part) @ narrow for part in parts])
        return np.asarray(products.take((wanted.cumsum() - 1).take(rows), axis=0))


def select(vocabulary: Vocabulary, frequencies: Integers | Floats) -> Lexicon:
    """Give the part of the lexicon for the languages of a corpus, from its terms' document frequencies."""
    return load(languages_of(vocabulary, frequencies))


def languages_of(vocabulary: Vocabulary, frequencies: Integers | Floats) -> tuple[str, ...]:
    """Give the languages, largest first, by their stop words: common words that are far rarer in all others.

    The more of its stop words are met, the smaller a language's share may be. A few stray names never do.
    """
    names, stopwords, owners, usual_shares = _stopwords()
    found = matching.find(vocabulary, stopwords)[1:]
    counts = np.where(found < 0, 0, frequencies.take(found))
    shares = np.bincount(owners, counts) / usual_shares / max(frequencies[1 : len(vocabulary.words)].sum(), 1)
    if shares.max() < _MIN_SHARE:
        return ()
    chosen = shares / shares.sum() * np.bincount(owners, counts > 0) ** 1.25 >= _MIN_SUPPORT
    chosen &= shares >= _MIN_OF_THE_MAIN * shares.max()
    chosen[shares.argmax()] = True
    return tuple(names[place] for place in np.argsort(-shares, kind="stable") if chosen[place])


def all_languages() -> tuple[str, ...]:
    return _stopwords()[0]


@lru_cache(maxsize=32)  # `start` tries a rare word in every language
def load(languages: tuple[str, ...]) -> Lexicon:
    """Give the part for these languages. For none, it holds just the boundary, which counts for nothing."""
    if languages:
        return reduce(_joined, map(_language, languages))
    nothing = np.zeros(1, np.float32)
    vocabulary = Vocabulary([BOUNDARY], NO_BIGRAMS, [])
    codes = np.zeros((1, DIMENSIONS // 4), np.uint8)
    return Lexicon((), vocabulary, nothing, nothing, np.zeros(1, np.intp), codes, np.zeros(1, np.int8))


def _language(name: str) -> Lexicon:
    with np.load(PATH) as file:
        words, bigrams, frequency, clarity, rows, codes = (
            file[f"{name}/{part}"] for part in ("words", "pairs", "frequency", "clarity", "rows", "codes")
        )
    return Lexicon(
        (name,),
        Vocabulary(_spellings(words), bigrams.astype(np.int32, order="C"), []),
        10 ** (frequency / np.float32(-STEPS_A_DECADE)),
        clarity / np.float32(255),
        rows.astype(np.intp),
        codes,
        np.zeros(len(rows), np.int8),
    )


def _joined(first: Lexicon, second: Lexicon) -> Lexicon:
    """A term of both means what it does in the first, unless the second uses it far more."""
    vocabulary, firsts, seconds = matching.union(first.vocabulary, second.vocabulary)
    frequency = np.append(first.frequency, second.frequency)
    origins = np.full(len(vocabulary), -1)
    origins[firsts] = np.arange(len(firsts))
    wins = np.flatnonzero((origins[seconds] < 0) | (second.frequency > 10 * frequency[origins[seconds]]))
    origins[seconds[wins]] = len(firsts) + wins
    return Lexicon(
        first.languages + second.languages,
        vocabulary,
        frequency[origins],
        np.append(first.clarity, second.clarity)[origins],
        np.append(first.rows, second.rows + len(first.codes))[origins],
        np.concatenate([first.codes, second.codes]),
        np.append(first.owners, second.owners + len(first.languages))[origins],
    )


@cache
def _stopwords() -> tuple[tuple[str, ...], Vocabulary, Integers, Floats]:
    """Give the languages, the stop words, each one's language, and their share of each language's words."""
    with np.load(PATH) as file:
        words = Vocabulary(_spellings(file["telltales"]), NO_BIGRAMS, [])
        return tuple(file["languages"].tolist()), words, file["telltale_owners"], file["telltale_shares"]


def _spellings(stored: Integers) -> list[str]:
    return stored.tobytes().decode().split(" ")


def _decoded(codes: Integers) -> Floats:
    return np.asarray(_BYTE_VALUES.take(codes, axis=0)).reshape(len(codes), DIMENSIONS)
