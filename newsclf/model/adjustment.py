"""What corrections add to a text model: new terms, a lesson for texts of like meaning, and a last push."""

from dataclasses import dataclass, replace

from newsclf.core.arrays import Floats, Integers
from newsclf.core.checks import all_below, require
from newsclf.model.text_weights import TextWeights


@dataclass(frozen=True, eq=False, repr=False)
class Lesson:
    """Small changes to the bias, and to many terms that the lexicon finds alike to the corrections' own."""

    terms: Integers
    changes: Floats
    bias: Floats

    def added_to(self, weights: TextWeights) -> TextWeights:
        table = weights.weights.plus([(self.terms, self.changes)])
        return replace(weights, weights=table, bias=weights.bias + self.bias)


@dataclass(frozen=True, eq=False, repr=False)
class Adjustment:
    """All terms are numbered as in the vocabulary once it has the new words and pairs."""

    words: list[str]
    pairs: Integers
    terms: Integers
    scores: Integers
    changes: Floats
    """Each is to one weight of the corrections' own terms. They make sure that each gets its label."""
    lesson: Lesson | None = None

    def check_against(self, trained: TextWeights) -> None:
        words = len(trained.vocabulary.words) + len(self.words)
        require(*(word.encode() and " " not in word for word in self.words))
        require(self.pairs.shape[1:] == (2,), all_below(self.pairs, words))
        require(all_below(self.terms, words + len(trained.vocabulary.pairs) + len(self.pairs)))
        require(self.terms.shape == self.scores.shape == self.changes.shape == (self.terms.size,))
        require(all_below(self.scores, len(trained.bias)))

    def added_to(self, trained: TextWeights) -> TextWeights:
        weights = trained.extended(self.words, self.pairs)
        if self.lesson:
            weights = self.lesson.added_to(weights)
        return replace(weights, weights=weights.weights.plus_cells(self.terms, self.scores, self.changes))
