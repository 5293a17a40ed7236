"""A text model's weights, and the score that they give a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from operator import not_

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.checks import require
from newsclf.core.document import Documents
from newsclf.model.evidence import Evidence
from newsclf.model.weight_tables import WeightTable
from newsclf.terms.tally import Tally
from newsclf.terms.vocabulary import Counts, Vocabulary
from newsclf.terms.words import batches

_BATCH_CHARACTERS, _BATCH_TEXTS = 550_000, 8000


def saturate(counts: Integers | Floats) -> Floats:
    """1 + log(count): the sixth "Olympics" says less than the first."""
    amounts: Floats = np.log(counts, dtype=np.float32)
    amounts += 1
    return amounts


def _batches(documents: Documents, most_texts: int) -> Iterator[tuple[Integers, list[str], list[str]]]:
    """Give rows, with their texts and marks. Those in ASCII go apart, as they need just a byte a letter."""
    is_ascii = list(map(str.isascii, documents.texts))
    for chosen in filter(any, (is_ascii, list(map(not_, is_ascii)))):
        rows = np.frombuffer(bytes(chosen), np.bool_).nonzero()[0]
        texts, marks = list(compress(documents.texts, chosen)), list(compress(documents.marks, chosen))
        for part in batches(texts, _BATCH_CHARACTERS, most_texts):
            yield rows[part], texts[part], marks[part]


@dataclass(frozen=True, eq=False, repr=False)
class TextWeights:
    """score = bias + Σ amount · weight / √(base + Σ (amount · length)²), over a document's words and pairs.

    A known word's weight and length already hold its pieces'. An unknown word gets its pieces' alone.
    """

    vocabulary: Vocabulary
    bias: Floats
    weights: WeightTable
    lengths: Floats
    piece_weights: WeightTable
    piece_lengths: Floats
    frequencies: Integers
    """How many of the training documents hold each term."""
    base: float
    """Keeps a document with few known terms from being stretched to full confidence."""
    plain: bool = False
    """Whether a term's amount is its count as it is."""

    def check(self) -> None:
        terms, pieces = len(self.vocabulary), len(self.vocabulary.pieces)
        require(self.lengths.shape == self.frequencies.shape == (terms,), len(self.weights) == terms)
        require(self.piece_lengths.shape == (pieces,), len(self.piece_weights) == pieces)
        require(self.bias.shape == self.weights.full.shape[1:] == self.piece_weights.full.shape[1:])
        require(self.base > 0, self.frequencies.min() >= 0)

    def score(self, documents: Documents) -> tuple[Floats, Evidence]:
        scores = np.empty((len(documents), len(self.bias)))
        evidence = np.empty((len(Evidence._fields), len(documents)))
        most_texts = min(_BATCH_TEXTS, Tally.most_rows(len(self.lengths)))
        for part, texts, marks in _batches(documents, most_texts):
            counts = self.vocabulary.count(self.vocabulary.cut(texts, marks))
            amounts = self.amounts(counts.known.counts), self.amounts(counts.novel.counts)
            scores[part] = self.bias + self._sums(counts, *amounts) / self.document_lengths(counts, *amounts)
            evidence[:, part] = self._evidence(counts)
        return scores, Evidence(*evidence)

    def amounts(self, counts: Integers) -> Floats:
        if self.plain:
            return counts.astype(np.float32)
        return saturate(np.maximum(np.arange(counts.max(initial=0) + 1), 1)).take(counts, mode="wrap")

    def _sums(self, counts: Counts, amounts: Floats, novel_amounts: Floats) -> Floats:
        sums = self.weights.times(counts.known, amounts)
        if len(novel_amounts):
            pieces, entries = counts.novel.through(counts.novel_pieces)
            sums += self.piece_weights.times(pieces, novel_amounts.take(entries) * pieces.counts)
        return sums

    def _evidence(self, counts: Counts) -> Evidence:
        known, novel = counts.known, counts.novel
        word_counts = self.vocabulary.word_counts.take(known.columns, mode="wrap")
        return Evidence(
            words=known.how_many(word_counts == 1),
            phrases=known.how_many(word_counts == 2),
            unknown_words=novel.sizes.astype(float),
            partly_known_words=novel.how_many(counts.novel_pieces.sizes.take(novel.columns) > 0),
            disguised_words=counts.disguised,
        )

    def document_lengths(self, counts: Counts, amounts: Floats, novel_amounts: Floats) -> Floats:
        pieces = counts.novel_pieces
        squares = counts.known.times(amounts**2, self._squares)
        if len(novel_amounts):
            of_words = pieces.times(pieces.counts**2, self.piece_squares)
            squares += counts.novel.times(novel_amounts**2, of_words)
        return (squares + self.base) ** 0.5

    def extended(self, words: Sequence[str], pairs: Integers) -> "TextWeights":
        """Add terms that change no score: a new word weighs what its pieces did, and a new pair nothing."""
        old = self.vocabulary
        pieces = old.pieces_of(words)
        terms = np.arange(len(old))
        terms = np.insert(terms, np.repeat([len(old.words), len(old)], [len(words), len(pairs)]), -1)
        new_words = len(old.words) + np.arange(len(words))
        lengths = np.append(self.lengths, np.float32(0)).take(terms)
        lengths[new_words] = np.sqrt(pieces.times(pieces.counts**2, self.piece_squares)[:, 0])
        return replace(
            self,
            vocabulary=old.extended(words, pairs),
            weights=self.weights.take(terms).plus(self.piece_weights.sums_for(new_words, pieces)),
            lengths=lengths,
            frequencies=np.append(self.frequencies, np.int32(0)).take(terms),
        )

    @cached_property
    def piece_squares(self) -> Floats:
        return np.square(self.piece_lengths, dtype=np.float32)[:, None]

    @cached_property
    def _squares(self) -> Floats:
        return np.square(self.lengths, dtype=np.float32)[:, None]
