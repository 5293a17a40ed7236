"""The recipes of docs/mail.md, taken from the page. They deliver to temporary folders only."""

import re
import shlex
import shutil
import subprocess

import pytest
from conftest import NEWSCLF, ROOT, run
from mailbag import message, without_verdict

PAGE = (ROOT / "docs/mail.md").read_text(encoding="utf-8")
SPAM, HAM = message("spam"), message("ham")
FRIEND = message("spam", sender="Ann <ann@example.com>")


@pytest.fixture
def home(tmp_path, mail_model):
    for folder in ("Maildir", "Maildir/.Junk"):
        for part in ("cur", "new", "tmp"):
            (tmp_path / folder / part).mkdir(parents=True)
    shutil.copy(mail_model, tmp_path / "mail.model")
    return tmp_path


def recipe(heading, language, home):
    section = PAGE.partition(f"\n### {heading}\n")[2].partition("\n### ")[0]
    blocks = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)
    assert blocks
    text = re.sub(r"(?m)/usr/local/bin/newsclf|^newsclf", shlex.join(NEWSCLF), "".join(blocks))
    return text.replace("$HOME", str(home)).replace("/var/lib/newsclf", str(home))


def delivered(folder):
    return sorted(path.read_bytes() for path in (folder / "new").iterdir())


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_delivery(agent, program, home):
    rules = home / "rules"
    inbox = f'DEFAULT="{home}/Maildir/"\n' + (f'ORGMAIL="{home}/lost"\n' if agent == "procmail" else "")
    rules.write_text(inbox + recipe("Never flagging a sender", agent, home) + recipe(agent, agent, home))
    rules.chmod(0o600)

    def deliver(raw):
        options = ["-m"] if agent == "procmail" else []
        subprocess.run([program(agent), *options, rules], input=raw, check=True, cwd=home, timeout=60)

    for raw in (SPAM, b"X-Spam-Flag: YES\n" + HAM, FRIEND):
        deliver(raw)
    (home / "mail.model").unlink()
    deliver(unjudged := message("spam", 2000))

    def bare(messages):  # procmail ends a message with a blank line
        return sorted(without_verdict(raw).rstrip() for raw in messages)

    assert bare(delivered(home / "Maildir/.Junk")) == bare([SPAM])
    assert bare(delivered(home / "Maildir")) == bare([HAM, FRIEND, unjudged])


def test_the_postfix_script(home):
    script = recipe("Postfix", "sh", home).replace("/usr/sbin/sendmail", "stand_in")
    assert "sendmail" not in script
    for body, status in (('echo "$@"; cat', 0), ("return 1", 75)):
        command = [
            "sh",
            "-c",
            f"stand_in() {{ {body}; }}\n{script}",
            "sh",
            "-f",
            "a@b.example",
            "--",
            "c@d.example",
        ]
        done = subprocess.run(command, input=SPAM, capture_output=True)
        assert done.returncode == status
        if status == 0:
            assert done.stdout.startswith(b"-G -i -f a@b.example -- c@d.example\nX-Spam-Flag: YES\n")
            assert done.stdout.endswith(SPAM)


def test_the_dovecot_script(home):
    raw = SPAM.replace(b"\n", b"\r\n")
    output = subprocess.check_output(["/bin/sh", "-c", recipe("Dovecot", "sh", home)], input=raw, env={})
    assert output.startswith(b"X-Spam-Flag: YES\r\n") and output.endswith(raw)


def test_learning_from_a_junk_folder(home):
    for number in range(30):
        (home / f"Maildir/cur/{number}").write_bytes(message("ham", number))
        (home / f"Maildir/.Junk/cur/{number}").write_bytes(message("spam", number))
    (home / "missed.eml").write_bytes(HAM)
    commands = recipe("Learning from a Junk folder", "sh", home)
    assert "ham (30) and spam (30)" in subprocess.check_output(["sh", "-ec", commands], cwd=home, text=True)
    run("filter", "-m", home / "mail.model", "--check", input=HAM, status=0)
