"""Trains six peers on each task, and prints their test errors: the peers.tsv that accuracy.py reads.

It needs the `fasttext` program and the `vowpalwabbit` package.
"""

import argparse
import contextlib
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import fasttext_label, precut, records, write_lines
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

WIKINEWS = [f"wikinews_{language}" for language in ("en", "de", "es", "ja")]
SPORTS = ["ag_news", "thucnews_titles", *WIKINEWS, "huffpost_headlines", "sib200_zho_hans"]
SPAM = ["sms_spam", "youtube_spam", "sms_zh_10k", "sms_id", "enron_spam"]
TASKS = [*(f"{name}:sports" for name in SPORTS), *SPAM, "mr", "trec", "ag_news", "thucnews_titles", "20ng"]

Examples = tuple[list[str], list[str]]
"""Texts, and their labels."""
Peer = Callable[[list[str], list[str], list[str]], list[str]]
"""Learns from texts and their labels, and labels other texts."""


def sklearn_default(texts: list[str], labels: list[str], unseen: list[str]) -> list[str]:
    """As a tutorial would. The other peers get text that is already cut, which is better than they manage."""
    return list(make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels).predict(unseen))


def naive_bayes(texts: list[str], labels: list[str], unseen: list[str]) -> list[str]:
    counts = CountVectorizer(preprocessor=precut, token_pattern=r"\S+")
    return list(make_pipeline(counts, MultinomialNB()).fit(texts, labels).predict(unseen))


def tuned_svm(texts: list[str], labels: list[str], unseen: list[str]) -> list[str]:
    terms = TfidfVectorizer(preprocessor=precut, token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    search = GridSearchCV(LinearSVC(random_state=0), {"C": [0.3, 1, 10]}, cv=3)
    return list(make_pipeline(terms, search).fit(texts, labels).predict(unseen))


def fasttext(epochs: int, rate: float, texts: list[str], labels: list[str], unseen: list[str]) -> list[str]:
    write_lines(
        "train.txt", (f"{fasttext_label(label)} {precut(text)}" for text, label in shuffled(texts, labels))
    )
    write_lines("test.txt", map(precut, unseen))
    settings = f"-dim 10 -wordNgrams 2 -epoch {epochs} -lr {rate} -thread 1 -verbose 0".split()
    subprocess.run(
        ["fasttext", "supervised", "-input", "train.txt", "-output", "peer", *settings], check=True
    )
    answers = subprocess.check_output(["fasttext", "predict", "peer.bin", "test.txt"], text=True)
    names = {fasttext_label(label): label for label in labels}
    return [names[answer] for answer in answers.splitlines()]


def vowpal_wabbit(texts: list[str], labels: list[str], unseen: list[str]) -> list[str]:
    from vowpalwabbit import Workspace

    def features(text: str) -> str:
        return "| " + precut(text).replace(":", "COLON").replace("|", "BAR")  # both are its syntax

    names = sorted(set(labels))
    learner = Workspace(oaa=len(names), loss_function="logistic", ngram=2, bit_precision=22, quiet=True)
    for line in [f"{names.index(label) + 1} {features(text)}" for text, label in shuffled(texts, labels)] * 3:
        learner.learn(line)
    return [names[learner.predict(features(text)) - 1] for text in unseen]


def shuffled(texts: list[str], labels: list[str]) -> list[tuple[str, str]]:
    """A learner that takes a row at a time would suffer from a file in order of label."""
    return random.Random(0).sample(list(zip(texts, labels, strict=True)), len(texts))


PEERS: dict[str, Peer] = {
    "sklearn_default": sklearn_default,
    "naive_bayes": naive_bayes,
    "tuned_svm": tuned_svm,
    "fasttext_paper": partial(fasttext, 5, 0.25),
    "fasttext_long": partial(fasttext, 25, 0.5),
    "vowpal_wabbit": vowpal_wabbit,
}


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder of public corpora")
    parser.add_argument("tasks", nargs="*", help="such as sms_spam or ag_news:sports; by default, all")
    return parser


def splits(corpora: Path, task: str) -> Iterator[Examples]:
    """Give a task's training examples, then its test examples."""
    name, _, positive = task.partition(":")
    for split in ("train", "test"):
        texts, labels = zip(*records(corpora / name / f"{split}.jsonl.gz", positive or None), strict=True)
        yield list(texts), list(labels)


def errors(answers: list[str], right: list[str]) -> int:
    return sum(answer != label for answer, label in zip(answers, right, strict=True))


if __name__ == "__main__":
    given = parser(__doc__).parse_args()
    print("task", "train", "test", "labels", *PEERS, sep="\t")
    for task in given.tasks or TASKS:
        (texts, labels), (unseen, right) = splits(given.corpora, task)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            counts = [errors(peer(texts, labels, unseen), right) for peer in PEERS.values()]
        print(task, len(texts), len(unseen), len(set(labels)), *counts, sep="\t", flush=True)
