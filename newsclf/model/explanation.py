"""Why a document got its score: exactly, term by term."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.document import Documents
from newsclf.model.linear import LinearModel
from newsclf.model.results import Result
from newsclf.model.text_scorer import TextScorer
from newsclf.model.weight_tables import WeightTable, in_parts
from newsclf.terms.csr import CSR
from newsclf.terms.hashing import distinct
from newsclf.terms.tokenizer import batches, composed
from newsclf.terms.vocabulary import Counts

_NO_TERM = -1
_FAINTEST = 0.1
_SHOWN_CHARACTERS = 3000
_BATCH_CHARACTERS = 100_000


class Term(NamedTuple):
    term: str
    """A word or a bigram as it is first written in the document. A word includes its n-grams."""
    contribution: float


class _Attribution(NamedTuple):
    terms: list[Term]
    """Strongest first."""
    text: str
    spans: Integers
    """Where each word starts and stops. Those of marks lie past the text's end."""
    shares: Floats
    """Each word's share of its own term and of the bigrams that it is in."""


class _Places(NamedTuple):
    """For each word of a batch: which contribution is its own, and which that of the bigram it starts."""

    word: Integers
    bigram: Integers


def _attribute(
    scorer: TextScorer, slopes: Floats, texts: list[str], marks: list[str]
) -> Iterator[_Attribution]:
    """Account for each text's scores times its row of slopes."""
    counts = scorer.vocabulary.count(texts, marks)
    tokens = counts.tokens
    contributions, places = _contributions(scorer, counts, slopes), _places(counts)
    _give_boundaries_to_words(contributions, places, tokens.boundaries)
    shares = _shares(contributions, places)
    starts, stops = tokens.written_spans()
    spans = np.column_stack([starts, stops])
    apart = np.column_stack([starts[:-1], np.minimum(stops[:-1], starts[1:])])  # as runs of Thai overlap
    for text, (start, stop) in zip(composed(texts), pairwise(tokens.boundaries), strict=True):
        own = slice(start + 1, stop)
        own_places = _Places(places.word[own], places.bigram[own])
        terms = _terms(contributions, own_places, spans[own], tokens.written)
        yield _Attribution(terms, text, apart[own] - (spans[start, 0] + 1), shares[own])


def _contributions(scorer: TextScorer, counts: Counts, slopes: Floats) -> Floats:
    """Give what each entry of the known counts adds to its score, then each unknown word, then a zero."""
    known, oov = counts.known, counts.oov
    tf, oov_tf = scorer.tf(known.data), scorer.tf(oov.data)
    norms = scorer.document_norms(counts, tf, oov_tf)[:, 0]
    ngrams, entries = oov.expanded(counts.oov_char_ngrams)
    ngram_weights = _entry_weights(scorer.char_ngram_weights, ngrams, slopes) * ngrams.data
    of_known = tf * _entry_weights(scorer.weights, known, slopes) / norms[known.rows]
    of_oov = oov_tf * np.bincount(entries, ngram_weights, len(oov.indices)) / norms[oov.rows]
    return np.concatenate([of_known, of_oov, [0.0]])


def _entry_weights(table: WeightTable, counts: CSR, slopes: Floats) -> Floats:
    """Give each entry's row of weights, times its document's slopes."""
    rows, parts = counts.rows, in_parts(len(counts.indices), slopes.shape[1])
    return np.concatenate([np.vecdot(table.rows(counts.indices[part]), slopes[rows[part]]) for part in parts])


def _places(counts: Counts) -> _Places:
    tokens = counts.tokens
    documents = np.arange(len(tokens.boundaries) - 1).repeat(np.diff(tokens.boundaries))
    places = _Places(*(counts.known.entries_at(documents, terms) for terms in counts.terms))
    unknown = np.flatnonzero(places.word == _NO_TERM)
    oov = distinct(tokens.hashes[unknown])[1]
    places.word[unknown] = len(counts.known.indices) + counts.oov.entries_at(documents[unknown], oov)
    return places


def _give_boundaries_to_words(contributions: Floats, places: _Places, boundaries: Integers) -> None:
    """To a reader, a bigram with the boundary is part of the word that opens or closes the text."""
    opening, last = boundaries[:-1], boundaries[1:] - 1
    for bigram, word in (opening, np.minimum(opening + 1, last)), (last, last):
        contributions[places.word[word]] += contributions[places.bigram[bigram]]
        places.bigram[bigram] = _NO_TERM


def _shares(contributions: Floats, places: _Places) -> Floats:
    """Split each term's contribution evenly among its occurrences, and a bigram's between its two words."""
    occurrences = np.bincount(np.concatenate(places) % len(contributions), minlength=len(contributions))
    each = contributions / np.maximum(occurrences, 1)
    halves = each[places.bigram] / 2
    shares: Floats = each[places.word] + halves + np.roll(halves, 1)
    return shares


def _terms(contributions: Floats, places: _Places, spans: Integers, written: str) -> list[Term]:
    """List one document's terms, each as it is written where it first stands."""
    entries, firsts = np.unique(np.concatenate(places), return_index=True)
    is_bigram, first_words = np.divmod(firsts, len(spans))
    last_words = np.minimum(first_words + is_bigram, len(spans) - 1)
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


class Passage(NamedTuple):
    text: str
    strength: float
    """From -1, the most against the label, to 1, the most for it. Plain text has 0."""


@dataclass(frozen=True)
class Explanation:
    result: Result
    toward: str
    """The label that positive contributions favour: the positive one of two, or else the winner."""
    bias: float
    score: float
    """The log-odds of `toward`, so its sigmoid is that label's probability."""
    terms: list[Term]
    """Strongest first. With the bias, they add up to the score."""
    text: str
    word_spans: Integers
    word_contributions: Floats
    """Each word's share of its own term and of the bigrams that it is in."""
    other_tags: tuple["Explanation", ...] = ()
    """Where a document is given several tags: the same for each after the first."""

    def passages(self, most_characters: int | None = None) -> list[Passage]:
        """Divide the text, or its start, into the words that counted and the plain text between them."""
        text = self.text[:most_characters]
        shown = self.word_spans[:, 1] <= len(text)
        strongest = np.abs(self.word_contributions[self.word_spans[:, 1] <= len(self.text)]).max(initial=1e-9)
        strengths = (self.word_contributions / strongest).round(2)
        shown &= np.abs(strengths) >= _FAINTEST
        passages, done = [], 0
        for (start, stop), strength in zip(
            self.word_spans[shown].tolist(), strengths[shown].tolist(), strict=True
        ):
            passages += [Passage(text[done:start], 0.0), Passage(text[start:stop], strength)]
            done = stop
        return [passage for passage in [*passages, Passage(text[done:], 0.0)] if passage.text]

    def summary(self) -> dict[str, Any]:
        terms = [{"term": term, "contribution": contribution} for term, contribution in self.terms]
        return vars(self.result) | {
            "toward": self.toward,
            "bias": self.bias,
            "score": self.score,
            "terms": terms,
            **({"other_tags": [other.summary() for other in self.other_tags]} if self.other_tags else {}),
        }

    def _repr_html_(self) -> str:
        from newsclf.core import notebook

        rest = " …" if len(self.text) > _SHOWN_CHARACTERS else ""
        strongest = [(term, f"{contribution:+.2f}") for term, contribution in self.terms]
        return notebook.display(
            self.result._heading(),
            notebook.highlighted([*self.passages(_SHOWN_CHARACTERS), (rest, 0)]),
            notebook.line(f"Blue counts for {self.toward}, and orange against."),
            notebook.table(["term", "contribution"], strongest),
        )


def explain(model: LinearModel, documents: Documents, column: int | None = None) -> Iterator[Explanation]:
    """Explain each document's answer, with any further tags, or else its score in `column`."""
    scorer, results = model.text_scorer, model.judge(documents)
    given, names = results.given[:, model.output.scored], model.labels[model.output.scored]
    if column is not None:
        given = np.broadcast_to(np.arange(len(names)) == column, given.shape)
    counts = np.maximum(given.sum(axis=1), 1)
    rows, places = (np.arange(len(names)) < counts[:, None]).nonzero()
    # A tag that passes comes before a likelier one that doesn't.
    columns = np.lexsort((-results.scores, ~given))[rows, places]
    asked = documents.take(rows.tolist())
    slopes, intercepts = model.thresholds.log_odds(results.scores[rows], columns)
    attributions = (
        attribution
        for part in batches(asked.texts, _BATCH_CHARACTERS)
        for attribution in _attribute(scorer, slopes[part], asked.texts[part], asked.marks[part])
    )
    accounts = zip(
        columns.tolist(), (np.vecdot(slopes, scorer.bias) + intercepts).tolist(), attributions, strict=True
    )
    for result, count in zip(results, counts.tolist(), strict=True):
        first, *others = (
            _explanation(result, names[own], bias, attribution)
            for own, bias, attribution in islice(accounts, count)
        )
        yield replace(first, other_tags=tuple(others)) if others else first


def _explanation(result: Result, toward: str, bias: float, attribution: _Attribution) -> Explanation:
    terms, text, spans, shares = attribution
    # Scoring adds the same terms in single precision, so its sum may differ in the seventh digit.
    return Explanation(result, toward, bias, bias + float(shares.sum()), terms, text, spans, shares)
