"""Renaming and merging labels, and saving onto a model whose labels were renamed."""

import gzip
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import run, run_json, run_process
from hypothesis import given
from hypothesis import strategies as st

import newsclf
from newsclf import NewsclfError
from newsclf.core.document import Documents
from newsclf.core.labels import key
from newsclf.storage import store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = {
    "science": "telescope molecule physics genome fossil laboratory",
    "sports": "goal striker tennis league coach stadium",
    "tech": "software laptop internet processor server smartphone",
    "world": "election minister treaty embassy parliament border",
}
CHESS, SOUP = "The grandmaster opened with a quiet gambit", "Simmer the lentils with cumin"
MERGE = {"tech": "technology", "science": "technology"}


def examples(words=WORDS, seed=0):
    random = np.random.default_rng(seed)
    labels = [label for label in words for _ in range(24)]
    return ["the news " + " ".join(random.choice(words[label].split(), 4)) for label in labels], labels


def table(path, names=None):
    texts, labels = examples()
    rows = (f"{text},{(names or {}).get(label, label)}\n" for text, label in zip(texts, labels, strict=True))
    Path(path).write_text("text,label\n" + "".join(rows))
    return path


def held(model):
    return {one.text: one.label for one in store.load(model).corrections}


def chances(model, texts):
    return model.judge(Documents(texts)).probabilities


@pytest.fixture(scope="module")
def models():
    texts, labels = examples()
    many = WORDS | {f"z{n}": " ".join(f"w{chr(97 + n)}{end}" * 2 for end in "abc") for n in range(22)}
    both = [f"{one} {other}" for one, other in zip(texts, texts[30:], strict=False)]
    made = {
        "trained": newsclf.train(texts, labels),
        "plain": newsclf.train(texts, labels, plain=True),
        "started": newsclf.start(texts, {name: words.split() for name, words in WORDS.items()}),
        "many": newsclf.train(*examples(many)),
        "tags": newsclf.train(texts + both, labels + list(zip(labels, labels[30:], strict=False))),
    }
    return {kind: model.learn([CHESS, SOUP], ["tech", "world"]) for kind, model in made.items()}


@pytest.fixture(params=["trained", "plain", "started", "many", "tags"])
def model(request, models):
    return models[request.param]


@pytest.fixture
def desk(models, save):
    models["trained"].save("desk.model")
    return "desk.model"


def test_a_rename_changes_no_probability_and_leaves_no_former_name(model, tmp_path):
    model.relabel({"TECH": "computing"}).save(tmp_path / "m")
    renamed, texts = newsclf.load(tmp_path / "m"), [CHESS, *examples(seed=1)[0]]
    assert (chances(renamed, texts) == chances(model, texts)).all()
    assert renamed.classify(CHESS).label == "computing"
    assert [one.id for one in renamed.corrections] == [one.id for one in model.corrections]
    assert '"tech"' not in json.dumps(renamed.inspect())


@pytest.mark.parametrize(
    "names",
    [MERGE, {"sports": "tech"}, MERGE | {"world": "technology"}, MERGE | {"world": "sports"}],
    ids=["to a new name", "into a label", "three", "two pairs"],
)
def test_a_merged_model_gives_the_new_labels_holds_its_corrections_and_explains_exactly(
    model, names, tmp_path
):
    model.relabel(names).save(tmp_path / "m")
    merged, (texts, labels) = newsclf.load(tmp_path / "m"), examples(seed=1)
    texts, labels = [*texts, CHESS, SOUP], [names.get(label, label) for label in [*labels, "tech", "world"]]
    assert [result.label for result in merged.classify_many(texts)] == labels
    explained = merged.explain(texts[0])
    score = explained.bias + sum(term.contribution for term in explained.terms)
    assert 1 / (1 + np.exp(-score)) == pytest.approx(
        explained.result.probabilities[explained.toward], abs=1e-4
    )
    forgotten = merged.forget(all=True)
    assert forgotten.held_out is None
    assert (chances(forgotten, texts) == chances(model.forget(all=True).relabel(names), texts)).all()


@pytest.mark.parametrize(("corpus", "loss"), [("ag_news", 0.012), ("huffpost_headlines", 0.04)])
def test_a_merge_is_nearly_as_right_as_the_summed_probabilities_and_little_surer(shared, corpus, loss):
    with gzip.open(shared / f"corpora/{corpus}/train.jsonl.gz") as lines:
        rows = np.random.default_rng(0).permutation([json.loads(line) for line in lines])[:6000]
    texts, labels = ([row[name] for row in rows] for name in ("text", "label"))
    model = newsclf.train(texts[:4000], labels[:4000])
    groups = {label: place % 3 for place, label in enumerate(model.labels)}
    truth = [groups[label] for label in labels[4000:]]
    summed = chances(model, texts[4000:]) @ np.eye(3)[list(groups.values())]
    merged = chances(model.relabel(groups), texts[4000:])
    assert (merged.argmax(axis=1) == truth).mean() > (summed.argmax(axis=1) == truth).mean() - loss
    assert merged.max(axis=1).mean() < summed.max(axis=1).mean() + 0.06


@given(
    st.lists(
        st.tuples(st.sampled_from([*WORDS, "a", "b", "A"]), st.sampled_from([*WORDS, "a", "b", "A"])),
        max_size=5,
    )
)
def test_every_name_that_a_label_ever_had_leads_to_it_and_to_no_other(models, steps):
    model, today = models["plain"].forget(all=True), {name: name for name in WORDS}
    for old, new in steps:
        try:
            model = model.relabel({old: new})
        except NewsclfError:
            continue
        today = {name: key(new) if now == today[key(old)] else now for name, now in today.items()}
        assert today.setdefault(key(new), key(new)) == key(new)
        assert {name: key(model.labelling.current(name)) for name in today} == today
        assert not set(model.labelling.renamed) & set(model.labels)


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (["teck=x"], "no label 'teck'. Its labels are science, sports, tech and world"),
        (["tech= "], "can't be removed"),
        (["tech=Unsure"], "doubtful documents"),
        (["tech=a|b"], "separates tags"),
        (["tech=a\nb"], "on one line"),
        (["tech=a", "Tech=b"], "two new names"),
        (["tech=world", "world=tech"], "can't pass to another label"),
        (["tech=x", "science=tech"], "tech would still mean x"),
        (["tech=world", "science=world", "sports=world"], "only the label world"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(desk, pairs, reason):
    before = Path(desk).read_bytes()
    assert reason in run("relabel", "-m", desk, *pairs, status=1).stderr
    assert Path(desk).read_bytes() == before


def test_the_command_again_changes_nothing_and_a_former_name_stays_with_its_label(desk):
    assert "Merged" in run("relabel", "-m", desk, "tech=technology", "science=technology").stdout
    once = Path(desk).read_bytes()
    assert "Nothing to change" in run("relabel", "-m", desk, "tech=technology", "science=technology").stdout
    assert "now called technology" in run("relabel", "-m", desk, "tech=x", status=1).stderr
    assert "still mean technology" in run("relabel", "-m", desk, "world=tech", status=1).stderr
    assert "has no =" in run("relabel", "-m", desk, "world", status=2).stderr
    assert Path(desk).read_bytes() == once
    run("relabel", "-m", desk, "technology=tech")
    assert store.load(desk).labelling.renamed == {"science": "tech", "technology": "tech"}


def test_a_terminal_is_asked_before_a_merge(desk):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    assert (
        b"can't be undone"
        in run_process("relabel", "-m", desk, "tech=world", stdin=terminal, status=1).stderr
    )
    os.close(keyboard), os.close(terminal)
    assert "tech" in store.load(desk).labels


def test_older_files_are_read_under_todays_names(desk):
    run("export", "-m", desk, "-o", "old.csv")
    run("relabel", "-m", desk, "tech=technology", "science=technology")
    done = run("evaluate", "-m", desk, table("test.csv"), "--format", "json")
    assert json.loads(done.stdout)["accuracy"] == 1
    assert "science as technology and tech as technology" in done.output
    assert "0 documents (2 already known)" in run("learn", "-m", desk, "old.csv").stdout
    assert "technology" in run("classify", "-m", desk, "--text", CHESS, "--only", "tech").stdout


@pytest.mark.parametrize("names", [MERGE, {"tech": "computing"}, {"tech": "Tech"}])
@pytest.mark.parametrize("data_is_old", [True, False])
def test_training_again_keeps_the_renaming_and_the_corrections(desk, names, data_is_old):
    relabelled = newsclf.load(desk).relabel(names).save(desk)
    for _ in range(2):
        said = run("train", table("data.csv", None if data_is_old else names), "-o", desk).stderr
        assert ("Relabelled" in said) == data_is_old
        assert set(store.load(desk).labels) == set(relabelled.labels)
        assert store.load(desk).labelling.renamed == names
        assert held(desk) == {CHESS: names["tech"], SOUP: "world"}


def test_training_onto_a_merged_model_reports_the_merged_labels(desk):
    run("relabel", "-m", desk, "tech=world")
    said = run("train", table("data.csv"), "-o", desk).stdout
    assert "world" in said and "tech" not in said


def test_names_that_are_no_mapping_are_refused(models):
    with pytest.raises(NewsclfError, match="as a dict"):
        models["trained"].relabel([("tech", "computing")])


def test_starting_again_keeps_the_renaming(models, save):
    models["started"].relabel(MERGE).save("m")
    run("start", table("data.csv"), *(f"--topic={name}" for name in WORDS), "-o", "m")
    assert newsclf.load("m").classify(CHESS).label == "technology"


def test_saving_keeps_what_the_file_learnt_or_renamed_meanwhile(desk):
    first, second = newsclf.load(desk), newsclf.load(desk)
    run("learn", "-m", desk, "science=-", input="A comet was seen")
    first.relabel(MERGE).save(desk)
    second.learn(["A new phone"], ["tech"]).save(desk)
    assert sorted(held(desk).values()) == ["technology"] * 3 + ["world"]
    newsclf.load(desk).relabel({"technology": "tech"}).save(desk)
    assert sorted(held(desk).values()) == ["tech"] * 3 + ["world"]


def test_output_goes_onto_a_model_with_the_former_names_but_not_one_that_renamed_them_otherwise(desk):
    shutil.copy(desk, "copy.model")
    run("learn", "-m", "copy.model", "science=-", input="A comet was seen")
    run("relabel", "-m", desk, "tech=science", "-o", "copy.model")
    assert sorted(held("copy.model").values()) == ["science", "science", "world"]
    assert "not to world" in run("relabel", "-m", desk, "tech=world", "-o", "copy.model", status=1).stderr
    assert held(desk)[CHESS] == "tech"


def test_a_shipped_model_needs_an_output_and_its_other_stays_all_the_rest(save):
    assert "-o" in run("relabel", "-m", "sports", "sports=sport", status=1).stderr
    run("relabel", "-m", "sports", "sports=sport", "-o", "m")
    run("learn", "-m", "m", "other=-", input=SOUP)
    run("relabel", "-m", "m", "other=news", "sport=games")
    assert [(one.label, one.excludes) for one in store.load("m").corrections] == [("news", ("games",))]
    assert run_json("evaluate", "-m", "m", table("test.csv"))["accuracy"] > 0.9


def test_the_labels_that_positive_pooled_are_renamed_but_never_join_it():
    model = newsclf.train(*examples(), positive="sports").learn([CHESS], ["tech"])
    renamed = model.relabel({"tech": "computing", "sports": "games"})
    assert (renamed.corrections[0].label, renamed.about["settings"]["positive"]) == ("computing", "games")
    for names in {"tech": "sports"}, {"sports": "tech"}:
        with pytest.raises(NewsclfError, match="part of other"):
            model.relabel(names)


def test_labels_that_join_other_become_the_rest(models):
    merged = models["trained"].relabel(dict.fromkeys(["tech", "world", "science"], "other"))
    assert (merged.labels, merged.labelling.has_rest) == (("other", "sports"), True)
    assert {(one.label, one.excludes) for one in merged.corrections} == {("other", ("sports",))}


def test_a_renamed_rest_stays_the_rest_when_a_topic_is_added_and_merged():
    texts, labels = examples()
    model = newsclf.train(texts, labels, positive="sports").relabel({"other": "news"})
    model = newsclf.start(texts, {"tech": ["software", "laptop"]}, model=model).relabel({"tech": "sports"})
    assert (model.labels, model.about["topics"]) == (("news", "sports"), {"sports": ["software", "laptop"]})
    assert model.evaluate(texts, labels).accuracy > 0.9


def test_a_mail_filter_flags_spam_under_any_name(mail_model, save):
    message = next(path for path in sorted((mail_model.parent / "mail/spam").rglob("*")) if path.is_file())
    run("relabel", "-m", mail_model, "spam=unwanted", "ham=wanted", "-o", "m")
    before, after = (run("filter", "-m", one, input=message.read_bytes()).stdout for one in (mail_model, "m"))
    assert before == after
    assert "flags unwanted" in run("relabel", "-m", "m", "wanted=junk", status=1).stderr


def test_a_table_of_numbers_is_renamed_but_not_merged(save):
    rows = "".join(f"{n},{n % 7},{['<=9', 'mid', 'high'][n // 10]}\n" for n in range(30))
    run("train", save("t.csv", "x,y,label\n" + rows), "-o", "m")
    run("relabel", "-m", "m", "<=9=low")
    assert newsclf.load("m").classify([0, 0]).label == "low"
    assert "train again" in run("relabel", "-m", "m", "mid=low", status=1).stderr
