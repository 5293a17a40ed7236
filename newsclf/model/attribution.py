"""Divides each document's score among its terms, and among the places where they stand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.model.text_weights import TextWeights
from newsclf.terms.fingerprints import distinct
from newsclf.terms.vocabulary import Counts
from newsclf.terms.words import Words, composed, cut


class Term(NamedTuple):
    term: str
    """A word or a pair as it is first written in the document. A word's pieces count as the word."""
    contribution: float


def attribute(
    weights: TextWeights, columns: Integers, texts: list[str], marks: list[str]
) -> Iterator[tuple[list[Term], str, Integers, Floats]]:
    """For each text and its column of scores, give its terms, strongest first, then the text as it was cut,
    the spans of its words, and their shares of the score."""
    words = cut(texts, marks)
    counts = weights.vocabulary.count(words)
    edges = words.edges
    owners = np.arange(len(texts)).repeat(np.diff(edges))
    contributions = _contributions(weights, counts, columns)
    single, pair = _entries(weights, counts, words, owners)

    # That a word opens or closes the text is counted as part of that word.
    opening, closing = edges[:-1], edges[1:] - 1
    for ends, word in ((opening, np.minimum(opening + 1, closing)), (closing, closing)):
        contributions[single[word]] += contributions[pair[ends]]
        pair[ends] = -1

    entries = np.concatenate([single, pair]) % len(contributions)
    shares, halves = np.split(contributions[entries] / np.bincount(entries)[entries], 2)
    shares += (halves + np.roll(halves, 1)) / 2

    origins = words.starts[opening][owners] + 1
    spans = np.column_stack(
        [np.tile(words.starts[:-1], 2), np.concatenate([words.stops[:-1], words.stops[1:]])]
    )
    spans -= np.tile(origins, 2)[:, None]
    firsts = np.unique(entries, return_index=True)[1]
    firsts = firsts[contributions[entries[firsts]] != 0]
    firsts = firsts[np.lexsort((-np.abs(contributions[entries[firsts]]), owners[firsts % len(owners)]))]
    bounds = owners[firsts % len(owners)].searchsorted(np.arange(len(texts) + 1))

    for row, text in enumerate(composed(texts)):
        written, own = " ".join([text, *marks[row : row + 1]]), firsts[bounds[row] : bounds[row + 1]]
        names = [" ".join(written[start:stop].split()) for start, stop in spans[own].tolist()]
        inside = slice(edges[row] + 1, edges[row + 1])
        yield (
            list(map(Term, names, contributions[entries[own]].tolist())),
            text,
            spans[inside],
            shares[inside],
        )


def _contributions(weights: TextWeights, counts: Counts, columns: Integers) -> Floats:
    """Give what each entry of the known counts adds to its score, then each of the novel, then a zero."""
    known, novel, pieces = counts.known, counts.novel, counts.novel_pieces
    amounts = weights.amounts(known.counts), weights.amounts(novel.counts)
    own_pieces, entries = novel.through(pieces)
    piece_weights = (
        weights.piece_weights.cells(own_pieces.columns, columns[own_pieces.rows]) * own_pieces.counts
    )
    chosen = (
        weights.weights.cells(known.columns, columns[known.rows]),
        np.bincount(entries, piece_weights, len(novel.columns)),
    )
    lengths = weights.document_lengths(counts, *amounts)[:, 0]
    parts = [
        amount * weight / lengths[tally.rows]
        for tally, amount, weight in zip((known, novel), amounts, chosen, strict=True)
    ]
    return np.concatenate([*parts, [0.0]])


def _entries(
    weights: TextWeights, counts: Counts, words: Words, owners: Integers
) -> tuple[Integers, Integers]:
    """Say which contribution belongs to each word, and to the pair that it starts; -1 for none."""
    terms = weights.vocabulary.terms_at(weights.vocabulary.word_numbers(words))
    single, pair = (counts.known.entries_at(owners, columns) for columns in terms)
    unknown = np.flatnonzero(single < 0)
    novel = distinct(words.fingerprints[unknown])[1]
    single[unknown] = len(counts.known.columns) + counts.novel.entries_at(owners[unknown], novel)
    return single, pair
