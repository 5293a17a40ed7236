"""Finds how people write the words that normalization changes, so that terms can be shown that way."""

from collections.abc import Sequence

import numpy as np

from newsclf.terms.characters import code_points
from newsclf.terms.hashing import distinct, hash_spans
from newsclf.terms.tokenizer import tokenize

_SAMPLE_CHARACTERS = 500_000


def written_forms(texts: Sequence[str]) -> list[str]:
    """Give each such word and then its commonest spelling, in an even sample of the texts."""
    step = sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1
    sample = [text[:_SAMPLE_CHARACTERS] for text in texts[::step]]
    if all(map(str.isascii, sample)):
        return []
    tokens = tokenize(sample)
    starts, stops = tokens.written_spans()
    lowered = tokens.written.replace("İ", "i").lower()  # which keeps every character's place
    examples, ids = distinct(hash_spans(code_points(lowered), starts, stops))
    examples = examples[np.argsort(-np.bincount(ids), kind="stable")]
    examples = examples[np.unique(tokens.hashes[examples], return_index=True)[1]]
    forms = []
    for word, start, stop in zip(
        tokens.spellings(examples), starts[examples].tolist(), stops[examples].tolist(), strict=True
    ):
        written = lowered[start:stop]
        if written != word and word.isalpha() and written[-1].isalpha() and written.split() == [written]:
            forms += [word, written]
    return forms
