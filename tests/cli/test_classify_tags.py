"""A model of tags in `classify`, `explain` and `sort`."""

import csv
import json
import random

import openpyxl
import pytest
from conftest import run, run_jsonl

WORDS = {"grain": "wheat barley harvest", "ship": "port tanker cargo", "oil": "crude barrel refinery"}
FILLER = "the report said on monday that more is expected next week by officials"
TEXTS = {
    "both": f"{WORDS['grain']} {FILLER} {WORDS['ship']}",
    "none": FILLER,
    "one": f"{FILLER} {WORDS['ship']}",
    "unknown": "zzqqxx",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("tags"), random.Random(0)
    with (folder / "news.jsonl").open("w") as file:
        for _ in range(400):
            tags = [tag for tag in WORDS if chance.random() < 0.35]
            words = chance.sample(FILLER.split(), 10) + [word for tag in tags for word in WORDS[tag].split()]
            print(json.dumps({"text": " ".join(chance.sample(words, len(words))), "labels": tags}), file=file)
    run("train", folder / "news.jsonl", "-o", folder / "tags.model")
    return folder / "tags.model"


@pytest.fixture
def news(tmp_path):
    (tmp_path / "news").mkdir()
    for name, text in TEXTS.items():
        (tmp_path / "news" / name).write_text(text)
    return tmp_path / "news"


def test_every_format_has_the_tags(model, news, tmp_path):
    found = run_jsonl("classify", "-m", model, news)
    assert [sorted(row["labels"]) for row in found] == [["grain", "ship"], [], ["ship"], []]
    joined = ["|".join(row["labels"]) for row in found]
    result = run("classify", "-m", model, news, "--format", "csv")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["labels"] for row in rows] == joined
    assert [row["unsure"] for row in rows] == ["false", "false", "false", "true"]
    assert result.stderr == "4 documents: grain (1), ship (2), no tag (1) and no label (1).\n"
    table = run("classify", "-m", model, news, "--format", "table").stdout.splitlines()[1:]
    assert [line.split()[0] for line in table] == [tags or "-" for tags in joined]
    run("classify", "-m", model, news, "-o", tmp_path / "a.xlsx")
    column = [row[5] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.values]
    assert column == ["labels", *(tags or None for tags in joined)]


def test_only_and_rank_go_by_any_tag_not_just_the_first(model, news):
    for tag, expected in {"grain": ["both"], "ship": ["both", "one"], "oil": []}.items():
        found = run_jsonl("classify", "-m", model, news, "--only", tag)
        assert [row["source"] for row in found] == [str(news / name) for name in expected]
    printed = run("classify", "-m", model, news, "--rank", "oil", "--format", "csv").stdout
    *chances, unknown = [row["p_oil"] for row in csv.DictReader(printed.splitlines())]
    assert (len(chances), unknown) == (3, "")
    assert chances == sorted(chances, key=float, reverse=True)


def test_each_tag_is_explained_by_its_own_words(model):
    (found,) = run_jsonl("explain", "-m", model, "--text", TEXTS["both"])
    sums = [found, *found["other_tags"]]
    assert [own["toward"] for own in sums] == found["labels"]
    assert all(own["terms"][0]["term"].split()[0] in WORDS[own["toward"]] for own in sums)
    shown = run("explain", "-m", model, "--text", TEXTS["both"]).stdout
    assert "for grain" in shown
    assert "for ship" in shown


def test_sort_files_a_document_under_each_of_its_tags(model, news, tmp_path):
    def filed(folder):
        return sorted(
            path.relative_to(tmp_path / folder).as_posix() for path in tmp_path.glob(f"{folder}/*/*")
        )

    for tag in ("grain", "ship"):
        run("sort", "-m", model, news, "--to", tmp_path / "some", "--only", tag)
    assert filed("some") == ["grain/both", "ship/both", "ship/one"]
    run("sort", "-m", model, news, "--to", tmp_path / "all", "--move")
    assert filed("all") == [*filed("some"), "unsure/unknown", "untagged/none"]
    assert not list(news.iterdir())
