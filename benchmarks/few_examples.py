"""Errors from 8 and 32 examples a label, beside a sentence transformer's, and how honest such models are."""

import csv
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from harness import heading, records, row, workspace

import newsclf

SIZES = (8, 32)
SEEDS = (0, 1, 2)


def trial(train: list[tuple[str, str]], test: list[tuple[str, str]], size: int, seed: int) -> list[float]:
    """Give the balanced error, the shares that are sure and that are sure and right, and the calibration."""
    random, labels = np.random.default_rng(seed), np.array([label for _, label in train])
    rows = [
        row
        for label in np.unique(labels)
        for row in random.permutation(np.flatnonzero(labels == label))[:size]
    ]
    model = newsclf.train(*zip(*(train[row] for row in rows), strict=True))
    results, answers = model.classify_many(text for text, _ in test), np.array([label for _, label in test])
    right = np.array([result.label for result in results]) == answers
    sure = np.array([not result.unsure for result in results])
    stated = np.array([result.probability or 0 for result in results])
    balanced = np.mean([1 - right[answers == label].mean() for label in np.unique(answers)])
    return [100 * balanced, sure.mean(), (sure & right).mean(), stated.mean(), right.mean()]


def few_examples(corpora: Path) -> None:
    with (corpora / "transformers.tsv").open() as table:
        tasks = [task for task in csv.DictReader(table, delimiter="\t") if task["frozen_8"]]
    for size in SIZES:
        heading(
            f"{size} examples a label",
            "balanced error",
            "transformer's",
            "sure",
            "of those, right",
            "mean probability",
            "accuracy",
        )
        ours, theirs, shares = [], [float(task[f"frozen_{size}"]) for task in tasks], np.zeros(2)
        for task, their_error in zip(tasks, theirs, strict=True):
            name, _, positive = task["task"].partition(":")
            train, test = (
                records(corpora / name / f"{part}.jsonl.gz", positive or None) for part in ("train", "test")
            )
            error, sure, right, stated, accuracy = np.mean(
                [trial(train, test, size, seed) for seed in SEEDS], axis=0
            )
            ours.append(error)
            shares += np.array([sure, right]) / len(tasks)
            of_sure = f"{right / sure:.1%}" if sure else ""
            row(
                task["task"],
                f"{error:.1f}",
                their_error,
                f"{sure:.0%}",
                of_sure,
                f"{stated:.0%}",
                f"{accuracy:.0%}",
            )
        means = (f"{geometric_mean(errors):.1f}" for errors in (ours, theirs))
        row("all", *means, f"{shares[0]:.0%}", f"{shares[1] / shares[0]:.1%}", "", "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with workspace(__doc__) as folder:
        few_examples(folder)
