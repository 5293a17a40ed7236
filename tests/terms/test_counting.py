"""The array code that cuts and counts, against plain Python and a plain CountVectorizer."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from newsclf.terms.index import Index
from newsclf.terms.ngrams import pieces
from newsclf.terms.tally import Tally
from newsclf.terms.vectorizer import vectorize
from newsclf.terms.words import EDGE, cut

texts = st.lists(
    st.text(st.sampled_from("abAB 09é:.\n中文ไ😀\0аß…\u200d") | st.characters(), max_size=40),
    min_size=1,
    max_size=8,
)


def plain_terms(text):
    words = [EDGE, *words_of(text)]
    pairs = [f"{first} {second}" for first, second in pairwise([*words, EDGE])]
    return words + pairs + [f"piece {piece} of" for word in words for piece in pieces(word)]


def words_of(text, marks=()):
    words = cut([text], marks)
    return words.spellings(np.arange(1, len(words.starts) - 1))


def counted(documents):
    with ThreadPoolExecutor(2) as threads:
        corpus = vectorize(documents, [], 10**6, 1, threads)
        return corpus, corpus.counts(np.arange(len(documents)))


def check_against_count_vectorizer(documents):
    corpus, counts = counted(documents)
    vocabulary = corpus.vocabulary
    names = list(vocabulary.words) + [
        " ".join(vocabulary.words[word] for word in pair) for pair in vocabulary.pairs
    ]
    names += [f"piece {piece} of" for piece in corpus.pieces.result().names]
    plain = CountVectorizer(analyzer=plain_terms)
    expected = plain.fit_transform(documents)
    assert sorted(names) == sorted(plain.vocabulary_)
    expected = expected[:, [plain.vocabulary_[name] for name in names]]
    assert (counts != expected[:, : len(vocabulary)]).nnz == 0
    word_pieces = corpus.pieces.result().counts
    assert (counts[:, : len(vocabulary.words)] @ word_pieces != expected[:, len(vocabulary) :]).nnz == 0


def test_counts_equal_those_of_a_plain_count_vectorizer_on_whole_documents():
    files = sorted(ROOT.glob("corpora/s*/*.tsv"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    some = lines[:: len(lines) // 1000]  # so few that every pair is kept
    check_against_count_vectorizer(
        some + [" ".join(some)] * (1_500_000 // len(" ".join(some)))
    )  # two batches


@given(texts)
@example([""])
def test_counts_equal_those_of_a_plain_count_vectorizer_on_any_text(documents):
    enough_for_pieces = "long words " * (sum(map(len, documents)) + 1)
    check_against_count_vectorizer([*documents, enough_for_pieces])


def test_text_with_hardly_a_word_of_several_letters_gets_no_pieces_in_any_order():
    documents = ["球队在最后一分钟进球，赢得了比赛"] * 40_000 + ["NBA"]
    assert not counted(documents)[0].pieces.result().names
    assert "<nba>" in counted(documents + ["NBA"] * 60_000)[0].pieces.result().names


@given(texts, texts)
def test_scoring_finds_the_pieces_that_training_would(known, others):
    vocabulary = counted(known)[0].vocabulary
    words = cut(others + known)
    everything = np.arange(len(words.starts))[1:-1]
    tally = vocabulary.count_pieces(words, everything)
    for word, start, stop in zip(words.spellings(everything), tally.bounds, tally.bounds[1:], strict=False):
        found = zip(tally.columns[start:stop], tally.counts[start:stop], strict=True)
        expected = Counter(piece for piece in pieces(word) if piece in vocabulary.pieces)
        assert {vocabulary.pieces[piece]: count for piece, count in found} == expected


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


def test_marks_stay_whole_and_have_no_pieces():
    assert words_of("a.b", ["from:Example.com subject:免费"]) == [
        "a",
        ".",
        "b",
        "from:example.com",
        "subject:免费",
    ]
    assert pieces("from:example.com") == []


def test_a_number_has_its_shape_as_pieces():
    assert pieces("0871234") == pieces("9990000") != pieces("99900")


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
def test_a_tally_multiplies_as_a_dense_matrix_would(cells, width):
    rows, columns = np.array(cells, np.int32).reshape(-1, 2).T
    dense = np.zeros((6, 62))
    np.add.at(dense, (rows, columns), 1)
    table = np.random.default_rng(0).normal(size=(61, width))
    tally = Tally.of(rows, columns, (6, 61))
    assert tally.times(tally.counts, table) == pytest.approx(dense[:, :61] @ table)
