"""Short forms of long names, for where a picture has little room."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells

from newsclf.core.wording import visible

_LONGEST_WORD = 14  # cells


def shortened(names: Iterable[str], room: int) -> dict[str, str]:
    """The words that most names share go first. One that tells two names apart stays, even with no room."""
    split = {name: _words(visible(name)) for name in names}
    uses = Counter(word for words in split.values() for word in set(words))
    next_words = defaultdict(set)
    for words in split.values():
        for at, word in enumerate([*words, ""]):
            next_words[words[:at]].add(word)

    def short(words: tuple[str, ...]) -> str:
        kept, text = list(words), "".join(words)
        spare = [at for at in range(len(words)) if len(next_words[words[:at]]) == 1]
        spare.sort(key=lambda at: uses[words[at]])
        while spare and cell_len(text) > room:
            kept[spare.pop()] = "…"
            while spare and uses[words[spare[-1]]] == len(split) > 1:  # what all share goes at once
                kept[spare.pop()] = "…"
            text = re.sub(" ?…+", "…", "".join(kept))
        return text

    return {name: short(words) for name, words in split.items()}


def _words(name: str) -> tuple[str, ...]:
    """Each keeps the space or mark after it. Text with no spaces is cut into lengths."""
    words = re.split(r"(?<=\s)(?=\S)|(?<=[/_.:-])(?=\w)", name)
    return tuple(part for word in words for part in chop_cells(word, _LONGEST_WORD))
