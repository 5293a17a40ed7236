"""Finds corrections from releases 0.1 and 0.2, which kept no digests, by a near match.

A wrong match would cost a correction, so a name is never enough: the texts must agree too.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise

from newsclf.model.correction import Correction

_NEAR = 0.8

_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3000-\u9fff]+|\w")  # in scripts without spaces, each letter
_HOST = re.compile(r":(\S+\.\S+)")
_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]*$")


class _Reading:
    """What one release read in a document."""

    def __init__(self, document: Correction, whole_page: str = "") -> None:
        self.document, self._whole_page = document, whole_page
        self.path = [part for part in re.split(r"[/\\]", document.source) if part != "."] or [""]
        self.name = _MAILDIR_FLAGS.sub("", self.path[-1])
        self.title = "".join(_words(document.text.partition("\n")[0]))
        # Mail is renamed whenever it moves, and an item moves down its feed.
        self.group = self.title if document.marks else self.name.partition(":")[0]

    @cached_property
    def words(self) -> set[str]:
        return set(_words(self.document.text))

    @cached_property
    def bigrams(self) -> set[tuple[str, str]]:
        return set(pairwise(_words(self.document.text)))

    @cached_property
    def with_menus(self) -> set[tuple[str, str]]:
        return self.bigrams.union(pairwise(_words(self._whole_page)))


class NearMatches:
    def __init__(self, corrections: Iterable[Correction]) -> None:
        self._groups = defaultdict(list)
        for old in map(_Reading, corrections):
            self._groups[bool(old.document.marks), old.group].append(old)

    def key_of(self, document: Correction, whole_page: str, taken: Collection[str | None]) -> str | None:
        new, is_same = _Reading(document, whole_page), _is_same_message if document.marks else _is_same_file
        alike = self._groups.get((bool(document.marks), new.group), ())
        return next(
            (old.document.key for old in alike if old.document.key not in taken and is_same(old, new)), None
        )


def _is_same_message(old: _Reading, new: _Reading) -> bool:
    then, now = old.document, new.document
    if then.date not in ("", now.date) or not all(host in now.marks for host in _HOST.findall(then.marks)):
        return False
    # A reply holds the words of the message that it quotes, so that alone says nothing.
    is_placed = bool(then.date) or old.name == new.name != "-"
    return old.words == new.words or (is_placed and _is_within(old, new))


def _is_same_file(old: _Reading, new: _Reading) -> bool:
    if all(map(str.__eq__, reversed(old.path), reversed(new.path))) and (
        _is_within(old, new) or (_holds(new.bigrams, old.bigrams) and _holds(old.bigrams, new.bigrams))
    ):
        return True
    # A page may begin with its title, or with only the headline in that.
    short, long = sorted((old.title, new.title), key=len)
    has_title = short in long and 3 * len(short) > len(long)
    return has_title and (_holds(new.with_menus, old.bigrams) or _holds(old.bigrams, new.bigrams))


def _is_within(old: _Reading, new: _Reading) -> bool:
    """Whether one release only read more than the other."""
    return old.words <= new.words or new.words <= old.words


def _holds(whole: set[tuple[str, str]], part: set[tuple[str, str]]) -> bool:
    return len(whole & part) >= _NEAR * len(part) > 0


def _words(text: str) -> list[str]:
    """Their letters are sorted, as Arabic in a PDF was once read backwards."""
    return ["".join(sorted(word)) for word in _WORD.findall(text.casefold())]
