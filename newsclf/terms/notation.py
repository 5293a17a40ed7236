"""Tells ordinary text from the disguises that it resembles: "5 μm", "A B C D" and "y = a*b*c*d"."""

import numpy as np

from newsclf.core.arrays import Flags, Integers
from newsclf.terms.characters import Characters, code_points
from newsclf.terms.kinds import Kind
from newsclf.terms.runs import run_lengths

# Science uses only those Greek letters that can't be mistaken for Latin ones.
_SYMBOLS = code_points("αβγδεζηθικλμµνξπρστυφχψωϑϕϵΓΔΘΛΞΠΣΦΨΩ")
_LONGEST_SYMBOLIC_WORD = 5
_ONE_LETTER_WORDS = code_points("aeiouywzvàáåéèóôöøабвжзийкосуяіє")
_CONSONANTS = code_points("bcdfghjklmnpqrstvwxyz")
_OPERATORS = code_points("*+-×·^<>")
_NEAR = np.arange(-12, 13)[:, None]


def is_notation(characters: Characters, letters: Integers, boundaries: Integers) -> Flags:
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


def may_spell_word(characters: Characters, gaps: Integers, boundaries: Integers) -> Flags:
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
