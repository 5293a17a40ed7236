"""A guessed column of labels must prove itself in training, and honest data is never refused."""

import csv
import random
from pathlib import Path

import pytest
from conftest import ROOT, run

import newsclf
from newsclf.core.errors import NewsclfError

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def news():
    found = list(newsclf.read(ROOT / "corpora/sports/en-news.tsv", labelled=True))
    return random.Random(0).sample(found, 300)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def table(**columns):
        with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return "a.csv"

    return table


def drawn(values, count=300):
    return random.Random(len(values)).choices(values, k=count)


def trained(path, **options):
    return newsclf.train(newsclf.read(path, labelled=True, **options))


@pytest.mark.parametrize("batches", ["ab", "abcdef"])
def test_a_guess_that_cannot_be_learnt_stops_and_names_the_others(table, news, batches):
    checked = [one.label for one in news[:100]] + [""] * 200
    path = table(text=[one.text for one in news], batch=drawn(batches), checked=checked)
    said = run("train", path, "-o", "a.model", status=1).stderr
    assert "Took column batch" in said and "could hold them: checked." in said
    assert not Path("a.model").exists()
    with pytest.raises(NewsclfError, match=r"could hold them: checked\..*label_column="):
        trained(path)
    assert set(trained(path, label_column="batch").labels) == set(batches)
    assert newsclf.train(list(newsclf.read(path, labelled=True)), drawn("xyz")).labels


def test_the_only_candidate_must_be_learnt_too(table, news):
    path = table(id=range(300), text=[one.text for one in news], batch=drawn("abc"))
    said = run("train", path, "-o", "a.model", status=1).stderr
    assert "Took column batch" in said and "No other column looks like labels" in said
    assert not Path("a.model").exists()


@pytest.mark.parametrize(("count", "topics"), [(40, "ab"), (120, "abc"), (300, "a" * 10 + "b")])
def test_a_guess_stands_if_there_is_too_little_to_judge_by(table, news, count, topics):
    texts = [one.text for one in news[:count]]
    assert trained(table(text=texts, topic=drawn(topics, count), desk=drawn("xyz", count))).labels


def test_a_rare_label_and_tags_are_learnt_beside_another_column(table, news):
    texts = [one.text for one in news]
    rare = ["offer" if n % 60 == 0 else "news" for n in range(300)]
    assert len(trained(table(text=texts, category=rare, desk=drawn("xyz"))).labels) == 2
    tags = [f"{one.label}|{'|'.join(random.Random(n).sample('abcdefghij', 4))}" for n, one in enumerate(news)]
    assert "sports" in trained(table(text=texts, tags=tags, desk=drawn("xyz"))).labels


def test_labels_that_are_nearly_all_different_stop(table, news):
    rows = [
        f"{n}=={one.text.replace(',', '')},key{max(n, 9) // 2 if n < 20 else n}\n"
        for n, one in enumerate(news)
    ]
    Path("a.txt").write_text("".join(rows), "utf-8")
    said = run("train", "a.txt", "-o", "a.model", status=1).stderr
    assert "a label of its own (280 of 300)" in said and "--separator" in said


def test_measurements_in_the_last_column_are_no_labels(table):
    hours = drawn([tenths / 10 for tenths in range(30)])
    with pytest.raises(NewsclfError, match=r"hours .* measurements.*: passed\."):
        trained(table(passed=[int(own > 1.5) for own in hours], age=range(300), hours=hours))
