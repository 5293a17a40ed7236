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


def by_task(path: Path) -> dict[str, dict[str, str]]:
    with path.open() as table:
        return {cells["task"]: cells for cells in csv.DictReader(table, delimiter="\t")}


def against_peers(corpora: Path) -> None:
    heading("test errors", "newsclf", "tuned SVM", "fastText", "best peer", "ratio", "fine-tuned transformer")
    transformers, ratios, honesty = by_task(corpora / "transformers.tsv"), [], []
    for task, peers in by_task(corpora / "peers.tsv").items():
        _, test = train_and_test(corpora, task)
        ours, tuned = test["errors"], int(transformers[task]["fine_tuned_errors"])
        best = min(int(peers[peer]) for peer in PEERS)
        ratios.append([(errors + 5) / (best + 5) for errors in (ours, tuned)])
        cells = ours, peers["tuned_svm"], peers["fasttext_long"], best, f"{ratios[-1][0]:.2f}"
        row(task, *cells, f"**{tuned}**" if tuned < ours else tuned)
        honesty.append(
            [
                task,
                f"{test['unsure'] / test['documents']:.1%}",
                f"{test['unsure_errors'] / max(ours, 1):.0%}",
                f"{test['calibration_error']:.1%}" if test["documents"] >= 5000 else "",
                f"{megabytes('model'):.1f} MB",
            ]
        )
    ours, tuned = (f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True))
    row("**ratio, over all**", "", "", "", "", ours, tuned)
    heading("task", "unsure", "share of the errors that are unsure", "calibration error", "model")
    for cells in honesty:
        row(*cells)


def budgets(corpora: Path) -> None:
    heading("task", "budget", "false positives", "the budget allows", "caught, as promised", "caught")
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


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for benchmark in (against_peers, budgets, audits):
            benchmark(folder)
