"""Spam filtering beside bogofilter, as whole processes, on the SpamAssassin corpus.

With SPAMASSASSIN=1 in the environment, SpamAssassin is tried too, which adds about ten minutes. The mail goes
only to files and to a server on loopback that this script starts.
"""

import json
import os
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
from disguises import DISGUISES, disguised
from harness import NEWSCLF, Command, heading, race, row, workspace

from newsclf.numeric.metrics import area_under_curve
from newsclf.readers.mail.message import read_message

LABELS = ("ham", "spam")
OLDER_SHARE = 0.75
SPARED_HAM = 4
PADDING_WORDS = 300

BOGOFILTER = ["bogofilter", "-C", "-d", "wordlist"]
BOGOFILTER_CUT = 0.99

# Its network tests are off, and it has no network.
OFFLINE = ["unshare", "--map-root-user", "--net"]
SPAMASSASSIN = r"""
my $filter = Mail::SpamAssassin->new({local_tests_only => 1, dont_copy_prefs => 1, userstate_dir => ".",
    post_config_text => "bayes_path $ARGV[0]/bayes\nbayes_auto_learn 0"});
while (my $path = <STDIN>) {
    chomp $path;
    open my $file, "<", $path;
    my $status = $filter->check(my $message = $filter->parse($file));
    print "$path ", $status->get_score, "\n";
    $status->finish;
    $message->finish;
}"""
SPAMASSASSIN_CUT = 5.0


class Outcome(NamedTuple):
    score: float
    flagged: bool


Outcomes = dict[Path, Outcome]


def lay_out(folder: str, messages: dict[str, list[Path]]) -> None:
    """Fill a folder with the messages, by label."""
    for label, paths in messages.items():
        Path(folder, label).mkdir(parents=True)
        for number, path in enumerate(paths):
            Path(folder, label, f"{number}.eml").write_bytes(path.read_bytes())


def disguise_spam() -> None:
    """Each spam's padding is the start of a training ham, drawn from those that are long enough."""
    texts = [read_message(path.read_bytes()).texts[0].split() for path in sorted(Path("older/ham").iterdir())]
    paddings = [" ".join(words[:PADDING_WORDS]) for words in texts if len(words) >= PADDING_WORDS]
    for disguise in DISGUISES.values():
        (folder := Path("newer", disguise.__name__)).mkdir()
        chance = random.Random(0)
        for path in sorted(Path("newer/spam").iterdir()):
            (folder / path.name).write_bytes(disguised(path.read_bytes(), disguise, chance.choice(paddings)))


def shell(line: str) -> Command:
    return ["sh", "-c", line.replace("BOGOFILTER", shlex.join(BOGOFILTER))]


def training(folder: str) -> tuple[Command, Command]:
    """Ours, and bogofilter's."""
    theirs = f"rm -rf wordlist; mkdir wordlist; BOGOFILTER -nB {folder}/ham; BOGOFILTER -sB {folder}/spam"
    return [NEWSCLF, "train", folder, "-o", f"{folder}.model"], shell(theirs)


def scoring(model: str, folder: str) -> tuple[Command, Command]:
    theirs = f"find {folder} -type f | BOGOFILTER -TT -b; test $? -lt 3"
    return [NEWSCLF, "classify", "-m", f"{model}.model", folder], shell(theirs)


def printed(command: Command, given: str = "") -> list[str]:
    return subprocess.run(
        command, input=given, capture_output=True, text=True, check=True
    ).stdout.splitlines()


def by_newsclf() -> Outcomes:
    printed(training("older")[0])
    return {
        Path(result["source"]): Outcome(
            (result["probabilities"] or {"spam": 0.5})["spam"],
            result["label"] == "spam" and not result["unsure"],
        )
        for result in map(json.loads, printed([*scoring("older", "newer")[0], "--format", "jsonl"]))
    }


def by_bogofilter() -> Outcomes:
    printed(training("older")[1])
    return outcomes_in(printed(scoring("older", "newer")[1]), BOGOFILTER_CUT)


def by_spamassassin() -> Outcomes:
    (state := Path("bayes").resolve()).mkdir()
    for label in LABELS:
        printed([*OFFLINE, "sa-learn", "--local", "--dbpath", state, f"--{label}", f"older/{label}"])
    paths = "".join(f"{path}\n" for path in Path("newer").glob("*/*"))
    lines = printed([*OFFLINE, "perl", "-MMail::SpamAssassin", "-e", SPAMASSASSIN, state], paths)
    return outcomes_in(lines, SPAMASSASSIN_CUT)


def outcomes_in(lines: list[str], cut: float) -> Outcomes:
    return {Path(path): Outcome(float(score), float(score) >= cut) for path, score in map(str.split, lines)}


def measures(outcomes: Outcomes) -> dict[str, str]:
    def columns(folder: str) -> Iterator[np.ndarray]:
        return map(np.array, zip(*(outcomes[path] for path in Path("newer", folder).iterdir()), strict=True))

    (ham, flagged_ham), (spam, flagged_spam) = map(columns, LABELS)
    cuts = np.sort(ham)[::-1]
    is_spam = np.arange(len(ham) + len(spam)) >= len(ham)
    return {
        f"default verdicts: ham flagged, of {len(ham):,}": f"{flagged_ham.sum()}",
        f"default verdicts: spam missed, of {len(spam):,}": f"{(~flagged_spam).sum()}",
        **{f"spam missed, at {n} ham flagged": f"{(spam <= cuts[n]).sum()}" for n in (1, SPARED_HAM)},
        "1 − AUC": f"{1 - (area_under_curve(np.append(ham, spam), is_spam) or 0):.2%}",
        f"spam caught, at {SPARED_HAM} ham flagged": f"{(spam > cuts[SPARED_HAM]).mean():.1%}",
        **{
            f"the same, with {name}": f"{(next(columns(disguise.__name__)) > cuts[SPARED_HAM]).mean():.1%}"
            for name, disguise in DISGUISES.items()
        },
    }


def accuracy(messages: dict[str, list[Path]]) -> None:
    """Learn from the oldest three quarters of each label, and test on the rest."""
    older = {label: int(OLDER_SHARE * len(paths)) for label, paths in messages.items()}
    lay_out("older", {label: paths[: older[label]] for label, paths in messages.items()})
    lay_out("newer", {label: paths[older[label] :] for label, paths in messages.items()})
    disguise_spam()
    filters = {"newsclf": by_newsclf, "bogofilter": by_bogofilter}
    if os.environ.get("SPAMASSASSIN"):
        filters["SpamAssassin"] = by_spamassassin
    columns = [measures(trial()) for trial in filters.values()]
    heading("on newer mail", *filters)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


@contextmanager
def spamd() -> Iterator[str]:
    command = [NEWSCLF, "serve", "-m", "all.model", "--spamd-port", "0"]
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


def speed(by_label: dict[str, list[Path]]) -> None:
    heading("time", "newsclf", "bogofilter", "× bogofilter's speed")
    lay_out("all", by_label)
    messages = [path for paths in by_label.values() for path in paths]
    lay_out("thrice", {label: 3 * paths for label, paths in by_label.items()})
    races = {
        f"training on {len(messages):,} messages": (training("all"), 3),
        f"scoring {len(messages):,} messages": (scoring("all", "all"), 3),
        f"scoring {3 * len(messages):,}: the same, three times over": (scoring("all", "thrice"), 1),
    }
    for name, (commands, rounds) in races.items():
        ours, theirs = race(*commands, rounds=rounds)
        times = (f"{one.seconds:.2f} s ({one.cpu_seconds:.2f} s of CPU)" for one in (ours, theirs))
        row(name, *times, f"{theirs.seconds / ours.seconds:.2f}")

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
            "`filter`, from a cold start": ([NEWSCLF, "filter", "-m", "all.model"], some[:20]),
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
        paths = [Path("spamassassin", line.split("\t")[0]) for line in order]
        by_arrival = {label: [path for path in paths if path.parent.name == label] for label in LABELS}
        accuracy(by_arrival)
        speed(by_arrival)
