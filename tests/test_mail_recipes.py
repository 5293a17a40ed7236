"""The recipes of docs/mail.md, taken from the page. They deliver to temporary folders only."""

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
