"""What a model keeps of the documents that a person saw under a label and left there: counts, and no text."""

from dataclasses import dataclass

from newsclf.core.arrays import Integers, all_below, require
from newsclf.model.text_scorer import TextScorer


@dataclass(frozen=True, eq=False, repr=False)
class LeftAlone:
    digest: str
    """Of the documents and their labels, so that they need not be read again."""
    terms: Integers
    """Some of the trained vocabulary's. The first is the boundary, which every document has."""
    df: Integers
    """Those terms × labels, then all: in how many of the documents each is."""

    @property
    def documents(self) -> int:
        return int(self.df[0, -1])

    def check_against(self, trained: TextScorer, labels: int) -> None:
        require(self.terms.ndim == 1, self.df.shape == (len(self.terms), labels + 1))
        require(all_below(self.terms, len(trained.vocabulary)), self.terms[0] == 0, self.documents > 0)
        require(self.df.min() >= 0, (self.df <= self.df[:, -1:]).all())
