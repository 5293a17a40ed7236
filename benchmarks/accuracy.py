"""Our test errors with no tuning, beside those of the peers in peers.tsv, and how honest the answers are."""

import csv
import json
import random
import subprocess
from pathlib import Path
from statistics import geometric_mean, mean

from harness import NEWSCLF, heading, megabytes, newsclf_json, records, row, workspace, write_lines

PEERS = ["sklearn_default", "naive_bayes", "tuned_svm", "fasttext_paper", "fasttext_long", "vowpal_wabbit"]


def train_and_test(corpora: Path, task: str, *options: str) -> tuple[dict, dict]:
    name, _, positive = task.partition(":")
    options += ("--positive", positive) if positive else ()
    Path("model").unlink(missing_ok=True)  # training keeps a model of other data from being replaced
    trained = newsclf_json("train", corpora / name / "train.jsonl.gz", "-o", "model", *options)
    return trained, newsclf_json("evaluate", "-m", "model", corpora / name / "test.jsonl.gz")


def against_peers(corpora: Path) -> None:
    heading(
        "task",
        "errors",
        "tuned SVM",
        "fastText",
        "best peer",
        "ratio",
        "ECE",
        "unsure",
        "errors unsure",
        "MB",
    )
    ratios = []
    with (corpora / "peers.tsv").open() as table:
        for peers in csv.DictReader(table, delimiter="\t"):
            _, test = train_and_test(corpora, peers["task"])
            best = min(int(peers[peer]) for peer in PEERS)
            ratios.append((test["errors"] + 5) / (best + 5))
            row(
                peers["task"],
                test["errors"],
                peers["tuned_svm"],
                peers["fasttext_long"],
                best,
                f"{ratios[-1]:.2f}",
                f"{test['calibration_error']:.4f}" if test["documents"] >= 5000 else "",
                f"{test['unsure'] / test['documents']:.1%}",
                f"{test['unsure_errors'] / max(test['errors'], 1):.0%}",
                f"{megabytes('model'):.1f}",
            )
    print(f"\nError ratio: {geometric_mean(ratios):.3f}. Worst task: {max(ratios):.2f}.")


def budgets(corpora: Path) -> None:
    heading("task", "budget", "false positives", "allowed", "recall promised", "recall")
    for task in ("ag_news:sports", "thucnews_titles:sports", "enron_spam"):
        for budget in (0.001, 0.01):
            trained, test = train_and_test(corpora, task, "--max-false-positives", str(budget))
            negatives = test["documents"] - test["labels"][test["positive"]]
            recalls = f"{trained['recall']:.1%}", f"{test['recall']:.1%}"
            row(task, f"{budget:.1%}", test["false_positives"], f"{budget * negatives:.1f}", *recalls)


def flipped_found(examples: list[tuple[str, str]], seed: int) -> float:
    """Flip 5% of the labels, and give the share of flipped ones among as many of audit's top suspects."""
    chance = random.Random(seed)
    labels = sorted({label for _, label in examples})
    flipped = set(chance.sample(range(len(examples)), len(examples) // 20))
    noisy = [
        {
            "text": text,
            "label": chance.choice([other for other in labels if other != label]) if n in flipped else label,
        }
        for n, (text, label) in enumerate(examples)
    ]
    write_lines("noisy.jsonl", map(json.dumps, noisy))
    audit = subprocess.run(
        [NEWSCLF, "audit", "noisy.jsonl", "--format", "jsonl"], capture_output=True, check=True
    )
    findings = map(json.loads, audit.stdout.splitlines())
    suspects = [int(found["source"].split(":")[1]) - 1 for found in findings if found["kind"] == "suspect"]
    return len(flipped.intersection(suspects[: len(flipped)])) / len(flipped)


def audits(corpora: Path) -> None:
    heading("audit, with 5% of labels flipped", "top suspects that are flipped ones")
    for name, positive in (("sms_spam", None), ("ag_news", None), ("ag_news", "sports")):
        examples = records(corpora / name / "train.jsonl.gz", positive)
        row(
            f"{name}:{positive}" if positive else name,
            f"{mean(flipped_found(examples, seed) for seed in range(3)):.1%}",
        )


def corrections(corpora: Path) -> None:
    heading("after learning 50 test errors", "of them still wrong", "other errors before", "after")
    for task in ("ag_news:sports", "thucnews_titles:sports", "ag_news", "mr"):
        name, _, positive = task.partition(":")
        _, before = train_and_test(corpora, task)
        test = corpora / name / "test.jsonl.gz"
        printed = subprocess.run(
            [NEWSCLF, "classify", "-m", "model", test], capture_output=True, text=True, check=True
        )
        answers = csv.DictReader(printed.stdout.splitlines(), delimiter="\t")
        pairs = zip(records(test, positive or None), answers, strict=True)
        wrong = [
            {"text": text, "label": label} for (text, label), answer in pairs if answer["label"] != label
        ]
        write_lines("fixes.jsonl", map(json.dumps, random.Random(0).sample(wrong, 50)))
        subprocess.run([NEWSCLF, "learn", "-m", "model", "fixes.jsonl"], capture_output=True, check=True)
        unfixed, after = (
            newsclf_json("evaluate", "-m", "model", data)["errors"] for data in ("fixes.jsonl", test)
        )
        row(task, unfixed, before["errors"] - 50, after - unfixed)
        Path("model").unlink()


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for benchmark in (against_peers, budgets, audits, corrections):
            benchmark(folder)
