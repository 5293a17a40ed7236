"""Learns a vocabulary from documents, and gives their sparse term counts.

Python never runs once for each word of the corpus, only once for each distinct word.
"""

from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Fingerprints, Floats, Integers, Sparse
from newsclf.terms.fingerprints import distinct, fingerprints, fingerprints_of
from newsclf.terms.index import HashTable
from newsclf.terms.ngrams import pair_keys, pair_words, pieces
from newsclf.terms.runs import ranges, run_lengths, run_starts, sorted_distinct
from newsclf.terms.vocabulary import Vocabulary, unread_disguises
from newsclf.terms.words import EDGE, Words, batches, cut
from newsclf.terms.written import written_forms

_BATCH_CHARACTERS = 500_000
_WORDS_AT_ONCE = 150_000

# Rarer words only count the pieces that these have. Spelling theirs out too made no fewer errors.
_WORDS_THAT_ADD_PIECES = 12_000
_LEAST_WITH_PIECES = 0.05  # of the words

# More pairs than this made no fewer errors, and a larger table is slower to load and to search.
_PAIRS_FOR_ANY_CORPUS = 200_000
_WORDS_FOR_A_PAIR = 40


class Pieces(NamedTuple):
    names: list[str]
    counts: Sparse
    """Words × pieces. The documents' counts of pieces are a product, which is seldom worth making."""


@dataclass
class Corpus:
    """Documents as the numbers of their words, from which any of them can be counted."""

    vocabulary: Vocabulary
    """Of words and pairs."""

    pieces: Future[Pieces]
    """Spelling them keeps the interpreter busy, so it goes on beside the array work."""

    numbers: Integers
    """Each document's edge and words, and a last edge. One too rare for the vocabulary's limit is -1."""

    edges: Integers

    contents: Fingerprints
    """Equal for documents that have the same words."""

    copies: Fingerprints
    """Equal for documents that differ only in case, digits and spacing."""

    disguised: Floats
    """How many of each document's words are disguised even where all words are known."""

    def counts(self, rows: Integers) -> Sparse:
        """Give these documents × words and pairs."""
        parts = np.array_split(rows, self.words_in(rows) // _WORDS_AT_ONCE + 1)
        return sparse.vstack(list(map(self._count, parts)), format="csr")

    def words_in(self, rows: Integers) -> int:
        return int((self.edges[rows + 1] - self.edges[rows]).sum())

    def dropped_words(self) -> Integers:
        return np.diff(np.flatnonzero(self.numbers < 0).searchsorted(self.edges))

    def _count(self, rows: Integers) -> Sparse:
        lengths = self.edges[rows + 1] - self.edges[rows]
        numbers = np.append(self.numbers.take(ranges(self.edges[rows], lengths)), np.int32(0))
        return self.vocabulary.tally(numbers, np.append(0, lengths.cumsum())).matrix(len(self.vocabulary))


@dataclass
class _Batch:
    """What is kept of a batch's words, in far less memory."""

    numbers: Integers
    edges: Integers
    distinct: Fingerprints
    spellings: str
    contents: Fingerprints
    copies: Fingerprints
    disguised: Floats
    longer_words: int
    """Those of more than one character."""


def vectorize(
    texts: Sequence[str],
    marks: Sequence[str],
    most_terms: int,
    least_count: int,
    threads: Executor,
    with_pieces: bool = True,
) -> Corpus:
    """Find the words, and the pairs and pieces seen `least_count` times. Past a limit, the rarest go."""
    speller, parts = ThreadPoolExecutor(1), list[_Batch]()
    for part in threads.map(lambda run: _digest(texts[run], marks[run]), batches(texts, _BATCH_CHARACTERS)):
        if with_pieces and not parts and _needs_pieces([part]):
            speller.submit(import_module, "sklearn.feature_extraction.text")  # slow, so best begun early
        parts.append(part)
    finding_forms = threads.submit(written_forms, texts)
    words, numbers = _number_words(parts, most_terms * 2 // 3)
    most_pieces = most_terms // 2 if with_pieces and _needs_pieces(parts) else 0
    counting_pieces = speller.submit(_count_pieces, words, most_pieces, least_count)
    speller.shutdown(wait=False)
    useful_pairs = max(_PAIRS_FOR_ANY_CORPUS, len(numbers) // _WORDS_FOR_A_PAIR)
    pairs = _common_pairs(numbers, min(useful_pairs, most_terms - len(words)), least_count)
    return Corpus(
        Vocabulary(words, pairs, [], finding_forms.result()),
        counting_pieces,
        numbers,
        np.concatenate([[0], *(np.diff(part.edges) for part in parts)]).cumsum(),
        np.concatenate([part.contents for part in parts]),
        np.concatenate([part.copies for part in parts]),
        np.concatenate([part.disguised for part in parts]),
    )


def _digest(texts: Sequence[str], marks: Sequence[str]) -> _Batch:
    words = cut(texts, marks)
    keys = sorted_distinct(words.fingerprints)
    numbers = HashTable(keys).find(words.fingerprints)
    examples = np.empty(len(keys), np.intp)
    examples[numbers] = np.arange(len(numbers))
    contents = fingerprints(
        words.fingerprints ^ (words.fingerprints >> 29), words.edges[:-1], words.edges[1:]
    )
    spellings, disguised = " ".join(words.spellings(examples)), unread_disguises(words, numbers)
    longer_words = int(np.count_nonzero(words.stops - words.starts > 1))
    narrow = numbers.astype(np.min_scalar_type(len(keys)))
    return _Batch(narrow, words.edges, keys, spellings, contents, _copies(words), disguised, longer_words)


def _needs_pieces(parts: list[_Batch]) -> bool:
    """Chinese and Japanese have hardly a word with pieces. They would spare one error in a hundred."""
    return sum(part.longer_words - _LEAST_WITH_PIECES * len(part.numbers) for part in parts) > 0


def _copies(words: Words) -> Fingerprints:
    codes, gaps = words.codes, words.starts.take(words.edges)
    matters = (codes > ord("9")) | ((codes > ord(" ")) & (codes < ord("0")))
    matters[words.in_marks] = False  # the same mail to two people differs in its headers
    kept = matters.nonzero()[0]
    bounds = kept.searchsorted(gaps)
    return fingerprints(codes.take(kept), bounds[:-1], bounds[1:])


def _number_words(parts: list[_Batch], most: int) -> tuple[list[str], Integers]:
    """List the words, commonest first so that their weights share the cache, and number the corpus."""
    keys = np.concatenate([part.distinct for part in parts])
    examples, numbers = distinct(keys)
    counts = np.bincount(numbers, np.concatenate([np.bincount(part.numbers) for part in parts]))
    counts[keys.take(examples) == fingerprints_of([EDGE])] = np.inf
    chosen = np.argsort(-counts, kind="stable")[:most]
    ranks = np.full(len(counts), -1, np.int32)
    ranks[chosen] = np.arange(len(chosen))

    is_example = np.zeros(len(keys), np.bool_)
    is_example[examples.take(chosen)] = True
    words = np.empty(len(chosen), object)
    corpus = np.zeros(sum(len(part.numbers) - 1 for part in parts) + 1, np.int32)
    start = written = 0
    for part in parts:
        span = slice(start, start := start + len(part.distinct))
        renumbered, wanted = ranks.take(numbers[span]), is_example[span]
        words[renumbered[wanted]] = np.array(part.spellings.split(" "), object)[wanted]
        corpus[written : (written := written + len(part.numbers) - 1)] = renumbered.take(part.numbers[:-1])
    return list(words), corpus


def _common_pairs(numbers: Integers, most: int, least_count: int) -> Integers:
    keys = pair_keys(numbers[:-1], numbers[1:]).view(np.int64)
    keys.sort()
    keys = keys[keys.searchsorted(0) :]  # a pair with a dropped word is negative
    firsts = run_starts(keys)
    return pair_words(keys.take(firsts.take(_commonest(run_lengths(firsts, len(keys)), most, least_count))))


def _count_pieces(words: list[str], most: int, least_count: int) -> Pieces:
    common, rare = words[:_WORDS_THAT_ADD_PIECES], words[_WORDS_THAT_ADD_PIECES:]
    if not most or not any(map(pieces, common)):  # CountVectorizer refuses an empty vocabulary
        return Pieces([], sparse.csr_array(np.zeros((len(words), 0), np.float32)))
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(analyzer=pieces, dtype=np.float32)
    of_common = sparse.csr_array(vectorizer.fit_transform(common))
    names = vectorizer.get_feature_names_out()
    known = Vocabulary([EDGE], np.zeros((0, 2), np.int32), names.tolist() if rare else [])
    counts = sparse.vstack([of_common, known.pieces_of(rare).matrix(len(names))], format="csr")
    chosen = _commonest(np.bincount(counts.indices), most, least_count)
    return Pieces(names[chosen].tolist(), counts[:, chosen])


def _commonest(counts: Integers, most: int, least_count: int) -> Integers:
    chosen = np.flatnonzero(counts >= least_count)
    if len(chosen) > most:
        chosen = np.sort(chosen[np.argsort(-counts[chosen], kind="stable")[:most]])
    return chosen
