"""Gives each language's common words a vector, all in one space, from the sources in LEXICON.md.

Vectors trained on one language (spaCy's) tell topics apart best, so they lead where their licence allows.
Three multilingual models stand in elsewhere, and say how to rotate each language onto English.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from tokenizers import Tokenizer

from newsclf.core.arrays import Floats
from newsclf.terms.lexicon import DIMENSIONS

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABSE, XLM_R = "sentence-transformers/LaBSE", "FacebookAI/xlm-roberta-base"

_WORDS_TO_FIT = 25_000
_SOURCE_WEIGHTS = (0.7, 0.7, 0.5)
_SHARED_WEIGHT = 0.25
_STAND_IN_LENGTH = 0.6


@dataclass(frozen=True)
class Language:
    code: str
    words: int
    encoded: int
    """How many of them the transformer reads, which is most of the build's time."""
    vectors: int
    """How many distinct vectors its terms share, which is most of the file's size."""
    spacy: str | None = None


@dataclass(frozen=True)
class WordVectors:
    spellings: list[str]
    frequencies: Floats
    vectors: Floats


class Sources:
    """`spacy` is a folder with spaCy's models somewhere in it. Slow steps are kept in `cache`."""

    def __init__(self, english: Language, spacy: Path, cache: Path) -> None:
        self._english, self._spacy, self._cache = english, spacy, cache

    def word_vectors(self, language: Language) -> WordVectors:
        path = self._cache / f"{language.code}-{language.words}-aligned.npz"
        if not path.exists():
            found = self._aligned(language)
            np.savez(path, found.spellings, found.frequencies, found.vectors.astype(np.float16))
        spellings, frequencies, vectors = np.load(path).values()
        return WordVectors(spellings.tolist(), frequencies, vectors.astype(np.float32))

    def _aligned(self, language: Language) -> WordVectors:
        words = wordfreq.top_n_list(language.code, language.words)
        multilingual = self._multilingual(language, words)
        shared = unit(np.hstack(multilingual) @ self._to_english)
        if language.spacy:
            own, spellings = self._monolingual(language.spacy, words)
        else:
            weighted = zip(multilingual, _SOURCE_WEIGHTS, strict=True)
            own = _principal(np.hstack([_principal(part, 0.5, 300) * weight for part, weight in weighted]), 0)
            spellings = [[word] for word in words]
        rotation = orthogonal_procrustes(own[:_WORDS_TO_FIT], shared[:_WORDS_TO_FIT])[0]
        vectors = unit(own @ rotation + _SHARED_WEIGHT * shared)
        vectors[~own.any(axis=1)] *= _STAND_IN_LENGTH
        origins = np.arange(len(words)).repeat(list(map(len, spellings)))
        frequencies = np.array(list(map(wordfreq.get_frequency_dict(language.code).get, words)))
        return WordVectors(
            [one for some in spellings for one in some], frequencies[origins], vectors[origins]
        )

    @cached_property
    def _to_english(self) -> Floats:
        """A ridge regression from the multilingual models to the English vectors. It suits any language."""
        assert self._english.spacy
        words = wordfreq.top_n_list("en", self._english.encoded)
        inputs = np.hstack(self._multilingual(self._english, words))[:_WORDS_TO_FIT]
        outputs = self._monolingual(self._english.spacy, words)[0][:_WORDS_TO_FIT]
        gram = inputs.T @ inputs
        return np.linalg.solve(
            gram + np.eye(len(gram), dtype=gram.dtype) * gram.diagonal().mean(), inputs.T @ outputs
        )

    def _multilingual(self, language: Language, words: list[str]) -> list[Floats]:
        path = self._cache / f"{language.code}-{language.encoded}-encoded.npy"
        if not path.exists():
            np.save(path, _encoded(words[: language.encoded]))
        encoded = np.load(path).astype(np.float32)
        encoded = np.pad(encoded, [(0, len(words) - len(encoded)), (0, 0)])
        return [_centred(encoded), _centred(_embedded(LABSE, words)), _centred(_embedded(XLM_R, words))]

    def _monolingual(self, model: str, words: list[str]) -> tuple[Floats, list[list[str]]]:
        """Give the vectors, and each word's spellings: wordfreq has "fussball" for "Fußball" too."""
        from spacy.vocab import Vocab

        vocab = Vocab().from_disk(next(self._spacy.rglob(f"{model}-*/vocab")))
        table = vocab.vectors
        if table.mode == "floret":  # made of pieces, so it has every word
            return _principal(_centred(table.get_batch(words)), 0.25), [[word] for word in words]
        forms = defaultdict(list)
        for key in table.key2row:  # commonest first
            forms[vocab.strings[key].casefold()].append(vocab.strings[key])
        rows = table.find(keys=[(forms[word] or [word])[0] for word in words])
        spellings = [sorted({word, *(form.lower() for form in forms[word])}) for word in words]
        return _principal(_centred(table.data[rows] * (rows >= 0)[:, None]), 0.25), spellings


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _centred(vectors: Floats) -> Floats:
    """A word that a source lacks stays zero."""
    vectors, known = unit(vectors), vectors.any(axis=1)
    vectors[known] -= vectors[:_WORDS_TO_FIT][known[:_WORDS_TO_FIT]].mean(axis=0)
    return unit(vectors)


def _principal(vectors: Floats, whitening: float, dimensions: int = DIMENSIONS) -> Floats:
    """Keep the main directions, and damp the strongest, which tell of grammar more than of topic."""
    variances, directions = np.linalg.eigh(vectors[:_WORDS_TO_FIT].T @ vectors[:_WORDS_TO_FIT])
    return unit(vectors @ (directions[:, -dimensions:] * variances[-dimensions:] ** -whitening))


def _embedded(model: str, words: list[str]) -> Floats:
    """Add up the model's input embeddings of each word's pieces, in whichever case has the fewest."""
    tokenizer, table = _embeddings(model)
    lower, upper = (
        [
            [number for number, piece in zip(found.ids, found.tokens, strict=True) if piece != "▁"]
            for found in tokenizer.encode_batch(cased, add_special_tokens=False)
        ]
        for cased in (words, [word.capitalize() for word in words])
    )
    pieces = [a + b if len(a) == len(b) else min(a, b, key=len) for a, b in zip(lower, upper, strict=True)]
    columns, bounds = np.concatenate(pieces).astype(int), np.cumsum([0, *map(len, pieces)])
    return (
        sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(words), len(table)))
        @ table
    )


@cache
def _embeddings(model: str) -> tuple[Tokenizer, Floats]:
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.no_padding()
    with safe_open(hf_hub_download(model, "model.safetensors"), "np") as file:
        table = file.get_tensor(next(name for name in file.keys() if "word_embeddings" in name))  # noqa: SIM118
    table -= table.mean(axis=0)
    return tokenizer, table


def _encoded(words: list[str]) -> Floats:
    """Pass each word alone through the transformer: in 8 bits, and in batches of one length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    quantization = torch.ao.quantization
    layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
    model = quantization.quantize_dynamic(AutoModel.from_pretrained(ENCODER).eval(), layers)
    pieces = AutoTokenizer.from_pretrained(ENCODER)(words)["input_ids"]
    lengths = np.array(list(map(len, pieces)))
    vectors = np.zeros((len(words), model.config.hidden_size), np.float16)
    with torch.inference_mode():
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.split(rows, range(128, len(rows), 128)):
                states = model(torch.tensor([pieces[row] for row in batch])).last_hidden_state
                vectors[batch] = states.mean(dim=1).numpy()
    return vectors
