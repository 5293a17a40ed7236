"""Ten times the usual size and more: a million documents to train on, 5 GB to score, and a local cluster."""

import filecmp
import json
import os
import shutil
from pathlib import Path

import numpy as np
from distributed import LocalCluster
from harness import (
    FASTTEXT_SETTINGS,
    NEWSCLF,
    fasttext_label,
    heading,
    megabytes,
    once,
    peak_megabytes,
    precut,
    race,
    records,
    row,
    workspace,
    write_lines,
)

# As docs/scaling.md recommends.
WORKER_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": "200000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}


def grown(examples: list[tuple[str, str]], count: int) -> list[tuple[str, str]]:
    """Make documents from halves of real ones, with made-up rare words, so the vocabulary keeps growing."""
    chance = np.random.default_rng(0)
    by_label: dict[str, list[list[str]]] = {}
    for text, label in examples:
        by_label.setdefault(label, []).append(text.split())
    made = []
    for _, label in (examples[n] for n in chance.integers(len(examples), size=count)):
        first, second = (by_label[label][n] for n in chance.integers(len(by_label[label]), size=2))
        words = first[: len(first) // 2] + second[len(second) // 2 :]
        for place, rank in zip(chance.integers(len(words), size=3), chance.zipf(1.1, 3), strict=True):
            words[place] = np.base_repr(int(rank) * 7919 % 26**8, 26).translate(
                str.maketrans("0123456789", "QRSTUVWXYZ")
            )
        made.append((" ".join(words), label))
    return made


def training(corpora: Path) -> None:
    heading("train", "MB", "distinct words", "newsclf", "memory", "fastText", "× fastText")
    examples = grown(records(corpora / "ag_news/train.jsonl.gz", "sports"), 1_200_000)
    for count in (120_000, 1_200_000):
        write_lines(
            "train.jsonl", (json.dumps({"text": text, "label": label}) for text, label in examples[:count])
        )
        write_lines(
            "train.cut", (f"{fasttext_label(label)} {precut(text)}" for text, label in examples[:count])
        )
        with Path("train.cut").open(encoding="utf-8") as lines:
            words = len({word for line in lines for word in line.split()})
        command = [NEWSCLF, "train", "train.jsonl", "-o", "large.model"]
        ours, theirs = race(
            command,
            ["fasttext", "supervised", "-input", "train.cut", "-output", "large", *FASTTEXT_SETTINGS],
            rounds=1,
        )
        size = sum(len(text) for text, _ in examples[:count]) / 1e6
        figures = f"{ours.seconds:.1f} s", f"{peak_megabytes(command):,.0f} MB", f"{theirs.seconds:.1f} s"
        row(
            f"{count:,} documents",
            f"{size:.0f}",
            f"{words:,}",
            *figures,
            f"{theirs.seconds / ours.seconds:.1f}",
        )


def scoring(corpora: Path) -> None:
    heading(
        "classify --lines",
        "all cores",
        "cores busy",
        "memory",
        "--jobs 1",
        "Dask, two local workers",
        "same output",
    )
    texts = [text for text, _ in records(corpora / "ag_news/train.jsonl.gz")]
    environment = dict(os.environ)
    os.environ.update(WORKER_SETTINGS)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        # The allocator's options are for the workers alone.
        os.environ.clear()
        os.environ.update(environment)
        for times in (9, 87, 870):
            write_lines("lines.txt", texts, times)
            command = [NEWSCLF, "classify", "--lines", "lines.txt"]
            ours = once(command)
            shutil.move("printed", "expected")
            others, same = [], True
            for options in (["--jobs", "1"], ["--cluster", cluster.scheduler_address]):
                others.append(f"{once([*command, *options]).seconds:.1f} s")
                same &= filecmp.cmp("printed", "expected", shallow=False)
            usage = f"{ours.cpu_seconds / ours.seconds:.1f}", f"{peak_megabytes(command):.0f} MB"
            row(
                f"{megabytes('lines.txt'):,.0f} MB",
                f"{ours.seconds:.1f} s",
                *usage,
                *others,
                "yes" if same else "NO",
            )


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        training(folder)
        scoring(folder)
