"""Undoes the disguises that show in the characters alone: letters of other alphabets, and s p a c i n g.

Array code finds the few places that may be disguised, so ordinary text pays next to nothing. Notation
that resembles a disguise, such as "5 μm", "A B C D" and "y = a*b*c*d", is left as it is.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Flags, Integers
from newsclf.terms.characters import CODE_POINTS, TWINS, Characters, code_points
from newsclf.terms.kinds import Kind
from newsclf.terms.runs import ranges, run_lengths, run_starts

_FOREIGN_MINORITY = 0.45
_IN_LISTS = code_points(",、/'")[:, None]  # "a,b,c,d" is no word

_NOWHERE: Integers = np.zeros(0, np.intp)

# Science uses only those Greek letters that can't be mistaken for Latin ones.
_SYMBOLS = code_points("αβγδεζηθικλμµνξπρστυφχψωϑϕϵΓΔΘΛΞΠΣΦΨΩ")
_LONGEST_SYMBOLIC_WORD = 5
_ONE_LETTER_WORDS = code_points("aeiouywzvàáåéèóôöøабвжзийкосуяіє")
_CONSONANTS = code_points("bcdfghjklmnpqrstvwxyz")
_OPERATORS = code_points("*+-×·^<>")
_NEAR = np.arange(-12, 13)[:, None]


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
        notation = _is_notation(characters, letters, boundaries)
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
    shown = np.sort(styles[middles[_may_spell_word(characters, gaps[middles], boundaries)]])
    return gaps[shown.take(shown.searchsorted(styles), mode="clip") == styles] if len(shown) else _NOWHERE


def _is_notation(characters: Characters, letters: Integers, boundaries: Integers) -> Flags:
    """Say which letters are in words such as "μm" and "TNFα", in texts that have no other mixed word."""
    kinds, written = characters.kinds.take(letters), characters.unnormalized(letters)
    firsts = (characters.kinds.take(letters - 1) < Kind.LATIN).nonzero()[0]
    lengths, starts = run_lengths(firsts, len(letters)), letters.take(firsts)
    after_small = (characters.kinds.take(letters - 1) == Kind.LATIN) & (np.roll(written, 1) >= ord("a"))
    is_inside = after_small & (characters.kinds.take(letters + 1) >= Kind.LATIN)  # as in "cαsh"
    symbols = np.add.reduceat(np.isin(written, _SYMBOLS) & ~is_inside, firsts, dtype=int)
    latin = np.add.reduceat(kinds == Kind.LATIN, firsts, dtype=int)
    is_symbolic = np.isin(symbols, (1, 2)) & (symbols + latin == lengths)
    is_symbolic &= lengths <= _LONGEST_SYMBOLIC_WORD
    is_disguise = (latin > 0) & (latin < lengths) & ~is_symbolic
    is_disguise[:-3] |= (starts[3:] - starts[:-3] == 6) & (lengths[3:] == 1) & (symbols[1:-2] > 0)  # c α s h
    texts = boundaries.searchsorted(starts)
    return np.asarray(is_symbolic & (np.bincount(texts, is_disguise).take(texts) == 0)).repeat(lengths)


def _may_spell_word(characters: Characters, gaps: Integers, boundaries: Integers) -> Flags:
    """Say whether the four lone letters around each gap are no list, formula or run of one-letter words."""
    codes, texts = characters.codes, boundaries.searchsorted(gaps)
    letters, signs = codes.take(gaps + np.array([[-3], [-1], [1], [3]])), codes.take(gaps)
    are_neighbours = np.ptp(letters, axis=0) < len(letters)  # in the alphabet
    are_words = np.isin(letters, _ONE_LETTER_WORDS).all(axis=0) & (signs == ord(" "))
    lack_vowel = np.isin(letters, _CONSONANTS).all(axis=0)
    nearby = codes.take((gaps + _NEAR).clip(boundaries.take(texts - 1), boundaries.take(texts)))
    in_equation = np.isin(signs, _OPERATORS) & (nearby == ord("=")).any(axis=0)
    are_initials = (signs == ord(".")) & (np.diff(letters, axis=0) != 1).any(axis=0)  # U.S.S.R. is a word
    is_ordinary = (are_neighbours | are_words | lack_vowel | in_equation) & ~are_initials
    return np.asarray(~is_ordinary | (characters.kinds.take(gaps - 1) == Kind.IDEOGRAPH))
