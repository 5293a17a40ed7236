"""From no labels to a model: `start`, and answers that teach."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import run, run_json
from sample_news import LABELS, MATCH, RATES, TEXTS, examples, quietly

import newsclf
from newsclf.core.document import Documents
from newsclf.storage.modelfile import encode
from newsclf.training.active_learning import priorities

POOL = TEXTS[:400]


def accuracy(model, texts=TEXTS[400:], labels=LABELS[400:]):
    return np.mean([result.label for result in model.classify_many(texts)] == labels)


@pytest.fixture(scope="module")
def started():
    return newsclf.start(POOL, {"sports": ["football", "match"]})


@pytest.fixture
def start(save):
    save("the news.txt", "\n".join(POOL[:150]))
    return lambda *more, **details: run("start", "the news.txt", "--lines", "-o", "a.model", *more, **details)


def test_one_topic_is_found_against_the_rest(started):
    assert started.labels == ("other", "sports")
    assert accuracy(started) > 0.92
    assert [result.label for result in started.classify_many([MATCH, RATES])] == ["sports", "other"]
    assert started.classify("央行今天宣布上调利率").unsure


def test_the_order_of_the_documents_and_their_copies_change_nothing(started):
    again = newsclf.start([*reversed(POOL), POOL[0], "", None], {"sports": ["football", "match"]})
    assert encode(again) == encode(started)


@pytest.mark.parametrize("names", [["sports", "economy"], ["politics", "sports", "economy"]])
def test_several_topics_give_just_those_labels(names):
    model = newsclf.start(POOL, names)
    assert model.labels == tuple(names)
    assert [result.label for result in model.classify_many([MATCH, RATES])] == ["sports", "economy"]


@pytest.mark.parametrize("word", ["球队", "球隊", "football"])
def test_a_topic_may_be_named_in_any_language(word):
    texts, labels = examples("zh-headlines")
    assert accuracy(newsclf.start(texts[:400], {"sports": word}), texts[400:], labels[400:]) > 0.92


def test_a_borrowed_word_means_what_it_does_at_home():
    texts, _ = examples("zh-headlines")
    model = newsclf.start(texts, ["football", "education", "finance", "entertainment"])
    headlines = ["国足客场战平韩国队", "高考志愿填报今天开始", "基金经理看好银行股", "明星出席电影首映礼"]
    assert [result.label for result in model.classify_many(headlines)] == list(model.labels)


def articles():
    own = [
        [text for text, label in zip(TEXTS, LABELS, strict=True) if label == one]
        for one in ("sports", "other")
    ]
    return [" ".join(texts[start : start + 8]) for texts in own for start in range(0, len(texts), 4)]


def test_headlines_beside_long_articles_in_another_language_are_sorted_by_their_own_words():
    texts, labels = examples("zh-headlines")
    model = newsclf.start(articles() + texts[:400], {"sports": "football"})
    assert accuracy(model, texts[400:], labels[400:]) > 0.9
    assert accuracy(model) > 0.9


def test_documents_that_fit_no_topic_are_not_sure():
    texts = [text for text, label in zip(*examples("zh-headlines"), strict=True) if label != "sports"]
    model = newsclf.start(articles() + texts, ["baseball", "olympics", "iraq"])
    assert np.mean([result.unsure for result in model.classify_many(texts)]) > 0.95
    assert np.mean([result.unsure for result in model.classify_many(articles())]) < 0.7


def test_other_means_none_of_the_topics(started):
    model = newsclf.start(TEXTS, {"sports": "football", "Other": None, "business": ["economy", "shares"]})
    texts = ["Rebels killed nine in an attack on the capital", MATCH, RATES]
    assert [result.label for result in model.classify_many(texts)] == ["other", "sports", "business"]
    assert encode(newsclf.start(POOL, {"sports": ["football", "match"], "other": None})) == encode(started)


def test_other_erases_no_topic_whose_name_is_vague(shared):
    with gzip.open(shared / "corpora/ag_news/train.jsonl.gz") as lines:
        rows = np.random.default_rng(1).permutation([json.loads(line) for line in lines])[:3000]
    names = ["world", "sports", "business", "technology", "other"]
    model = newsclf.start([row["text"] for row in rows], names)
    world = [row["text"] for row in rows if row["label"] == "world"]
    assert accuracy(model, world, np.array("world")) > 0.6


@pytest.mark.parametrize("topics", [["sports"], {"sports": "football"}, {"sports": [1]}])
def test_a_file_with_damaged_words_is_refused(started, save, topics):
    save("a.model", encode(replace(started, about=started.about | {"topics": topics})))
    with pytest.raises(newsclf.NewsclfError, match="damaged"):
        newsclf.load("a.model")


def test_a_word_of_the_trade_means_what_its_documents_do():
    texts = [
        f"{text} Zorblax" if label == "sports" and row % 3 == 0 else text
        for row, (text, label) in enumerate(zip(POOL, LABELS, strict=False))
    ]
    model = newsclf.start(texts, {"sports": "zorblax"})
    assert [result.label for result in model.classify_many([MATCH, RATES])] == ["sports", "other"]


def test_the_model_holds_no_rare_name_and_one_of_mail_is_private(save):
    for number, text in enumerate([f"{MATCH} Zorblax", *POOL[:20]]):
        save(f"mail/{number}.eml", f"From: a@example.com\nSubject: News\n\n{text}\n")
    run("start", "mail", "--topic", "sports", "-o", "a.model")
    assert "zorblax" not in newsclf.load("a.model").text_scorer.vocabulary.words
    assert Path("a.model").stat().st_mode & 0o077 == 0


def test_the_command_shows_what_it_found_and_what_to_run_next(start):
    done = start("--topic", "sports=football，match, qqzzx")
    assert "the news.txt:" in done.stdout and "Their words:" in done.stdout
    assert done.stdout.endswith("newsclf serve -m a.model 'the news.txt' --lines --allow-learning\n")
    assert "'qqzzx'" in done.stderr
    assert run_json("inspect", "-m", "a.model")["held_out_accuracy"] is None
    assert "penalty" not in run("inspect", "-m", "a.model").stdout


def test_starting_again_keeps_the_answers(start, save):
    start("--topic", "sports")
    run("learn", "-m", "a.model", f"sports={save('odd.txt', RATES)}")
    assert "Kept the 1 correction" in start("--topic", "sports", "--topic", "economy").stderr
    assert newsclf.load("a.model").classify(RATES).label == "sports"
    refusal = start("--topic", "travel", status=1).stderr
    assert "can't take" in refusal and "give --add" in refusal


@pytest.mark.parametrize(
    ("topics", "status", "message"),
    [
        (["qqzzx"], 1, "Nothing is known of 'qqzzx'"),
        (["sports=?!"], 1, "Nothing is known of '?!'"),
        (["sports", "Sports=ball"], 1, "given twice"),
        (["=ball"], 1, "needs a name"),
        (["other"], 1, "another name"),
        (["sports", "other=war"], 1, "another name"),
        (["sports,economy"], 2, "--topic for each"),
    ],
)
def test_a_slip_in_a_topic_is_named(start, topics, status, message):
    assert message in start(*(f"--topic={topic}" for topic in topics), status=status).stderr


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "Found 0"),
        ([MATCH] * 9, "Found 1 different"),
        ([f"ქართული ენა {number}" for number in range(60)], "no language"),
        ([[1, 2], [3, 4]], "table of numbers"),
    ],
)
def test_documents_that_cannot_serve_are_refused(texts, message):
    with pytest.raises(newsclf.NewsclfError, match=message):
        newsclf.start(texts, "sports")


def test_answers_to_its_questions_improve_a_started_model(started):
    model, left = started, list(range(len(POOL)))
    for _ in range(8):
        ranks = priorities(model, model.judge(Documents([POOL[row] for row in left])))
        asked = [left[place] for place in ranks.argsort()[:5]]
        model, left = model.learn([POOL[row] for row in asked], LABELS[asked]), sorted(set(left) - set(asked))
    assert accuracy(model) > accuracy(started)
    assert encode(model.forget(all=True)) == encode(started)


def test_answers_teach_a_tiny_model_nearly_as_training_would():
    six = [row for label in ("sports", "other") for row in np.flatnonzero(label == LABELS[:100])[:3]]
    tiny = quietly(newsclf.train, [TEXTS[row] for row in six], LABELS[six])
    rows = [*six, *range(100, 160)]
    trained = quietly(newsclf.train, [TEXTS[row] for row in rows], LABELS[rows])
    assert accuracy(tiny.learn(TEXTS[100:160], LABELS[100:160])) > accuracy(trained) - 0.03


def asked(text, label):
    return newsclf.Document("page", text, label, fields={"asked": "yes"})


def test_an_answer_reaches_similar_texts_and_counts_less_on_more_data(started, sports_model):
    def moves(model):
        taught = model.learn([asked("Violinist and pianist perform a sonata", "sports")])
        texts = Documents(["Orchestra rehearses symphony", RATES])
        return (taught.judge(texts).scores - model.judge(texts).scores)[:, 0]

    (alike, unlike), (on_more_data, _) = moves(started), moves(newsclf.load(sports_model))
    assert alike > unlike and alike > on_more_data > 0


def test_a_long_correction_takes(sports_model):
    long = " ".join(text for text, label in zip(TEXTS[:250], LABELS, strict=False) if label == "other")
    for model in map(newsclf.load, (sports_model, "sports")):
        result = model.learn([long], ["sports"]).classify(long)
        assert (result.label, result.unsure) == ("sports", False)


@pytest.mark.parametrize("count", [3, 8, 30])
def test_corrections_hold_for_many_labels_and_for_tags(count):
    names = [f"label{row % count}" for row in range(90)]
    for labels, answers in [
        (names, ["label1", "label2"]),
        ([[name, "label0"] for name in names], [["label1", "label2"], []]),
    ]:
        model = quietly(newsclf.train, TEXTS[:90], labels)
        taught = model.learn([MATCH, RATES], answers)
        results = taught.classify_many([MATCH, RATES])
        assert [sorted(one.labels) if hasattr(one, "labels") else one.label for one in results] == answers
        assert encode(taught.forget([RATES])) == encode(model.learn([MATCH], answers[:1]))
