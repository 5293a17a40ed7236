"""Undoes the disguises that only a vocabulary shows: "fr€€ m0ney", and "bro ken wo rds".

A spelling that the model knows is left alone, as it is evidence as it stands.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Flags, Integers
from newsclf.terms.characters import code_points
from newsclf.terms.fingerprints import concatenated, fingerprints
from newsclf.terms.kinds import Kind
from newsclf.terms.spellings import Spellings
from newsclf.terms.words import Words, ranges

_STAND_INS = "013457$@€!", "oieastsaei"
_SHORTEST, _LONGEST = 3, 24

# Now and then two ordinary words make a third. A text is broken only if that happens often in it.
_LEAST_BROKEN, _BROKEN_SHARE, _WORDS_THAT_COUNT = 3, 0.1, 60
_SHORT_WORDS = 4.0  # characters a word, with spaces: ordinary English has about five


class Guesses(NamedTuple):
    """Runs of words, each of which is to be read as one known word."""

    firsts: Integers
    lasts: Integers
    numbers: Integers


_NONE = Guesses(*np.zeros((3, 0), np.intp))


def guess_spellings(words: Words, terms: Integers, known: Spellings) -> Guesses:
    """`terms` has the number of each word, and of the pair that it starts, or -1."""
    found = [some for guess in (_stand_ins, _broken) if len((some := guess(words, terms, known)).firsts)]
    if not found:
        return _NONE
    columns = np.concatenate(found, axis=1)
    firsts, lasts, _ = columns = columns[:, columns[0].argsort(kind="stable")]
    return Guesses(*columns[:, np.append(True, firsts[1:] > np.maximum.accumulate(lasts)[:-1])])


def respelt(words: Words, numbers: Integers, guesses: Guesses) -> tuple[Words, Integers]:
    """Give the words and their numbers, with each guess as one word."""
    stops, numbers = words.stops.copy(), numbers.copy()
    stops[guesses.firsts], numbers[guesses.firsts] = stops.take(guesses.lasts), guesses.numbers
    gone = ranges(guesses.firsts + 1, guesses.lasts - guesses.firsts)
    starts, stops, keys, numbers = (
        np.delete(column, gone) for column in (words.starts, stops, words.fingerprints, numbers)
    )
    edges = words.edges - gone.searchsorted(words.edges)
    return replace(words, starts=starts, stops=stops, fingerprints=keys, edges=edges), numbers


def _stand_ins(words: Words, terms: Integers, known: Spellings) -> Guesses:
    """Find the known words in which digits or signs stand for letters."""
    starts, stops = _runs_with_stand_ins(words)
    if not len(starts):
        return _NONE
    firsts, lasts = words.starts.searchsorted(starts, "right") - 1, words.stops.searchsorted(stops)
    is_whole = (words.starts.take(firsts) == starts) & (words.stops.take(lasts) == stops)
    is_unknown = (
        np.where(firsts == lasts, terms[0].take(firsts), terms[1].take(firsts) | terms[1].take(lasts - 1)) < 0
    )
    chosen = (is_whole & is_unknown).nonzero()[0]
    lengths = (stops - starts).take(chosen)
    ends = lengths.cumsum()
    written = words.codes.take(ranges(starts.take(chosen), lengths))
    codes = written.copy()
    for stand_in, letter in zip(*map(code_points, _STAND_INS), strict=True):
        codes[written == stand_in] = letter
    numbers = known.find(fingerprints(codes, ends - lengths, ends))
    codes[written == ord("1")] = ord("l")
    numbers = np.where(numbers < 0, known.find(fingerprints(codes, ends - lengths, ends)), numbers)
    is_word = (numbers >= 0) & (2 * np.add.reduceat(codes != written, ends - lengths, dtype=int) <= lengths)
    texts = words.edges.searchsorted(firsts.take(chosen))
    is_telling = is_word & (lengths > _SHORTEST) & (words.kinds.take(stops[chosen] - 1) != Kind.DIGIT)
    is_word &= np.isin(texts, texts[is_telling])  # "b4u" or "POP3" alone is no disguise
    return Guesses(firsts[chosen[is_word]], lasts[chosen[is_word]], numbers[is_word])


def _runs_with_stand_ins(words: Words) -> tuple[Integers, Integers]:
    """Give the spans of the runs of Latin letters, digits and signs in which a letter comes before a sign."""
    codes, letters = words.codes, words.kinds == Kind.LATIN
    signs: Flags = (
        (words.kinds == Kind.DIGIT) | (codes == ord("$")) | (codes == ord("@")) | (codes == ord("€"))
    )
    signs[:-1] |= (codes[:-1] == ord("!")) & letters[1:]
    after_letters = (letters[:-1] & signs[1:]).nonzero()[0]
    if not len(after_letters):
        return after_letters, after_letters
    inside = letters | signs
    bounds = (inside[1:] != inside[:-1]).nonzero()[0]
    runs = np.unique(bounds.searchsorted(after_letters))
    starts, stops = bounds.take(runs - 1) + 1, bounds.take(runs) + 1
    fits = (stops - starts >= _SHORTEST) & (stops - starts <= _LONGEST)
    return starts[fits], stops[fits]


def _broken(words: Words, terms: Integers, known: Spellings) -> Guesses:
    """Find the unknown pairs that make a word, and one that is commoner than one of its halves."""
    sizes, spans = np.diff(words.edges), np.diff(words.starts.take(words.edges))
    least = np.maximum(_LEAST_BROKEN, _BROKEN_SHARE * np.minimum(sizes, _WORDS_THAT_COUNT))
    unknown_words = np.add.reduceat(terms[0] < 0, words.edges[:-1], dtype=np.int32)
    suspect = (spans > 2 * sizes) & ((spans < _SHORT_WORDS * sizes) | (unknown_words >= least))
    if not np.count_nonzero(suspect):
        return _NONE
    firsts = (suspect.repeat(sizes) & (terms[1] < 0)).nonzero()[0]
    lengths = words.stops.take(firsts) - words.starts.take(firsts)
    keys = words.fingerprints
    numbers = known.find(concatenated(keys.take(firsts), lengths, keys.take(firsts + 1)))
    firsts, numbers = firsts[numbers >= 0], numbers[numbers >= 0]

    # Words are numbered commonest first, and -1, read as unsigned, is the rarest of all.
    rarer = np.maximum(*(terms[0].view(np.uint32).take(half) for half in (firsts, firsts + 1)))
    kinds = np.minimum(*(words.kinds.take(words.starts.take(half)) for half in (firsts, firsts + 1)))
    likely = (numbers < rarer) & (kinds >= Kind.LATIN)
    texts = words.edges.searchsorted(firsts) - 1
    likely &= (np.bincount(texts[likely], minlength=len(sizes)) >= least).take(texts)
    return Guesses(firsts[likely], firsts[likely] + 1, numbers[likely])
