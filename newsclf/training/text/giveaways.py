"""Finds terms that give a label away, such as a site's name in all of one folder's pages."""

from collections.abc import Iterator

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.terms.ngrams import is_mark, readable
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.text.design import Block, common_holders
from newsclf.training.trainer import Giveaway

_MOST_OF_A_LABEL = 5


def giveaways(blocks: list[Block], common: Integers, vocabulary: Vocabulary) -> Iterator[Giveaway]:
    terms = common[common < len(vocabulary)]
    *of_labels, everyone = common_holders(blocks)[: len(terms)].T
    usual = 0.4 if len(of_labels) == 2 else 0.8  # a narrow topic rightly has words of its own
    for label, own in enumerate(of_labels):
        taken: set[str] = set()
        for place, share in _telling(own, everyone, usual):
            words = vocabulary.words_of(terms[place])
            # A word and its pairs are one finding. A mark isn't in the text, so no user could remove it.
            if len(taken) < _MOST_OF_A_LABEL and taken.isdisjoint(words) and not any(map(is_mark, words)):
                taken.update(words)
                yield Giveaway(readable(words), label, share, _first_holder(blocks, terms[place]))


def _telling(own: Floats, everyone: Floats, least_share: float) -> list[tuple[int, float]]:
    """Give the places of the terms, and their shares of the label's documents, the largest first."""
    total, documents = own[0], everyone[0]  # every document holds the edge
    # Among so many terms, some fall wholly within one label by chance.
    past_chance = np.log(1000 * len(own)) / np.log((documents + 1) / total)
    places = np.flatnonzero(own >= max(least_share * total, past_chance, 10))
    inside = own[places] / total
    outside = (everyone[places] - own[places]) / max(documents - total, 1)
    telling = (outside <= 0.005 * inside) & (total < documents)
    return sorted(
        zip(places[telling].tolist(), inside[telling].tolist(), strict=True), key=lambda one: -one[1]
    )


def _first_holder(blocks: list[Block], term: int) -> int:
    holders = [
        block.rows[
            block.amounts.indptr.searchsorted(np.flatnonzero(block.amounts.indices == term), "right") - 1
        ]
        for block in blocks
    ]
    return int(np.concatenate(holders).min())
