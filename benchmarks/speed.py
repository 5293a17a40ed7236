"""The headline: scoring and training beside fastText and scikit-learn, as whole processes in one run."""

import os
import subprocess
import sys
from pathlib import Path

from harness import (
    FASTTEXT_SETTINGS,
    NEWSCLF,
    fasttext_label,
    heading,
    megabytes,
    newsclf_json,
    peak_megabytes,
    precut,
    race,
    records,
    row,
    workspace,
    write_lines,
)

SKLEARN = [sys.executable, Path(__file__).resolve().with_name("sklearn_script.py")]
TASKS = {
    "news": ("ag_news", "sports"),
    "mail": ("enron_spam", None),
    "Chinese": ("thucnews_titles", "sports"),
    "20 labels": ("20ng", None),
}
SCORED = ("news", "mail", "Chinese")


def training(corpora: Path) -> None:
    heading("train", "newsclf", "fastText", "scikit-learn", "× fastText", "errors", "fastText's errors")
    for task, (name, positive) in TASKS.items():
        data, test = (corpora / name / f"{part}.jsonl.gz" for part in ("train", "test"))
        write_lines(
            "train.cut",
            (f"{fasttext_label(label)} {precut(text)}" for text, label in records(data, positive)),
        )
        ours, fasttext = race(
            [NEWSCLF, "train", data, "-o", f"{task}.model", *(["--positive", positive] if positive else [])],
            ["fasttext", "supervised", "-input", "train.cut", "-output", task, *FASTTEXT_SETTINGS],
            rounds=3,
        )
        (sklearn,) = race([*SKLEARN, "train", "train.cut", f"{task}.pickle"], rounds=1)
        examples = records(test, positive)
        write_lines("test.cut", (precut(text) for text, _ in examples))
        answers = subprocess.check_output(
            ["fasttext", "predict", f"{task}.bin", "test.cut"], text=True
        ).splitlines()
        their_errors = sum(
            answer != fasttext_label(label) for answer, (_, label) in zip(answers, examples, strict=True)
        )
        times = (f"{timing.seconds:.2f} s" for timing in (ours, fasttext, sklearn))
        errors = newsclf_json("evaluate", "-m", f"{task}.model", test)["errors"]
        row(f"{task} ({name})", *times, f"{fasttext.seconds / ours.seconds:.1f}", errors, their_errors)


def scoring(corpora: Path) -> None:
    heading("classify --lines, 50 MB", "newsclf", "fastText", "scikit-learn", "× fastText", "per CPU second")
    for task in SCORED:
        texts = [text for text, _ in records(corpora / TASKS[task][0] / "test.jsonl.gz")]
        times = round(50e6 / sum(len(text.encode()) + 1 for text in texts))
        write_lines(f"{task}.txt", texts, times)
        write_lines("lines.cut", map(precut, texts), times)
        ours, fasttext = race(
            [NEWSCLF, "classify", "-m", f"{task}.model", "--lines", f"{task}.txt"],
            ["fasttext", "predict-prob", f"{task}.bin", "lines.cut"],
            rounds=7,
        )
        (sklearn,) = race([*SKLEARN, "lines", f"{task}.pickle", "lines.cut"], rounds=1)
        seconds = (f"{timing.seconds:.2f} s" for timing in (ours, fasttext, sklearn))
        row(task, *seconds, *(f"{theirs / mine:.1f}" for mine, theirs in zip(ours, fasttext, strict=True)))


def memory() -> None:
    heading("memory while scoring, all processes", "50 MB of input", "500 MB")
    for task in SCORED:
        Path("large.txt").write_bytes(Path(f"{task}.txt").read_bytes() * 10)
        commands = (
            [NEWSCLF, "classify", "-m", f"{task}.model", "--lines", path]
            for path in (f"{task}.txt", "large.txt")
        )
        row(task, *(f"{peak_megabytes(command):.0f} MB" for command in commands))


def cold_start() -> None:
    heading("from a cold start", "time")
    text = ["--text", "Late goal wins the derby"]
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "newsclf --help": [NEWSCLF, "--help"],
        "classify --text, news model": [NEWSCLF, "classify", "-m", "news.model", *text],
        "classify --text, shipped sports model": [NEWSCLF, "classify", *text],
    }
    for name, timing in zip(commands, race(*commands.values(), rounds=15), strict=True):
        row(name, f"{timing.seconds:.3f} s")


def folders(corpora: Path) -> None:
    heading(
        "100,000 small files",
        "newsclf",
        "scikit-learn",
        "× scikit-learn",
        "files a second",
        "memory at 20,000",
        "at 100,000",
    )
    texts = [text for text, _ in records(corpora / "ag_news/test.jsonl.gz")]
    for number in range(100_000):
        path = Path(f"articles/{number // 20_000}/{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(texts[number % len(texts)], "utf-8")
    os.sync()
    command = [NEWSCLF, "classify", "-m", "news.model"]
    ours, sklearn = race([*command, "articles"], [*SKLEARN, "folder", "news.pickle", "articles"], rounds=3)
    row(
        f"{megabytes('articles'):.0f} MB",
        *(f"{timing.seconds:.2f} s" for timing in (ours, sklearn)),
        f"{sklearn.seconds / ours.seconds:.1f}",
        f"{100_000 / ours.seconds:,.0f}",
        *(f"{peak_megabytes([*command, folder]):.0f} MB" for folder in ("articles/0", "articles")),
    )


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        training(folder)
        scoring(folder)
        memory()
        cold_start()
        folders(folder)
