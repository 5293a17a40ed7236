"""Every other path that users meet: each kind of input, each command, the Python interface and HTTP."""

import csv
import gzip
import html
import json
import random
import string
import tarfile
import tempfile
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import openpyxl
from formats import FORMATS, fill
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
from http_load import server

import newsclf

SIZE = 40e6
SIZES = (40, 2000, 20_000)
"""Documents in a small job, a usual one, and one of ten times that."""
FEWER = 4


def repeated(texts: list[str], size: float = SIZE) -> list[str]:
    return texts * max(round(size / sum(len(text.encode()) + 1 for text in texts)), 1)


def train_both(name: str, examples: list[tuple[str, str]]) -> None:
    write_lines(f"{name}.jsonl", (json.dumps({"text": text, "label": label}) for text, label in examples))
    write_lines("train.cut", (f"{fasttext_label(label)} {precut(text)}" for text, label in examples))
    ours, theirs = race(
        [NEWSCLF, "train", f"{name}.jsonl", "-o", f"{name}.model"],
        ["fasttext", "supervised", "-input", "train.cut", "-output", name, *FASTTEXT_SETTINGS],
        rounds=3,
    )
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
        (ours,) = race([NEWSCLF, "classify", "-m", "English.model", *arguments], rounds=1)
        row(name, *speed(size, ours.seconds, pace), "", "")


def speed(size: float, seconds: float, pace: float) -> list[str]:
    return [f"{size:.0f}", f"{seconds:.2f} s", f"{size / seconds:.0f}", f"{pace * seconds / size:.1f}×"]


def write_samples(corpora: Path) -> None:
    """At each size: labelled news as a table and as folders of each format, and news with tags."""
    examples = records(corpora / "ag_news/train.jsonl.gz", "sports")
    random.Random(0).shuffle(examples)
    with gzip.open(corpora / "reuters_tags/train.jsonl.gz", "rt", encoding="utf-8") as file:
        tagged = file.read().splitlines()
    articles = [[text for text, _ in examples[start:150:10]] for start in range(10)]
    contents = {suffix: [*map(FORMATS[suffix][0], articles)] for suffix in ("txt", "pdf", "docx")}
    for size in SIZES:
        Path(str(size)).mkdir()
        rows = [json.dumps({"text": text, "label": label}) for text, label in examples[:size]]
        write_lines(f"{size}/fewer.jsonl", rows[::FEWER])
        write_lines(f"{size}/news.jsonl", rows)
        write_lines(f"{size}/tags.jsonl", tagged[: size // FEWER])
        for suffix, some in contents.items():
            fill(Path(f"{size}/{suffix}"), suffix, some, size // FEWER)


def sized(name: str) -> None:
    heading(f"{name}; a quarter as many where starred", *(f"{size:,} documents" for size in SIZES))


def commands() -> None:
    sized("command")
    for name, command in {
        "classify": "classify {}/news.jsonl",
        "evaluate": "evaluate -m sports {}/news.jsonl",
        "evaluate --report": "evaluate -m sports {}/news.jsonl --report report.html",
        "explain *": "explain {}/fewer.jsonl",
        "explain --format jsonl": "explain {}/news.jsonl --format jsonl",
        "plot": "plot -m sports {}/news.jsonl -o plot.png",
        "train": "train {0}/news.jsonl -o {0}/new.model",
        "audit": "audit {}/news.jsonl",
        "learn": "learn -m sports {0}/news.jsonl -o {0}/learnt.model",
        "then classify --text": "classify -m {}/learnt.model --text Goal",
        "then learn one more": "learn -m {}/learnt.model sports=40/txt/00000.txt",
        "start": "start {0}/news.jsonl --topic sports --topic business -o {0}/started.model",
        "train tags *": "train {}/tags.jsonl -o tags.model",
        "classify tags *": "classify -m tags.model {}/tags.jsonl",
        "explain tags --format jsonl *": "explain -m tags.model {}/tags.jsonl --format jsonl",
        "classify PDF files *": "classify {}/pdf",
        "classify Word files *": "classify {}/docx",
        "sort text files *": "sort {0}/txt --to {0}/sorted",
        "sort them again *": "sort {0}/txt --to {0}/sorted",
    }.items():
        row(name, *(f"{once([NEWSCLF, *command.format(size).split()]).seconds:.2f} s" for size in SIZES))


def milliseconds(call: Callable[[int], object]) -> list[str]:
    """Time a call at each size, once it has loaded whatever it needs."""
    call(SIZES[0])
    return [f"{timeit.timeit(partial(call, size), number=1) * 1000:,.1f} ms" for size in SIZES]


def library() -> None:
    sports, tags = newsclf.load("sports"), newsclf.load("tags.model")
    many = newsclf.load("100 labels.model")
    news, tagged = (
        {size: list(newsclf.read(f"{size}/{name}.jsonl", labelled=True)) for size in SIZES}
        for name in ("news", "tags")
    )
    texts = {size: [document.text for document in news[size]] for size in SIZES}
    calls: dict[str, Callable[[int], object]] = {
        "classify_many": lambda size: sports.classify_many(texts[size]),
        "classify_many, 100 labels": lambda size: many.classify_many(texts[size]),
        "classify_many, tags *": lambda size: tags.classify_many(tagged[size]),
        "classify, one at a time *": lambda size: [*map(sports.classify, texts[size][::FEWER])],
        "explain, one at a time *": lambda size: [*map(sports.explain, texts[size][::FEWER])],
        "evaluate": lambda size: sports.evaluate(news[size]),
        "learn": lambda size: sports.learn(news[size]),
        "start": lambda size: newsclf.start(texts[size], ["sports", "business"]),
        "read Word files *": lambda size: list(newsclf.read(f"{size}/docx")),
        "sort text files *": lambda size: sports.sort(f"{size}/txt", to=tempfile.mkdtemp(dir=".")),
    }
    warnings.filterwarnings("ignore", "With only")  # the smallest size is too small to start from
    sized("Python, on one core")
    for name, call in calls.items():
        row(name, *milliseconds(call))


def post(connection: HTTPConnection, bodies: dict[int, bytes], size: int) -> None:
    connection.request("POST", "/classify", bodies[size])
    if connection.getresponse().read().count(b'"unsure":') != size:
        raise RuntimeError("The server did not answer for each text.")


def http() -> None:
    heading("one POST /classify", *(f"{size:,} documents" for size in SIZES))
    texts = [document.text for document in newsclf.read(f"{SIZES[-1]}/news.jsonl")]
    bodies = {size: json.dumps({"texts": texts[:size]}).encode() for size in SIZES}
    for name, model in {"2 labels": "sports", "100 labels": "100 labels.model", "tags": "tags.model"}.items():
        with server("-m", model, pattern=r"127\.0\.0\.1:(\d+)") as (port, _):
            row(name, *milliseconds(partial(post, HTTPConnection("127.0.0.1", int(port)), bodies)))


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for step in (training, inputs, write_samples):
            step(folder)
        for benchmark in (commands, library, http):
            benchmark()
