"""Spam filtering beside bogofilter, as whole processes, on the SpamAssassin corpus.

The mail goes only to files and to a server on loopback that this script starts.
"""

import json
import random
import shlex
import subprocess
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np
from harness import NEWSCLF, Command, heading, race, row, workspace

from newsclf.numeric.metrics import area_under_curve

BOGOFILTER = ["bogofilter", "-C", "-d", "wordlist"]
BOGOFILTER_CUT = 0.99
FOLDS = 5
SPARED_HAM = 4


class Outcome(NamedTuple):
    is_spam: bool
    probability: float
    flagged: bool


def is_spam(message: Path) -> bool:
    return message.parent.name == "spam"


def lay_out(folder: str, messages: Sequence[Path]) -> None:
    """Fill a folder with the messages, by label, and list each label's files for bogofilter."""
    for label in ("ham", "spam"):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        for old in Path(folder, label).iterdir():
            old.unlink()
        links = {
            Path(folder, label, f"{n}.eml"): one for n, one in enumerate(messages) if one.parent.name == label
        }
        for link, message in links.items():
            link.hardlink_to(message)
        Path(f"{folder}.{label}").write_text("".join(f"{link}\n" for link in links))


def shell(line: str) -> Command:
    return ["sh", "-c", line.replace("BOGOFILTER", shlex.join(BOGOFILTER))]


TRAIN = [NEWSCLF, "train", "train", "-o", "mail.model"]
CLASSIFY = [NEWSCLF, "classify", "-m", "mail.model", "test"]
THEIR_TRAIN = shell("rm -rf wordlist; mkdir wordlist; BOGOFILTER -nb <train.ham; BOGOFILTER -sb <train.spam")
THEIR_CLASSIFY = shell("cat test.ham test.spam | BOGOFILTER -TT -b; test $? -lt 3")


def printed(command: Command) -> list[str]:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def trial(train: Sequence[Path], test: Sequence[Path]) -> tuple[list[Outcome], list[Outcome]]:
    lay_out("train", train)
    lay_out("test", test)
    printed(TRAIN)
    printed(THEIR_TRAIN)
    ours = [
        Outcome(
            is_spam(Path(result["source"])),
            (result["probabilities"] or {"spam": 0.5})["spam"],
            result["label"] == "spam" and not result["unsure"],
        )
        for result in map(json.loads, printed([*CLASSIFY, "--format", "jsonl"]))
    ]
    theirs = [
        Outcome(is_spam(Path(path)), float(score), float(score) >= BOGOFILTER_CUT)
        for path, score in map(str.split, printed(THEIR_CLASSIFY))
    ]
    assert len(ours) == len(theirs) == len(test)
    return ours, theirs


def measures(outcomes: list[Outcome]) -> dict[str, str]:
    spam, probabilities, flagged = map(np.array, zip(*outcomes, strict=True))
    cut = np.sort(probabilities[~spam])[-SPARED_HAM - 1]
    return {
        f"spam missed, with the cut set to flag {SPARED_HAM} ham": f"{(probabilities[spam] <= cut).sum()}",
        "1 − AUC": f"{1 - (area_under_curve(probabilities, spam) or 0):.3%}",
        f"default verdicts: ham flagged, of {(~spam).sum():,}": f"{flagged[~spam].sum()}",
        f"default verdicts: spam missed, of {spam.sum():,}": f"{(~flagged[spam]).sum()}",
    }


def compare(title: str, ours: list[Outcome], theirs: list[Outcome]) -> None:
    for (name, our), their in zip(measures(ours).items(), measures(theirs).values(), strict=True):
        row(title, name, our, their)


def accuracy(messages: list[Path]) -> None:
    heading("test", "measure", "newsclf", "bogofilter")
    shuffled = sorted(random.Random(0).sample(messages, len(messages)), key=is_spam)
    folds = [shuffled[fold::FOLDS] for fold in range(FOLDS)]
    trials = [trial(sorted(set(messages) - set(fold)), fold) for fold in folds]
    compare("five folds", *([one for fold in side for one in fold] for side in zip(*trials, strict=True)))
    for share in (0.5, 0.8):
        older = int(share * len(messages))
        compare(f"oldest {share:.0%}, then the rest", *trial(messages[:older], messages[older:]))


@contextmanager
def spamd() -> Iterator[str]:
    command = [NEWSCLF, "serve", "-m", "mail.model", "--spamd-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().strip().rpartition(":")[2]
        finally:
            server.terminate()


def one_at_a_time(messages: Sequence[Path], *commands: Command) -> list[float]:
    """Each command's median seconds for a message. They take turns."""

    def seconds(command: Command, message: Path) -> float:
        with message.open("rb") as stream:
            start = perf_counter()
            status = subprocess.run(command, stdin=stream, stdout=subprocess.DEVNULL).returncode
        assert status in (0, 1, 2), (command, status)  # bogofilter's verdicts
        return perf_counter() - start

    timings = [[seconds(command, message) for command in commands] for message in messages]
    return [median(column) for column in zip(*timings, strict=True)]


def speed(messages: list[Path]) -> None:
    heading("time", "newsclf", "bogofilter", "× bogofilter's speed")
    lay_out("train", messages)
    lay_out("test", messages)
    for name, commands in (("training on", (TRAIN, THEIR_TRAIN)), ("scoring", (CLASSIFY, THEIR_CLASSIFY))):
        ours, theirs = race(*commands, rounds=3)
        times = (f"{one.seconds:.2f} s ({one.cpu_seconds:.2f} s of CPU)" for one in (ours, theirs))
        row(f"{name} {len(messages):,} messages", *times, f"{theirs.seconds / ours.seconds:.2f}")

    with spamd() as port:
        spamc = ["spamc", "-x", "-s", "9000000", "-d", "127.0.0.1", "-p", port]
        some = random.Random(0).sample(messages, 300)
        bodies = b"".join(message.read_bytes().partition(b"\n\n")[2] for message in some * 2)
        Path("large.eml").write_bytes(
            b"From: a@example.com\nSubject: Digest\n\n"
            + bodies[:1_000_000].decode("ascii", "ignore").encode()
        )
        ways = {
            "`spamc`": (spamc, some),
            "`spamc`, of 1 MB": (spamc, [Path("large.eml")] * 10),
            "`filter`, from a cold start": ([NEWSCLF, "filter", "-m", "mail.model"], some[:20]),
        }
        for name, (command, sample) in ways.items():
            our, their = one_at_a_time(sample, command, [*BOGOFILTER, "-p"])
            row(
                f"one message through {name}",
                f"{our * 1e3:.1f} ms",
                f"{their * 1e3:.1f} ms",
                f"{their / our:.2f}",
            )


if __name__ == "__main__":
    with workspace(__doc__) as corpora:
        with tarfile.open(corpora / "spamassassin.tar.xz") as archive:
            archive.extractall(filter="data")
        order = Path("spamassassin/order.tsv").read_text().splitlines()
        by_arrival = [Path("spamassassin", line.split("\t")[0]) for line in order]
        accuracy(by_arrival)
        speed(by_arrival)
