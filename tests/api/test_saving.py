"""Saving onto a model: its corrections, its data's labels and its readers are never lost by accident."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mailbag
import pytest
from conftest import ROOT, run, run_json

import newsclf
from newsclf.storage import store
from newsclf.training import pipeline

QUIDDITCH = "The bank said that Gryffindor caught the snitch"
TOPICS = {"sports": "goal striker derby", "other": "bank shares rates", "travel": "beach hotel flight"}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


def examples(**counts):
    fillers = [first + second for first in "bcdfghklmn" for second in "aeiou"]
    rows = [
        (f"{TOPICS.get(label, label).split()[number % 3 if label in TOPICS else 0]} {fillers[number]}", label)
        for label, count in counts.items()
        for number in range(count)
    ]
    return [text for text, _ in rows], [label for _, label in rows]


def table(name="data.tsv", more="", **counts):
    rows = "".join(f"{text}\t{label}\n" for text, label in zip(*examples(**counts), strict=True))
    Path(name).write_text(f"text\tlabel\n{rows}{more}")
    return name


def train(*options, status=0, more="", **counts):
    data = table(more=more, **counts or {"sports": 30, "other": 30})
    return run("train", data, "--text-column", "text", "-o", "my.model", *options, status=status).stderr


def held(path="my.model"):
    return {one.text: one.label for one in newsclf.load(path).corrections}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """Holds one correction."""
    monkeypatch.chdir(tmp_path)
    Path("quidditch.txt").write_text(QUIDDITCH)
    train()
    run("learn", "-m", "my.model", "sports=quidditch.txt")
    return tmp_path / "my.model"


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_corrections_outlive_training(model, options):
    before = model.read_bytes()
    assert "Kept the 1 correction" in train(*options)
    assert model.read_bytes() == before
    said = train(*options, sports=30, other=30, travel=30, more=f"{QUIDDITCH.upper()}\tOTHER\n")
    assert "labels 1 document otherwise, and the correction wins: data.tsv:92" in said
    assert newsclf.load(model).classify(QUIDDITCH).label == "sports"
    assert "correction wins" not in train(sports=30, other=30, travel=30, more=f"{QUIDDITCH}\tSports\n")


def test_a_correction_that_the_new_model_cannot_take_stops_it(model):
    before = model.read_bytes()
    for options in ([], ["--force", "--allow-less-data"], ["--positive", "travel"]):
        assert "1 correction labelled sports" in train(*options, travel=30, other=30, status=1)
    assert (
        "needs a model of text" in run("train", numbers(), "-o", model, "--allow-less-data", status=1).stderr
    )
    assert model.read_bytes() == before
    run("forget", "-m", model, "--all")
    train(travel=30, other=30)
    assert newsclf.load(model).labels == ("other", "travel")


def numbers():
    Path("numbers.csv").write_text("x,y,label\n" + "1,2,sports\n2,1,other\n3,5,sports\n6,1,other\n" * 9)
    return "numbers.csv"


def test_writers_take_turns_and_leave_no_lock(tmp_path):
    def count(_):
        with store.locked("count"):
            number = int(Path("count").read_text())
            time.sleep(0.001)
            Path("count").write_text(str(number + 1))

    Path("count").write_text("0")
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(count, range(300)))
    assert (Path("count").read_text(), list(tmp_path.glob(".*"))) == ("300", [])


def test_what_is_learnt_during_training_is_kept(model, monkeypatch):
    def interrupted(*arguments, **keywords):
        newsclf.load(model).learn(["Zzyzx wins"], ["sports"]).save(model)
        return real(*arguments, **keywords)

    real = pipeline.train
    monkeypatch.setattr(pipeline, "train", interrupted)
    train()
    assert held() == {QUIDDITCH: "sports", "Zzyzx wins": "sports"}


@pytest.mark.filterwarnings("ignore:.*(away|rough)")
def test_python_keeps_corrections_but_not_those_that_it_forgot(model):
    texts, labels = examples(sports=30, other=30)
    fresh = newsclf.train([*texts, QUIDDITCH], [*labels, "other"])
    with pytest.warns(UserWarning) as said:
        saved = fresh.save(model, force=True)
    assert "Kept the 1 correction" in str(said[0].message)
    assert "correction wins: texts[60]" in str(said[1].message)
    assert saved.corrections == newsclf.load(model).corrections != fresh.corrections

    mine = newsclf.load(model).forget([QUIDDITCH]).learn(["Zzyzx wins"], ["sports"])
    run("learn", "-m", model, "other=-", input="Meanwhile the striker sold shares")
    with pytest.warns(UserWarning, match="Kept the 1 correction"):
        mine.save(model)
    assert held() == {"Zzyzx wins": "sports", "Meanwhile the striker sold shares": "other"}


def test_learning_into_another_model_keeps_its_corrections(model):
    run("train", "data.tsv", "-o", "base.model")
    run("learn", "-m", "base.model", "other=-", "-o", model, input="derby bank")
    assert held() == {QUIDDITCH: "sports", "derby bank": "other"}
    run("learn", "-m", "base.model", "other=quidditch.txt", "-o", model)
    assert held() == {QUIDDITCH: "other", "derby bank": "other"}


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_data_that_lost_most_of_a_label_does_not_replace_the_model(model, options):
    train(sports=30, other=30, travel=30)
    before = model.read_bytes()
    said = train(*options, sports=2, other=40, travel=30, status=1)
    assert "sports fell from 30 examples to 2" in said
    assert "--allow-less-data" in said
    assert "travel fell from 30 examples to 0" in train(*options, sports=30, other=30, status=1)
    with pytest.raises(newsclf.NewsclfError, match="allow_less_data=True"), pytest.warns(UserWarning):
        newsclf.train(*examples(sports=2, other=40)).save(model, force=bool(options))
    assert model.read_bytes() == before
    train("--allow-less-data", sports=2, other=40)
    assert held() == {QUIDDITCH: "sports"}


def test_answers_outlive_starting_and_then_train_their_own_model():
    news = ROOT / "corpora/sports/en-news.tsv"
    assert (
        "Kept the 1 correction"
        in run("start", news, "--topic=sports", "-o", "my.model", "--allow-less-data").stderr
    )
    run("learn", "-m", "my.model", table(sports=6, other=6))
    run("export", "-m", "my.model", "-o", "labels.csv")
    assert "Kept the 13 corrections" in run("train", "labels.csv", "-o", "my.model").stderr


def test_a_label_that_shrinks_a_little_each_night_is_stopped_too():
    for count in (50, 30, 26):
        train(sports=count, other=30)
    run("learn", "-m", "my.model", "other=-", input="derby bank")
    assert "sports fell from 50 examples to 16" in train(sports=16, other=30, status=1)
    train("--allow-less-data", sports=16, other=30)
    train(sports=10, other=30)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("topic", ["sports", "travel"])
def test_a_guess_does_not_replace_a_trained_model(model, topic):
    before, news = model.read_bytes(), ROOT / "corpora/sports/en-news.tsv"
    assert "trained on 60 examples" in run("start", news, "--topic", topic, "-o", model, status=1).stderr
    with pytest.raises(newsclf.NewsclfError, match="trained on 60 examples"):
        newsclf.start(newsclf.read(news), topic).save(model)
    assert model.read_bytes() == before


def test_a_copy_of_a_shipped_model_replaces_only_another(model):
    before = model.read_bytes()
    assert (
        "a shipped one" in run("learn", "-m", "sports", "sports=quidditch.txt", "-o", model, status=1).stderr
    )
    with pytest.raises(newsclf.NewsclfError, match="a shipped one"):
        newsclf.load("sports").at_threshold(0.7).save(model)
    assert model.read_bytes() == before
    newsclf.load("sports").at_threshold(0.7).save("copy.model")
    run("learn", "-m", "sports", "sports=quidditch.txt", "-o", "copy.model")


def test_training_gives_no_verdict_on_a_budget_that_corrections_may_break(model):
    def summary():
        return run_json("train", table(sports=50, other=50), "--max-false-positives", "20%", "-o", model)

    corrected = summary()
    assert (corrected["in_use"]["budget_verdict"], "budget" in corrected["headline"]) == (None, False)
    assert "before the model's 1 correction" in corrected["warnings"][-1]
    run("forget", "-m", model, "--all")
    assert summary()["in_use"]["budget_verdict"] == "kept"


def test_a_correction_keeps_the_label_that_it_was_given():
    def label_after_training(*options):
        train(*options, "--allow-less-data", sports=30, other=30, travel=30)
        return newsclf.load("my.model").classify(QUIDDITCH).label

    run("forget", "-m", "my.model", "--all")
    label_after_training("--positive", "travel")
    run("learn", "-m", "my.model", "Sports=quidditch.txt")
    assert label_after_training("--positive", "sports") == "sports"
    assert label_after_training("--positive", "travel") == "other"
    train("--positive", "travel", "--allow-less-data", other=30, travel=30)  # the data needn't have it
    assert label_after_training() == "sports"
    assert [one.label for one in newsclf.read(export(), labelled=True)] == ["sports"]


def export():
    run("export", "-m", "my.model", "-o", "labels.csv")
    return "labels.csv"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_not_one_label_never_becomes_not_another(model):
    three = {"sports": 30, "other": 30, "travel": 30}
    run("forget", "-m", model, "--all")
    train("--positive", "travel", **three)
    run("learn", "-m", model, "other=quidditch.txt")
    before = model.read_bytes()
    said = train("--positive", "sports", **three, status=1)
    assert "that meant not travel, and would mean not sports" in said
    with pytest.raises(newsclf.NewsclfError, match="meant not travel"):
        newsclf.load("sports").learn(newsclf.load(model).corrections)
    assert model.read_bytes() == before
    said = run("learn", "-m", "sports", export(), "-o", "sports.model", status=1).stderr
    assert "meant not travel" in said

    news = ROOT / "corpora/sports/en-news.tsv"
    run("start", news, "--topic", "business", "-o", "started.model")
    run("learn", "-m", "started.model", "other=quidditch.txt")
    assert (
        "meant not business" in run("start", news, "--topic=sports", "-o", "started.model", status=1).stderr
    )


def test_none_of_many_labels_stays_so_through_a_model_of_one():
    three = {"sports": 30, "other": 30, "travel": 30}
    train(**three)
    run("learn", "-m", "my.model", "other=quidditch.txt")
    for options in (["--positive", "sports"], ["--positive", "travel"], []):
        train(*options, "--allow-less-data", **three)
        assert newsclf.load("my.model").classify(QUIDDITCH).label == "other"


def test_a_correction_ends_the_figures_and_forgetting_brings_them_back(model):
    def figures():
        shown = run_json("inspect", "-m", model)
        return shown["held_out_accuracy"], shown["budget"], newsclf.load(model).held_out is not None

    run("forget", "-m", model, "--all")
    train("--max-false-positives", "10%")
    assert figures() == (1.0, 0.1, True)
    assert "no longer promised" in run("learn", "-m", model, "sports=quidditch.txt").stderr
    assert figures() == (None, None, False)
    printed = run("inspect", "-m", model).stdout
    assert ("not measured since it was corrected" in printed, "100.0%" in printed) == (True, False)
    run("forget", "-m", model, "--all")
    assert figures() == (1.0, 0.1, True)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_budget_is_dropped_only_on_purpose(model):
    train("--max-false-positives", "10%")
    before = model.read_bytes()
    assert "Train with --max-false-positives 10%" in train(status=1)
    with pytest.raises(newsclf.NewsclfError, match=r"max_false_positives=0\.1 "):
        newsclf.train(*examples(sports=30, other=30)).save(model)
    assert model.read_bytes() == before
    train("--max-false-positives", "20%")
    with pytest.warns(UserWarning, match="no longer has a budget"):
        newsclf.load(model).at_threshold(0.7).save(model)
    train("--max-false-positives", "20%")
    assert "no longer has a budget" in train("--force")


def test_inspect_shows_a_few_corrections_and_json_has_them_all(model):
    run("learn", "-m", model, "data.tsv")
    assert "and 41 more, which --format json lists" in run("inspect", "-m", model).stdout
    assert len(run_json("inspect", "-m", model)["corrections"]) == 61


def test_labels_may_be_renamed_merged_or_somewhat_smaller():
    train(sports=16, travel=20, trade=20)
    train(sports=16, holidays=20, trade=20)
    train("--positive", "sports", sports=16, holidays=20, trade=20)
    assert newsclf.load("my.model").labels == ("other", "sports")


def test_force_replaces_only_what_is_no_model(model):
    whole = model.read_bytes()
    for content in (b"another program's model", whole[:-9]):
        model.write_bytes(content)
        assert "--force" in train(status=1)
        assert model.read_bytes() == content
        train("--force")
    model.write_bytes(newer := whole[:8] + b"\x63" + whole[9:])
    assert "needs a newer newsclf" in train("--force", status=1)
    assert model.read_bytes() == newer


def test_python_does_not_save_under_a_name_that_load_would_mistake(model):
    with pytest.raises(newsclf.NewsclfError, match="would open the shipped model"):
        newsclf.load(model).save("spam")
    newsclf.load(model).save("./spam")
    assert held("./spam") == held()


def test_forget_by_id_takes_one_of_those_that_share_a_source(model):
    for text in ("Zzyzx wins", "Qwrt loses"):
        Path("fix.txt").write_text(text)
        run("learn", "-m", model, "sports=fix.txt")
    ids = {one.text: one.id for one in newsclf.load(model).corrections}
    assert ids["Qwrt loses"] in run("forget", "-m", model, "--source", "fix.txt", status=1).stderr
    assert (
        "No correction has"
        in run("forget", "-m", model, "--id", ids[QUIDDITCH], "--id", "x", status=1).stderr
    )
    run("forget", "-m", model, "--all", "quidditch.txt", status=2)
    assert "put --id before it" in run("forget", "-m", model, ids[QUIDDITCH], status=2).stderr
    assert len(held()) == 3
    run("forget", "-m", model, "--id", ids["Qwrt loses"])
    assert set(held()) == {QUIDDITCH, "Zzyzx wins"}


def test_a_label_that_training_folded_can_be_learnt_and_no_other(model):
    data = table(class1=20, class2=20, class3=20)
    run("train", data, "--positive", "class1", "-o", "one.model")
    assert "Counted class2 and class3 as other" in run("learn", "-m", "one.model", data).stderr
    assert "no label football" in run("learn", "-m", "one.model", "football=quidditch.txt", status=1).stderr
    assert "Did you mean sports" in run("evaluate", "-m", "sports", table(sport=9, tech=9), status=1).stderr
    assert run_json("evaluate", "-m", "sports", table(sports=9, tech=9))["documents"] == 18


@posix
@pytest.mark.parametrize(("before", "after"), [(0o640, 0o640), (0o660, 0o660), (0o644, 0o600)])
def test_training_on_mail_keeps_who_may_read_unless_everyone_could(mail_model, before, after):
    path = Path(shutil.copy(mail_model, "mail.model"))
    if os.geteuid() == 0:
        os.chown(path, 1234, 8)
    owners = path.stat().st_uid, path.stat().st_gid
    path.chmod(before)
    said = run("train", mailbag.fill(Path("mail")), "-o", path).stderr
    assert (mode(path), path.stat().st_uid, path.stat().st_gid) == (after, *owners)
    assert ("its owner's alone" in said) == (before != after)


@posix
def test_a_copy_is_no_more_readable_than_its_source(model):
    model.chmod(0o600)
    shutil.copy(model, "old.model")
    Path("old.model").chmod(0o644)
    for name in ("new.model", "old.model"):
        run("learn", "-m", model, "other=-", "-o", name, input="derby bank")
    newsclf.load(model).at_threshold(0.7).save("python.model")
    run("export", "-m", model, "-o", "labels.csv")
    assert {mode(name) for name in ("new.model", "old.model", "python.model", "labels.csv")} == {0o600}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can act as another account")
def test_a_group_that_cannot_be_kept_stops_the_save(model):
    script = """if True:
        import filelock, newsclf, os, shutil, sys
        model = newsclf.load("my.model")
        model.save(os.devnull), filelock.FileLock
        os.setgroups([int(sys.argv[1])]), os.setgid(1234), os.setuid(1234)
        model.save("my.model")"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(model, folder))
        for own in (folder, path):
            os.chown(own, 1234, 8)
        path.chmod(0o640)
        for group, status in (("1234", 1), ("8", 0)):
            done = subprocess.run([sys.executable, "-c", script, group], cwd=folder, capture_output=True)
            assert (done.returncode, b"its group would lose it" in done.stderr) == (status, bool(status)), (
                done
            )
            assert (path.stat().st_gid, mode(path), [*Path(folder).iterdir()]) == (8, 0o640, [path])


@posix
@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "data.tsv", "-o", "new.model"],
        ["forget", "-m", "my.model", "--all"],
        ["export", "-m", "my.model", "-o", "labels.csv"],
        ["classify", "quidditch.txt", "-o", "scores.csv"],
        ["evaluate", "-m", "my.model", ROOT / "corpora/sports/en-news.tsv", "--report", "report.html"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_that_is_stopped_while_saving_leaves_nothing(tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    script = "import os, newsclf.cli; os.fsync = lambda _: os.kill(os.getpid(), 15); newsclf.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (-signal.SIGTERM, False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_repeated_option_is_not_silently_dropped(model):
    assert "--model can be given only once" in run("forget", "-m", "a", "-m", model, "--all", status=2).stderr
    assert "--positive can be" in train("--positive", "sports", "--positive=other", status=2)
    assert "--steps can be" in train("--steps", 5, "--steps", 9, status=2)
    assert "--threshold can be" in run("classify", "--threshold=0.2", "--threshold=0.9", status=2).stderr
    assert held()
