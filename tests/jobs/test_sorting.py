"""The `sort` command: files go to their labels' folders, and nothing is overwritten, lost or exposed."""

import errno
import gzip
import io
import mailbox
import os
import re
import shutil
import stat
import subprocess
import sys
import tarfile
import zipfile
from itertools import product
from pathlib import Path

import pytest
from conftest import NEWSCLF, ROOT, run, run_process
from hypothesis import given
from hypothesis import strategies as st

import newsclf
from newsclf.jobs import targets
from newsclf.jobs.targets import target_at
from newsclf.readers.record import Record

GOAL = "Striker scores a late goal to win the cup final, and the coach praises his team after the match."
BANK = "Central bank raises interest rates again as inflation climbs and shares fall on the stock market."
SPAM = (ROOT / "corpora/samples/messages/prize-claim.txt").read_text("ascii", "ignore")
RECORD = ".newsclf-sorted"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and not path.name.startswith(RECORD))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_files_are_copied_by_label_and_the_next_day_only_the_new():
    write(files := {"in/a.txt": GOAL, "in/2026/b.txt": BANK, "in/c.txt": "qqzzxx", "in/empty.txt": ""})
    planned = run("sort", "in", "--to", "out", "--dry-run")
    assert not Path("out").exists()
    first = run("sort", "in", "--to", "out")
    assert tree("out") == {
        "sports/a.txt": GOAL, "other/2026/b.txt": BANK, "unsure/c.txt": "qqzzxx", "unsure/empty.txt": "",
    }  # fmt: skip
    assert len(tree("in")) == len(files)
    assert planned.stdout == first.stdout
    assert first.stderr == "Copied 4 new files: unsure (2), other (1) and sports (1).\n"
    assert Path("out/sports/a.txt").stat().st_mtime == Path("in/a.txt").stat().st_mtime

    Path("out/unsure/c.txt").rename("out/sports/c.txt")  # Its owner knows better.
    write({"in/d.txt": BANK})
    second = run("sort", "in", "--to", "out")
    assert second.stdout == f"{Path('in/d.txt')} -> {Path('out/other/d.txt')}\n"
    assert second.stderr == "Copied 1 new file: other (1).\nLeft 4 files alone: there already (4).\n"


@pytest.mark.parametrize("how", [[], ["--move"]])
def test_another_file_of_the_same_name_gets_a_number_once(how):
    write({"a/x.txt": GOAL + "1", "b/x.txt": GOAL + "2", "out/sports/x.txt": GOAL + "0"})
    for name in tree("."):
        os.utime(name, (0, 0))
    planned = run("sort", "a", "b", "--to", "out", "--dry-run", *how).stdout
    assert run("sort", "a", "b", "--to", "out", *how).stdout == planned
    assert run("sort", "a", "b", "--to", "out", *how).stdout == ""
    assert tree("out/sports") == {"x.txt": GOAL + "0", "x (2).txt": GOAL + "1", "x (3).txt": GOAL + "2"}
    assert bool(tree("a")) != bool(how)


@pytest.mark.parametrize("target", ["in/sorted", "in", "."])
def test_a_target_in_or_around_the_input_is_not_read_again(target):
    write({"in/a.txt": GOAL})
    for _ in range(2):
        run("sort", "in", "--to", target)
    assert set(tree(".")) == {"in/a.txt", Path(target, "sports/a.txt").as_posix()}


def test_the_unsure_can_be_sorted_again_where_they_are():
    write({"out/unsure/a.txt": GOAL, "out/unsure/b.txt": "qqzzxx"})
    run("sort", "out/unsure", "--to", "out", "--move")
    assert tree("out") == {"sports/a.txt": GOAL, "unsure/b.txt": "qqzzxx"}


def test_only_takes_the_sure_and_an_unread_file_stays_and_is_named():
    write({"in/a.txt": GOAL, "in/b.txt": BANK, "in/c.txt": "qqzzxx", "in/d.bin": "\0\1\2\3" * 50})
    result = run("sort", "in", "--to", "out", "--only", "Sports", "--move", status=3)
    assert (list(tree("out")), sorted(tree("in"))) == (["sports/a.txt"], ["b.txt", "c.txt", "d.bin"])
    assert "d.bin: not text" in result.stderr


def test_a_file_of_many_documents_has_a_label_only_if_they_all_have_it():
    write({"in/same.csv": f'text\n"{GOAL}"\n"{GOAL}"\n', "in/mixed.csv": f'text\n"{GOAL}"\n"{BANK}"\n'})
    run("sort", "in", "--to", "out")
    assert set(tree("out")) == {"sports/same.csv", "unsure/mixed.csv"}


@given(
    st.lists(st.text("./\\: \0aA~", max_size=4) | st.sampled_from(["unsure", "CON", "é" * 300]), unique=True)
)
def test_each_label_gets_a_visible_folder_of_its_own_in_the_target(labels):
    folders = list(target_at(Path("out"), labels, False, None).folders.values())
    assert {folder.parent for folder in folders} == {Path("out")}
    assert len({folder.name.lower() for folder in folders}) == len(labels) + 1
    assert all(name[0] != "." and len(name.encode()) < 256 for name in (folder.name for folder in folders))


def test_labels_that_look_like_paths_stay_in_the_target():
    write({"train.csv": "text,label\n" + f'"{GOAL}",../up\n"{BANK}",/abs\n' * 20, "in/a": GOAL, "in/b": BANK})
    run("train", "train.csv", "-o", "in/my.model")
    run("sort", "-m", "in/my.model", "in", "--to", "out")
    assert sorted(Path(name).name for name in tree("out")) == ["a", "b"]


@posix
@pytest.mark.parametrize("how", [[], ["--move"]])
def test_a_copy_is_no_more_readable_than_its_source(how):
    write({"in/own.txt": GOAL, "in/open.txt": GOAL, "in/private/a.txt": GOAL})
    for name, mode in {"": 0o755, "own.txt": 0o600, "open.txt": 0o644, "private": 0o700}.items():
        Path("in", name).chmod(mode)
    run("sort", "in", "--to", "out", *how)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path("out/sports").rglob("*")}
    assert modes == {"own.txt": 0o600, "open.txt": 0o644, "private": 0o700, "a.txt": 0o600}


# The command, as if the target were on another disk, killed at the Nth thing that it does to a file.
KILLED = """
import errno, os, sys
from newsclf.cli import main
steps, across = int(sys.argv.pop()), sys.argv.pop() == "True"
def watch(event, details):
    global steps
    if event in ("open", "os.link", "os.remove", "os.utime") and str(details[0]).startswith(("in/", "out/")):
        if across and event == "os.link" and str(details[0]).startswith("in/"):
            raise OSError(errno.EXDEV, "another disk")
        if event != "open" or "out/" in str(details[0]):
            steps -= 1
        if steps < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main()
"""


@posix
@pytest.mark.parametrize("across", [True, False])
def test_a_move_killed_at_any_step_loses_nothing_and_is_finished_by_the_next(across):
    arguments = ["sort", "in", "--to", "out", "--move"]
    for steps in range(20):
        write({"in/a.txt": GOAL})
        done = subprocess.run([sys.executable, "-c", KILLED, *arguments, str(across), str(steps)])
        left = {name: text for name, text in tree(".").items() if not Path(name).name.startswith(".")}
        assert set(left.values()) == {GOAL}
        run(*arguments)
        assert tree(".") == {"out/sports/a.txt": GOAL}
        Path("out/sports/a.txt").unlink()
        if done.returncode == 0:
            break
    assert 3 < steps < 19


def test_without_links_or_room_nothing_is_lost(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write({"in/a.txt": GOAL})
    monkeypatch.setattr(os, "link", refuse)
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", refuse)
        assert "No space left" in run("sort", "in", "--to", "out", "--move", status=3).stderr
    assert tree(".") == {"in/a.txt": GOAL}
    run("sort", "in", "--to", "out", "--move")
    assert tree(".") == {"out/sports/a.txt": GOAL}


@posix
def test_two_runs_at_once_file_each_file_once():
    write({f"in/{number}.txt": f"{GOAL} {number}" for number in range(500)})
    with subprocess.Popen([*NEWSCLF, "sort", "in", "--to", "out", "--move"], stdout=subprocess.PIPE) as one:
        lines = run_process("sort", "in", "--to", "out", "--move").stdout + one.stdout.read()
    assert (one.returncode, lines.count(b"\n"), len(tree("out/sports")), tree("in")) == (0, 500, 500, {})


@posix
def test_flagged_messages_move_to_another_maildir_as_a_mail_program_would(spam_model):
    inbox = mailbox.Maildir("Maildir")
    inbox.add_folder("Archive").add(f"Subject: kept\n\n{SPAM}")
    spam, ham = f"Subject: Prize\n\n{SPAM}", "Subject: Dinner\n\nSee you at home tonight, love you"
    write(
        {"Maildir/new/1.a.host,U=7:2,": spam, "Maildir/cur/2.a.host,S=9:2,FS": spam, "Maildir/new/3.a": ham}
    )
    assert "--only" in run("sort", "-m", spam_model, "Maildir", "--to", "Maildir/.Junk", status=1).stderr
    recipe = ["sort", "-m", spam_model, "Maildir", "--only", "spam", "--to", "Maildir/.Junk"]
    run(*recipe, "--move")
    assert tree("Maildir/.Junk") == {"new/1.a.host:2,": spam, "cur/2.a.host,S=9:2,FS": spam}
    assert [len(box) for box in (inbox, inbox.get_folder("Junk"), inbox.get_folder("Archive"))] == [1, 2, 1]
    assert stat.S_IMODE(Path("Maildir/.Junk/tmp").stat().st_mode) == 0o700

    write({"Maildir/new/4.a": spam})
    run(*recipe)
    Path("Maildir/.Junk/new/4.a").rename("Maildir/.Junk/cur/4.a:2,S")  # It was read.
    assert run(*recipe).stdout == ""


@posix
def test_a_maildir_sorted_into_a_plain_folder_gives_a_maildir_for_each_label(spam_model):
    mailbox.Maildir("Maildir").add(f"Subject: Prize\n\n{SPAM}")
    run("sort", "-m", spam_model, "Maildir/new", "--to", "out")
    assert [message["subject"] for message in mailbox.Maildir("out/spam", create=False)] == ["Prize"]


@pytest.mark.parametrize("given", ["in", "in/news.tar"])
def test_members_are_copied_out_and_no_name_leads_outside(given):
    Path("in").mkdir()
    with tarfile.open("in/news.tar", "w") as archive:
        for name, text in {
            "../../up.txt": GOAL,
            "/a/b.txt": BANK,
            "C:\\..\\c.txt": GOAL,
            "up.txt": GOAL * 2,
        }.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    before = tree("in")
    run("sort", given, "--to", "out/x/y", "--move")
    assert run("sort", given, "--to", "out/x/y", "--move").stdout == ""
    below = "news.tar/" if given == "in" else ""
    assert tree(".") == {
        "in/news.tar": before["news.tar"],
        f"out/x/y/sports/{below}up.txt": GOAL,
        f"out/x/y/sports/{below}up (2).txt": GOAL * 2,
        f"out/x/y/sports/{below}C__.._c.txt": GOAL,
        f"out/x/y/other/{below}a/b.txt": BANK,
    }


def test_a_compressed_file_is_filed_as_it_is():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.txt", GOAL)
    Path("b.txt.gz").write_bytes(gzip.compress(BANK.encode()))
    run("sort", "a.zip", "b.txt.gz", "--to", "out")
    for copy in map(Path, ["out/sports/a.zip", "out/other/b.txt.gz"]):
        assert copy.read_bytes() == Path(copy.name).read_bytes()


def test_a_saved_page_keeps_its_pictures():
    write(files := {"in/final.html": f"<html><body><p>{GOAL}", "in/final_files/goal.png": "\0"})
    assert "Moved 1 new file" in run("sort", "in", "--to", "out", "--move").stderr
    assert tree(".") == {name.replace("in/", "out/sports/"): text for name, text in files.items()}


def test_a_file_that_changes_during_a_move_across_disks_is_not_removed(monkeypatch):
    def grow(descriptor):
        write({"in/a.txt": GOAL + " More."})

    write({"in/a.txt": GOAL})
    monkeypatch.setattr("newsclf.jobs.filing.Original.link", lambda *_: False)
    monkeypatch.setattr(os, "fsync", grow)
    assert "changed meanwhile" in run("sort", "in", "--to", "out", "--move", status=3).stderr
    assert tree(".") == {"in/a.txt": GOAL + " More.", "out/sports/a.txt": GOAL}


def link(links):
    for name, target in links.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).symlink_to(os.path.relpath(target, Path(name).parent))


def page(folder, text, picture):
    return {
        f"{folder}/final.html": f'<p>{text}<img src="final_files/a.png">',
        f"{folder}/final_files/a.png": picture,
    }


def pictures_shown(folder):
    """By each page, as a browser would find them."""
    pages = Path(folder).rglob("*.htm*")
    return sorted((path.parent / re.search('src="(.*?)"', path.read_text())[1]).read_text() for path in pages)


@posix
@pytest.mark.parametrize(
    ("links", "filed"),
    [
        ({"in/more": "away"}, "more/b.txt"),
        ({"in/c.txt": "away/b.txt"}, "c.txt"),
        ({"in/c.txt": "in/d.txt", "in/d.txt": "away/b.txt"}, "c.txt"),
        ({"in/more": "away", "away/round": "away"}, "more/b.txt"),
    ],
)
def test_what_a_link_leads_to_outside_is_only_copied(links, filed):
    write({"in/a.txt": GOAL, "away/b.txt": BANK})
    link(links)
    assert "The original stays for 1 file" in run("sort", "in", "--to", "out", "--move").stderr
    assert run("sort", "in", "--to", "out", "--move").stdout == ""
    assert tree("out") == {"sports/a.txt": GOAL, f"other/{filed}": BANK}
    assert (tree("away"), Path("in/a.txt").exists()) == ({"b.txt": BANK}, False)
    assert all(Path(name).exists() for name in links)


@posix
@pytest.mark.parametrize(
    ("links", "inputs"),
    [
        ({"in/latest.txt": "in/a.txt"}, ["in"]),
        ({"in/.favourites/a.txt": "in/a.txt"}, ["in"]),
        ({"in/more": "away", "away/back.txt": "in/a.txt"}, ["in"]),
        ({"second/b.txt": "in/a.txt"}, ["second", "in"]),
        ({"b.txt": "in/a.txt"}, ["in", "b.txt"]),
        ({"b.txt": "in/a.txt"}, ["in/a.txt", "b.txt"]),
    ],
)
def test_a_move_leaves_no_link_dangling(links, inputs):
    write({"in/a.txt": GOAL})
    link(links)
    with pytest.warns(UserWarning, match="The original stays for 1 file"):
        newsclf.load("sports").sort(*inputs, to="out", move=True)
    assert tree("out") == {"sports/a.txt": GOAL}
    assert all(Path(name).exists() for name in links)


@posix
def test_a_broken_link_is_named():
    link({"in/a.txt": "in/gone.txt"})
    assert "a.txt: unreadable: a broken link" in run("sort", "in", "--to", "out", status=3).stderr


@posix
def test_a_linked_folder_that_is_named_is_moved_from():
    write({"away/a.txt": GOAL})
    link({"in": "away"})
    run("sort", "in", "--to", "out", "--move")
    assert tree(".") == {"out/sports/a.txt": GOAL}


@posix
@pytest.mark.parametrize("name", ["final_files", "final_files/a.png", "final.html"])
def test_a_page_with_a_linked_part_is_copied_whole(name):
    write(away := page("away", GOAL, "red"))
    link({f"in/{name}": f"away/{name}"})
    if name != "final.html":
        shutil.copy("away/final.html", "in")
    for _ in range(2):
        run("sort", "in", "--to", "out", "--move")
    assert (pictures_shown("out"), len(tree("away"))) == (["red"], len(away))
    assert Path("in/final.html").exists()


def test_two_pages_that_share_their_pictures_both_keep_them():
    write(page("in", GOAL, "red") | {"in/final.htm": f'<p>{BANK}<img src="final_files/a.png">'})
    run("sort", "in", "--to", "out", "--move")
    assert pictures_shown("out") == ["red", "red"]


@pytest.mark.parametrize("how", [[], ["--move"]])
@pytest.mark.parametrize("more", ["", " Again."])
def test_saved_pages_of_one_name_each_show_their_own_pictures(how, more):
    files = page("a", GOAL, "red") | page("b", GOAL + more, "blue") | page("c", GOAL + more * 2, "green")
    write(files | {"b/final_files/frame_files/.b.png": "deep", "b/final_files/frame.xhtml": ""})
    planned = run("sort", "a", "b", "--to", "out", "--dry-run", *how).stdout
    assert run("sort", "a", "b", "--to", "out", *how).stdout == planned
    run("sort", "c", "--to", "out", *how)
    assert pictures_shown("out") == ["blue", "green", "red"]
    assert tree("out/sports/final (2)")["final.html"] == files["b/final.html"]
    assert tree("out/sports/final (2)")["final_files/frame_files/.b.png"] == "deep"

    Path("out/sports").rename("out/other")
    Path("out", RECORD).unlink()
    assert run("sort", "a", "b", "c", "--to", "out", *how).stdout == ""


def test_a_page_is_not_filed_beside_the_pictures_that_another_left_behind():
    write(page("a", GOAL, "red") | page("b", GOAL + " Again.", "blue"))
    run("sort", "a", "--to", "out")
    Path("out/sports/final.html").unlink()
    run("sort", "b", "--to", "out")
    assert pictures_shown("out") == ["blue"]


@posix
def test_a_page_is_whole_somewhere_wherever_its_move_is_killed():
    arguments = ["sort", "in", "--to", "out", "--move"]
    for steps in range(30):
        shutil.rmtree("out", ignore_errors=True)
        write(page("in", GOAL, "blue") | (first := page("out/sports", GOAL + " Again.", "red")))
        done = subprocess.run([sys.executable, "-c", KILLED, *arguments, "False", str(steps)])
        assert "blue" in pictures_shown("out") or pictures_shown("in") == ["blue"]
        run(*arguments)
        assert tree(".") == first | page("out/sports/final (2)", GOAL, "blue")
        if done.returncode == 0:
            break
    assert 5 < steps < 29


@pytest.mark.parametrize("how", [[], ["--move"]])
@pytest.mark.parametrize(
    "inner", ["in/2026", "in/2026/a.txt", "in/2026/..", "in/final_files", "in/final.html"]
)
@pytest.mark.parametrize("order", [1, -1])
def test_overlapping_inputs_give_each_file_once(how, inner, order):
    write(files := {"in/2026/a.txt": GOAL} | page("in", GOAL, "red"))
    run("sort", *["in", inner][::order], "--to", "out", *how)
    assert tree("out") == {name.replace("in/", "sports/"): text for name, text in files.items()}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_is_not_filed_again_from_an_overlapping_input_on_another_day(order):
    write({"in/2026/a.txt": GOAL})
    for folder in ["in", "in/2026"][::order]:
        run("sort", folder, "--to", "out")
    assert len(tree("out")) == 1


def test_a_hidden_folder_of_an_input_is_read_if_it_is_named_too():
    write({"in/a.txt": GOAL, "in/.more/b.txt": BANK})
    run("sort", "in", "in/.more", "--to", "out")
    assert tree("out") == {"sports/a.txt": GOAL, "other/b.txt": BANK}


def test_a_page_and_its_folder_may_both_be_named_as_by_a_wildcard():
    write(page("in", GOAL, "red"))
    run("sort", "in/final.html", "in/final_files", "--to", "out", "--move")
    assert tree(".") == page("out/sports", GOAL, "red")


@pytest.mark.parametrize(
    ("target", "history"),
    [
        *product(["out", "in", "in/sorted", "."], ["copied", "moved"]),
        *product(["out", "in/sorted"], ["copied, with no record"]),
        *product(["in", "."], ["copied, with no record, and once more"]),
    ],
)
def test_what_a_model_of_other_labels_filed_is_left_alone(target, history):
    write({"in/a.txt": GOAL, "in/2026/b.txt": BANK})
    how = ["--move"] * (history == "moved")
    run("sort", "in", "--to", target, *how)
    if "no record" in history:
        Path(target, RECORD).unlink()
    if "once more" in history:
        run("sort", "in", "--to", target)
    before = tree(".")
    write({"in/2026/c.txt": SPAM})
    for _ in range(2):
        run("sort", "-m", "spam", "in", "--to", target, *how)
    added = {Path(target, "spam/2026/c.txt").as_posix(): SPAM} | ({} if how else {"in/2026/c.txt": SPAM})
    assert tree(".") == before | added


def test_another_target_inside_the_input_is_passed_over():
    write({"in/a.txt": GOAL})
    run("sort", "in", "--to", "in/first")
    assert "first: passed over" in run("sort", "in", "--to", "in/second").stderr
    assert tree("in/second") == {"sports/a.txt": GOAL}


def test_a_labels_folder_is_sorted_again_only_by_a_move_and_its_files_keep_their_paths():
    write({"out/unsure/2026/a.txt": GOAL})
    assert run("sort", "out/unsure/2026", "--to", "out").stdout == ""
    run("sort", "out/unsure/2026", "--to", "out", "--move")
    assert tree("out") == {"sports/2026/a.txt": GOAL}


def test_a_target_that_was_emptied_is_filled_again():
    write({"in/a.txt": GOAL})
    run("sort", "in", "--to", "out")
    shutil.rmtree("out/sports")
    run("sort", "in", "--to", "out")
    assert tree("out") == {"sports/a.txt": GOAL}


@posix
def test_the_record_is_private_and_mends_itself_without_guessing_who_filed_what():
    def labels():
        return {one.key: one.home * bool(one.filed) for one in Record(Path("out"), False).copies.values()}

    write({"in/a.txt": GOAL, "in/b.txt": BANK})
    run("sort", "in", "--to", "out")
    record = Path("out", RECORD)
    assert (labels(), stat.S_IMODE(record.stat().st_mode)) == ({"a.txt": "sports", "b.txt": "other"}, 0o600)
    record.write_bytes(record.read_bytes()[:-9])
    write({"in/c.txt": GOAL})
    assert "Copied 1 new file" in run("sort", "in", "--to", "out").stderr
    assert labels() == {"a.txt": "sports", "b.txt": "", "c.txt": "sports"}


@posix
def test_a_message_is_sorted_again_from_a_labels_folder_or_after_it_was_put_back(spam_model):
    mailbox.Maildir("Maildir").add(f"Received: by mx.example\nSubject: Prize\n\n{SPAM}")
    run("sort", "Maildir", "--to", "out", "--move")
    [filed] = Path("out").glob("*/new/*")
    run("sort", "-m", spam_model, filed.parent.parent, "--to", "out", "--move")
    assert list(tree("out")) == [f"spam/new/{filed.name}"]

    Path("out/spam/new", filed.name).rename(f"Maildir/new/{filed.name}")
    run("sort", "-m", spam_model, "Maildir", "--to", "out", "--move")
    assert (list(tree("out")), tree("Maildir")) == ([f"spam/new/{filed.name}"], {})


@pytest.mark.parametrize(("how", "has_record"), [(["--move"], False), (["--move"], True), ([], True)])
def test_a_copy_in_a_folder_of_the_users_own_does_not_count_as_sorted(how, has_record):
    write({"in/a.txt": BANK})
    if has_record:
        run("sort", "in", "--to", "out")
    write({"in/c.txt": GOAL, "out/Tax/c.txt": GOAL})
    run("sort", "in", "--to", "out", *how)
    assert tree("out") == {"other/a.txt": BANK, "sports/c.txt": GOAL, "Tax/c.txt": GOAL}


@posix
@pytest.mark.parametrize("links", [{"out/inbox": "in"}, {"out/starred/c.txt": "in/c.txt"}])
def test_a_link_in_the_target_to_an_input_does_not_count_as_sorted(links):
    write({"in/c.txt": GOAL})
    link(links)
    run("sort", "in", "--to", "out")
    assert tree("out/sports") == {"c.txt": GOAL}


@pytest.mark.parametrize("how", [[], ["--move"]])
def test_a_folder_of_copies_in_an_input_is_not_taken_for_a_labels(how):
    write({"in/a.txt": GOAL, "in/keep/a.txt": GOAL})
    run("sort", "in", "--to", "in", *how)
    write({"in/keep/new.txt": BANK})
    run("sort", "in", "--to", "in", *how)
    assert tree("in/other") == {"keep/new.txt": BANK}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    ("name", "folder"),
    [("a.html", "a-Dateien"), ("b.c.htm", "b.c_fichiers"), ("up.HTML", "up_files"), ("d.xhtml", "d.files")],
)
def test_a_page_keeps_its_pictures_in_any_language_and_out_of_an_archive(name, folder, packing):
    for day, picture in enumerate(["red", "blue"]):
        files = {f"web/{name}": f"<p>{GOAL}", f"web/{folder}/x/a.png": picture, "web/case_files/b.txt": BANK}
        write({f"{day}/{path}": text for path, text in files.items()})
        given = shutil.make_archive(str(day), packing, str(day)) if packing else day
        run("sort", given, "--to", "out", "--move")
        assert run("sort", given, "--to", "out", "--move").stdout == ""
    assert tree("out") == {
        "other/web/case_files/b.txt": BANK,
        f"sports/web/{name}": f"<p>{GOAL}",
        f"sports/web/{folder}/x/a.png": "red",
        f"sports/web/{Path(name).stem} (2)/{name}": f"<p>{GOAL}",
        f"sports/web/{Path(name).stem} (2)/{folder}/x/a.png": "blue",
    }


def test_pages_that_differ_only_in_their_pictures_are_not_each_compared_with_all(monkeypatch):
    reads, read_chunks = [], targets.read_chunks
    monkeypatch.setattr(targets, "read_chunks", lambda path: reads.append(path) or read_chunks(path))
    folders = [f"in{number}" for number in range(60)]
    for folder in folders:
        write(page(folder, GOAL, folder))
    for _ in range(2):
        run("sort", *folders, "--to", "out", "--jobs", "1")
    assert pictures_shown("out") == sorted(folders)
    assert 0 < len(reads) < 15 * len(folders)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_was_closed_between_two_calls_gives_private_copies():
    model = newsclf.load("sports")
    write({"in/a.txt": GOAL})
    Path("in").chmod(0o755)
    model.sort("in", to="out")
    write({"in/b.txt": GOAL})
    Path("in/b.txt").chmod(0o644)
    Path("in").chmod(0o700)
    model.sort("in", to="out")
    assert Path("out/sports/b.txt").stat().st_mode & 0o077 == 0
