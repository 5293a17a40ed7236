"""Divides each document's score among its terms, and among the places where they stand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.model.text_weights import TextWeights
from newsclf.model.weight_tables import WeightTable, in_parts
from newsclf.terms.fingerprints import distinct
from newsclf.terms.tally import Tally
from newsclf.terms.vocabulary import Counts
from newsclf.terms.words import composed

_NO_TERM = -1


class Term(NamedTuple):
    term: str
    """A word or a pair as it is first written in the document. A word's pieces count as the word."""
    contribution: float


class Attribution(NamedTuple):
    terms: list[Term]
    """Strongest first."""
    text: str
    spans: Integers
    """Where each word starts and stops. Those of marks lie past the text's end."""
    shares: Floats
    """Each word's share of its own term and of the pairs that it is in."""


class _Places(NamedTuple):
    """For each word of a batch: which contribution is its own, and which that of the pair that it starts."""

    word: Integers
    pair: Integers


def attribute(
    weights: TextWeights, slopes: Floats, texts: list[str], marks: list[str]
) -> Iterator[Attribution]:
    """Account for each text's scores times its row of slopes."""
    counts = weights.vocabulary.count(weights.vocabulary.cut(texts, marks))
    words = counts.words
    contributions, places = _contributions(weights, counts, slopes), _places(counts)
    _give_edges_to_words(contributions, places, words.edges)
    shares = _shares(contributions, places)
    starts, stops = words.written_spans()
    spans = np.column_stack([starts, stops])
    apart = np.column_stack([starts[:-1], np.minimum(stops[:-1], starts[1:])])  # as runs of Thai overlap
    for text, edge, next_edge in zip(composed(texts), words.edges[:-1], words.edges[1:], strict=True):
        own = slice(edge + 1, next_edge)
        terms = _terms(contributions, _Places(places.word[own], places.pair[own]), spans[own], words.written)
        yield Attribution(terms, text, apart[own] - (spans[edge, 0] + 1), shares[own])


def _contributions(weights: TextWeights, counts: Counts, slopes: Floats) -> Floats:
    """Give what each entry of the known counts adds to its score, then each of the novel, then a zero."""
    known, novel, pieces = counts.known, counts.novel, counts.novel_pieces
    amounts = weights.amounts(known.counts), weights.amounts(novel.counts)
    own_pieces, entries = novel.through(pieces)
    piece_weights = _entry_weights(weights.piece_weights, own_pieces, slopes) * own_pieces.counts
    chosen = (
        _entry_weights(weights.weights, known, slopes),
        np.bincount(entries, piece_weights, len(novel.columns)),
    )
    lengths = weights.document_lengths(counts, *amounts)[:, 0]
    parts = [
        amount * weight / lengths[tally.rows]
        for tally, amount, weight in zip((known, novel), amounts, chosen, strict=True)
    ]
    return np.concatenate([*parts, [0.0]])


def _entry_weights(table: WeightTable, tally: Tally, slopes: Floats) -> Floats:
    """Give each entry's row of weights, times its document's slopes."""
    rows, parts = tally.rows, in_parts(len(tally.columns), slopes.shape[1])
    return np.concatenate([np.vecdot(table.rows(tally.columns[part]), slopes[rows[part]]) for part in parts])


def _places(counts: Counts) -> _Places:
    words = counts.words
    documents = np.arange(len(words.edges) - 1).repeat(np.diff(words.edges))
    places = _Places(*(counts.known.entries_at(documents, terms) for terms in counts.terms))
    unknown = np.flatnonzero(places.word == _NO_TERM)
    novel = distinct(words.fingerprints[unknown])[1]
    places.word[unknown] = len(counts.known.columns) + counts.novel.entries_at(documents[unknown], novel)
    return places


def _give_edges_to_words(contributions: Floats, places: _Places, edges: Integers) -> None:
    """That a word opens or closes a text is a pair with the edge. A reader sees it as part of the word."""
    opening, last = edges[:-1], edges[1:] - 1
    for pair, word in (opening, np.minimum(opening + 1, last)), (last, last):
        contributions[places.word[word]] += contributions[places.pair[pair]]
        places.pair[pair] = _NO_TERM


def _shares(contributions: Floats, places: _Places) -> Floats:
    """Split each term's contribution evenly among its occurrences, and a pair's between its two words."""
    occurrences = np.bincount(np.concatenate(places) % len(contributions), minlength=len(contributions))
    each = contributions / np.maximum(occurrences, 1)
    halves = each[places.pair] / 2
    shares: Floats = each[places.word] + halves + np.roll(halves, 1)
    return shares


def _terms(contributions: Floats, places: _Places, spans: Integers, written: str) -> list[Term]:
    """List one document's terms, each as it is written where it first stands."""
    entries, firsts = np.unique(np.concatenate(places), return_index=True)
    is_pair, first_words = np.divmod(firsts, len(spans))
    last_words = np.minimum(first_words + is_pair, len(spans) - 1)
    terms = [
        Term(" ".join(written[start:stop].split()), contribution)
        for start, stop, contribution in zip(
            spans[first_words, 0].tolist(),
            spans[last_words, 1].tolist(),
            contributions[entries].tolist(),
            strict=True,
        )
        if contribution
    ]
    return sorted(terms, key=lambda term: -abs(term.contribution))
