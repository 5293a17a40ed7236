"""Several tags a document: telling them from labels, learning them, and using the model."""

import csv
import json
import math
import random
from itertools import combinations

import pandas as pd
import pytest
from conftest import ROOT, run, run_json, run_jsonl
from hypothesis import given
from hypothesis import strategies as st

import newsclf
from newsclf.core.labels import Tags
from newsclf.training.new_labels import choose

WORDS = {
    "grain": "wheat maize barley harvest bushels farmers",
    "oil": "crude barrels refinery pipeline petroleum drilling",
    "ship": "tanker port cargo vessel freight harbour",
}
FILLER = [
    "the",
    "said",
    "on",
    "monday",
    "that",
    "officials",
    "report",
    "new",
    "after",
    "week",
    "would",
    "more",
]


def stories(count=160, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        tags = sorted(chance.sample(sorted(WORDS), chance.choice([0, 1, 1, 1, 2, 2])))
        words = [word for tag in tags for word in chance.sample(WORDS[tag].split(), 3)]
        words += chance.sample(FILLER, 6)
        yield " ".join(chance.sample(words, len(words))), tags


def write(path, rows):
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps({"text": text, "labels": label}) + "\n" for text, label in rows)
        else:
            csv.writer(file).writerows([("text", "label"), *rows])
    return path


@pytest.fixture(scope="module")
def tags_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tags")
    run("train", write(folder / "news.jsonl", stories()), "-o", folder / "news.model")
    return folder / "news.model"


def test_where_every_example_has_a_tag_the_likeliest_is_given_as_a_close_call(tmp_path):
    vague = [(f"market {one} {other}", [tag]) for one, other in combinations(FILLER, 2) for tag in "abcdefg"]
    rows = [*(story for story in stories(400) if story[1]), *vague]
    run("train", write(tmp_path / "all.jsonl", rows), "-o", tmp_path / "all.model")
    lines = run_json("inspect", "-m", tmp_path / "all.model")
    classify = "classify", "-m", tmp_path / "all.model", "--text=market said on"
    (result,) = run_jsonl(*classify)
    assert (len(result["labels"]), result["note"]) == (1, "close call")
    assert lines["lone_tag_from"] < result["probability"] < lines["tag_thresholds"][result["label"]]
    assert run_jsonl(*classify, "--threshold", "0.5")[0]["labels"] == []


def test_a_document_gets_each_of_its_tags_or_none(tags_model):
    texts = [
        "the tanker left port with crude barrels",
        "wheat harvest report",
        "officials said on monday",
        "",
    ]
    both, one, none, empty = run_jsonl("classify", "-m", tags_model, *(f"--text={text}" for text in texts))
    assert sorted(both["labels"]) == ["oil", "ship"]
    assert both["label"] == both["labels"][0] == max(both["probabilities"], key=both["probabilities"].get)
    assert one["labels"] == ["grain"]
    assert (none["label"], none["labels"]) == (None, [])
    assert max(none["probabilities"].values()) < 0.3
    assert (empty["labels"], empty["probabilities"], empty["note"]) == ([], None, "empty")


@pytest.mark.parametrize(
    "join", ["|".join, "; ".join, ",".join, "#".join, str], ids=["|", ";", ",", "#", "list"]
)
def test_any_way_of_writing_tags_gives_the_same_scores(tags_model, tmp_path, join):
    data = write(tmp_path / "news.csv", [(text, join(tags)) for text, tags in stories()])
    assert "Took the labels as tags" in run("train", data, "-o", tmp_path / "new.model").stderr
    text = "a cargo of wheat"
    assert newsclf.load(tmp_path / "new.model").classify(text) == newsclf.load(tags_model).classify(text)
    assert run_json("evaluate", "-m", tags_model, data)["micro_f1"] > 0.98


@pytest.mark.parametrize("marks", [("No", "Yes"), ("", "x"), ("FALSE", "TRUE")])
@pytest.mark.parametrize("named", [(), ("--label-column", "grain,oil,ship")])
def test_a_column_for_each_tag_may_be_ticked_in_words(tags_model, tmp_path, marks, named):
    names = ["grain", "oil", "ship"]
    rows = [[text, *(marks[name in tags] for name in names)] for text, tags in stories()]
    (data := tmp_path / "ticks.csv").write_text("\n".join(map(",".join, [["text", *names], *rows])))
    run("train", data, *named, "-o", tmp_path / "new.model")
    text = "a cargo of wheat"
    assert newsclf.load(tmp_path / "new.model").classify(text) == newsclf.load(tags_model).classify(text)


def test_a_spam_column_of_yes_and_no_is_the_label_beside_other_such_columns(tmp_path):
    rows = [
        f"note {n} to you,{'yes' if n % 2 else 'no'},{'yes' if n % 3 else 'no'},{n % 5 < 2}"
        for n in range(30)
    ]
    (data := tmp_path / "mail.csv").write_text("\n".join(["text,spam,read,starred", *rows]))
    assert {one.label for one in newsclf.read(data, labelled=True)} == {"yes", "no"}


def test_the_same_tags_written_two_ways_are_no_conflict(tags_model, tmp_path):
    table = write(tmp_path / "a.csv", [("wheat cargo", "ship|grain")])
    listed = write(tmp_path / "b.jsonl", [("wheat cargo", ["grain", "ship"])])
    assert "a.csv:2" not in run("evaluate", "-m", tags_model, table, listed).stderr


@pytest.mark.parametrize(
    "labels",
    [
        ["Arts, culture", "Sport", "Money"],
        ["Food", "Food, Drink", "Travel"],
        ["C#", "F#", "C"],
        ["news|sports", "news|politics", "blog|travel"],
    ],
)
def test_a_label_that_merely_holds_a_separator_is_one_label(labels):
    chosen = choose(labels * 3, None, None)
    assert not isinstance(chosen, Tags)
    assert sorted(chosen.names) == sorted(labels)


@pytest.mark.parametrize("gap", ["", " ", ", ", ";"])
def test_a_hashtag_is_the_same_tag_alone_and_in_company(gap):
    examples = [(text, gap.join(f"#{tag}" for tag in tags)) for text, tags in stories()]
    assert newsclf.train(*zip(*examples, strict=True)).labels == ("#grain", "#oil", "#ship")


def test_copies_with_different_tags_are_named_with_them(tags_model, tmp_path):
    data = write(tmp_path / "copies.jsonl", [("wheat cargo", ["grain", "ship"]), ("wheat cargo", ["oil"])])
    assert "copies.jsonl:1 (grain|ship) and" in run("evaluate", "-m", tags_model, data).stderr


def test_a_ranked_table_shows_the_probability_that_it_is_ranked_by(tags_model):
    texts = ["wheat harvest report", "the tanker left port with crude barrels"]
    arguments = "--rank", "ship", "--format", "table", *(f"--text={text}" for text in texts)
    header, first, second = map(str.split, run("classify", "-m", tags_model, *arguments).stdout.splitlines())
    assert header[:3] == ["label", "probability", "p_ship"]
    assert float(first[2].rstrip("%")) > 50 > float(second[2].rstrip("%"))


def test_one_late_record_with_two_labels_is_not_a_new_label():
    assert choose(["a", "b"] * 50_000 + ["a|b"], None, None).names == ("a", "b")


def test_a_tag_may_hold_a_comma():
    chosen = choose(["Arts, culture|Sport", "Arts, culture", "Sport"], None, None)
    assert (type(chosen), chosen.names) == (Tags, ("Arts, culture", "Sport"))


@given(
    st.lists(st.sets(st.sampled_from(["a", "b c", "Dé", "体育"])), max_size=20), st.sampled_from("|;,#，、；")
)
def test_tags_are_read_as_they_were_meant(sets, separator):
    sets = [*sets, {"a"}, {"b c"}, {"a", "b c"}]
    written = [separator.join(tags) for tags in sets]
    tags = choose(written, None, None)
    answers, strangers = tags.read(written, None)
    assert not strangers
    assert [{tags.names[place] for place in row.nonzero()[0]} for row in answers] == sets


def test_one_tag_can_be_learnt_against_the_rest(tmp_path):
    data = write(tmp_path / "news.jsonl", stories())
    with_oil = sum("oil" in tags for _, tags in stories())
    counts = {"other": 160 - with_oil, "oil": with_oil}
    assert run_json("train", data, "--positive", "oil", "-o", tmp_path / "m.model")["labels"] == counts
    assert run_json("evaluate", "-m", tmp_path / "m.model", data)["labels"] == counts


def test_a_model_of_single_labels_refuses_records_with_several(tmp_path, spam_model):
    data = write(tmp_path / "both.jsonl", [("win a prize", ["spam", "ham"]), ("see you", ["ham"])])
    assert "several labels" in run("evaluate", "-m", spam_model, data, status=1).stderr


def test_many_labels_keep_few_weights_and_are_explained_exactly(tmp_path):
    lines = (ROOT / "corpora/sports/en-news.tsv").read_text("utf-8").splitlines()[1:601]
    texts = [
        f"{line.partition(chr(9))[2]} topic{'abcdefgh'[n % 8]}{'klmnopqr'[n // 8 % 5]}"
        for n, line in enumerate(lines)
    ]
    labels = [n % 40 for n in range(600)]
    newsclf.train(texts, labels).save(tmp_path / "many.model")
    model = newsclf.load(tmp_path / "many.model")
    table = model.trained.weights
    assert table.dense.size + table.sparse.size < 0.5 * 40 * len(table)
    assert [result.label for result in model.classify_many(texts[:80])] == list(map(str, labels[:80]))
    why = model.explain(f"Unheardof strikers {texts[3]} {texts[3]} {texts[4]}")
    others = sum(chance for label, chance in why.result.probabilities.items() if label != why.toward)
    assert why.bias + sum(amount for _, amount in why.terms) == pytest.approx(
        math.log(why.result.probability / others), abs=1e-3
    )


def test_a_correction_among_many_tags_holds_and_changes_few_weights(tmp_path):
    names = [f"topic{first}{second}" for first in "abcdefghijkl" for second in "mnopq"]
    pairs = [[names[n % 60], names[n * 7 % 59]] for n in range(600)]
    with pytest.warns(UserWarning, match="'topicam' for topicam") as warned:
        model = newsclf.train([f"news of {one} and {other}" for one, other in pairs], pairs)
    assert sum("hardly any other" in str(warning.message) for warning in warned) == 1
    taught = {"A digest of everything that happened": names[:20], f"Not {names[0]} at all": [names[59]]}
    model.learn(list(taught), list(taught.values())).save(tmp_path / "taught.model")
    loaded = newsclf.load(tmp_path / "taught.model")
    assert [sorted(result.labels) for result in loaded.classify_many(list(taught))] == list(taught.values())
    assert len(loaded.adjustment.changes) < 0.6 * len(names) * len(set(loaded.adjustment.terms))


def test_training_one_tag_onto_the_model_does_not_flatten_its_corrections(tags_model, tmp_path):
    model, data = tmp_path / "m.model", tags_model.with_suffix(".jsonl")
    run("learn", "-m", tags_model, "oil|ship=-", "-o", model, input=(slick := "A slick follows the wreck"))
    before = model.read_bytes()
    assert "Kept the 1 correction" in run("train", data, "--positive", "oil", "-o", model).stderr
    assert newsclf.load(model).classify(slick).label == "oil"
    run("train", data, "-o", model)
    assert model.read_bytes() == before


def test_a_model_of_one_tag_joins_the_copies_in_a_sorted_folder(tags_model, tmp_path):
    model = tmp_path / "oil.model"
    run("train", tags_model.with_suffix(".jsonl"), "--positive", "oil", "-o", model)
    for tag, text in [("oil", "crude tanker"), ("ship", "crude tanker"), ("grain", "wheat harvest")]:
        (tmp_path / "sorted" / tag).mkdir(parents=True)
        (tmp_path / "sorted" / tag / "story.txt").write_text(text)
    assert run_json("evaluate", "-m", model, tmp_path / "sorted")["labels"] == {"other": 1, "oil": 1}
    run("learn", "-m", model, tmp_path / "sorted")
    assert sorted(one.label for one in newsclf.load(model).corrections) == ["grain", "oil\nship"]


def test_in_a_frame_of_tags_a_blank_is_0_and_another_value_is_refused(tags_model):
    model, (texts, tags) = newsclf.load(tags_model), zip(*stories(40), strict=True)
    ones = pd.DataFrame([dict.fromkeys(own, 1) for own in tags])
    for frame in (ones, ones.astype("Int64"), pd.DataFrame(dict(enumerate(own)) for own in tags)):
        assert model.evaluate(texts, frame).scores == model.evaluate(texts, tags).scores
    with pytest.raises(newsclf.NewsclfError, match="column id holds 2"):
        newsclf.train(texts, ones.fillna(0).assign(id=range(40)))


def test_learn_says_how_to_write_tags_and_which_it_removed(tags_model, tmp_path):
    model, story = tmp_path / "m.model", tmp_path / "story.txt"
    story.write_text("A slick follows the wreck")
    run("learn", "-m", tags_model, f"oil={story}", "-o", model)
    assert (
        f"replace the earlier ones: {story} (from oil to ship)"
        in run("learn", "-m", model, f"ship={story}").stderr
    )
    assert "(from ship to oil|ship)" in run("learn", "-m", model, f"oil|ship={story}").stderr
    assert "with | between" in run("learn", "-m", model, f"oil ship={story}", status=1).stderr
