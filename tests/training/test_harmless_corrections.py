"""Corrections do no harm however they were chosen, and files that were left alone help without being kept."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import run
from sample_news import LABELS, MATCH, RATES, TEXTS, quietly

import newsclf
from newsclf.core.document import Documents
from newsclf.storage.modelfile import encode
from newsclf.training import corrections

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEEN, UNSEEN = slice(100, 500), slice(500, None)


def guesses(model, rows):
    return np.array([result.label for result in model.classify_many(TEXTS[rows])])


def accuracy(model):
    return (guesses(model, UNSEEN) == LABELS[UNSEEN]).mean()


def mistakes(model, labels=("sports", "other")):
    wrong = (
        np.flatnonzero((guesses(model, SEEN) != LABELS[SEEN]) & np.isin(LABELS[SEEN], labels)) + SEEN.start
    )
    assert len(wrong)
    return [TEXTS[row] for row in wrong], LABELS[wrong]


def left_alone(model, rows=SEEN):
    documents = Documents(TEXTS[rows], labels=list(LABELS[rows]))
    return corrections.with_left_alone(model, documents, "digest")


@pytest.fixture(scope="module")
def models():
    return {
        "started": newsclf.start(TEXTS[SEEN], {"sports": ["football", "match"]}),
        "small": quietly(newsclf.train, TEXTS[:30], LABELS[:30]),
        "tiny": quietly(newsclf.train, TEXTS[:10], LABELS[:10]),
    }


@pytest.mark.parametrize("labels", [["sports", "other"], ["sports"], ["other"]])
@pytest.mark.parametrize("name", ["started", "small"])
def test_mistakes_alone_all_hold_and_cost_at_most_a_point(models, name, labels):
    model = models[name]
    texts, answers = mistakes(model, labels)
    taught = model.learn(texts, answers)
    assert [result.label for result in taught.classify_many(texts)] == list(answers)
    assert accuracy(taught) >= accuracy(model) - 0.01


def test_a_run_of_one_label_does_not_move_everything_to_it(models):
    texts = [text for text, label in zip(TEXTS[SEEN], LABELS[SEEN], strict=True) if label == "sports"]
    for model in models.values():
        assert accuracy(model.learn(texts, ["sports"] * len(texts))) >= accuracy(model) - 0.01


def test_what_was_left_alone_teaches_only_beside_corrections(models):
    model = models["tiny"]
    seen = left_alone(model)
    assert seen.classify_many(TEXTS[UNSEEN]) == model.classify_many(TEXTS[UNSEEN]) and not seen.corrections
    assert accuracy(seen.learn(*mistakes(model))) > accuracy(model.learn(*mistakes(model))) + 0.02


def test_with_weak_evidence_order_does_not_matter_and_forget_is_exact(models):
    model, (texts, answers) = models["tiny"], mistakes(models["tiny"])
    taught = left_alone(model).learn(texts, answers)
    assert encode(left_alone(model.learn(texts[::-1], answers[::-1]))) == encode(taught)
    assert encode(taught.learn([MATCH], ["other"]).forget([MATCH])) == encode(taught)


def test_weak_evidence_adds_no_word_and_does_not_grow(models):
    def size(copies):
        texts = [f"{text} secret{number}" for number, text in enumerate(TEXTS * copies)]
        documents = Documents(texts, labels=list(LABELS) * copies)
        return len(encode(corrections.with_left_alone(model, documents, "digest")))

    model = models["small"]
    assert size(16) < 1.01 * size(2)
    seen = left_alone(model).learn([MATCH, RATES], ["sports", "other"])
    assert len(seen.scorer.vocabulary) == len(
        model.learn([MATCH, RATES], ["sports", "other"]).scorer.vocabulary
    )


def test_weak_evidence_survives_a_new_label_a_merge_and_a_file(models, tmp_path):
    taught = left_alone(models["started"]).learn(*mistakes(models["started"]))
    added = newsclf.start(TEXTS[SEEN], {"business": ["economy", "shares"]}, model=taught)
    added.relabel({"business": "other"}).save(tmp_path / "merged.model")
    merged = newsclf.load(tmp_path / "merged.model")
    assert merged.left_alone.df[0].tolist() == taught.left_alone.df[0].tolist()
    assert accuracy(merged) >= accuracy(taught) - 0.02


def test_the_weekly_loop_from_python_is_the_commands(models, save):
    for row, text in enumerate(TEXTS[SEEN], SEEN.start):
        save(f"inbox/{row}.txt", text)
    model = models["tiny"].save("desk.model")
    model.sort("inbox", to="sorted")
    unsure = sorted(Path("sorted/unsure").iterdir())
    for file in unsure[:30]:
        (folder := Path("sorted", LABELS[int(file.stem)])).mkdir(exist_ok=True)
        file.rename(folder / file.name)
    shutil.copytree("sorted", "by-command")

    learnt = model.learn_sorted("sorted")
    assert len(learnt.corrections) == 30 and accuracy(learnt) > accuracy(model)
    learnt.sort("inbox", to="sorted", refile=True)
    run("sort", "-m", "desk.model", "inbox", "--to", "by-command", "--learn")
    ours, theirs = (
        {file.relative_to(top) for file in Path(top).glob("*/*")} for top in ("sorted", "by-command")
    )
    assert ours == theirs and len(list(Path("sorted/unsure").glob("*"))) < len(unsure) - 30
    with pytest.raises(newsclf.NewsclfError, match="inbox has no record"):
        model.learn_sorted("inbox")
