"""Learning from a sorted folder: what a person did there is learnt, and a model's own guesses never are."""

import errno
import gzip
import lzma
import mailbox
import os
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

import pytest
from conftest import NEWSCLF, run, run_json, run_process
from hypothesis import given, settings
from hypothesis import strategies as st
from mailbag import message

import newsclf
from newsclf.api import teaching
from newsclf.readers import ReadOptions

WORDS = {
    "food": "soup bread cheese recipe oven butter salad garlic",
    "ship": "harbour vessel cargo anchor sailor tanker port deck",
    "tech": "software laptop server chip coding network robot data",
}
RECORD = Path("out/.newsclf-sorted")
pytestmark = pytest.mark.filterwarnings("ignore:These figures|.* gives the label")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names and signals")


def text(labels, number):
    chance = random.Random(f"{labels}{number}")
    words = [word for label in labels.split() for word in chance.choices(WORDS[label].split(), k=9)]
    return f"{' '.join(words)} note{chance.choice('abcdefgh')} {number}"


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def drag(source, to, how=shutil.move):
    Path("out", to).parent.mkdir(parents=True, exist_ok=True)
    how(Path("out", source), Path("out", to))


def tree(folder="out"):
    files = (
        path for path in Path(folder).rglob("*") if path.is_file() and not path.name.startswith(RECORD.name)
    )
    return {path.relative_to(folder).as_posix() for path in files}


def morning(*more, **details):
    return run("sort", "-m", "desk.model", "in", "--to", "out", "--learn", "--jobs", 1, *more, **details)


def plain(*more):
    return run("sort", "-m", "desk.model", "in", "--to", "out", *more)


def taught(model="desk.model"):
    return {Path(one.source).name: one.label for one in newsclf.load(model).corrections}


def evidence():
    left_alone = newsclf.load("desk.model").left_alone
    return left_alone.documents if left_alone else 0


def state():
    model = Path("desk.model")
    return model.read_bytes(), model.stat().st_ino, RECORD.read_bytes(), tree()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    for name, kinds in {"desk": [*WORDS], "tags": [*WORDS, "food ship", "ship tech", "food tech"]}.items():
        labels = kinds * 25
        texts = [text(label, 1000 + number) for number, label in enumerate(labels)]
        given = labels if name == "desk" else [label.split() for label in labels]
        newsclf.train(texts, given).save(folder / f"{name}.model")
    return folder


def set_up(models):
    shutil.copy(models / "desk.model", "desk.model")
    for label in WORDS:
        for number in range(3):
            write(f"in/{label}{number}.txt", text(label, number))
    write("in/odd.txt", "qqzzxx wwvvkk")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, models):
    monkeypatch.chdir(tmp_path)
    set_up(models)


def test_a_week_of_dragging(models):
    morning()
    write("in/food3.txt", text("food", 3))
    assert morning().stderr.startswith("Nothing new to learn.\nCopied 1 new file")
    assert Path("desk.model").read_bytes() == (models / "desk.model").read_bytes()

    drag("food/food0.txt", "ship/2026/renamed.txt")
    drag("unsure/odd.txt", "tech/odd.txt")
    drag("ship/ship0.txt", "tech/ship0.txt", shutil.copy)
    write("out/food/mine.txt", "A tart of plums")
    write("out/tech/tech0.txt", text("tech", 0) + " Edited.")
    drag("tech/tech1.txt", "unsure/tech1.txt")
    drag("tech/tech2.txt", "Keep/tech2.txt")
    drag("food/food1.txt", "food/old/one.txt")
    write("in/food4.txt", text("food", 4))
    before, files = state(), tree()
    assert "Would learn 4 files" in morning("--dry-run").stderr
    assert state() == before

    said = morning().stderr
    assert taught() == {"renamed.txt": "ship", "odd.txt": "tech", "ship0.txt": "tech", "mine.txt": "food"}
    assert all(f"{move} (1)" in said for move in ["food to ship", "unsure to tech", "added to food"])
    assert "Took 5 files that you didn't move" in said
    assert tree() == files | {"food/food4.txt"}

    before = state()
    morning(), run("learn", "-m", "desk.model", "out")
    assert state() == before


def test_moving_back_undoes_exactly(models):
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    write("in/food3.txt", text("food", 3))
    morning()
    one = Path("desk.model").read_bytes()
    drag("tech/tech0.txt", "ship/tech0.txt")
    morning()
    drag("ship/tech0.txt", "food/tech0.txt")
    morning()
    assert (taught(), evidence()) == ({"food0.txt": "ship", "tech0.txt": "food"}, 8)
    drag("food/tech0.txt", "tech/tech0.txt")
    assert "Undid the correction of 1 file" in morning().stderr
    assert Path("desk.model").read_bytes() == one
    drag("ship/food0.txt", "food/food0.txt")
    morning()
    assert Path("desk.model").read_bytes() == (models / "desk.model").read_bytes()


def test_what_was_said_before_a_drag_stands_again_after_it():
    morning()
    run("learn", "-m", "desk.model", "tech=in/food0.txt")
    before = Path("desk.model").read_bytes()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    assert taught() == {"food0.txt": "ship"}
    drag("ship/food0.txt", "food/food0.txt")
    morning()
    assert Path("desk.model").read_bytes() == before


def test_a_file_that_is_edited_after_its_drag_is_still_the_same_correction():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    before = Path("desk.model").read_bytes()
    write("out/ship/food0.txt", "Other words altogether")
    morning()
    assert Path("desk.model").read_bytes() == before
    drag("ship/food0.txt", "food/food0.txt")
    morning()
    assert taught() == {}


def test_what_is_said_after_a_drag_stands_and_other_models_get_the_drags(models):
    morning()
    for number in range(3):
        drag(f"food/food{number}.txt", f"ship/food{number}.txt")
    run("learn", "-m", "desk.model", "out", "-o", "trial.model")
    assert (len(taught("trial.model")), taught()) == (3, {})
    morning()
    run("learn", "-m", "desk.model", "tech=in/food0.txt")
    run("forget", "-m", "desk.model", "in/food1.txt")
    morning()
    assert taught() == {"food0.txt": "tech", "food2.txt": "ship"}
    drag("ship/food0.txt", "food/food0.txt")
    morning()
    assert taught() == {"food0.txt": "tech", "food2.txt": "ship"}

    shutil.copy(models / "desk.model", "desk.model")
    write("extra.txt", "A tart of plums")
    run("learn", "-m", "desk.model", "out", "food=extra.txt")
    assert taught() == {"food1.txt": "ship", "food2.txt": "ship", "extra.txt": "food"}


def test_clearing_files_away_costs_the_model_nothing():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    before, files = Path("desk.model").read_bytes(), tree()
    gone = {name for name in files if not name.startswith("tech")}
    for name in gone:
        Path("out", name).unlink()
    morning(), run("learn", "-m", "desk.model", "out")
    assert (Path("desk.model").read_bytes(), tree()) == (before, files - gone)
    drag("tech/tech0.txt", "ship/tech0.txt")
    morning()
    assert (len(taught()), evidence()) == (2, 8)


def test_only_the_newest_files_are_evidence(monkeypatch):
    monkeypatch.setattr("newsclf.training.corrections.MAX_LEFT_ALONE", 4)
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    assert evidence() == 4


def test_files_from_before_a_label_existed_are_no_evidence():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    for number in range(40):
        story = "The nurse at the hospital gave him a vaccine" if number % 2 else "The ship is in the harbour"
        write(f"more/{number}.txt", f"{story}, and it was on day {number} of the year.")
    run("start", "more", "--topic", "health=hospital,vaccine", "--add", "-o", "desk.model")
    write("in/ship3.txt", text("ship", 3))
    morning()
    assert evidence() == 0
    drag("food/food1.txt", "health/food1.txt")
    morning()
    assert taught() == {"food0.txt": "ship", "food1.txt": "health"}
    assert evidence() == 1


def test_untidy_files_teach_nothing_wrong():
    write("in/many.csv", f"text\n{text('food', 7)}\n{text('food', 8)}\n")
    write("in/twin.txt", text("food", 0).upper())
    write("in/page.html", f"<html><p>{text('tech', 9)}"), write("in/page_files/a.js", "var a")
    morning()
    drag("food/many.csv", "ship/many.csv")
    drag("tech/page.html", "ship/page.html")
    drag("food/food0.txt", "ship/food0.txt")
    write("out/ship/picture.bin", b"\0\1\2\3" * 50)
    write("out/ship/garbled.txt", "harbour \ufffd\ufffd\ufffd\ufffd\ufffd")
    assert "it holds several documents" in morning().stderr
    assert taught() == {"page.html": "ship", "food0.txt": "ship"}
    drag("food/twin.txt", "tech/twin.txt")
    assert "has the same words as" in morning().stderr
    assert "Learnt nothing" not in morning().stderr
    drag("ship/food0.txt", "food/food0.txt")
    morning()
    assert sorted(taught().values()) == ["ship", "tech"]
    drag("tech/twin.txt", "food/twin.txt")
    morning()
    assert taught() == {"page.html": "ship"}


def test_the_unsure_are_filed_again_unless_a_person_put_them_there():
    morning()
    write("in/like.txt", text("tech", 8)), write("in/held.txt", text("tech", 9))
    plain("--threshold", 1)
    drag("unsure/held.txt", "food/held.txt")
    plain()
    drag("food/held.txt", "unsure/held.txt")
    drag("unsure/odd.txt", "tech/odd.txt")
    write("out/unsure/mine.txt", text("food", 9))
    drag("ship/ship0.txt", "unsure/ship0.txt")
    assert "No longer unsure: tech (1)." in morning().stderr
    assert tree("out/unsure") == {"held.txt", "mine.txt", "ship0.txt"}
    before = state()
    morning()
    assert (state(), taught()) == (before, {"odd.txt": "tech"})


def test_an_idle_morning_reads_no_file(monkeypatch):
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    monkeypatch.setattr("newsclf.readers.streams.io.FileIO", None)
    assert "there already (10)" in morning().stderr


def test_the_threshold_is_used_but_not_saved():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    run("learn", "-m", "desk.model", "out", "-o", "same.model")
    write("in/food3.txt", text("food", 3))
    morning("--threshold", 1)
    assert "unsure/food3.txt" in tree()
    assert Path("desk.model").read_bytes() == Path("same.model").read_bytes()


def test_a_shipped_model_says_how_to_get_ones_own():
    said = run("sort", "in", "--to", "out", "--learn", status=1).stderr
    assert not Path("out").exists()
    run(*said.partition("newsclf ")[2].split())
    run("sort", "-m", "mine.model", "in", "--to", "out", "--learn")
    run("learn", "-m", "sports", "out", "-o", "second.model")
    assert Path("second.model").read_bytes() == Path("mine.model").read_bytes()


def test_a_model_in_memory_learns_until_it_is_seen_to_hold_the_lesson():
    def learnt(model):
        return teaching.learn_sorted(model, ["out"], ReadOptions()).model

    plain()
    drag("food/food0.txt", "ship/food0.txt")
    model = newsclf.load("desk.model")
    learnt(model)  # and is never saved
    model = learnt(model)
    assert len(model.corrections) == 1 and learnt(model) is model
    assert not learnt(model.forget(all=True)).corrections


def test_with_tags_each_copy_stands_for_a_tag(models):
    shutil.copy(models / "tags.model", "desk.model")
    for number in range(3):
        write(f"in/both{number}.txt", text("food ship", number))
    morning()
    drag("food/food0.txt", "tech/food0.txt", shutil.copy)
    drag("food/food1.txt", "untagged/food1.txt")
    drag("food/both0.txt", "tech/both0.txt")
    drag("food/both1.txt", "untagged/both1.txt")
    Path("out/food/both2.txt").unlink()
    morning()
    expected = {"food0.txt": "food\ntech", "food1.txt": "", "both0.txt": "ship\ntech", "both1.txt": "ship"}
    assert taught() == expected
    drag("tech/food0.txt", "untagged/food0.txt")
    drag("tech/both0.txt", "food/both0.txt")
    morning()
    assert set(taught()) == {"food1.txt", "both1.txt"}


@pytest.mark.parametrize("is_restored", [False, True])
@pytest.mark.parametrize("name", ["Recipes", "tech"])
def test_a_renamed_folder_is_neither_filled_again_nor_learnt(name, is_restored):
    plain()
    if is_restored:
        shutil.copytree(Path("out").rename("backup"), "out")
    shutil.rmtree("out/tech")
    Path("out/food").rename(f"out/{name}")
    files = tree()
    plain(), morning()
    assert (tree(), taught()) == (files, {})
    Path("out", name).rename("out/food")
    morning()
    assert taught() == {}


def test_a_plain_sort_leaves_drags_and_deletions_alone_wherever_the_folders_go(tmp_path):
    plain()
    drag("food/food0.txt", "ship/renamed.txt")
    Path("out/tech/tech0.txt").unlink()
    files = tree()
    Path("in/tech0.txt").touch()
    plain(), plain("--move")
    run("sort", "-m", "desk.model", "out/ship", "--to", "out", "--move")
    assert tree() == files
    shutil.copytree(".", tmp_path.with_name(f"{tmp_path.name}-copy"), copy_function=shutil.copy)
    with chdir(f"{tmp_path}-copy"):
        morning()
        assert (tree(), taught(), evidence()) == (files, {"renamed.txt": "ship"}, 7)


def test_the_same_bytes_may_arrive_again_where_files_are_moved():
    morning("--move")
    drag("food/food0.txt", "ship/renamed.txt")
    Path("out/tech/tech0.txt").unlink()
    write("in/tech0.txt", text("tech", 0)), write("in/food0.txt", text("food", 0))
    morning("--move"), morning("--move")
    assert len(tree()) == 11 and not tree("in")
    assert taught() == {"renamed.txt": "ship"}


def test_an_emptied_target_is_sorted_afresh_and_its_corrections_stay():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    for folder in Path("out").glob("*/"):
        shutil.rmtree(folder)
    morning(), morning()
    assert (len(tree()), taught()) == (10, {"food0.txt": "ship"})


@pytest.mark.parametrize("first", [morning, plain, lambda: run("learn", "-m", "desk.model", "out")])
@pytest.mark.parametrize(
    "harm",
    [
        None,
        lambda data: b"",
        lambda data: b"\xff[\n3\n{}\n" * 9,
        lambda data: b"\n".join(data.splitlines()[:9]),
        lambda data: b"\n".join(row for row in data.splitlines() if b"ship1" not in row),
        lambda data: data.replace(b'"ship", "ship', b'"food", "ship'),
    ],
)
def test_without_a_sound_record_nothing_wrong_is_learnt(harm, first):
    plain()
    RECORD.write_bytes(harm(RECORD.read_bytes())) if harm else RECORD.unlink()
    assert "record" in first().stderr
    morning(), morning(), run("learn", "-m", "desk.model", "out")
    assert (taught(), len(tree())) == ({}, 10)
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    assert taught() == {"food0.txt": "ship"}


@pytest.mark.parametrize("how", [[], ["--move"]])
def test_a_backup_restored_over_the_target_makes_no_guess_a_correction(how):
    plain("--threshold", 1, *how)
    shutil.copytree("out", "backup")
    write("in/food3.txt", text("food", 3))
    morning(*how)
    shutil.copytree("backup", "out", dirs_exist_ok=True)
    assert "outdated record" in morning(*how).stderr
    assert "record" not in morning(*how).stderr and taught() == {}
    drag("food/food3.txt", "ship/food3.txt")
    morning(*how)
    assert taught() == {"food3.txt": "ship"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, "food0.txt.gz"),
        (None, "done/food0.txt"),
        ("food0.txt~", "food0.txt"),
        ("food0.txt", "food0.md"),
    ],
)
def test_a_guess_in_another_form_is_still_a_guess(old, new):
    morning()
    drag("food/food0.txt", f"food/{old}") if old else Path("out/food/food0.txt").unlink()
    edited = f"{text('food', 0)} Read on Monday.".encode()
    write(f"out/food/{new}", gzip.compress(edited) if new.endswith(".gz") else edited)
    write("out/ship/mine.txt", "A tanker")
    morning()
    assert taught() == {"mine.txt": "ship"}
    drag(f"food/{new}", f"tech/{new}")
    morning()
    assert taught() == {"mine.txt": "ship", Path(new).name: "tech"}


@pytest.mark.parametrize("name", ["tech/mine/food0.txt", "food/food0.md"])
def test_another_file_of_a_similar_name_costs_no_correction(name):
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    Path("out/ship/food0.txt").unlink()
    write(f"out/{name}", "A tart of plums")
    morning()
    assert sorted(one.label for one in newsclf.load("desk.model").corrections) == sorted(["ship", name[:4]])


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_guess_is_known_by_its_name_without_the_first_record_or_after_it_was_away(is_lost):
    morning()
    packed = gzip.compress(Path("out/food/food0.txt").read_bytes())
    RECORD.unlink() if is_lost else Path("out/food/food0.txt").unlink()
    morning()
    write("out/food/food0.txt.gz", packed)
    assert "named like one that was sorted" in morning().stderr and taught() == {}


def test_another_text_compressed_under_its_name_costs_no_correction():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    Path("out/ship/food0.txt").unlink()
    write("out/food/food0.txt.gz", gzip.compress(b"A tart of plums"))
    morning()
    assert taught() == {"food0.txt": "ship", "food0.txt.gz": "food"}


def test_a_correction_that_is_compressed_another_way_is_undone_by_moving_it_back():
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    file = Path("out/ship/food0.txt")
    text = file.read_bytes()
    for name, module in ("out/ship/food0.txt.gz", gzip), ("out/food/food0.txt.xz", lzma):
        morning()
        assert taught() == {"food0.txt": "ship"}
        write(name, module.compress(text)), file.unlink()
        file = Path(name)
    morning()
    assert taught() == {}


@pytest.mark.parametrize("size", [0, 20])
def test_a_correction_is_followed_though_its_compressed_file_was_once_incomplete(size):
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    packed = gzip.compress(Path("out/ship/food0.txt").read_bytes())
    Path("out/ship/food0.txt").unlink()
    for content in packed[:size], packed:
        write("out/ship/food0.txt.gz", content)
        morning()
    assert taught() == {"food0.txt": "ship"}
    drag("ship/food0.txt.gz", "food/food0.txt.gz")
    morning()
    assert taught() == {}


def test_a_dragged_file_is_the_same_correction_once_it_is_compressed():
    morning()
    for number in range(2):
        drag(f"food/food{number}.txt", f"ship/food{number}.txt")
    morning()
    run("learn", "-m", "desk.model", "tech=in/food0.txt")
    for number, folder in enumerate(["ship", "food"]):
        file = Path(f"out/ship/food{number}.txt")
        write(f"out/{folder}/{file.name}.gz", gzip.compress(file.read_bytes())), file.unlink()
    morning()
    assert taught() == {"food0.txt": "tech"}


def test_added_files_of_one_name_are_each_learnt():
    morning()
    for label in WORDS:
        write(f"out/{label}/1.txt", text(label, 50))
        morning()
    assert sorted(one.label for one in newsclf.load("desk.model").corrections) == list(WORDS)


def test_another_models_guesses_inside_a_labels_folder_are_not_learnt():
    morning()
    write("second/a.txt", text("ship", 7))
    run("sort", "second", "--to", "out/food")
    morning()
    assert taught() == {}


@pytest.mark.parametrize("model", ["desk", "tags"])
@pytest.mark.parametrize("how", [shutil.copy, shutil.copy2])
def test_moving_a_duplicate_back_undoes_it_but_deleting_it_does_not(models, model, how):
    shutil.copy(models / f"{model}.model", "desk.model")
    morning()
    drag("food/food0.txt", "ship/food0.txt", how), drag("food/food1.txt", "ship/food1.txt", how)
    morning()
    drag("ship/food0.txt", "food/food0.txt"), Path("out/ship/food1.txt").unlink()
    morning(), run("learn", "-m", "desk.model", "out")
    assert list(taught()) == ["food1.txt"]


def test_forgetting_the_last_move_leaves_nothing_behind(models):
    morning()
    drag("food/food0.txt", "ship/food0.txt")
    morning()
    killed = Path(shutil.copy("desk.model", ".desk.model.0123abcd.part"))
    run("forget", "-m", "desk.model", "--all")
    assert Path("desk.model").read_bytes() == (models / "desk.model").read_bytes() and not killed.exists()
    assert "none of your earlier moves" in morning().stderr and taught() == {}


def test_a_folder_that_is_renamed_first_teaches_once_its_label_follows():
    morning()
    Path("out/food").rename("out/Meals")
    drag("ship/ship0.txt", "Meals/ship0.txt")
    assert "no longer has food" in morning().stderr
    run("relabel", "-m", "desk.model", "food=Meals")
    morning()
    assert taught() == {"ship0.txt": "Meals"}


def test_a_copy_without_the_record_teaches_nothing():
    Path("in/odd.txt").unlink()
    plain()
    shutil.copytree("out", "elsewhere", ignore=shutil.ignore_patterns(".*"))
    write("out/unsure/odd.txt", "qqzzxx")
    run("learn", "-m", "desk.model", shutil.make_archive("packed", "zip", "out"), status=1)
    assert "Nothing is learnt from elsewhere" in run("learn", "-m", "desk.model", "elsewhere").stderr
    assert taught() == {}


@pytest.mark.parametrize("learn_first", [True, False])
def test_folders_follow_a_relabelling(learn_first):
    write("in/a/same.txt", text("ship", 5)), write("second/a/same.txt", text("tech", 5))
    morning("second")
    drag("food/food0.txt", "tech/food0.txt")
    morning()
    drag("food/food1.txt", "tech/food1.txt")
    inodes = sorted(Path("out", name).stat().st_ino for name in tree())
    run("relabel", "-m", "desk.model", "tech=ship", "food=meals")
    if learn_first:
        run("learn", "-m", "desk.model", "out")
        assert taught() == {"food0.txt": "ship", "food1.txt": "ship"}
    morning("second"), morning("second")
    assert {path.name for path in Path("out").glob("*/")} == {"meals", "ship", "unsure"}
    assert sorted(Path("out", name).stat().st_ino for name in tree()) == inodes
    assert taught() == {"food0.txt": "ship", "food1.txt": "ship"}
    drag("ship/food0.txt", "meals/food0.txt")
    morning()
    assert taught() == {"food1.txt": "ship"}


def test_guesses_give_no_accuracy_and_no_correction():
    for number in range(3, 30):
        write(f"in/{number}.txt", text(list(WORDS)[number % 3], number))
    plain()
    drag("food/food0.txt", "ship/food0.txt")
    for command in ["train", "out", "-o", "new.model"], ["evaluate", "-m", "desk.model", "out"]:
        summary = run_json(*command)
        assert (summary["accuracy"], summary["documents"]) == (None, 36)
        assert "may be a model's guess" in run(*command).output
    assert newsclf.load("new.model").held_out is None
    run("evaluate", "-m", "desk.model", "-m", "new.model", "out", status=1)

    model = newsclf.load("desk.model")
    with pytest.warns(UserWarning):
        documents = list(newsclf.read("out", labelled=True))
        assert newsclf.train(documents).held_out is None
        assert [one.label for one in model.learn(documents).corrections] == ["ship"]
        assert len(model.learn(documents[:1], ["tech"]).corrections) == 1
    with pytest.raises(newsclf.NewsclfError, match="may be a model's guess"):
        model.evaluate(documents)

    Path("out/tech").rename("out/Computers")
    write("out/Mine/a.txt", "A tart of plums")
    run(
        "learn", "-m", "desk.model", "ship=out/ship", "tech=out/Computers", "food=out/Mine", "food=out/unsure"
    )
    assert taught() == {"food0.txt": "ship", "a.txt": "food", "odd.txt": "food"}


@posix
@pytest.mark.parametrize("how", [["--move"], []])
def test_a_junk_folder(mail_model, how):
    def sort():
        run("sort", "-m", "desk.model", "Maildir", "--only", "spam", "--to", "Maildir/.Junk", "--learn", *how)

    def move(source, to):
        write(
            f"Maildir/{to}", b"X-TUID: a\r\n" + Path("Maildir", source).read_bytes().replace(b"\n", b"\r\n")
        )
        Path("Maildir", source).unlink()

    shutil.copy(mail_model, "desk.model")
    mailbox.Maildir("Maildir")
    write("Maildir/new/h1", message("ham", 1001)), write("Maildir/new/h2", message("ham", 1002))
    sort()
    move("new/h1", ".Junk/cur/missed:2,S")
    move("new/h2", "cur/h2:2,S")
    write("Maildir/.Junk/new/filtered", message("ham", 1003))
    for number in range(3):
        write(f"Maildir/new/s{number}", message("spam", 1000 + number))
    sort()
    assert taught() == {"missed:2,S": "spam"}
    move(".Junk/new/s0", "cur/rescued:2,S")
    move(".Junk/new/s1", ".Junk/cur/s1:2,S")
    Path("Maildir/.Junk/new/s2").unlink()
    sort(), sort()
    assert taught() == {"missed:2,S": "spam", "rescued:2,S": "ham"}
    assert tree("Maildir/.Junk") == {"cur/missed:2,S", "new/filtered", "cur/s1:2,S"}
    move(".Junk/cur/missed:2,S", "cur/back:2,S")
    run("learn", "-m", "desk.model", "Maildir/.Junk")
    assert taught() == {"rescued:2,S": "ham"}


@posix
def test_labels_folders_that_are_maildirs(mail_model):
    shutil.copy(mail_model, "desk.model")
    shutil.rmtree("in"), mailbox.Maildir("in")
    for name in ("ham", "spam"):
        write(f"in/new/{name}1", message(name, 1001)), write(f"in/new/{name}2", message(name, 1002))
    morning()
    drag("ham/new/ham1", "spam/cur/9:2,S")
    drag("ham/new/ham2", "ham/cur/ham2:2,S")
    write("out/spam/dovecot-uidlist", "3 V1"), write("out/spam/tmp/half", message("ham", 1003))
    write("out/spam/subscriptions", "Junk")
    assert morning().stdout == ""
    assert (taught(), evidence()) == ({"9:2,S": "spam"}, 3)


class Killed(BaseException):
    pass


class Fault:
    """Makes one change to the disk fail. If it is a kill, none of those after it happens either."""

    CHANGES = ("os.link", "os.remove", "os.rename", "os.mkdir", "os.utime", "os.chmod", "os.rmdir")
    left, error = None, None

    def __call__(self, event, details):
        if self.left is None or isinstance(details[0] if details else 0, int):
            return
        if event in self.CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            if str(details[0]).endswith(".lock"):
                return
            self.left -= 1
            if self.left == -1 or (self.left < 0 and self.error is Killed):
                raise self.error(errno.EIO, "Input/output error")


@pytest.fixture(scope="module")
def fault():
    sys.addaudithook(hook := Fault())
    return hook


@posix
@pytest.mark.parametrize(("error", "how"), [(Killed, []), (Killed, ["--move"]), (OSError, ["--move"])])
def test_a_morning_may_stop_at_any_step(fault, error, how, tmp_path):
    morning(*how)
    drag("food/food1.txt", "tech/food1.txt")
    drag("food/food2.txt", "tech/food2.txt")
    morning(*how)
    write("in/like.txt", text("tech", 8))
    plain("--threshold", 1, *how)
    run("relabel", "-m", "desk.model", "ship=boats")
    drag("tech/food1.txt", "food/food1.txt")
    drag("tech/food2.txt", "ship/food2.txt")
    drag("unsure/odd.txt", "tech/odd.txt")
    write("in/tech3.txt", text("tech", 3))
    outcomes = set()
    for steps in count():
        with chdir(shutil.copytree(tmp_path, f"{tmp_path}-{steps}")):
            fault.left, fault.error = steps, error
            with suppress(Killed, AssertionError):  # The exit status may be any.
                morning(*how)
            has_failed, fault.left = fault.left < 0, None
            morning(*how), morning(*how)
            assert taught() == {"food2.txt": "boats", "odd.txt": "tech"}
            # A move that fails, and says so, may leave its source behind.
            assert tree() >= {"tech/like.txt", "tech/tech3.txt"}
            outcomes.add((Path("desk.model").read_bytes(), frozenset(tree()) if error is Killed else None))
            drag("boats/food2.txt", "food/food2.txt")
            morning(*how)
            assert taught() == {"odd.txt": "tech"}
        if not has_failed:
            break
    assert steps > 15 and len(outcomes) == 1


@posix
def test_two_mornings_at_once():
    plain()
    drag("food/food0.txt", "ship/food0.txt")
    for number in range(3, 200):
        write(f"in/{number}.txt", text("tech", number))
    arguments = ["sort", "-m", "desk.model", "in", "--to", "out", "--learn"]
    with subprocess.Popen([*NEWSCLF, *arguments], stdout=subprocess.PIPE) as one:
        lines = run_process(*arguments).stdout + one.stdout.read()
    assert (one.returncode, lines.count(b"\n"), taught(), evidence()) == (0, 197, {"food0.txt": "ship"}, 8)


FILES = st.sampled_from(["food0.txt", "food1.txt", "ship0.txt"])
PLACES = st.sampled_from([*WORDS, "unsure", "Archive"])


@settings(max_examples=25)
@given(st.lists(st.tuples(FILES, PLACES, st.sampled_from([morning, plain, list])), max_size=7))
def test_the_corrections_are_the_files_that_lie_under_another_label(models, steps):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        set_up(models)
        morning()
        places = {name: name[:4] for name, _, _ in steps}
        for name, place, then in steps:
            if place != places[name]:
                drag(f"{places[name]}/{name}", f"{place}/{name}")
            places[name] = place
            then()
        morning()
        learnt = taught()
        assert len(tree()) == 10 and learnt.keys() <= places.keys()
        for name, place in places.items():
            if place in WORDS:
                assert learnt.get(name) == (None if place == name[:4] else place)
