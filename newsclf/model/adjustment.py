"""What corrections add to a text model: a few new terms, and a change to some weights."""

from dataclasses import dataclass, replace

from newsclf.core.arrays import Floats, Integers
from newsclf.model.text_weights import TextWeights


@dataclass(frozen=True, eq=False)
class Adjustment:
    words: list[str]
    pairs: Integers
    terms: Integers
    """Which terms change, numbered as in the extended vocabulary."""
    changes: Floats

    def added_to(self, trained: TextWeights) -> TextWeights:
        weights = trained.extended(self.words, self.pairs)
        return replace(weights, weights=weights.weights.plus(self.terms, self.changes))
