"""Finds the words in "f r e e m o n e y", whose spacing doesn't show where they end."""

from dataclasses import replace
from math import inf

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.characters import spell
from newsclf.terms.hashing import hash_spans, hash_strings
from newsclf.terms.strings import IndexedStrings
from newsclf.terms.tokenizer import Tokens

_LONGEST_WORD = 16
_LONGEST_RUN, _MOST_RUNS_A_TEXT = 500, 50
_COST_OF_A_WORD = 1.5


def segmented(
    tokens: Tokens, ids: Integers, runs: Integers, known: IndexedStrings
) -> tuple[Tokens, Integers]:
    """Split these words, which are in order, into known ones. Give all the words again, and their ids."""
    texts = tokens.boundaries.searchsorted(runs)
    runs = runs[np.arange(len(runs)) - texts.searchsorted(texts) < _MOST_RUNS_A_TEXT]
    breaks = sorted(
        start + place
        for start, stop in zip(tokens.starts[runs].tolist(), tokens.stops[runs].tolist(), strict=True)
        if stop - start <= _LONGEST_RUN
        for place in _likeliest_breaks(tokens.codes[start:stop], known)
    )
    if not breaks:
        return tokens, ids
    split = tokens.stops.searchsorted(breaks)
    starts, stops = np.insert(tokens.starts, split + 1, breaks), np.insert(tokens.stops, split, breaks)
    keys, ids = np.insert(tokens.hashes, split, 0), np.insert(ids, split, 0)
    parts = (split + np.arange(len(split)) + [[0], [1]]).ravel()
    keys[parts] = hash_strings([spell(tokens.codes[starts[part] : stops[part]]) for part in parts])
    ids[parts] = known.find(keys[parts])
    boundaries = tokens.boundaries + split.searchsorted(tokens.boundaries)
    return replace(tokens, starts=starts, stops=stops, hashes=keys, boundaries=boundaries), ids


def _likeliest_breaks(letters: Integers, known: IndexedStrings) -> list[int]:
    """Viterbi's search. Words are numbered commonest first, so by Zipf's law one costs its number's log."""
    stops = np.arange(1, len(letters) + 1).repeat(_LONGEST_WORD)
    starts = stops - np.tile(np.arange(1, _LONGEST_WORD + 1), len(letters))
    starts, stops = starts[starts >= 0], stops[starts >= 0]
    ids = known.find(hash_spans(letters, starts, stops))
    is_known = ids >= 0
    costs = np.log(ids[is_known] + 1) + _COST_OF_A_WORD
    best = [(0.0, 0)] + [(inf, 0)] * len(letters)  # for each place: the cost up to it, and the last break
    for start, stop, cost in zip(
        starts[is_known].tolist(), stops[is_known].tolist(), costs.tolist(), strict=True
    ):
        best[stop] = min(best[stop], (best[start][0] + cost, start))
    breaks, place = [], len(letters)
    while place := best[place][1]:
        breaks.append(place)
    return breaks
