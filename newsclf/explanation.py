"""Why a document got its score: exactly, term by term."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from newsclf.arrays import Floats, Integers
from newsclf.document import Documents
from newsclf.model import Model
from newsclf.text.fingerprints import distinct
from newsclf.text.weights import TextWeights
from newsclf.text.words import compose, cut
from newsclf.verdict import Result

_FAINTEST = 0.1


class Term(NamedTuple):
    term: str
    """A word or a pair as it is first written in the document. A word's pieces count as the word."""
    contribution: float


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
    terms: list[Term]
    """Strongest first. With the bias, they add up to the score."""
    text: str
    word_spans: Integers
    word_contributions: Floats
    """Each word's share of its own term and of the pairs that it is in."""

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
        return asdict(self.result) | {
            "toward": self.toward,
            "bias": self.bias,
            "score": self.score,
            "terms": terms,
        }


def explain(model: Model, documents: Documents) -> Iterator[Explanation]:
    weights = model.text_weights
    results = model.judge(documents)
    for row, result in enumerate(results):
        column = int(results.scores[row].argmax())
        text, marks = compose(documents.texts[row]), documents.marks[row : row + 1]
        terms, spans, contributions = _attribute(weights, column, text, marks)
        toward = model.labels[1 if len(model.labels) == 2 else column]
        bias, score = float(weights.bias[column]), float(results.scores[row, column])
        yield Explanation(result, toward, bias, score, terms, text, spans, contributions)


def _attribute(
    weights: TextWeights, column: int, text: str, marks: list[str]
) -> tuple[list[Term], Integers, Floats]:
    words = cut([text], marks)
    counts = weights.vocabulary.count(words)
    known, novel, pieces = counts.known, counts.novel, counts.novel_pieces
    amounts, novel_amounts = weights.amounts(known.counts), weights.amounts(novel.counts)
    contributions = np.concatenate([
        amounts * weights.term_table[known.columns, column],
        novel_amounts * pieces.times(pieces.counts, weights.piece_table)[:, column],
        [0.0],
    ]) / weights.document_lengths(counts, amounts, novel_amounts).item()  # fmt: skip

    # Which contribution belongs to the word at each position, and to the pair that starts there; -1 for none.
    terms = weights.vocabulary.terms_at(weights.vocabulary.word_numbers(words))
    single, pair = np.where(terms < 0, -1, known.columns.searchsorted(terms))
    unknown = np.flatnonzero(single < 0)
    single[unknown] = len(known.columns) + distinct(words.fingerprints[unknown])[1]
    single = single[1:]
    if not len(single):
        return [], np.zeros((0, 2), np.intp), np.zeros(0)
    for edge in (0, -1):  # that a word opens or closes the text is counted as part of that word
        contributions[single[edge]] += contributions[pair[edge]]
    pair = pair[1:-1]

    places = np.concatenate([single, pair]) % len(contributions)
    shares = contributions[places] / np.bincount(places)[places]
    by_word, halves = shares[: len(single)], shares[len(single) :] / 2
    by_word[:-1] += halves
    by_word[1:] += halves

    starts, stops = words.starts[1:-1] - 1, words.stops[1:-1] - 1
    spans = np.column_stack([np.concatenate([starts, starts[:-1]]), np.concatenate([stops, stops[1:]])])
    present, firsts = np.unique(places, return_index=True)
    order = np.argsort(-np.abs(contributions[present]), kind="stable")[
        : np.count_nonzero(contributions[present])
    ]
    written = " ".join([text, *marks])
    listed = [
        Term(" ".join(written[start:stop].split()), contribution)
        for (start, stop), contribution in zip(
            spans[firsts[order]].tolist(), contributions[present[order]].tolist(), strict=True
        )
    ]
    return listed, spans[: len(single)], by_word
