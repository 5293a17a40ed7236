"""Undoes the disguises that show in the characters alone: letters of other alphabets, and s p a c i n g.

Array code finds the few places that may be disguised, so ordinary text pays next to nothing.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.characters import CODE_POINTS, TWINS, Characters, code_points
from newsclf.terms.kinds import Kind
from newsclf.terms.notation import is_notation, may_spell_word
from newsclf.terms.runs import ranges, run_lengths, run_starts

_FOREIGN_MINORITY = 0.45
_IN_LISTS = code_points(",、/'")[:, None]  # "a,b,c,d" is no word

_NOWHERE: Integers = np.zeros(0, np.intp)


class Moves(NamedTuple):
    """Where letters were closed up: the places that changed, and where what is there now had stood."""

    places: Integers
    origins: Integers
    joined: Integers
    """The places of the letters that were joined to the one before."""


def alphabet_changes(kinds: Integers) -> Integers:
    """Give the places of the letters that a letter of another alphabet follows."""
    if kinds.max() <= Kind.LATIN:
        return _NOWHERE
    return np.flatnonzero((kinds[:-1] != kinds[1:]) & (np.minimum(kinds[:-1], kinds[1:]) >= Kind.LATIN))


def unmix_alphabets(characters: Characters) -> None:
    """Write each word in one alphabet, where look-alike letters allow."""
    kinds = characters.kinds
    if kinds.max() <= Kind.LATIN:
        return
    # A text is suspect if it changes alphabet within a word, or has some foreign letters among others.
    boundaries = (kinds == Kind.BOUNDARY).nonzero()[0]
    lengths, foreign = (
        np.diff(boundaries),
        np.add.reduceat(kinds > Kind.LATIN, boundaries[:-1], dtype=np.int32),
    )
    suspect = (foreign > 0) & (foreign < _FOREIGN_MINORITY * lengths)
    suspect[boundaries.searchsorted(alphabet_changes(kinds)) - 1] = True
    letters = ranges(boundaries[:-1][suspect], lengths[suspect])
    letters = letters[kinds.take(letters) >= Kind.LATIN]
    if np.count_nonzero(kinds.take(letters) == Kind.GREEK):
        notation = is_notation(characters, letters, boundaries)
        kinds[letters[notation]] = Kind.LETTER  # of no alphabet, so they are neither respelt nor suspected
        letters = letters[~notation]
    if not len(letters):
        return
    firsts = (kinds.take(letters - 1) < Kind.LATIN).nonzero()[0]
    codes, own = characters.unnormalized(letters), kinds.take(letters) - Kind.LATIN
    texts = boundaries.searchsorted(letters.take(firsts))
    chosen = _choose_alphabets(codes, own, firsts, texts).repeat(run_lengths(firsts, len(letters)))
    changed = ((chosen != own) & (chosen < len(TWINS))).nonzero()[0]
    characters.put(letters[changed], _twins()[0][chosen[changed], codes[changed]])


def _choose_alphabets(codes: Integers, own: Integers, firsts: Integers, texts: Integers) -> Integers:
    """Give the alphabet to write each word in, or `len(TWINS)` to leave it. Sets of alphabets are bits.

    A word that could be in several is taken to be in that of most of its text's unmistakable words. But one
    that is all in one alphabet stays so, if the text has any such word in that alphabet.
    """
    present = np.bitwise_and.reduceat(1 << own, firsts)
    possible = np.bitwise_and.reduceat(1 << own | _twins()[1].take(codes), firsts)
    bits = 1 << np.arange(len(TWINS) + 1)[:, None]
    votes = np.array([np.bincount(texts, possible == bit).take(texts) for bit in bits])
    is_settled = (possible == 0) | (votes * (present == bits)).any(axis=0)
    return np.where(is_settled, len(TWINS), ((votes + 1) * (possible & bits > 0)).argmax(axis=0))


@cache
def _twins() -> tuple[Integers, Integers]:
    """Give alphabets × characters: the twin, or 0. And for each character, the alphabets where it has one."""
    twins, alphabets = np.zeros((len(TWINS), CODE_POINTS), np.int32), np.zeros(CODE_POINTS, np.uint8)
    for alphabet, (letters, passed_for) in enumerate(TWINS):
        twins[alphabet, code_points(letters)] = code_points(passed_for)
        alphabets[code_points(letters)] |= 1 << alphabet
    return twins, alphabets


def join_spaced_letters(characters: Characters) -> Moves:
    """Close up "f r e e" and "兼*职*日*结". Spaces fill the room left, so nothing else moves."""
    gaps = _gaps_between_letters(characters)
    if not len(gaps):
        return Moves(gaps, gaps, gaps)
    firsts = run_starts(gaps - 2 * np.arange(len(gaps)))
    lengths = run_lengths(firsts, len(gaps))
    joined = ranges(gaps.take(firsts), lengths)
    freed, ends = joined + lengths.repeat(lengths), (gaps.take(firsts) + 2 * lengths).repeat(lengths)
    characters.put(joined, characters.codes.take(gaps + 1))
    characters.kinds[freed] = Kind.SPACE
    return Moves(np.append(joined, freed), np.append(gaps + 1, ends), joined)


def _gaps_between_letters(characters: Characters) -> Integers:
    """A gap is one character between two lone letters. A chain is gaps that are alike, with no break."""
    codes, kinds = characters.codes, characters.kinds
    solid = (kinds >= Kind.IDEOGRAPH) & (codes != ord("_"))
    lone = solid[1:-1] > (solid[:-2] | solid[2:])
    links = lone[:-2] & lone[2:]
    chains = (links[:-4] & links[4:]).nonzero()[0] + 3
    if not len(chains := chains[kinds.take(chains) != Kind.DIGIT]):
        return _NOWHERE
    boundaries = (kinds == Kind.BOUNDARY).nonzero()[0]
    texts = boundaries.searchsorted(chains) - 1
    texts = texts.take(run_starts(texts))
    gaps = links.nonzero()[0] + 2
    firsts, ends = gaps.searchsorted([boundaries.take(texts), boundaries.take(texts + 1)])
    gaps = gaps.take(ranges(firsts, ends - firsts))
    before, within, after = kinds.take(gaps - 1), kinds.take(gaps), kinds.take(gaps + 1)
    is_gap = (before == after) & ((before >= Kind.DIGIT) | (before == Kind.IDEOGRAPH))
    is_gap &= (within != Kind.BOUNDARY) & (within != Kind.BEFORE_MARKS)
    gaps = gaps[is_gap & (codes.take(gaps) != _IN_LISTS).all(axis=0)]
    styles = boundaries.searchsorted(gaps) << 21 | codes.take(gaps)
    follows = (gaps[1:] - gaps[:-1] == 2) & (styles[1:] == styles[:-1])
    middles = (follows[:-1] & follows[1:] & (kinds.take(gaps[2:] + 1) != Kind.DIGIT)).nonzero()[0] + 1

    # One chain of four letters shows how its text is spaced, so that "t o" and "2 5" are closed up too.
    shown = np.sort(styles[middles[may_spell_word(characters, gaps[middles], boundaries)]])
    return gaps[shown.take(shown.searchsorted(styles), mode="clip") == styles] if len(shown) else _NOWHERE
