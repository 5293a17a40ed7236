"""Scales each column by how rare it is and by how well it tells the labels apart."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.logistic import sigmoid
from newsclf.training.text.design import Block, Design, common_holders, squared
from newsclf.training.text.features import Lengths, WeightLayout

_SMOOTHING = 0.5
_FLOOR = 0.75
_PIECE_SCALE = 0.8
_BASE = 0.1
_EASE = 0.5
_BIAS_COLUMN = 0.1  # about as large as a term's share of a unit row, which keeps the ascent well conditioned
_LEXICON_SHARE = 0.4  # of a typical row's squared length


@dataclass(frozen=True)
class Statistics:
    """What some documents say of each column, by counting alone."""

    layout: WeightLayout
    shares: Floats
    """Each label's share of them."""
    idf: Floats
    common_ratios: Floats
    loose_ratios: Floats
    absent_ratios: Floats
    """A rare column's ratio for the labels that never hold it."""

    @classmethod
    def of(cls, design: Design, blocks: list[Block]) -> "Statistics":
        scored = design.examples.output.scored
        holders = design.gathered(common_holders(blocks))
        rare_holders = reduce(add, (block.rare_holders for block in blocks))
        rare, frequencies = rare_holders[[-1]].toarray()[0], np.empty(len(design.is_common), np.float32)
        frequencies[design.common], frequencies[design.rare] = holders[:, -1], rare
        documents = holders[0, -1]  # every document holds the edge
        shares = (holders[0, :-1] + 0.5) / (documents + 1)

        loose, share = rare_holders[:-1][scored].T.tocsr().tocoo(), shares[scored]
        layout = WeightLayout(design, len(share), frequencies, loose.row, loose.col)
        return cls(
            layout,
            shares,
            rarity(frequencies, documents),
            log_count_ratios(holders[:, :-1][:, scored], holders[:, -1:], share),
            log_count_ratios(loose.data, rare[loose.row], share[loose.col]),
            log_count_ratios(np.zeros_like(rare), rare, np.median(share)),
        )

    @property
    def prior(self) -> Floats:
        return self.layout.design.examples.output.prior(self.shares)

    @property
    def weighed(self) -> Floats:
        """1 for each column that gets a weight. The edge is in every document, so it says nothing."""
        return np.append(0, self.layout.used[1:]).astype(np.float32)

    def spread(
        self, by_column: Floats, common: Floats | float, loose: Floats | float, bias: float = 0
    ) -> Floats:
        """Lay out values for each column and score, times a factor for each column."""
        layout, design = self.layout, self.layout.design
        common = common * by_column[design.common, None]
        return layout.joined(common, loose * by_column[design.rare][layout.loose_columns], bias)

    def ease(self, scale: Floats, shrinkage: Floats) -> Floats:
        """Guess one over each weight's curvature, from the documents that hold its column.

        Those count that have the label, or might be taken to. Rare columns all get about 1, as telling them
        apart would only slow the ascent.
        """
        layout, shares = self.layout, self.shares[self.layout.design.examples.output.scored]
        odds = np.log(shares / (1 - shares))
        common = sigmoid(self.common_ratios + odds) + shares
        loose = sigmoid(self.loose_ratios + odds[layout.loose_scores]) + shares[layout.loose_scores]
        curvature = self.spread(layout.frequencies * np.mean(shrinkage**2), common, loose)
        curvature[-1] = layout.frequencies[0] * shares
        return np.asarray(1 / (1 + _EASE * curvature * scale**2))

    def bayes(self, factors: Floats) -> Floats:
        """Give naive Bayes' weights for words and pairs, with the rare ones trusted most."""
        factors = factors * (self.idf / self.idf.max()) ** 2
        factors[self.layout.design.terms :] = 0
        loose = self.loose_ratios - self.absent_ratios[self.layout.loose_columns]
        return self.spread(factors, self.common_ratios, loose)

    def scaled(self, factors: Floats, sample: Block) -> tuple[Floats, Lengths]:
        """Give the scale of the weights and the lengths of the columns, such that a typical row has length 1.

        That keeps every stored number within the range of 16 bits.
        """
        layout, design = self.layout, self.layout.design
        factors = factors * self.idf
        factors[design.terms :] *= _PIECE_SCALE
        common, loose, absent = (
            np.abs(ratios) + _FLOOR for ratios in (self.common_ratios, self.loose_ratios, self.absent_ratios)
        )
        squares = np.empty_like(factors)
        squares[design.common] = np.square(common).mean(axis=1)
        more = np.bincount(layout.loose_columns, loose**2 - absent[layout.loose_columns] ** 2, len(absent))
        squares[design.rare] = absent**2 + more / layout.scores
        squares *= factors**2
        squares[: design.pieces.shape[0]] += squared(design.pieces) @ squares[design.terms :]

        amounts, weights = squared(sample.amounts), design.examples.weights_of(sample.rows)
        rarity = design.meanings.rarity
        own, borrowed = (_median(amounts @ part, weights) for part in (squares[: design.terms], rarity**2))
        share = _LEXICON_SHARE if borrowed else 0
        own, borrowed = (1 - share) / (own or 1), share / (borrowed or 1)
        squares *= own
        scale = self.spread(factors * own**0.5, common, loose, _BIAS_COLUMN)
        return scale, Lengths(squares, _BASE, borrowed**0.5)


def rarity(frequencies: Floats, documents: float) -> Floats:
    """The inverse document frequency."""
    idf: Floats = np.log((1 + documents) / (1 + np.minimum(frequencies, documents)), dtype=np.float32)
    return idf + 1


def log_count_ratios(inside: Floats, frequencies: Floats, shares: Floats) -> Floats:
    """Naive Bayes' weights: how much likelier each term is with a label than without it.

    Smoothing follows the labels' shares, so that a term never seen leans to no label.
    """
    outside = np.maximum(frequencies - inside, 0)
    ratios: Floats = np.log((inside / shares + _SMOOTHING) / (outside / (1 - shares) + _SMOOTHING))
    return ratios


def _median(values: Floats, weights: Floats | None) -> float:
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))
