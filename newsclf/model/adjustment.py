"""What corrections add to a text model: a few new terms, and a change to some weights."""

from dataclasses import dataclass, replace

from newsclf.core.arrays import Floats, Integers
from newsclf.core.checks import all_below, require
from newsclf.model.text_weights import TextWeights


@dataclass(frozen=True, eq=False)
class Adjustment:
    words: list[str]
    pairs: Integers
    terms: Integers
    """Which terms change, numbered as in the extended vocabulary."""
    changes: Floats

    def check_against(self, trained: TextWeights) -> None:
        words = len(trained.vocabulary.words) + len(self.words)
        require(*(word.encode() and " " not in word for word in self.words))
        require(self.pairs.shape[1:] == (2,), all_below(self.pairs, words))
        require(all_below(self.terms, words + len(trained.vocabulary.pairs) + len(self.pairs)))
        require(self.terms.ndim == 1, self.changes.shape == (len(self.terms), len(trained.bias)))

    def added_to(self, trained: TextWeights) -> TextWeights:
        weights = trained.extended(self.words, self.pairs)
        return replace(weights, weights=weights.weights.plus(self.terms, self.changes))
