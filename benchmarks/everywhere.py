"""Every other path that users meet: each kind of input, each command, and the Python interface."""

import csv
import html
import json
import random
import string
import tarfile
import timeit
from pathlib import Path

import openpyxl
from harness import (
    FASTTEXT_SETTINGS,
    NEWSCLF,
    fasttext_label,
    heading,
    hundred_labels,
    megabytes,
    once,
    precut,
    race,
    records,
    row,
    workspace,
    write_lines,
)

import newsclf

SIZE = 40e6


def repeated(texts: list[str], size: float = SIZE) -> list[str]:
    return texts * max(round(size / sum(len(text.encode()) + 1 for text in texts)), 1)


def train_both(name: str, examples: list[tuple[str, str]]) -> None:
    write_lines(f"{name}.jsonl", (json.dumps({"text": text, "label": label}) for text, label in examples))
    write_lines("train.cut", (f"{fasttext_label(label)} {precut(text)}" for text, label in examples))
    ours = once([NEWSCLF, "train", f"{name}.jsonl", "-o", f"{name}.model"])
    theirs = once(["fasttext", "supervised", "-input", "train.cut", "-output", name, *FASTTEXT_SETTINGS])
    row(name, f"{len(examples):,}", f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s")


def training(corpora: Path) -> None:
    heading("train", "documents", "newsclf", "fastText")
    news = records(corpora / "wikinews_en/train.jsonl.gz")
    train_both("tiny", news[:200])
    train_both("English", news)
    train_both("Chinese", records(corpora / "sms_zh_10k/train.jsonl.gz"))
    train_both("100 labels", hundred_labels(corpora, "train"))


def write_inputs(corpora: Path, news: list[str]) -> None:
    write_lines("news.jsonl", (json.dumps({"id": n, "text": text}) for n, text in enumerate(news)))
    with Path("news.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(news)])
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for cells in [("id", "text"), *((n, f"{text} {n}") for n, text in enumerate(news))]:
        sheet.append(cells)
    workbook.save("news.xlsx")
    Path("pages").mkdir()
    for start in range(0, len(news), 40):
        body = "".join(
            f'<div class="item"><p>{html.escape(text)} <a href="/more">more</a></p></div>'
            for text in news[start : start + 40]
        )
        Path(f"pages/{start}.html").write_text(f"<!doctype html><title>News</title><body>{body}", "utf-8")
    with tarfile.open(corpora / "spamassassin.tar.xz") as archive:
        archive.extractall(filter="data")


def inputs(corpora: Path) -> None:
    heading("classify", "MB", "newsclf", "MB/s", "slower a byte", "fastText", "× fastText")
    news = repeated([text for text, _ in records(corpora / "wikinews_en/test.jsonl.gz")])
    chance = random.Random(0)
    nonsense = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 10))) for _ in range(1_000_000)
    ]
    posts = " ".join(text for text, _ in records(corpora / "20ng/test.jsonl.gz"))
    lines = {
        "news sentences": ("English", news),
        "one-line questions": (
            "English",
            repeated([text for text, _ in records(corpora / "trec/train.jsonl.gz")]),
        ),
        "1 MB documents": (
            "English",
            repeated([posts[start : start + 10**6] for start in range(0, len(posts), 10**6)]),
        ),
        "Chinese messages": (
            "Chinese",
            repeated([text for text, _ in records(corpora / "sms_zh_10k/test.jsonl.gz")]),
        ),
        "unknown words": (
            "English",
            repeated([" ".join(nonsense[n : n + 30]) for n in range(0, len(nonsense), 30)]),
        ),
        "100 labels": ("100 labels", news),
    }
    pace = 0.0
    for name, (model, texts) in lines.items():
        write_lines("lines.txt", texts)
        cut = {text: precut(text) for text in set(texts)}
        write_lines("lines.cut", map(cut.__getitem__, texts))
        ours, theirs = race(
            [NEWSCLF, "classify", "-m", f"{model}.model", "--lines", "lines.txt"],
            ["fasttext", "predict-prob", f"{model}.bin", "lines.cut"],
            rounds=3,
        )
        size = megabytes("lines.txt")
        pace = pace or size / ours.seconds
        row(
            name,
            *speed(size, ours.seconds, pace),
            f"{theirs.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.1f}",
        )

    write_inputs(corpora, news)
    write_lines("lines.txt", news)
    text_size = megabytes("lines.txt")
    others = {
        "CSV": (text_size, ["news.csv"]),
        "JSON Lines": (text_size, ["news.jsonl"]),
        "xlsx": (text_size, ["news.xlsx"]),
        "HTML pages": (megabytes("pages"), ["pages"]),
        "mail files": (megabytes("spamassassin"), ["spamassassin/train", "spamassassin/test"]),
        "--format jsonl": (text_size, ["--lines", "lines.txt", "--format", "jsonl"]),
        "--rank": (text_size, ["--lines", "lines.txt", "--rank", "sports"]),
    }
    for name, (size, arguments) in others.items():
        (ours,) = race([NEWSCLF, "classify", "-m", "English.model", *arguments], rounds=3)
        row(name, *speed(size, ours.seconds, pace), "", "")


def speed(size: float, seconds: float, pace: float) -> list[str]:
    return [f"{size:.0f}", f"{seconds:.2f} s", f"{size / seconds:.0f}", f"{pace * seconds / size:.1f}×"]


def commands(corpora: Path) -> None:
    heading("command", "10 documents", "28,470 documents (7 MB)")
    examples = records(corpora / "ag_news/train.jsonl.gz", "sports")
    few = [
        example
        for label in ("sports", "other")
        for example in [one for one in examples if one[1] == label][:5]
    ]
    for name, some in (
        ("few", few),
        ("many", examples),
        ("thousand", examples[:1000]),
        ("one", examples[-1:]),
    ):
        write_lines(f"{name}.jsonl", (json.dumps({"text": text, "label": label}) for text, label in some))
    model = ["-m", "English.model"]
    for name, arguments in {
        "classify": ["classify", *model],
        "evaluate": ["evaluate", *model],
        "evaluate --report": ["evaluate", *model, "--report", "report.html"],
        "explain --format jsonl": ["explain", *model, "--format", "jsonl"],
        "plot": ["plot", *model, "-o", "plot.png"],
        "train": ["train", "-o", "new.model", "--allow-less-data"],
        "audit": ["audit"],
        "learn": ["learn", *model, "-o", "learnt.model", "--force"],
    }.items():
        timings = race(*([NEWSCLF, *arguments, data] for data in ("few.jsonl", "many.jsonl")), rounds=3)
        row(name, *(f"{timing.seconds:.2f} s" for timing in timings))

    heading("with 1,000 corrections held", "time")
    once([NEWSCLF, "learn", "-m", "sports", "thousand.jsonl", "-o", "held.model"])
    steps = {name: [NEWSCLF, name, "-m", "held.model", "one.jsonl"] for name in ("learn", "forget")}
    steps["inspect"] = [NEWSCLF, "inspect", "-m", "held.model"]
    for name, timing in zip(steps, race(*steps.values()), strict=True):
        row(name, f"{timing.seconds:.2f} s")


def library(corpora: Path) -> None:
    heading("Python, one thread", "classify, one short text", "classify_many")
    texts = [text for text, _ in records(corpora / "ag_news/train.jsonl.gz")]
    size = sum(map(len, texts)) / 1e6
    for name in ("sports", "100 labels.model"):
        model = newsclf.load(name)
        one = min(timeit.repeat(lambda: model.classify("Late goal by Zzyzx wins the derby"), number=500))  # noqa: B023
        many = min(timeit.repeat(lambda: model.classify_many(texts), number=1))  # noqa: B023
        row(f"{len(model.labels)} labels", f"{one / 500 * 1e6:.0f} µs", f"{size / many:.0f} MB/s")


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for benchmark in (training, inputs, commands, library):
            benchmark(folder)
