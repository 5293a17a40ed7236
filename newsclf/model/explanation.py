"""Why a document got its score: exactly, term by term."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.document import Documents
from newsclf.model.attribution import Attribution, Term, attribute
from newsclf.model.linear import LinearModel
from newsclf.model.results import Result
from newsclf.terms.tokenizer import batches

_FAINTEST = 0.1
_SHOWN_CHARACTERS = 3000
_BATCH_CHARACTERS = 100_000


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
        for attribution in attribute(scorer, slopes[part], asked.texts[part], asked.marks[part])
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


def _explanation(result: Result, toward: str, bias: float, attribution: Attribution) -> Explanation:
    terms, text, spans, shares = attribution
    # Scoring adds the same terms in single precision, so its sum may differ in the seventh digit.
    return Explanation(result, toward, bias, bias + float(shares.sum()), terms, text, spans, shares)
