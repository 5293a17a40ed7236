"""Finds how people write the words that folding changes, so that a model can show its terms that way."""

from collections.abc import Sequence

import numpy as np

from newsclf.terms.characters import code_points
from newsclf.terms.fingerprints import distinct, fingerprints
from newsclf.terms.words import cut

_SAMPLE_CHARACTERS = 500_000


def written_forms(texts: Sequence[str]) -> list[str]:
    """Give each such word and then its commonest spelling, in an even sample of the texts."""
    step = sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1
    sample = [text[:_SAMPLE_CHARACTERS] for text in texts[::step]]
    if all(map(str.isascii, sample)):
        return []
    words = cut(sample)
    starts, stops = words.written_spans()
    lowered = words.written.replace("İ", "i").lower()  # which keeps every character's place
    examples, numbers = distinct(fingerprints(code_points(lowered), starts, stops))
    examples = examples[np.argsort(-np.bincount(numbers), kind="stable")]
    examples = examples[np.unique(words.fingerprints[examples], return_index=True)[1]]
    forms = []
    for word, start, stop in zip(
        words.spellings(examples), starts[examples].tolist(), stops[examples].tolist(), strict=True
    ):
        written = lowered[start:stop]
        if written != word and word.isalpha() and written[-1].isalpha() and written.split() == [written]:
            forms += [word, written]
    return forms
