"""The array code that tokenizes and counts, against plain Python and a plain CountVectorizer."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from newsclf.terms.csr import CSR
from newsclf.terms.index import Index
from newsclf.terms.tokenizer import tokenize
from newsclf.terms.vectorizer import vectorize
from newsclf.training.plain import analyzer

texts = st.lists(
    st.text(st.sampled_from("abAB 09é:.\n中文ไ😀\0аß…\u200d") | st.characters(), max_size=40),
    min_size=1,
    max_size=8,
)


def char_ngrams(word):
    """What docs/terms.md says they are."""
    if not 2 <= len(word) <= 24 or ":" in word:
        return []
    padded = f"<{re.sub('[0-9]', '0', word)}>"
    return [padded[:2], padded[:3], padded[-3:], *(padded[at : at + 5] for at in range(len(padded) - 4))]


def words_of(text, marks=()):
    tokens = tokenize([text], marks)
    return tokens.spellings(np.arange(1, len(tokens.starts) - 1))


def vectorized(documents, marks=()):
    with ThreadPoolExecutor(2) as threads:
        return vectorize(documents, marks, threads, 10**6)


def assert_same_counts(ours, names, vectorizer, documents):
    theirs = vectorizer.fit_transform(documents)
    assert sorted(names) == sorted(vectorizer.vocabulary_)
    assert (ours != theirs[:, [vectorizer.vocabulary_[name] for name in names]]).nnz == 0


def check_against_count_vectorizer(documents, marks=()):
    corpus = vectorized(documents, marks)
    vocabulary, counts = corpus.vocabulary, corpus.counts(np.arange(len(documents)))
    bigrams = [" ".join(vocabulary.words.take(bigram)) for bigram in vocabulary.bigrams]
    assert (counts[:, [0]].toarray() == 1).all()  # the boundary, which the textbook has as its bias
    pairs = zip(documents, marks or [""] * len(documents), strict=True)
    assert_same_counts(
        counts[:, 1:], vocabulary.words[1:] + bigrams, CountVectorizer(analyzer=analyzer), pairs
    )
    spelling = CountVectorizer(analyzer=char_ngrams)
    assert_same_counts(corpus.char_ngrams, vocabulary.char_ngrams, spelling, vocabulary.words)


def test_counts_equal_those_of_a_plain_count_vectorizer_on_whole_documents():
    files = sorted(ROOT.glob("corpora/s*/*.tsv"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    some = lines[:: len(lines) // 1000]  # so few that every bigram is kept
    check_against_count_vectorizer(
        some + [" ".join(some)] * (1_500_000 // len(" ".join(some)))
    )  # two batches


@given(texts)
@example([""])
def test_counts_equal_those_of_a_plain_count_vectorizer_on_any_text(documents):
    enough_for_char_ngrams = "long words " * (sum(map(len, documents)) + 1)
    check_against_count_vectorizer([*documents, enough_for_char_ngrams])
    marks = ["from:a.example tag:b"] + [""] * len(documents)
    check_against_count_vectorizer([*documents, enough_for_char_ngrams], marks)


@given(texts, texts)
def test_scoring_finds_the_char_ngrams_that_training_would(known, others):
    vocabulary = vectorized([*known, "long words " * 100]).vocabulary
    words = words_of(" ".join(others + known))
    counts = vocabulary.char_ngrams_of(words)
    for word, (start, stop) in zip(words, pairwise(counts.indptr), strict=True):
        found = zip(
            vocabulary.char_ngrams.take(counts.indices[start:stop]), counts.data[start:stop], strict=True
        )
        assert dict(found) == Counter(ngram for ngram in char_ngrams(word) if ngram in vocabulary.char_ngrams)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP, ok?", ["don", "'", "t", "stop", ",", "ok", "?"]),
        ("奥运会2028年", ["奥", "运", "会", "2028", "年"]),
        ("ＷＩＮ　１００", ["win", "100"]),
        ("क्रिकेट मैच", ["क्रिकेट", "मैच"]),
        ("كُرَة القدم ٣", ["کره", "القدم", "3"]),
        ("İstanbul ΟΔΟΣ οδος", ["istanbul", "οδοσ", "οδοσ"]),
        ("goal⚽️😀𠮷x", ["goal", "⚽", "😀", "𠮷", "x"]),
        ("ฟุตบอล ดี", ["ฟุต", "ตบ", "บอ", "อล", "ดี"]),
        ("snake_case a,b,c,d", ["snake_case", "a", ",", "b", ",", "c", ",", "d"]),
        ("축구 경기", ["축구", "경기"]),
        ("a\0b\u2028c\ufeff\ud800", ["a", "b", "c"]),
    ],
)
def test_words(text, words):
    assert words_of(text) == words


def test_marks_stay_whole_and_have_no_char_ngrams():
    assert words_of("a.b", ["from:Example.com subject:免费"]) == [
        "a",
        ".",
        "b",
        "from:example.com",
        "subject:免费",
    ]
    assert set(vectorized(["word"], ["from:example.com"]).vocabulary.char_ngrams) == set(char_ngrams("word"))


def test_a_number_has_its_shape_as_char_ngrams():
    one, other, shorter = (set(vectorized([text]).vocabulary.char_ngrams) for text in ("0871", "9990", "99"))
    assert one == other != shorter


@given(st.sets(st.integers(0, 2**64 - 1), max_size=300), st.lists(st.integers(0, 2**64 - 1), max_size=50))
def test_an_index_finds_what_a_dict_would(keys, others):
    places = {key: place for place, key in enumerate(keys)}
    wanted = [*keys, *others]
    found = Index.of(np.array(list(keys), np.uint64)).find(np.array(wanted, np.uint64))
    assert found.tolist() == [places.get(key, -1) for key in wanted]


@pytest.mark.parametrize("count", [0, 1, 200, 50_000])
def test_an_index_tells_many_keys_from_those_that_differ_in_one_bit(count):
    chance = np.random.default_rng(count)
    pairs = chance.integers(0, 400, (2, count), np.uint64)
    keys = chance.permutation(np.unique(pairs[0] << 32 | pairs[1]))
    flipped = keys ^ (1 << chance.integers(0, 64, len(keys), np.uint64))
    wanted = np.concatenate([keys, flipped, np.arange(200, dtype=np.uint64)])
    places = {key: place for place, key in enumerate(keys.tolist())}
    assert Index.of(keys).find(wanted).tolist() == [places.get(key, -1) for key in wanted.tolist()]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 60)), max_size=200), st.sampled_from([1, 3]))
def test_a_csr_matrix_multiplies_as_a_dense_matrix_would(cells, width):
    rows, columns = np.array(cells, np.int32).reshape(-1, 2).T
    dense = np.zeros((6, 62))
    np.add.at(dense, (rows, columns), 1)
    table = np.random.default_rng(0).normal(size=(61, width))
    matrix = CSR.count(rows, columns, (6, 61))
    assert matrix.times(matrix.data, table) == pytest.approx(dense[:, :61] @ table)
