"""Undoes the disguises that show in the characters alone: letters of other alphabets, and s p a c i n g.

Array code finds the few places that may be disguised, so ordinary text pays next to nothing.
"""

from functools import cache

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.characters import CODE_POINTS, TWINS, Characters, code_points, folded
from newsclf.terms.kinds import Kind

_FOREIGN_MINORITY = 0.45
_LEAST_SPACED = 4
_IN_LISTS = code_points(",、/'")  # "a,b,c,d" is no word

_NOWHERE: Integers = np.zeros(0, np.intp)


def alphabet_changes(kinds: Integers) -> Integers:
    """Give the places of the letters that a letter of another alphabet follows."""
    if kinds.max() <= Kind.LATIN:
        return _NOWHERE
    return ((kinds[:-1] != kinds[1:]) & (np.minimum(kinds[:-1], kinds[1:]) >= Kind.LATIN)).nonzero()[0]


def unmix_alphabets(characters: Characters) -> None:
    """Write each word in one alphabet, where look-alike letters allow."""
    kinds = characters.kinds
    if kinds.max() <= Kind.LATIN:
        return
    # A text is suspect if it changes alphabet within a word, or has some foreign letters among others.
    edges = (kinds == Kind.EDGE).nonzero()[0]
    lengths, foreign = np.diff(edges), np.add.reduceat(kinds > Kind.LATIN, edges[:-1], dtype=np.int32)
    suspect = (foreign > 0) & (foreign < _FOREIGN_MINORITY * lengths)
    suspect[edges.searchsorted(alphabet_changes(kinds)) - 1] = True
    letters = (suspect.repeat(lengths) & (kinds[:-1] >= Kind.LATIN)).nonzero()[0]
    if not len(letters):
        return
    firsts = (kinds.take(letters - 1) < Kind.LATIN).nonzero()[0]
    codes, own = characters.codes.take(letters), kinds.take(letters) - Kind.LATIN
    texts = edges.searchsorted(letters.take(firsts))
    chosen = _choose_alphabets(codes, own, firsts, texts).repeat(np.diff(firsts, append=len(letters)))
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


def join_spaced_letters(characters: Characters) -> tuple[Characters, Integers]:
    """Close up "f r e e" and "兼*职*日*结". Give the characters, and the places of those that were joined."""
    codes, kinds = characters.codes, characters.kinds
    solid = (kinds >= Kind.IDEOGRAPH) & (codes != ord("_"))
    lone = solid[1:-1] > (solid[:-2] | solid[2:])
    links = lone[:-2] & lone[2:]
    if not np.count_nonzero(links[:-4] & links[2:-2] & links[4:]):
        return characters, _NOWHERE

    # A gap is one character between two lone letters. A chain is gaps that are alike, with no break.
    gaps = links.nonzero()[0] + 2
    before, after = kinds.take(gaps - 1), kinds.take(gaps + 1)
    between_letters = (before == after) & ((before >= Kind.LATIN) | (before == Kind.IDEOGRAPH))
    is_filler = (kinds.take(gaps) != Kind.EDGE) & (kinds.take(gaps) != Kind.BEFORE_MARKS)
    gaps = gaps[between_letters & is_filler & ~np.isin(folded(codes.take(gaps)), _IN_LISTS)]
    texts = (kinds == Kind.EDGE).nonzero()[0].searchsorted(gaps)
    styles = texts << 21 | codes.take(gaps)
    chains = ((np.diff(gaps, prepend=0) != 2) | (np.diff(styles, prepend=0) != 0)).cumsum()
    is_long = np.bincount(chains).take(chains) >= _LEAST_SPACED - 1

    # One long chain shows how its text is spaced, so that "t o" is closed up too.
    gaps = gaps[np.isin(styles, styles[is_long])]
    if not len(gaps):
        return characters, _NOWHERE
    return characters.take(np.delete(np.arange(len(codes)), gaps)), gaps - np.arange(len(gaps))
