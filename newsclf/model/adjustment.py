"""What corrections add to a text model: new terms, and changes to the weights."""

from dataclasses import dataclass, replace

from newsclf.core.arrays import Floats, Integers, all_below, require
from newsclf.model.text_scorer import TextScorer


@dataclass(frozen=True, eq=False, repr=False)
class EmbeddingUpdate:
    """Small changes to the bias, and to many terms that the lexicon finds alike to the corrections' own."""

    terms: Integers
    changes: Floats
    bias: Floats

    def added_to(self, scorer: TextScorer) -> TextScorer:
        table = scorer.weights.plus([(self.terms, self.changes)])
        return replace(scorer, weights=table, bias=scorer.bias + self.bias)


@dataclass(frozen=True, eq=False, repr=False)
class Adjustment:
    """All terms are numbered as in the vocabulary once it has the new words and bigrams."""

    words: list[str]
    bigrams: Integers
    terms: Integers
    scores: Integers
    changes: Floats
    """Each is to one weight of the corrections' own terms. They make sure that each gets its label."""
    embedding_update: EmbeddingUpdate | None = None

    def check_against(self, trained: TextScorer) -> None:
        words = len(trained.vocabulary.words) + len(self.words)
        require(*(word.encode() and " " not in word for word in self.words))
        require(self.bigrams.shape[1:] == (2,), all_below(self.bigrams, words))
        require(all_below(self.terms, words + len(trained.vocabulary.bigrams) + len(self.bigrams)))
        require(self.terms.shape == self.scores.shape == self.changes.shape == (self.terms.size,))
        require(all_below(self.scores, len(trained.bias)))

    def added_to(self, trained: TextScorer) -> TextScorer:
        scorer = trained.extended(self.words, self.bigrams)
        if self.embedding_update:
            scorer = self.embedding_update.added_to(scorer)
        return replace(scorer, weights=scorer.weights.plus_cells(self.terms, self.scores, self.changes))
