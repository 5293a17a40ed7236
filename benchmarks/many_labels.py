"""Tags, and tens to a thousand labels: errors, time beside fastText, and memory."""

import gzip
import json
import random
from pathlib import Path

from harness import (
    FASTTEXT_SETTINGS,
    NEWSCLF,
    fasttext_label,
    heading,
    hundred_labels,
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

FASTTEXT = ["fasttext", "supervised", "-input", "train.cut", "-output", "theirs", *FASTTEXT_SETTINGS]
TRAIN = [NEWSCLF, "train", "train.jsonl", "-o", "ours.model"]


def write(path: str, examples: list[tuple[str, str]]) -> None:
    write_lines(path, (json.dumps({"text": text, "label": label}) for text, label in examples))


def tags(corpora: Path) -> None:
    heading("tags", "micro-F1", "macro-F1", "training", "fastText, -loss ova", "× fastText", "memory")
    data, test = (corpora / f"reuters_tags/{part}.jsonl.gz" for part in ("train", "test"))
    with gzip.open(data, "rt", encoding="utf-8") as lines:
        stories = [json.loads(line) for line in lines]
    write_lines(
        "train.cut", (" ".join([*map(fasttext_label, one["labels"]), precut(one["text"])]) for one in stories)
    )
    command = [NEWSCLF, "train", data, "-o", "tags.model"]
    ours, theirs = race(command, [*FASTTEXT, "-loss", "ova", "-dim", "50"], rounds=3)
    found = newsclf_json("evaluate", "-m", "tags.model", test)
    row(
        "reuters_tags, 90 tags",
        *(f"{found[name]:.3f}" for name in ("micro_f1", "macro_f1")),
        *(f"{timing.seconds:.1f} s" for timing in (ours, theirs)),
        f"{theirs.seconds / ours.seconds:.1f}",
        f"{peak_megabytes(command):.0f} MB",
    )


def labels(corpora: Path) -> None:
    heading("train", "labels", "newsclf", "fastText", "× fastText", "memory", "model", "test errors")
    names = ("ag_news", "thucnews_titles", "huffpost_headlines")
    tasks = {
        name: [records(corpora / name / f"{part}.jsonl.gz") for part in ("train", "test")] for name in names
    }
    tasks["eight corpora together"] = [hundred_labels(corpora, part) for part in ("train", "test")]
    for name, (train, test) in tasks.items():
        write("train.jsonl", train)
        write("test.jsonl", test)
        write_lines("train.cut", (f"{fasttext_label(label)} {precut(text)}" for text, label in train))
        Path("ours.model").unlink(missing_ok=True)
        ours, theirs = race(TRAIN, FASTTEXT)
        row(
            name,
            len({label for _, label in train}),
            *(f"{timing.seconds:.2f} s" for timing in (ours, theirs)),
            f"{theirs.seconds / ours.seconds:.1f}",
            f"{peak_megabytes(TRAIN):.0f} MB",
            f"{megabytes('ours.model'):.1f} MB",
            f"{newsclf_json('evaluate', '-m', 'ours.model', 'test.jsonl')['errors']:,} of {len(test):,}",
        )


def a_thousand(corpora: Path) -> None:
    heading("1,000 labels of 5 documents", "time", "memory")
    news = [text for text, _ in records(corpora / "ag_news/train.jsonl.gz")]
    write("train.jsonl", [(text, f"label {number % 1000}") for number, text in enumerate(news[:5000])])
    Path("ours.model").unlink(missing_ok=True)
    chance = random.Random(0)
    write_lines("short.txt", (chance.choice(text.split()) for text in news), times=5)
    write_lines("unknown.txt", ["".join(chance.choices("abcdefghijklmnop  ", k=1_000_000))])
    write_lines("news.txt", news)
    posts = " ".join(text for text, _ in records(corpora / "20ng/test.jsonl.gz"))
    write_lines("long.txt", (posts[start : start + 10**6] for start in range(0, len(posts), 10**6)), times=3)
    classify = [NEWSCLF, "classify", "-m", "ours.model", "--lines"]
    for name, command in {
        "train": TRAIN,
        "classify 7 MB of news": [*classify, "news.txt"],
        "classify 1 MB of one-word lines": [*classify, "short.txt"],
        "classify a 1 MB document of unknown words": [*classify, "unknown.txt"],
        "classify 40 MB of 1 MB documents": [*classify, "long.txt"],
    }.items():
        row(name, f"{race(command, rounds=1)[0].seconds:.1f} s", f"{peak_megabytes(command):.0f} MB")


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for benchmark in (tags, labels, a_thousand):
            benchmark(folder)
