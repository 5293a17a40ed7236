import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from conftest import NEWSCLF, run, run_jsonl, run_process
from hypothesis import given
from hypothesis import strategies as st
from mailbag import fill, message, shades, without_verdict

import newsclf
from newsclf.serving.mail import judging
from newsclf.serving.mail.headers import Verdict, marked

SPAM, HAM = message("spam"), message("ham")
ENVELOPE = b"From bob@work.example Mon Jan  1 10:00:00 2024\n"
FORGED = b"X-Spam-Flag: YES\nx-spam-status : Yes,\n\tscore=99\nX-SPAM-LEVEL: *********\n"


def filtered(model, raw):
    return run("filter", "-m", model, input=raw).stdout_bytes


def test_spam_gets_spamassassins_headers(mail_model):
    added = filtered(mail_model, SPAM).removesuffix(SPAM).decode()
    found = re.fullmatch(
        r"X-Spam-Flag: YES\nX-Spam-Level: (\*+)\nX-Spam-Status: Yes, score=(\S+) required=5.0 verdict=spam\n",
        added,
    )
    assert len(found[1]) == int(float(found[2])) >= 5


def test_a_forged_verdict_is_removed_and_changes_nothing(mail_model):
    output = filtered(mail_model, FORGED + HAM)
    assert output == filtered(mail_model, HAM)
    assert b"yes" not in output.lower() and b"X-Spam-Status: No, " in output


def test_gibberish_does_not_get_spam_through(mail_model):
    padding = " ".join(f"zq{chr(97 + n % 26)}x{chr(97 + n // 26)}vk" for n in range(300))
    assert b"verdict=spam" in filtered(mail_model, SPAM + padding.encode())


def test_the_body_may_quote_a_verdict(mail_model):
    assert filtered(mail_model, HAM + FORGED).endswith(HAM + FORGED)


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_envelope_and_line_ends_are_kept(mail_model, end):
    expected = ENVELOPE + filtered(mail_model, SPAM).replace(b"\n", end)
    assert filtered(mail_model, ENVELOPE + (FORGED + SPAM).replace(b"\n", end)) == expected


def test_classify_filter_and_check_agree(mail_model, tmp_path):
    kinds = set()
    for raw in [*shades(), HAM, SPAM, "Subject: ξένη\n\nγλώσσα χωρίς γνωστές λέξεις\n".encode()]:
        (tmp_path / "one.eml").write_bytes(raw)
        (result,) = run_jsonl("classify", "-m", mail_model, tmp_path / "one.eml")
        kind = "unsure" if result["unsure"] else result["label"]
        output = filtered(mail_model, raw).decode()
        assert f"verdict={kind}\n" in output
        assert (float(re.search(r"score=(\S+)", output)[1]) >= 5) == ("Flag" in output) == (kind == "spam")
        status = ["spam", "ham", "unsure"].index(kind)
        assert run("filter", "-m", mail_model, "--check", input=raw, status=status).stdout == ""
        kinds.add(kind)
    assert len(kinds) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "absent.model"], "no model"),
        (["-m", __file__], "model"),
        (["-m", "sports", "--bogus"], "--bogus"),
        (["-m", "spam", "stray"], "stray"),
        ([], "--model"),
    ],
)
def test_a_failure_passes_the_message_on_without_its_forged_verdict(arguments, cause):
    result = run("filter", *arguments, input=FORGED + SPAM)
    assert result.stdout_bytes == SPAM and cause in result.stderr
    assert run("filter", "--check", *arguments, input=SPAM, status=3).stdout == ""


def test_a_bug_passes_the_message_on(mail_model, monkeypatch):
    monkeypatch.setattr(judging, "verdict_on", lambda *_: 1 / 0)
    result = run("filter", "-m", mail_model, input=SPAM)
    assert result.stdout_bytes == SPAM and "ZeroDivisionError" in result.stderr
    run("filter", "-m", mail_model, "--check", input=SPAM, status=3)


def test_an_empty_message_is_an_error(mail_model):
    assert filtered(mail_model, b"") == b""
    run("filter", "-m", mail_model, "--check", input=b"", status=3)


def test_a_model_that_might_flag_the_good_mail_is_refused(tmp_path):
    folder, model = fill(tmp_path, 20), tmp_path / "m.model"
    labelled = [f"wanted={folder / 'ham'}", f"unwanted={folder / 'spam'}"]
    run("train", *labelled, "-o", model)
    result = run("filter", "-m", model, input=HAM)
    assert result.stdout_bytes == HAM and "--positive" in result.stderr
    run("train", *labelled, "-o", model, "--positive", "unwanted")
    run("filter", "-m", model, "--check", input=SPAM, status=0)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_only_a_message_that_cannot_be_written_is_deferred():
    command = [*NEWSCLF, "filter", "--bogus"]
    with Path("/dev/full").open("wb") as full:
        assert subprocess.run(command, input=HAM, stdout=full, stderr=subprocess.PIPE).returncode == 75
        done = subprocess.run(command, input=HAM, stdout=subprocess.PIPE, stderr=full)
    assert (done.returncode, done.stdout) == (0, HAM)


def test_it_needs_no_path_or_locale(mail_model):
    raw = SPAM + "免费 café\n".encode("gb18030")
    assert run_process("filter", "-m", mail_model, input=raw, env={}).stdout == filtered(mail_model, raw)


SCRAPS = [b"\n", b"\r\n", b"\r", b"\n\n", b" ", b"\t", b":", b"\0", b"\xff", b"=?utf-8?b?", FORGED, ENVELOPE]
SCRAPS += [
    b"Content-Type: multipart/mixed; boundary=b\n",
    b"--b\n",
    b"Content-Transfer-Encoding: base64\n",
    SPAM,
]
damaged = st.lists(st.sampled_from(SCRAPS) | st.binary(max_size=12), max_size=14).map(b"".join)


@given(damaged)
def test_a_damaged_message_loses_nothing(mail_model, raw):
    result = run("filter", "-m", mail_model, input=raw)
    assert without_verdict(result.stdout_bytes) == without_verdict(raw)
    assert (b" required=5.0 " in result.stdout_bytes) != ("Can't judge" in result.stderr)


@given(damaged)
def test_no_forged_flag_stays_among_the_headers(raw):
    headers = re.split(rb"(?m)^\r?\n", marked(raw + b"\n", Verdict("ham", 0.0)))[0]
    assert not re.search(rb"(?im)^x-spam-flag:", headers)


def test_the_whole_corpus_comes_through(shared):
    model, count = newsclf.load("spam"), 0
    with tarfile.open(shared / "corpora/spamassassin.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".eml"):
                raw = archive.extractfile(member).read()
                output = marked(raw, judging.verdict_on(model, judging.read(raw)))
                assert output != raw and without_verdict(output) == without_verdict(raw), member.name
                count += 1
    assert count == 6046
