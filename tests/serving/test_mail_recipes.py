"""The recipes of docs/mail.md, taken from the page. They deliver to temporary folders only."""

import shlex
import shutil
import subprocess

import pytest
from conftest import ROOT, run
from mail_servers import delivered, recipe
from mailbag import message, without_verdict

SPAM, HAM = message("spam"), message("ham")
FRIEND = message("spam", sender="Ann <ann@example.com>")


@pytest.fixture
def home(tmp_path, mail_model):
    for folder in ("Maildir", "Maildir/.Junk"):
        for part in ("cur", "new", "tmp"):
            (tmp_path / folder / part).mkdir(parents=True)
    shutil.copy(mail_model, tmp_path / "mail.model")
    return tmp_path


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_delivery(agent, program, home):
    rules = home / "rules"
    inbox = f'PYTHONPATH="{ROOT}"\nDEFAULT="{home}/Maildir/"\n' + (
        f'ORGMAIL="{home}/lost"\n' if agent == "procmail" else ""
    )
    steps = recipe("Never flagging a sender", agent, home) + recipe(agent, agent, home)
    rules.write_text(inbox + "".join(steps))
    rules.chmod(0o600)

    def deliver(raw):
        options = ["-m"] if agent == "procmail" else []
        subprocess.run([program(agent), *options, rules], input=raw, check=True, cwd=home, timeout=60)

    for raw in (SPAM, b"X-Spam-Flag: YES\n" + HAM, FRIEND):
        deliver(raw)
    (home / "mail.model").unlink()
    deliver(b"X-Spam-Flag: YES\n" + (unjudged := message("ham", 2000)))

    def bare(messages):  # procmail ends a message with a blank line
        return sorted(without_verdict(raw).rstrip() for raw in messages)

    assert bare(delivered(home / "Maildir/.Junk")) == bare([SPAM])
    assert bare(delivered(home / "Maildir")) == bare([HAM, FRIEND, unjudged])


def test_learning_from_a_junk_folder(home):
    (model := home / "mail.model").unlink()
    for number in range(30):
        (home / f"Maildir/cur/{number}").write_bytes(message("ham", number))
        (home / f"Maildir/.Junk/cur/{number}").write_bytes(message("spam", number))
    (home / "missed.eml").write_bytes(HAM)
    nightly, correct = recipe("Learning from a Junk folder", "sh", home)
    subprocess.run(["sh", "-ec", nightly + correct + nightly], cwd=home, check=True)
    run("filter", "-m", model, "--check", input=HAM, status=0)
    run("filter", "-m", model, "--check", input=SPAM, status=0)

    before = model.read_bytes()
    for number in range(2, 30):
        (home / f"Maildir/.Junk/cur/{number}").unlink()
    assert subprocess.run(["sh", "-ec", nightly], cwd=home).returncode == 1
    assert model.read_bytes() == before


def sorting_command():
    """The one for a Maildir, in docs/sorting.md."""
    page = (ROOT / "docs/sorting.md").read_text(encoding="utf-8")
    return shlex.split(page.partition("\n## Mail\n\n```\nnewsclf ")[2].partition("\n")[0])


@pytest.mark.parametrize("inbox", ["Maildir/new", "Maildir"])
@pytest.mark.parametrize("name", ["new/1", "cur/1:2,S", "new/9.renamed,U=4:2,", "cur/9.renamed:2,"])
@pytest.mark.parametrize("history", ["sorted", "delivered there", "marked as deleted there"])
def test_a_rescued_message_stays_in_the_inbox(home, monkeypatch, inbox, name, history):
    monkeypatch.chdir(home)
    command = [inbox if word == "Maildir/new" else word for word in sorting_command()]
    junk = home / "Maildir/.Junk"
    (junk / "new/1" if history == "delivered there" else home / "Maildir/new/1").write_bytes(SPAM)
    run(*command)
    (junk / "new/1").rename(junk / "cur/1:2,T" if history.startswith("marked") else home / "elsewhere")
    (home / "Maildir" / name).write_bytes(rescued := (b"X-TUID: abc\n" + SPAM).replace(b"\n", b"\r\n"))
    (home / "Maildir/new/2").write_bytes(message("spam", 2))
    for _ in range(2):
        run(*command)
    assert delivered(home / "Maildir") == [rescued]
    assert message("spam", 2) in delivered(junk)


def test_a_copy_that_was_rescued_is_told_from_a_second_delivery(home, monkeypatch):
    monkeypatch.chdir(home)
    first, second = (b"Received: by mx.example id %d\n" % number + SPAM for number in (1, 2))
    (home / "Maildir/new/1").write_bytes(first)
    run(*sorting_command())
    (home / "Maildir/new/2").write_bytes(first)
    (home / "Maildir/new/3").write_bytes(second)
    assert "taken back out (1)" in run(*sorting_command()).stderr
    assert (delivered(home / "Maildir"), delivered(home / "Maildir/.Junk")) == ([first], [first, second])


@pytest.mark.parametrize(("name", "filed"), [("1,S=9:2,FSab", "1,S=9:2,FS"), ("1.host:2,a", "1.host:2,")])
def test_a_message_loses_the_keywords_of_its_old_folder(home, name, filed):
    (home / "Maildir/cur" / name).write_bytes(SPAM)
    run("sort", "-m", home / "mail.model", home / "Maildir", "--only", "spam", "--to", home / "Maildir/.Junk")
    assert [path.name for path in home.glob("Maildir/.Junk/cur/*")] == [filed]
