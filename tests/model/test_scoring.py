"""A text's score depends on what it says, and a model knows when it doesn't know."""

import pickle
import random
import string
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import pytest
from conftest import ROOT, run_jsonl
from hypothesis import given
from hypothesis import strategies as st

import newsclf

TEXT = "Pelé scored 2 goals as the Montréal club won"
SPAM = "Congratulations! You have won a free prize. Call now to claim your cash reward, reply WIN to 80082"


@pytest.fixture(scope="module")
def sports():
    return newsclf.load("sports")


def gibberish(words, seed=0):
    chance = random.Random(seed)
    return " ".join(
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 10))) for _ in range(words)
    )


@pytest.mark.parametrize(
    "variant",
    [
        TEXT + "\n",
        TEXT.replace(" ", "\r\n"),
        "\ufeff" + TEXT,
        unicodedata.normalize("NFD", TEXT),
        "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in TEXT),
        TEXT.upper(),
        TEXT.replace("sco", "sco\xad").replace("goa", "g\u200boa"),
    ],
)
def test_the_form_of_a_text_does_not_change_its_score(sports, variant):
    assert sports.classify(variant) == sports.classify(TEXT)


@given(st.lists(st.text() | st.sampled_from([TEXT, SPAM, "国足 Zzyzxball"]), max_size=6))
def test_a_text_scores_the_same_alone_and_in_any_batch(sports, texts):
    assert sports.classify_many(iter(texts)) == [sports.classify(text) for text in texts]


def test_long_files_of_mixed_lines_keep_each_score_with_its_line(sports, tmp_path):
    kinds = [TEXT, SPAM, "", "球队赢了比赛", "the t e a m won the g a m e", "Late goal " * 3000]
    lines = random.Random(0).choices(kinds, [50, 50, 5, 50, 50, 1], k=8000)
    (path := tmp_path / "a, b.txt").write_text("\n".join([*lines, ""]), "utf-8")
    alone = {text: sports.classify(text).probability for text in kinds}
    rows = run_jsonl("classify", "--lines", path, "--jobs", "1")
    assert [row["source"] for row in rows] == [f"{path}:{number + 1}" for number in range(len(lines))]
    assert [row["probability"] for row in rows] == pytest.approx([alone[line] for line in lines])


def test_the_command_and_the_library_agree(sports):
    (row,) = run_jsonl("classify", "--text", TEXT)
    assert row == vars(sports.classify(TEXT)) | {"source": "text"}


@pytest.mark.parametrize("text", ["", " \n\t", "\ufeff", "\u3000"])
def test_blank_text_has_no_label(sports, text):
    result = sports.classify(text)
    assert (result.label, result.probability, result.unsure, result.note) == (None, None, True, "empty")


def test_punctuation_alone_has_no_label(sports):
    assert sports.classify("... ?! --").note == "no known words"


@pytest.mark.parametrize(
    "text",
    [
        *(gibberish(words, seed) for words in (1, 5, 200) for seed in range(3)),
        "Hallitus päätti eilen uusista veronkorotuksista, ja oppositio arvosteli päätöstä ankarasti",
        "ფეხბურთის გუნდმა მატჩი მოიგო",
        "Vyriausybė vakar priėmė naują mokesčių įstatymą, o opozicija griežtai sukritikavo šį sprendimą",
    ],
)
def test_nonsense_and_unknown_languages_are_never_confident(sports, sports_model, spam_model, text):
    for model in (sports, newsclf.load("spam"), newsclf.load(sports_model), newsclf.load(spam_model)):
        assert model.classify(text).unsure


@pytest.mark.parametrize("words", [20, 200, 2000])
def test_spam_padded_with_gibberish_is_still_spam(spam_model, words):
    for model in (newsclf.load("spam"), newsclf.load(spam_model)):
        assert {model.classify(f"{SPAM} {gibberish(words, seed)}").label for seed in range(5)} == {"spam"}


def test_one_word_many_times_stays_a_probability(sports):
    result = sports.classify("touchdown " * 100_000)
    assert result.label == "sports"
    assert 0 < result.probabilities["other"] < result.probability < 1


def test_a_close_call_is_unsure_but_keeps_its_label(sports_model):
    lines = (ROOT / "corpora/sports/en-glossary.tsv").read_text("utf-8").splitlines()
    results = newsclf.load(sports_model).classify_many(line.split("\t")[1] for line in lines)
    close = [result for result in results if result.note == "close call"]
    assert close
    assert all(result.unsure and result.label and result.probability <= 0.9 for result in close)
    assert all(result.probability >= 0.9 for result in results if not result.unsure)


def test_a_text_past_the_limit_is_refused_alone(sports):
    short, long = sports.classify_many([TEXT, "a" * 10_000_001])
    assert (short.label, long.label) == ("sports", None)
    assert "too large" in long.note


def test_a_model_is_immutable_and_shared_between_threads():
    texts = [f"{TEXT} {gibberish(3, seed)} {chr(0x4E00 + seed)}" for seed in range(400)]
    model = newsclf.load("sports")
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(model.classify, texts)) == pickle.loads(pickle.dumps(model)).classify_many(
            texts
        )
    with pytest.raises(FrozenInstanceError):
        model.thresholds = None


def test_what_is_not_text_is_refused(sports):
    with pytest.raises(TypeError, match="bytes"):
        sports.classify(b"goal")
    with pytest.raises(TypeError, match="use classify"):
        sports.classify_many("goal")
