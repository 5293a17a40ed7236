"""What the benchmarks share: reading the corpora, timing whole processes, and printing tables."""

import argparse
import compileall
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil

NEWSCLF = str(Path(sys.executable).with_name("newsclf"))
FASTTEXT_SETTINGS = [
    "-dim",
    "10",
    "-wordNgrams",
    "2",
    "-epoch",
    "25",
    "-lr",
    "0.5",
    "-thread",
    "2",
    "-verbose",
    "0",
]

Command = Sequence[str | Path]

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|[^\w\s]")


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


@contextmanager
def workspace(description: str | None) -> Iterator[Path]:
    """Give the corpora's folder, from the command line, and work in a temporary one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder of public corpora")
    corpora: Path = parser.parse_args().corpora.resolve()
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "newsclf", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        yield corpora


def records(path: Path, positive: str | None = None) -> list[tuple[str, str]]:
    """Give a corpus's texts, each on one line, and their labels."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        (" ".join(row["text"].split()), row["label"] if positive in (None, row["label"]) else "other")
        for row in rows
    ]


def hundred_labels(corpora: Path, part: str) -> list[tuple[str, str]]:
    """Give half the documents of the first hundred labels of eight corpora."""
    names = [
        "huffpost_headlines",
        "huffpost",
        "trec",
        "thucnews_titles",
        "ag_news",
        "sib200_kor_hang",
        "mr",
        "sms_id",
    ]
    mixed = [
        (text, f"{name} {label}")
        for name in names
        for text, label in records(corpora / name / f"{part}.jsonl.gz")
    ]
    labels = set(sorted({label for _, label in mixed})[:100])
    return [example for example in mixed if example[1] in labels][::2]


def precut(text: str) -> str:
    """Cut a text for the peers, which can't do it themselves. This isn't counted in their time."""
    return " ".join(_WORD.findall(text.lower()))


def fasttext_label(label: str) -> str:
    return "__label__" + label.replace(" ", "_")


def write_lines(path: str, lines: Iterable[str], times: int = 1) -> None:
    data = "".join(line + "\n" for line in lines).encode()
    with Path(path).open("wb") as file:
        file.writelines([data] * times)


def newsclf_json(*arguments: str | Path) -> Any:
    return json.loads(
        subprocess.run([NEWSCLF, *arguments, "--format", "json"], capture_output=True, check=True).stdout
    )


def once(command: Command) -> Timing:
    """Time a process and its workers. What it prints goes to the file `printed`."""
    with Path("printed").open("wb") as printed:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=printed, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(seconds, usage.ru_utime + usage.ru_stime)


def race(*commands: Command, rounds: int = 5) -> list[Timing]:
    """Run the commands in turns, so that a busy minute slows them alike, and give each one's medians."""
    timings = [[once(command) for command in commands] for _ in range(rounds)]
    return [Timing(*map(median, zip(*runs, strict=True))) for runs in zip(*timings, strict=True)]


def peak_megabytes(command: Command) -> float:
    """The most memory that a process and its workers hold together, with shared pages counted once."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            peak = max(
                peak, sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)])
            )
        except psutil.Error:  # one of them ended as we looked
            continue
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


def megabytes(path: str | Path) -> float:
    path = Path(path)
    return (
        sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())
        / 1e6
    )


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
