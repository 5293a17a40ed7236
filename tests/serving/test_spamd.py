import re
import resource
import shutil
import socket
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from conftest import run
from mail_servers import serving
from mailbag import message, shades

SPAM, HAM = message("spam"), message("ham")


@pytest.fixture(scope="module")
def port(mail_model):
    with serving(mail_model) as (port, _):
        yield port


@pytest.fixture
def spamc(program, port):
    def ask(raw, *options, status=0, port=port):
        command = [program("spamc"), "-x", "-d", "127.0.0.1", "-p", str(port), "-t", "20", *options]
        done = subprocess.run(command, input=raw, capture_output=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    return ask


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=20)


def exchange(port, request):
    with connect(port) as connection, connection.makefile("rb") as replies:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return replies.read()


def request(first_line, body, headers=b""):
    return b"%b\r\n%bContent-length: %d\r\n\r\n%b" % (first_line, headers, len(body), body)


@pytest.mark.parametrize("options", [[], ["--headers"]])
def test_spamc_marks_mail_as_the_filter_does(spamc, mail_model, options):
    for raw in [SPAM, b"X-Spam-Flag: YES\n" + HAM, SPAM.replace(b"\n", b"\r\n"), *shades()[::4]]:
        assert spamc(raw, *options) == run("filter", "-m", mail_model, input=raw).stdout_bytes


def test_a_large_message_comes_back_whole(spamc):
    raw = HAM + b"the agenda for thursday\n" * 100_000
    assert spamc(raw, "-s", "9000000").endswith(raw)


def test_check_symbols_reports_and_ping(spamc):
    assert float(spamc(SPAM, "-c", status=1).removesuffix(b"/5.0\n")) >= 5
    assert float(spamc(HAM, "-c").removesuffix(b"/5.0\n")) < 5
    assert spamc(SPAM, "-y") == b"NEWSCLF_SPAM"
    assert b"strongest evidence" in spamc(HAM, "-R")
    assert b"newsclf: spam" in spamc(SPAM, "-r")
    assert spamc(HAM, "-r") == b""
    spamc(b"", "-K")


def test_a_compressed_request(port):
    """Debian builds spamc without zlib, so this is sent directly."""
    packed = request(b"PROCESS SPAMC/1.5", zlib.compress(SPAM), b"Compress: zlib\r\n")
    reply = exchange(port, packed)
    assert reply == exchange(port, request(b"PROCESS SPAMC/1.5", SPAM)) and reply.endswith(SPAM)


def test_skip_has_no_reply(port):
    assert exchange(port, b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_exims_request(port):
    reply = exchange(port, request(b"REPORT SPAMC/1.2", SPAM, b"User: nobody\r\n"))
    assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d+\.\d / 5.0\r\n\r\nnewsclf: spam", reply)


def test_a_request_without_a_length_ends_with_the_stream(port):
    assert b"Spam: True" in exchange(port, b"CHECK SPAMC/1.0\r\n\r\n" + SPAM)


REFUSED = {
    "another protocol": (b"GET / HTTP/1.1\r\n\r\n", 76),
    "unknown verb": (request(b"DANCE SPAMC/1.5", HAM), 76),
    "endless line": (b"C" * 200_000, 76),
    "endless headers": (b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 1000, 76),
    "negative length": (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
    "cut short": (request(b"CHECK SPAMC/1.5", HAM)[:-9], 76),
    "not zlib": (request(b"CHECK SPAMC/1.5", HAM, b"Compress: zlib\r\n"), 76),
    "half zlib": (request(b"CHECK SPAMC/1.5", zlib.compress(HAM)[:-9], b"Compress: zlib\r\n"), 76),
    "oversized": (b"CHECK SPAMC/1.5\r\nContent-length: 99000000\r\n\r\n" + HAM * 5000, 65),
    "empty": (request(b"CHECK SPAMC/1.5", b""), 65),
    "learning": (request(b"TELL SPAMC/1.5", HAM, b"Message-class: spam\r\nSet: local\r\n"), 69),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_request_is_refused(port, name):
    sent, status = REFUSED[name]
    assert exchange(port, sent).startswith(b"SPAMD/1.1 %d " % status)


def test_the_limit_holds_for_what_zlib_unpacks_to(port):
    sent = request(b"CHECK SPAMC/1.5", zlib.compress(bytes(65_000_000), 1), b"Compress: zlib\r\n")
    assert b"65 EX_DATAERR too large" in exchange(port, sent)


def test_stalled_and_vanished_clients_hold_up_nobody(port, spamc):
    with ExitStack() as stalled:
        for length in range(0, 200, 4):
            stalled.enter_context(connect(port)).sendall(request(b"PROCESS SPAMC/1.5", HAM)[:length])
            with connect(port) as vanishing:
                vanishing.sendall(request(b"PROCESS SPAMC/1.5", HAM))
        spamc(SPAM, "-c", status=1)


def test_a_message_that_cannot_be_read_is_unsure_whatever_it_claims(spamc):
    raw = b"Content-Type: text/html\n\n" + b"<div>" * 6000
    marked = spamc(b"X-Spam-Status: No, score=-99\n" + raw)
    assert marked == b"X-Spam-Level: \nX-Spam-Status: No, score=0.0 required=5.0 verdict=unsure\n" + raw
    assert b"unsure" in spamc(raw, "-R")


def test_silent_clients_cannot_use_up_the_files(spamc, mail_model):
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (128, 128))
    with serving(mail_model, preexec_fn=limit) as (port, _), ExitStack() as silent:
        for _ in range(200):
            silent.enter_context(connect(port))
        spamc(SPAM, "-c", port=port, status=1)


def test_many_large_messages_at_once_take_the_memory_of_few(mail_model):
    raw = SPAM.replace(b"\n\n", b"\nContent-Type: image/png\n\n") + b"A" * 20_000_000
    sent = request(b"PROCESS SPAMC/1.5", raw)
    with serving(mail_model) as (port, server), ThreadPoolExecutor(20) as clients:
        assert all(clients.map(lambda _: exchange(port, sent).endswith(raw), range(20)))
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
    assert int(peak[1]) * 1000 < 12 * len(raw)


def test_a_refusal_to_learn_is_an_error(program, port, mail_model, tmp_path):
    def learn(port):
        command = [program("spamc"), "-d", "127.0.0.1", "-p", str(port), "-L", "ham"]
        done = subprocess.run(command, input=SPAM, capture_output=True)
        return done.returncode != 0 and b"learned" not in done.stdout

    assert learn(port)
    (folder := tmp_path / "gone").mkdir()
    with serving(shutil.copy(mail_model, folder), "--allow-learning") as (other, _):
        shutil.rmtree(folder)
        assert learn(other)


def test_spamc_learns_and_forgets(spamc, mail_model, tmp_path):
    model = shutil.copy(mail_model, tmp_path / "mine.model")
    with serving(model, "--allow-learning") as (port, _):
        flagged = spamc(SPAM, port=port)
        assert b"successfully" in spamc(flagged, "-L", "ham", port=port)
        assert b"already" in spamc(SPAM, "-L", "ham", port=port)
        assert b"verdict=ham" in spamc(SPAM, port=port)
        run("filter", "-m", model, "--check", input=SPAM, status=1)
        assert b"successfully" in spamc(SPAM, "-L", "forget", port=port)
        assert model.read_bytes() == mail_model.read_bytes()
        spamc(HAM, "-L", "spam", port=port)
        spamc(HAM, "-c", port=port, status=1)
