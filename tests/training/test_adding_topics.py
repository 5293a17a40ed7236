"""`start --add`: a model gains topics, and keeps the rest."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import run, run_json
from sample_news import LABELS, MATCH, RATES, TEXTS, examples, quietly

import newsclf
from newsclf.core.document import Documents
from newsclf.model.weight_tables import SparseTable
from newsclf.storage.modelfile import encode
from newsclf.training import adding_topics

BUSINESS = {"business": ["economy", "shares"]}
WAR = "Troops shelled the rebels' town, and the government declared an emergency"
ODD = "Violinist and pianist perform a sonata"
POOL = TEXTS[400:]


def labels(model, *texts):
    return [result.label for result in model.classify_many(texts)]


def scores(model):
    return model.scorer.score(Documents(POOL)).scores


@pytest.fixture(scope="module")
def trained():
    return newsclf.train(TEXTS[:400], LABELS[:400], positive="sports")


@pytest.fixture(scope="module")
def started():
    return newsclf.start(POOL, {"sports": "football", "politics": ["war", "election"]})


@pytest.fixture
def add(save, trained):
    save("news.txt", "\n".join(POOL))
    trained.save("a.model")
    return lambda *more, **details: run("start", "news.txt", "--lines", "--add", *more, **details)


def test_two_labels_become_three_and_other_documents_stay_as_they_were(trained):
    model = newsclf.start(POOL, BUSINESS, model=trained)
    assert model.labels == ("other", "sports", "business")
    assert labels(model, WAR, MATCH, RATES) == list(model.labels)
    assert scores(model)[:, 1] == pytest.approx(scores(trained)[:, 0], abs=0.01)
    assert model.classify(MATCH).probability == pytest.approx(trained.classify(MATCH).probability, abs=0.01)
    assert trained.held_out and not model.held_out
    alone = newsclf.start(POOL, BUSINESS)
    found = [np.equal(labels(one, *POOL), "business") for one in (model, alone)]
    assert np.equal(*found).mean() > 0.95


def test_the_shipped_model_gains_several_topics_in_each_language_of_the_documents():
    texts = [*POOL, *examples("zh-headlines")[0]]
    model = newsclf.start(texts, BUSINESS | {"war": ["war", "army"]}, model=newsclf.load("sports"))
    assert labels(model, MATCH, RATES, WAR, "沪指大涨 银行股领涨") == [
        "sports",
        "business",
        "war",
        "business",
    ]


@pytest.mark.parametrize("word", ["gardening", "fashion", "hospital"])
def test_a_rare_or_absent_topic_takes_few_documents(started, trained, word):
    for old in started, trained:
        assert labels(newsclf.start(POOL, word, model=old), *POOL).count(word) < 0.05 * len(POOL)


def test_a_topic_is_replaced_as_if_it_never_had_other_words(trained):
    old = newsclf.start(POOL, {"business": "war"}, model=trained).learn([ODD], ["business"])
    model = newsclf.start(POOL, {"Business": BUSINESS["business"]}, model=old)
    assert labels(model, WAR, MATCH, RATES, ODD) == ["other", "sports", "business", "business"]
    assert (model.corrections, model.inspect()["topics"]) == (old.corrections, BUSINESS)
    assert scores(model.forget(all=True)) == pytest.approx(
        scores(newsclf.start(POOL, BUSINESS, model=trained)), abs=0.2
    )


@pytest.mark.parametrize("names", [["business"], ["business", "sports"], ["sports", "business", "science"]])
def test_a_topic_of_a_started_model_is_replaced(names):
    old = newsclf.start(POOL, dict.fromkeys(names) | {"business": "war"})
    model = newsclf.start(POOL, BUSINESS, model=old)
    assert model.labels == old.labels
    assert labels(old, WAR) == labels(model, RATES) == ["business"] != labels(model, MATCH)


@pytest.mark.parametrize("topics", [{"other": None}, BUSINESS | {"other": None}])
def test_other_takes_a_few_documents_of_no_label_and_can_be_taught(started, topics, save):
    old = started.learn([ODD], ["sports"])
    model = newsclf.start(POOL, topics, model=old).save("a.model")
    assert model.labels[:3] == ("other", "sports", "politics")
    assert labels(model, "New software lets phones search the web", MATCH, WAR) == list(model.labels[:3])
    assert 0.02 < labels(model, *POOL).count("other") / len(POOL) < 0.2
    assert labels(newsclf.load("a.model").learn([MATCH], ["other"]), MATCH, ODD) == ["other", "sports"]


def test_other_can_be_named_again_and_is_not_dropped_in_silence(started, save):
    once = newsclf.start(POOL, BUSINESS | {"other": None}, model=started)
    assert newsclf.start(POOL, BUSINESS | {"other": None}, model=once).save("a.model").labels == once.labels
    with pytest.warns(UserWarning, match="no longer has the label other"):
        started.save("a.model")


def test_other_joins_two_labels_or_many_but_not_tags():
    for kinds in (1, 15):
        names = [f"{label}s{row % kinds}" for row, label in enumerate(LABELS[:300])]
        old = quietly(newsclf.train, TEXTS[:300], names)
        model = newsclf.start(POOL, ["other"], model=old)
        assert all(
            now in (was, "other") for was, now in zip(labels(old, *POOL), labels(model, *POOL), strict=True)
        )
    tags = quietly(newsclf.train, TEXTS[:300], [[name, "news"][: 1 + len(name) % 2] for name in names])
    with pytest.raises(newsclf.NewsclfError, match="Tags need no other"):
        newsclf.start(POOL, ["other"], model=tags)


def test_many_labels_keep_their_scores_and_their_sparse_table(save):
    many = quietly(
        newsclf.train, TEXTS[:300], [f"{label}{row % 15}" for row, label in enumerate(LABELS[:300])]
    )
    quietly(newsclf.start, POOL, BUSINESS, model=many).save("a.model")
    model = newsclf.load("a.model")
    assert isinstance(model.text_scorer.weights, SparseTable)
    assert scores(model)[:, :-1] == pytest.approx(scores(many), abs=0.02)
    assert labels(model, RATES) == ["business"]


def test_tags_gain_a_tag():
    tags = [["sports", "games"] if label == "sports" else [] for label in LABELS[:300]]
    old = quietly(newsclf.train, TEXTS[:300], tags).learn([ODD], [["games"]])
    model = newsclf.start(POOL, BUSINESS, model=old)
    given = [sorted(result.labels) for result in model.classify_many([MATCH, RATES, WAR, ODD])]
    assert given == [["games", "sports"], ["business"], [], ["games"]]


def test_corrections_are_kept_and_can_be_forgotten(trained, save):
    old = trained.learn([ODD, MATCH], ["sports", "other"]).save("a.model")
    newsclf.start(POOL, BUSINESS, model=old).save("a.model")
    model = newsclf.load("a.model")
    assert model.corrections == old.corrections
    assert labels(model, ODD, MATCH) == ["sports", "other"]


def test_forgetting_is_exact_though_a_correction_taught_words_of_the_documents(trained):
    foreign = "Zorblax quuxly frobnitz wibbled grault"
    texts, old = [*POOL, foreign], trained.learn([foreign], ["sports"])
    model = newsclf.start(texts, BUSINESS, model=old).forget(all=True)
    assert encode(model) == encode(newsclf.start(texts, BUSINESS, model=trained))


def test_training_again_says_that_a_topic_is_gone_and_loses_no_correction(add, save):
    rows = zip(LABELS[:400], TEXTS, strict=False)
    data = save("data.jsonl", "\n".join(json.dumps({"text": text, "label": label}) for label, text in rows))
    add("--topic", "business=economy,shares", "-o", "a.model")
    run("learn", "-m", "a.model", "business=-", input=ODD)
    assert "for the sake of its corrections" in run("train", data, "-o", "a.model", status=1).stderr
    said = run("train", data, "--positive", "sports", "-o", "a.model").stderr
    assert "no longer has the topic business" in said
    add(*re.search("--add (--topic) (.*)", said).groups(), "-o", "a.model")
    assert labels(newsclf.load("a.model"), ODD, RATES) == ["business", "business"]


def test_a_label_that_counted_as_other_gets_its_corrections_back():
    names = [
        label if label == "sports" else ("Business", "rest")[row % 2] for row, label in enumerate(LABELS)
    ]
    old = quietly(newsclf.train, TEXTS[:300], names[:300], positive="sports")
    old = quietly(old.learn, [ODD, WAR], ["Business", "rest"])
    assert labels(newsclf.start(POOL, BUSINESS, model=old), ODD, WAR) == ["business", "other"]


def test_a_budget_goes_and_its_threshold_still_divides_the_old_labels(save):
    old = quietly(newsclf.train, TEXTS[:400], LABELS[:400], max_false_positives=0.01).save("a.model")
    with pytest.warns(UserWarning, match="no longer has a budget"):
        model = newsclf.start(POOL, BUSINESS, model=old).save("a.model")
    assert old.thresholds.threshold != 0.5 and model.budget is None
    assert all(
        now in (before, "business")
        for before, now in zip(labels(old, *POOL), labels(model, *POOL), strict=True)
    )


def test_the_command_adds_in_place_and_loses_no_answer_given_meanwhile(add, monkeypatch):
    def pool_for(*arguments):
        newsclf.load("a.model").learn([ODD], ["sports"]).save("a.model")
        return usual(*arguments)

    usual = adding_topics.pool_for
    monkeypatch.setattr(adding_topics, "pool_for", pool_for)
    said = add("--topic", "business=economy,shares", "-o", "a.model").stdout
    assert re.search(r"business: about .*\n  It takes them from: other \(\d+\)", said)
    assert labels(newsclf.load("a.model"), ODD, RATES) == ["sports", "business"]
    assert run_json("inspect", "-m", "a.model")["topics"] == BUSINESS
    assert "economy, shares" in run("inspect", "-m", "a.model").stdout


@pytest.mark.parametrize(
    ("topic", "model", "message"),
    [
        ("Sports", "a.model", "has the label Sports already"),
        ("other", "a.model", "has the label other already"),
        ("qqzzx", "a.model", "Nothing is known"),
        ("health", "b.model", "leave out --add"),
        ("health", "sports", "no model file sports"),
    ],
)
def test_a_slip_changes_nothing(add, topic, model, message):
    before = Path("a.model").read_bytes()
    assert message in add("--topic", topic, "-o", model, status=1).stderr
    assert Path("a.model").read_bytes() == before and not Path("b.model").exists()


def test_a_model_that_cannot_take_a_topic_says_why(trained):
    renamed = replace(trained, labelling=replace(trained.labelling, renamed={"Business": "sports"}))
    for model, texts, message in [
        (newsclf.load("spam"), POOL, "mail filter"),
        (quietly(newsclf.train, TEXTS[:300], LABELS[:300], plain=True), POOL, "plain model"),
        (quietly(newsclf.train, [[0.5], [1.5], [2.5], [3.5]], list("aabb")), POOL, "table"),
        (renamed, POOL, "former name of sports"),
        (trained, examples("zh-headlines")[0], "knows too few"),
        ("a.model", POOL, "newsclf.load"),
    ]:
        with pytest.raises(newsclf.NewsclfError, match=message):
            newsclf.start(texts, BUSINESS, model=model)
