"""Undoes the disguises that only a vocabulary shows: "fr€€ m0ney", "bro ken wo rds" and "f r e e c a s h".

A spelling that the model knows is left alone, as it is evidence as it stands.
"""

from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Flags, Integers
from newsclf.terms.characters import code_points, spell
from newsclf.terms.hashing import concatenated, hash_spans, hash_strings
from newsclf.terms.kinds import Kind
from newsclf.terms.runs import ranges, run_starts
from newsclf.terms.strings import IndexedStrings
from newsclf.terms.tokenizer import Tokens

# Two readings of each character, as a 1 may be an i or an l.
_LETTERS_FOR = np.arange(ord("€") + 2, dtype=np.int32)[None].repeat(2, axis=0)
_LETTERS_FOR[:, code_points("013457$@€!")] = code_points("oieastsaei"), code_points("oleastsaei")
_SHORTEST = 3
_REACH = np.arange(16)

# Now and then two ordinary words make a third. A text is broken only if that happens often in it.
_MIN_BROKEN, _BROKEN_SHARE, _WORDS_THAT_COUNT = 3, 0.1, 60
_FIRST_LOOK = 0.6
_SHORT_WORDS = 4.0  # characters a word, with spaces: ordinary English has about five

_LONGEST_WORD = 16
_LONGEST_RUN, _MAX_RUNS_A_TEXT = 500, 50
_COST_OF_A_WORD = 1.5


class Guesses(NamedTuple):
    """Runs of words, each of which is to be read as one known word."""

    firsts: Integers
    lasts: Integers
    ids: Integers


_NONE = Guesses(*np.zeros((3, 0), np.intp))


def guess_spellings(tokens: Tokens, terms: Integers, known: IndexedStrings) -> Guesses:
    """Give guesses that don't overlap. `terms` has each word's id, and its bigram's, or -1."""
    found = [some for guess in (_stand_ins, _broken) if len((some := guess(tokens, terms, known)).firsts)]
    if not found:
        return _NONE
    columns = np.concatenate(found, axis=1)
    firsts, lasts, _ = columns = columns[:, columns[0].argsort(kind="stable")]
    return Guesses(*columns[:, np.append(True, firsts[1:] > np.maximum.accumulate(lasts)[:-1])])


def respelt(tokens: Tokens, terms: Integers, guesses: Guesses) -> tuple[Tokens, Integers, Integers]:
    """Make each guess one word. Give the words, their terms, and which words now have wrong bigrams."""
    terms[0, guesses.firsts] = guesses.ids
    gone = ranges(guesses.firsts + 1, guesses.lasts - guesses.firsts)
    if not len(gone):
        return tokens, terms, guesses.firsts
    kept = np.delete(np.arange(len(tokens.starts)), gone)
    changed, boundaries = kept.searchsorted(guesses.firsts), kept.searchsorted(tokens.boundaries)
    starts, stops, keys = tokens.starts.take(kept), tokens.stops.take(kept), tokens.hashes.take(kept)
    stops[changed] = tokens.stops.take(guesses.lasts)
    fewer = replace(tokens, starts=starts, stops=stops, hashes=keys, boundaries=boundaries)
    return fewer, terms.take(kept[:-1], axis=1), changed


def _stand_ins(tokens: Tokens, terms: Integers, known: IndexedStrings) -> Guesses:
    """Find the known words in which digits or signs stand for letters."""
    starts, stops = _runs_with_stand_ins(tokens)
    if not len(starts):
        return _NONE
    firsts, lasts = tokens.starts.searchsorted(starts, "right") - 1, tokens.stops.searchsorted(stops)
    is_whole = (tokens.starts.take(firsts) == starts) & (tokens.stops.take(lasts) == stops)
    in_unknown_bigram = (terms[1].take(firsts) < 0) | (terms[1].take(lasts - 1) < 0)
    is_unknown = np.where(firsts == lasts, terms[0].take(firsts) < 0, in_unknown_bigram)
    chosen = (is_whole & is_unknown).nonzero()[0]
    if not len(chosen):
        return _NONE
    lengths = (stops - starts).take(chosen)
    ends = lengths.cumsum()
    written = tokens.codes.take(ranges(starts.take(chosen), lengths))
    readings = _LETTERS_FOR.take(written, axis=1, mode="clip")
    both = np.concatenate([ends, ends + len(written)])
    found = known.find(hash_spans(readings.ravel(), both - np.concatenate([lengths, lengths]), both))
    if not np.count_nonzero(found >= 0):
        return _NONE
    one, other = found.reshape(2, -1)
    ids = np.where(one < 0, other, one)
    replaced = np.add.reduceat(readings[0] != written, ends - lengths, dtype=int)
    is_word = (ids >= 0) & (2 * replaced <= lengths)
    texts = tokens.boundaries.searchsorted(firsts.take(chosen))
    is_clear = is_word & (lengths > _SHORTEST) & (tokens.kinds.take(stops[chosen] - 1) != Kind.DIGIT)
    is_word &= np.bincount(texts, is_clear).take(texts) > 0  # "b4u" or "POP3" alone is no disguise
    return Guesses(firsts[chosen[is_word]], lasts[chosen[is_word]], ids[is_word])


def _runs_with_stand_ins(tokens: Tokens) -> tuple[Integers, Integers]:
    """Give the spans of the runs of Latin letters, digits and signs in which a letter comes before a sign."""
    codes, letters = tokens.codes, tokens.kinds == Kind.LATIN
    signs: Flags = (tokens.kinds == Kind.DIGIT) | (codes == ord("$")) | (codes == ord("@"))
    signs[:-1] |= (codes[:-1] == ord("!")) & letters[1:]
    if codes.itemsize > 1:
        signs |= codes == ord("€")
    seeds = (letters[:-1] & signs[1:]).nonzero()[0]
    if not len(seeds):
        return seeds, seeds
    inside = letters | signs
    # Look both ways for the run's ends. Where it is too long to be a word, there is none, and argmin gives 0.
    before, after = (
        inside.take(seeds[:, None] + way * _REACH, mode="clip").argmin(axis=1) for way in (-1, 1)
    )
    fits = ((before > 0) & (after > 0) & (before + after > _SHORTEST)).nonzero()[0]
    starts, stops = (seeds - before + 1).take(fits), (seeds + after).take(fits)
    firsts = run_starts(starts)
    return starts.take(firsts), stops.take(firsts)


def _broken(tokens: Tokens, terms: Integers, known: IndexedStrings) -> Guesses:
    """Find the unknown bigrams that make a word, in the texts that have many."""
    boundaries, places = tokens.boundaries, tokens.starts.take(tokens.boundaries)
    sizes, spans = boundaries[1:] - boundaries[:-1], places[1:] - places[:-1]
    least = np.maximum(_MIN_BROKEN, _BROKEN_SHARE * np.minimum(sizes, _WORDS_THAT_COUNT))
    unknown = terms < 0
    unknown_words = np.add.reduceat(unknown[0], boundaries[:-1], dtype=np.int32)
    is_spaced = spans > 2 * sizes  # as Chinese is not
    suspect = is_spaced & ((spans < _SHORT_WORDS * sizes) | (unknown_words >= least))
    # The bigrams on both sides of a break are nearly always unknown too, which makes a quick first look.
    amid_unknown = unknown[1].copy()
    amid_unknown[1:-1] &= unknown[1, :-2] & unknown[1, 2:]
    for candidates, enough in (amid_unknown, _FIRST_LOOK * least), (unknown[1], least):
        if not np.count_nonzero(suspect):
            return _NONE
        guesses = _joined(tokens, terms[0], (suspect.repeat(sizes) & candidates).nonzero()[0], known)
        texts = boundaries.searchsorted(guesses.firsts) - 1
        suspect = np.bincount(texts, minlength=len(sizes)) >= enough
    return Guesses(*(column[suspect.take(texts)] for column in guesses))


def _joined(tokens: Tokens, ids: Integers, firsts: Integers, known: IndexedStrings) -> Guesses:
    """Keep the bigrams that make a word which is commoner than one of its halves."""
    starts = tokens.starts.take(firsts)
    kinds = np.minimum(tokens.kinds.take(starts), tokens.kinds.take(tokens.starts.take(firsts + 1)))
    are_lone = tokens.stops.take(firsts + 1) - starts <= 3  # "a b" is a list, or was closed up already
    of_letters = ((kinds >= Kind.LATIN) & ~are_lone).nonzero()[0]
    firsts, keys = firsts.take(of_letters), tokens.hashes
    lengths = tokens.stops.take(firsts) - starts.take(of_letters)
    joined = known.find(concatenated(keys.take(firsts), lengths, keys.take(firsts + 1)))
    # Words are numbered commonest first, and -1, read as unsigned, is the rarest of all.
    rarer = np.maximum(*(ids.view(np.uint32).take(half) for half in (firsts, firsts + 1)))
    likely = (joined.view(np.uint32) < rarer).nonzero()[0]
    return Guesses(firsts.take(likely), firsts.take(likely) + 1, joined.take(likely))


def segmented(
    tokens: Tokens, ids: Integers, runs: Integers, known: IndexedStrings
) -> tuple[Tokens, Integers]:
    """Split these words, which are in order, into known ones. Give all the words again, and their ids."""
    texts = tokens.boundaries.searchsorted(runs)
    runs = runs[np.arange(len(runs)) - texts.searchsorted(texts) < _MAX_RUNS_A_TEXT]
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
