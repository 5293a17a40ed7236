"""Undoes the disguises that show in the characters alone: letters of other alphabets, and s p a c i n g.

Array code finds the few places that may be disguised, so ordinary text pays next to nothing.
"""

from collections import Counter
from functools import cache

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.characters import TWINS, Characters, code_points, folded, kind_of, spell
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
    edges = (kinds == Kind.EDGE).nonzero()[0]
    starts, stops = edges[:-1], edges[1:]
    # A text is suspect if it changes alphabet within a word, or has a few foreign letters among Latin ones.
    foreign = np.add.reduceat(kinds > Kind.LATIN, starts, dtype=np.int32)
    suspect = (foreign > 0) & (foreign < _FOREIGN_MINORITY * (stops - starts))
    suspect[starts.searchsorted(alphabet_changes(kinds), "right") - 1] = True
    for text in map(slice, starts[suspect].tolist(), stops[suspect].tolist()):
        letters = np.where(kinds[text] >= Kind.LATIN, characters.codes[text], ord(" "))
        unmixed = code_points(" ".join(_unmixed(spell(letters).split(" "))))
        changed = (unmixed != letters).nonzero()[0]
        characters.put(text.start + changed, unmixed.take(changed))


def _unmixed(words: list[str]) -> list[str]:
    """A word that could be in several alphabets is taken to be in that of the text's unmistakable words."""
    readings = {word: _readings(word) for word in set(words) if word}
    votes = Counter(next(iter(possible)) for possible in readings.values() if len(possible) == 1)
    chosen = {}
    for word, possible in readings.items():
        is_at_home = any(votes[alphabet] for alphabet, reading in possible.items() if reading == word)
        if possible and not is_at_home:
            chosen[word] = possible[max(possible, key=lambda alphabet: votes[alphabet])]
    return [chosen.get(word, word) for word in words]


def _readings(word: str) -> dict[int, str]:
    """Spell the word in each alphabet that has all its letters, or twins of them."""
    spellings = [word.translate(twins) for twins in _twins()] + [word]
    return {kinds.pop(): one for one in spellings if len(kinds := set(map(kind_of, one))) == 1}


@cache
def _twins() -> list[dict[int, int]]:
    return [str.maketrans(letters, twins) for letters, twins in TWINS]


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
