"""Finds leakage: terms that give a label away, such as a site's name in all of one folder's pages."""

from collections.abc import Iterator

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.wording import listed, percent
from newsclf.terms.ngrams import is_mark, readable
from newsclf.training.text.design import Block, Design, common_df
from newsclf.training.trainer import Giveaway

_MAX_OF_A_LABEL = 5
_MAX_LABELS_WARNED_OF = 3


def find_giveaways(blocks: list[Block], design: Design) -> Iterator[Giveaway]:
    vocabulary, terms = design.vocabulary, design.common[design.common < design.n_terms]
    *of_labels, everyone = common_df(blocks)[: len(terms)].T
    usual = 0.4 if len(of_labels) == 2 else 0.8  # a narrow topic rightly has words of its own
    for label, own in enumerate(of_labels):
        taken: set[str] = set()
        for place, share in _exclusive(own, everyone, usual):
            words = vocabulary.words_of(terms[place])
            # A word and its bigrams are one finding. A mark isn't in the text, so no user could remove it.
            if len(taken) < _MAX_OF_A_LABEL and taken.isdisjoint(words) and not any(map(is_mark, words)):
                taken.update(words)
                yield Giveaway(readable(words), label, share, _first_example(blocks, terms[place]))


def _exclusive(own: Floats, everyone: Floats, least_share: float) -> list[tuple[int, float]]:
    """Give the places of the terms, and their shares of the label's documents, the largest first."""
    total, documents = own[0], everyone[0]  # every document holds the boundary
    # Among so many terms, some fall wholly within one label by chance.
    past_chance = np.log(1000 * len(own)) / np.log((documents + 1) / total)
    places = np.flatnonzero(own >= max(least_share * total, past_chance, 10))
    inside = own[places] / total
    outside = (everyone[places] - own[places]) / max(documents - total, 1)
    is_exclusive = (outside <= 0.005 * inside) & (total < documents)
    return sorted(
        zip(places[is_exclusive].tolist(), inside[is_exclusive].tolist(), strict=True),
        key=lambda one: -one[1],
    )


def _first_example(blocks: list[Block], term: int) -> int:
    return int(np.concatenate([block.rows[block.tf[:, [term]].nonzero()[0]] for block in blocks]).min())


def giveaway_warnings(giveaways: list[Giveaway], labels: tuple[str, ...]) -> list[str]:
    """Narrow labels often have a word of their own, and a warning for each would bury the summary."""
    if len({one.label for one in giveaways}) > _MAX_LABELS_WARNED_OF:
        terms = listed(f"{one.term!r} for {labels[one.label]}" for one in giveaways)
        return [
            f"Some terms are in most of one label's documents, and in hardly any other: {terms}. "
            "If any comes from how they were collected, remove it."
        ]
    return [
        f"{one.term!r} gives the label {labels[one.label]} away: it is in "
        f"{percent(one.share)} of those documents, and in hardly any other. "
        "If that comes from how they were collected, remove it."
        for one in giveaways
    ]
